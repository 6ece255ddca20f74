"""Operators that combine the elements along some axes."""

from collections.abc import Callable
from math import inf, nan, prod
from typing import Any

import numpy as np

from neurocomp.circuit.builder import Builder
from neurocomp.circuit.converters import SHIFT
from neurocomp.circuit.signal import Signal
from neurocomp.files.onnx.network import Network, Probabilities, Tensor, wholes
from neurocomp.files.onnx.operators.table import operator

Reduction = Callable[[Builder, Signal], Signal]


def tree(b: Builder, combine: Callable[[Signal, Signal], Signal], x: Signal) -> Signal:
    """Combines neighbours along the last axis until one is left. Of equal maxima, the first wins."""
    while (count := x.shape[-1]) > 1:
        x = b.concat(combine(x[..., 0 : count - 1 : 2], x[..., 1::2]), x[..., count - count % 2 :], axis=-1)
    return x[..., 0]


def largest(b: Builder, x: Signal) -> Signal:
    return tree(b, b.max, x)


# For each operator: how it reduces the last axis, and what it gives for no elements.
_REDUCTIONS: dict[str, tuple[Reduction, float]] = {
    "ReduceL1": (lambda b, x: b.sum(abs(x)), 0.0),
    "ReduceL2": (lambda b, x: b.sqrt(b.sum(x**2)), 0.0),
    "ReduceLogSum": (lambda b, x: b.log(b.sum(x)), -inf),
    "ReduceLogSumExp": (Builder.logsumexp, -inf),
    "ReduceMax": (largest, -inf),
    "ReduceMean": (Builder.mean, nan),
    "ReduceMin": (lambda b, x: tree(b, b.min, x), inf),
    "ReduceProd": (lambda b, x: tree(b, Signal.__mul__, x), 1.0),
    "ReduceSum": (Builder.sum, 0.0),
    "ReduceSumSquare": (lambda b, x: b.sum(x**2), 0.0),
}


def reduced(net: Network, name: str, x: Tensor, axes: list[int], keepdims: int = 1) -> Signal:
    reduction, of_nothing = _REDUCTIONS[name]
    signal = net.signal(x).moved(axes, list(range(-len(axes), 0)))
    kept, merged = signal.shape[: x.ndim - len(axes)], prod(signal.shape[x.ndim - len(axes) :])
    if merged:
        result = reduction(net.builder, signal.reshape((*kept, merged)))
    else:
        result = net.signal(np.full(kept, of_nothing))
    return Signal(result.assembly, np.expand_dims(result.cells, axes)) if keepdims else result


def _enter_reduction(name: str) -> None:
    @operator(name)
    def apply(net: Network, x: Tensor, axes: Any = (), keepdims: int = 1, noop_with_empty_axes: int = 0) -> Tensor:
        chosen = wholes(axes) or ([] if noop_with_empty_axes else list(range(x.ndim)))
        return reduced(net, name, x, chosen, keepdims)


for _name in _REDUCTIONS:
    _enter_reduction(_name)


def _log_softmax(b: Builder, x: Signal) -> Signal:
    """Pair by pair through softplus, since log(sum(exp(x))) would round the logarithm of a near certainty to 0."""

    def log_of_sum(first: Signal, second: Signal) -> Signal:
        # At a tie these pick different operands, which gives each its half of the slope.
        high, low = b.max(first, second), b.min(second, first)
        total: Signal = high + b.softplus(low - high)
        return total

    shifted = Signal(x.assembly, (x - tree(b, SHIFT, x)[..., None]).cells)
    return shifted - tree(b, log_of_sum, shifted)[..., None]


def _enter_softmax(name: str, function: Reduction) -> None:
    @operator(name)
    def apply(net: Network, x: Tensor, axis: int | None = None) -> Signal:
        if net.opset < 13:
            # It then took all the axes from this one on, together.
            logits = net.signal(x).reshape((*x.shape[: 1 if axis is None else axis], -1))
            result = function(net.builder, logits).reshape(x.shape)
        else:
            axis = -1 if axis is None else axis
            logits = net.signal(x).moved(axis, -1)
            result = function(net.builder, logits).moved(-1, axis)
        net.probabilities.append(Probabilities(result.cells, logits, name))
        return result


_enter_softmax("Softmax", Builder.softmax)
_enter_softmax("LogSoftmax", _log_softmax)
