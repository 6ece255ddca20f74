"""Convolution and pooling: operators that slide a window over the axes after the batch and the channel."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np

from neurocomp.arrays import Indices, Mask, Shape
from neurocomp.circuit.assembly import require_fitting
from neurocomp.circuit.signal import Signal
from neurocomp.errors import CircuitError
from neurocomp.files.onnx.network import Network, Tensor
from neurocomp.files.onnx.operators.reductions import largest, reduced
from neurocomp.files.onnx.operators.table import operator


class Windows(NamedTuple):
    """The arrays are indexed [window, place in it]."""

    shape: Shape
    """Of the array of windows."""
    elements: Indices
    """Flat positions in one channel of the operand."""
    inside: Mask
    """Whether the place is in the operand."""
    padded: Mask
    """Whether it is in the operand or its padding, which a last window may overhang."""


@operator("Conv")
def conv(
    net: Network, x: Tensor, weights: Tensor, bias: Tensor | None = None, group: int = 1, **sliding: Any
) -> Signal:
    (batch, channels), filters = x.shape[:2], weights.shape[0]
    if weights.ndim != x.ndim or channels != weights.shape[1] * group:
        raise CircuitError(f"Weights of shape {list(weights.shape)} do not fit an input of shape {list(x.shape)}.")
    windows = _windows(x.shape, **{"kernel_shape": weights.shape[2:]} | sliding)
    patches = _patches(net, x, windows).replaced((..., ~windows.inside), 0.0)
    count = len(windows.elements)
    patches = patches.reshape(batch, group, channels // group, count, -1).transpose((0, 1, 3, 2, 4))
    kernels = net.signal(weights).reshape(group, filters // group, 1, -1)
    sums = net.builder.sum(kernels * patches.reshape(batch, group, 1, count, -1))
    if bias is not None:
        sums += net.signal(bias).reshape(group, -1, 1)
    return sums.reshape(batch, filters, *windows.shape)


@operator("MaxPool")
def max_pool(net: Network, x: Tensor, storage_order: int = 0, **sliding: Any) -> Signal:
    windows = _windows(x.shape, **sliding)
    maxima = _pooled(net, x, windows, lambda patches: largest(net.builder, patches))
    return maxima.reshape(*x.shape[:2], *windows.shape)


@operator("AveragePool")
def average_pool(net: Network, x: Tensor, count_include_pad: int = 0, **sliding: Any) -> Signal:
    windows = _windows(x.shape, **sliding)
    if max(sliding.get("dilations", [1])) > 1:
        # ONNX's own tests count a last window's overhang as padding. PyTorch does not, and it never dilates.
        windows.padded[:] = True
    counts = (windows.padded if count_include_pad else windows.inside).sum(axis=1)
    return (_pooled(net, x, windows, net.builder.sum) / counts).reshape(*x.shape[:2], *windows.shape)


@operator("GlobalMaxPool")
def global_max_pool(net: Network, x: Tensor) -> Signal:
    return reduced(net, "ReduceMax", x, list(range(2, x.ndim)))


@operator("GlobalAveragePool")
def global_average_pool(net: Network, x: Tensor) -> Signal:
    return reduced(net, "ReduceMean", x, list(range(2, x.ndim)))


def _pooled(net: Network, x: Tensor, windows: Windows, combine: Callable[[Signal], Signal]) -> Signal:
    """Padding takes no part, so windows are combined in groups that have equally many elements."""
    patches, sizes = _patches(net, x, windows), windows.inside.sum(axis=1)
    pooled = net.signal(np.zeros(patches.shape[:-1]))
    for size in np.unique(sizes[sizes > 0]).tolist():
        alike = patches[..., windows.inside & (sizes == size)[:, None]].reshape(*x.shape[:2], -1, size)
        pooled = pooled.replaced((..., sizes == size), combine(alike))
    return pooled


def _patches(net: Network, x: Tensor, windows: Windows) -> Signal:
    """Indexed [batch, channel, window, place]."""
    return net.signal(x).reshape(*x.shape[:2], -1)[..., windows.elements]


def _windows(
    shape: Shape,
    kernel_shape: Sequence[int],
    strides: Sequence[int] = (),
    dilations: Sequence[int] = (),
    pads: Sequence[int] = (),
    auto_pad: str = "NOTSET",
    ceil_mode: int = 0,
) -> Windows:
    rank = len(shape) - 2
    strides, dilations, pads = strides or [1] * rank, dilations or [1] * rank, pads or [0] * 2 * rank
    counts: list[int] = []
    elements, inside, padded = np.zeros((1, 1), np.int64), np.ones((1, 1), bool), np.ones((1, 1), bool)
    for size, width, stride, dilation, before, after in zip(
        shape[2:], kernel_shape, strides, dilations, pads[:rank], pads[rank:], strict=True
    ):
        span = (width - 1) * dilation + 1
        if auto_pad.startswith("SAME"):
            padding = max((-(-size // stride) - 1) * stride + span - size, 0)
            before = (padding + (auto_pad == "SAME_LOWER")) // 2
            after = padding - before
        room = before + size + after - span
        count = room // stride + 1
        # Rounding up adds a window, unless that would begin beyond the operand.
        if ceil_mode and auto_pad == "NOTSET" and room % stride and count * stride < before + size:
            count += 1
        if count < 1:
            raise CircuitError(f"A window of {span} does not fit into an axis of {size}.")
        require_fitting((prod(shape[:2]) * elements.size * count * width,))
        places = np.arange(count)[:, None] * stride + np.arange(width) * dilation - before
        elements = _crossed(np.add, elements * size, places.clip(0, size - 1))
        inside = _crossed(np.logical_and, inside, (places >= 0) & (places < size))
        padded = _crossed(np.logical_and, padded, places < size + after)
        counts.append(count)
    return Windows(tuple(counts), elements, inside, padded)


def _crossed(combine: np.ufunc, earlier: Any, further: Any) -> Any:
    """A table of [window, place] for one more axis."""
    both = combine(earlier[:, None, :, None], further[None, :, None, :])
    return both.reshape(len(earlier) * len(further), -1)
