"""Convolution and pooling: operators that slide a window over the axes after the batch and the channel."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from neurocomp.arrays import Indices, Mask
from neurocomp.circuit.signal import Signal
from neurocomp.errors import CircuitError
from neurocomp.files.onnx.network import Network, Tensor
from neurocomp.files.onnx.operators.reductions import largest, reduced
from neurocomp.files.onnx.operators.table import operator
from neurocomp.files.onnx.sliding import Windows, sliding_windows, spreading_windows


@operator("Conv")
def conv(
    net: Network, x: Tensor, weights: Tensor, bias: Tensor | None = None, group: int = 1, **sliding: Any
) -> Signal:
    (batch, channels), filters = x.shape[:2], weights.shape[0]
    if weights.ndim != x.ndim or channels != weights.shape[1] * group:
        raise CircuitError(f"Weights of shape {list(weights.shape)} do not fit an input of shape {list(x.shape)}.")
    sliding.setdefault("kernel_shape", weights.shape[2:])
    windows = sliding_windows(x.shape, **sliding)
    patches = net.signal(x).reshape(batch, channels, -1)[..., windows.elements].replaced((..., ~windows.inside), 0.0)
    count = len(windows.elements)
    patches = patches.reshape(batch, group, channels // group, count, -1).transpose((0, 1, 3, 2, 4))
    kernels = net.signal(weights).reshape(group, filters // group, 1, -1)
    sums = net.builder.sum(kernels * patches.reshape(batch, group, 1, count, -1))
    if bias is not None:
        sums += net.signal(bias).reshape(group, -1, 1)
    return sums.reshape(batch, filters, *windows.shape)


@operator("ConvTranspose")
def conv_transpose(
    net: Network,
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None = None,
    group: int = 1,
    kernel_shape: Sequence[int] = (),
    **spreading: Any,
) -> Signal:
    """A window lists only the elements that reach it, so nothing is multiplied by the zeros between them."""
    (batch, channels), filters = x.shape[:2], weights.shape[1]
    if weights.ndim != x.ndim or channels != weights.shape[0]:
        raise CircuitError(f"Weights of shape {list(weights.shape)} do not fit an input of shape {list(x.shape)}.")
    windows = spreading_windows(x.shape, weights.shape[2:], **spreading)
    inputs = net.signal(x).reshape(batch, group, 1, channels // group, -1)
    kernels = net.signal(weights).reshape(group, channels // group, filters, -1).transpose((0, 2, 1, 3))
    biases = None if bias is None else net.signal(bias).reshape(group, filters, 1)
    sums = net.signal(np.zeros((batch, group, filters, len(windows.elements))))
    for chosen, places in _alike(windows):
        products = kernels[..., places] * inputs[..., np.take_along_axis(windows.elements[chosen], places, 1)]
        terms = products.transpose((0, 1, 2, 4, 3, 5)).reshape(
            batch, group, filters, len(places), products.shape[3] * places.shape[1]
        )
        sums = sums.replaced(
            (..., chosen), net.builder.sum(terms) if biases is None else net.builder.sum(terms) + biases
        )
    return sums.reshape(batch, group * filters, *windows.shape)


@operator("MaxPool")
def max_pool(net: Network, x: Tensor, storage_order: int = 0, **sliding: Any) -> Signal:
    windows = sliding_windows(x.shape, **sliding)
    maxima = _pooled(net, x, windows, lambda patches: largest(net.builder, patches))
    return maxima.reshape(*x.shape[:2], *windows.shape)


@operator("AveragePool")
def average_pool(net: Network, x: Tensor, count_include_pad: int = 0, **sliding: Any) -> Signal:
    windows = sliding_windows(x.shape, **sliding)
    if max(sliding.get("dilations", [1])) > 1:
        # ONNX's own tests count a last window's overhang as padding. PyTorch does not, and it never dilates.
        windows.padded[:] = True
    counts = (windows.padded if count_include_pad else windows.inside).sum(axis=1)
    return (_pooled(net, x, windows, net.builder.sum) / net.signal(counts)).reshape(*x.shape[:2], *windows.shape)


@operator("GlobalMaxPool")
def global_max_pool(net: Network, x: Tensor) -> Signal:
    return reduced(net, "ReduceMax", x, list(range(2, x.ndim)))


@operator("GlobalAveragePool")
def global_average_pool(net: Network, x: Tensor) -> Signal:
    return reduced(net, "ReduceMean", x, list(range(2, x.ndim)))


def _pooled(net: Network, x: Tensor, windows: Windows, combine: Callable[[Signal], Signal]) -> Signal:
    channels = net.signal(x).reshape(*x.shape[:2], -1)
    pooled = net.signal(np.zeros((*x.shape[:2], len(windows.elements))))
    for chosen, places in _alike(windows):
        if not places.size:
            raise CircuitError("A window lies wholly in the padding.")
        patches = channels[..., np.take_along_axis(windows.elements[chosen], places, 1)]
        pooled = pooled.replaced((..., chosen), combine(patches))
    return pooled


def _alike(windows: Windows) -> Iterator[tuple[Mask, Indices]]:
    """Groups of windows that have equally many places inside the operand, and those places."""
    sizes = windows.inside.sum(axis=1)
    for size in np.unique(sizes).tolist():
        chosen = sizes == size
        yield chosen, windows.inside[chosen].nonzero()[1].reshape(chosen.sum(), size)
