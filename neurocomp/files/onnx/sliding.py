"""Which elements each window of a convolution or a pool covers. The axes are those after the batch and the channel."""

from collections.abc import Iterable, Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np

from neurocomp.arrays import Indices, Mask, Shape
from neurocomp.circuit.assembly import require_fitting
from neurocomp.errors import CircuitError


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


class _Axis(NamedTuple):
    size: int
    width: int
    stride: int
    dilation: int
    before: int
    after: int

    @property
    def span(self) -> int:
        return (self.width - 1) * self.dilation + 1

    def padded_by(self, padding: int, auto_pad: str) -> "_Axis":
        before = (padding + (auto_pad != "SAME_UPPER")) // 2
        return self._replace(before=before, after=padding - before)


def sliding_windows(shape: Shape, auto_pad: str = "NOTSET", ceil_mode: int = 0, **geometry: Any) -> Windows:
    def along(axis: _Axis) -> Windows:
        size, stride = axis.size, axis.stride
        if auto_pad.startswith("SAME"):
            axis = axis.padded_by(max((-(-size // stride) - 1) * stride + axis.span - size, 0), auto_pad)
        room = axis.before + size + axis.after - axis.span
        count = room // stride + 1
        # Rounding up adds a window, unless that would begin beyond the operand.
        if ceil_mode and auto_pad == "NOTSET" and room % stride and count * stride < axis.before + size:
            count += 1
        places = _numbered(count, axis) * stride + np.arange(axis.width) * axis.dilation - axis.before
        return Windows((count,), places, (places >= 0) & (places < size), places < size + axis.after)

    return _crossed(shape, map(along, _axes(shape, **geometry)))


def spreading_windows(
    shape: Shape,
    kernel_shape: Shape,
    auto_pad: str = "NOTSET",
    output_padding: Sequence[int] = (),
    output_shape: Sequence[int] = (),
    **geometry: Any,
) -> Windows:
    """For a transposed convolution: the element that each place of the kernel carries to each result."""

    def along(axis: _Axis, extra: int, wanted: int) -> Windows:
        full = (axis.size - 1) * axis.stride + axis.span + extra
        if wanted or auto_pad.startswith("SAME"):
            padding = full - (wanted or axis.size * axis.stride)
            axis = axis.padded_by(padding, auto_pad) if padding > 0 else axis._replace(before=0, after=padding)
        count = full - axis.before - axis.after
        places, rests = np.divmod(
            _numbered(count, axis) + axis.before - np.arange(axis.width) * axis.dilation, axis.stride
        )
        inside = (places >= 0) & (places < axis.size) & (rests == 0)
        return Windows((count,), places, inside, inside)

    zeros = [0] * len(kernel_shape)
    axes = _axes(shape, kernel_shape, **geometry)
    return _crossed(shape, map(along, axes, output_padding or zeros, output_shape[-len(zeros) :] or zeros))


def _axes(
    shape: Shape,
    kernel_shape: Sequence[int],
    strides: Sequence[int] = (),
    dilations: Sequence[int] = (),
    pads: Sequence[int] = (),
) -> list[_Axis]:
    rank = len(shape) - 2
    ones, pads = [1] * rank, pads or [0] * 2 * rank
    columns = (shape[2:], kernel_shape, strides or ones, dilations or ones, pads[:rank], pads[rank:])
    return [_Axis(*row) for row in zip(*columns, strict=True)]


def _numbered(count: int, axis: _Axis) -> Indices:
    """The windows' numbers, as a column."""
    if count < 1:
        raise CircuitError(f"A window of {axis.span} does not fit an axis of {axis.size}.")
    require_fitting((count, axis.width))
    return np.arange(count)[:, None]


def _crossed(shape: Shape, along_each_axis: Iterable[Windows]) -> Windows:
    def both(combine: np.ufunc, earlier: Any, further: Any) -> Any:
        table = combine(earlier[:, None, :, None], further[None, :, None, :])
        return table.reshape(len(earlier) * len(further), -1)

    so_far = Windows((), np.zeros((1, 1), np.int64), np.ones((1, 1), bool), np.ones((1, 1), bool))
    for size, further in zip(shape[2:], along_each_axis, strict=True):
        require_fitting((prod(shape[:2]), so_far.elements.size, further.elements.size))
        so_far = Windows(
            so_far.shape + further.shape,
            both(np.add, so_far.elements * size, further.elements.clip(0, size - 1)),
            both(np.logical_and, so_far.inside, further.inside),
            both(np.logical_and, so_far.padded, further.padded),
        )
    return so_far
