"""Dense layers, scaling and normalisation."""

from typing import Any

import numpy as np

from neurocomp.circuit.signal import Signal
from neurocomp.errors import CircuitError
from neurocomp.files.onnx.network import Network, Tensor
from neurocomp.files.onnx.operators.reductions import reduced
from neurocomp.files.onnx.operators.table import operator
from neurocomp.language.functions import moved


@operator("MatMul")
def matmul(net: Network, a: Tensor, b: Tensor) -> Signal:
    return net.signal(a) @ net.signal(b)


@operator("Gemm")
def gemm(
    net: Network,
    a: Tensor,
    b: Tensor,
    c: Tensor | None = None,
    alpha: float = 1.0,
    beta: float = 1.0,
    transA: int = 0,
    transB: int = 0,
) -> Signal:
    left, right = (moved(net.signal(x), -1, -2) if swap else net.signal(x) for x, swap in ((a, transA), (b, transB)))
    product = _scaled(left @ right, alpha)
    return product if c is None or beta == 0 else product + _scaled(net.signal(c), beta)


@operator("Scaler")
def scaler(net: Network, x: Tensor, offset: Any = 0.0, scale: Any = 1.0) -> Signal:
    return (net.signal(x) - np.array(offset)) * np.array(scale)


@operator("BatchNormalization", settings=[3, 4])
def batch_normalization(
    net: Network,
    x: Tensor,
    scale: Tensor,
    bias: Tensor,
    mean: Tensor,
    variance: Tensor,
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    spatial: int = 1,
    training_mode: int = 0,
) -> Signal:
    if training_mode or net.output_count > 1:
        raise CircuitError("It is in training mode. Call model.eval() before exporting.")
    scale, bias, mean, variance = (_by_channel(net, each, x) for each in (scale, bias, mean, variance))
    return (net.signal(x) - mean) * (scale / net.builder.sqrt(variance + epsilon)) + bias


@operator("InstanceNormalization")
def instance_normalization(net: Network, x: Tensor, scale: Tensor, bias: Tensor, epsilon: float = 1e-5) -> Signal:
    standard, _, _ = _standardised(net, x, list(range(2, x.ndim)), epsilon)
    return standard * _by_channel(net, scale, x) + _by_channel(net, bias, x)


@operator("LayerNormalization")
def layer_normalization(
    net: Network,
    x: Tensor,
    scale: Tensor,
    bias: Tensor | None = None,
    axis: int = -1,
    epsilon: float = 1e-5,
    stash_type: int = 1,
) -> tuple[Signal, Signal, Signal]:
    standard, mean, factor = _standardised(net, x, list(range(x.ndim))[axis:], epsilon)
    scaled = standard * net.signal(scale)
    return scaled if bias is None else scaled + net.signal(bias), mean, factor


def _standardised(net: Network, x: Tensor, axes: list[int], epsilon: float) -> tuple[Signal, Signal, Signal]:
    """Also the mean, and the reciprocal of the deviation."""
    mean = reduced(net, "ReduceMean", x, axes)
    centred = net.signal(x) - mean
    factor = (reduced(net, "ReduceMean", centred**2, axes) + epsilon) ** -0.5
    return centred * factor, mean, factor


def _by_channel(net: Network, values: Tensor, x: Tensor) -> Signal:
    return net.signal(values).reshape((*values.shape, *[1] * (x.ndim - 1 - values.ndim)))


def _scaled(signal: Signal, factor: float) -> Signal:
    return signal if factor == 1 else factor * signal
