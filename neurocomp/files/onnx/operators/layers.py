"""Dense layers, scaling and normalisation."""

from typing import Any

import numpy as np

from neurocomp.circuit.signal import Signal
from neurocomp.errors import CircuitError
from neurocomp.files.onnx.network import Array, Network, Tensor
from neurocomp.files.onnx.operators.reductions import reduced
from neurocomp.files.onnx.operators.table import operator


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
    left, right = (net.signal(x).moved(-1, -2) if swap else net.signal(x) for x, swap in ((a, transA), (b, transB)))
    product = _scaled(left @ right, alpha)
    return product if c is None or beta == 0 else product + _scaled(net.signal(c), beta)


@operator("Scaler")
def scaler(net: Network, x: Tensor, offset: Any = 0.0, scale: Any = 1.0) -> Signal:
    return (net.signal(x) - np.array(offset)) * np.array(scale)


@operator("LinearRegressor")
def linear_regressor(
    net: Network, x: Tensor, coefficients: Any, intercepts: Any = 0.0, targets: int = 1, post_transform: str = "NONE"
) -> Signal:
    if post_transform != "NONE":
        raise CircuitError(f"The post_transform {post_transform} is not supported.")
    return linear(net, x, np.reshape(coefficients, (targets, -1)), intercepts)


def linear(net: Network, x: Tensor, coefficients: Array, intercepts: Any) -> Signal:
    """scikit-learn's linear models keep their weights in attributes."""
    weights = net.builder.param(net.unused("coefficients"), value=coefficients)
    biases = net.builder.param(net.unused("intercepts"), len(coefficients), intercepts)
    return net.signal(x) @ weights.T + biases


@operator("Normalizer")
def normalizer(net: Network, x: Tensor, norm: str) -> Signal:
    signal = net.signal(x)
    softmaxes = (each.cells for each in net.probabilities if each.kind == "Softmax")
    if norm == "L1" and any(np.array_equal(cells, signal.cells) for cells in softmaxes):
        # They add up to 1 already, and a cross-entropy must still find their logits.
        return signal
    return signal / reduced(net, {"L1": "ReduceL1", "L2": "ReduceL2", "MAX": "ReduceMax"}[norm], x, [-1])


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
    gain, shift, centre, spread = (_by_channel(net, each, x) for each in (scale, bias, mean, variance))
    deviation: Signal = net.builder.sqrt(spread + epsilon)
    return (net.signal(x) - centre) * (gain / deviation) + shift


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
