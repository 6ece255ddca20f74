"""Operators that reshape, pick and join. They are only wiring, and take no automata."""

from itertools import accumulate, pairwise
from math import prod
from typing import Any, cast

import numpy as np

from neurocomp.circuit.assembly import require_fitting
from neurocomp.errors import CircuitError
from neurocomp.files.onnx.network import Array, Network, Tensor, known, wholes
from neurocomp.files.onnx.operators.table import operator


@operator("Reshape")
def reshape(net: Network, x: Tensor, shape: Tensor, allowzero: int = 0) -> Tensor:
    sizes = [size if size or allowzero else x.shape[axis] for axis, size in enumerate(wholes(shape))]
    return net.rearranged(lambda cells: cells.reshape(sizes), x)


@operator("Flatten")
def flatten(net: Network, x: Tensor, axis: int = 1) -> Tensor:
    return net.rearranged(lambda cells: cells.reshape(prod(x.shape[:axis]), prod(x.shape[axis:])), x)


@operator("Squeeze")
def squeeze(net: Network, x: Tensor, axes: Any = None) -> Tensor:
    return net.rearranged(lambda cells: cells.squeeze(None if axes is None else tuple(wholes(axes))), x)


@operator("Unsqueeze")
def unsqueeze(net: Network, x: Tensor, axes: Any) -> Tensor:
    return net.rearranged(lambda cells: np.expand_dims(cells, wholes(axes)), x)


@operator("Transpose")
def transpose(net: Network, x: Tensor, perm: list[int] | None = None) -> Tensor:
    return net.rearranged(lambda cells: cells.transpose(perm), x)


@operator("Expand")
def expand(net: Network, x: Tensor, shape: Tensor) -> Tensor:
    require_fitting(sizes := np.broadcast_shapes(x.shape, tuple(wholes(shape))))
    return net.rearranged(lambda cells: np.broadcast_to(cells, sizes), x)


@operator("Tile")
def tile(net: Network, x: Tensor, repeats: Tensor) -> Tensor:
    require_fitting((x.size * prod(wholes(repeats)),))
    return net.rearranged(lambda cells: np.tile(cells, wholes(repeats)), x)


@operator("Concat")
def concat(net: Network, *parts: Tensor, axis: int) -> Tensor:
    require_fitting((sum(part.size for part in parts),))
    return net.rearranged(lambda *cells: np.concatenate(cells, axis), *parts)


@operator("Split")
def split_up(net: Network, x: Tensor, split: Any = None, axis: int = 0, num_outputs: int = 0) -> tuple[Tensor, ...]:
    count = net.output_count
    sizes = [-(-x.shape[axis] // count)] * count if split is None else wholes(split)
    bounds = list(accumulate(sizes, initial=0))
    return tuple(sliced(net, x, [start], [end], [axis]) for start, end in pairwise(bounds))


@operator("Slice")
def sliced(net: Network, x: Tensor, starts: Any, ends: Any, axes: Any = None, steps: Any = None) -> Tensor:
    count = len(wholes(starts))
    axes, steps = range(count) if axes is None else axes, [1] * count if steps is None else steps
    index = [slice(None)] * x.ndim
    for start, end, axis, step in zip(*map(wholes, (starts, ends, axes, steps)), strict=True):
        # A start before the beginning means the first element, even when stepping backwards.
        index[axis] = slice(max(start, -x.shape[axis]), end, step)
    return net.rearranged(lambda cells: cells[tuple(index)], x)


@operator("Gather")
def gather(net: Network, x: Tensor, indices: Tensor, axis: int = 0) -> Tensor:
    require_fitting((x.size // max(x.shape[axis], 1) * indices.size,))
    return net.rearranged(lambda cells: np.take(cells, known(indices), axis), x)


@operator("GatherElements")
def gather_elements(net: Network, x: Tensor, indices: Tensor, axis: int = 0) -> Tensor:
    index = list(np.indices(indices.shape, sparse=True))
    index[axis] = known(indices)
    return net.rearranged(lambda cells: cells[tuple(index)], x)


@operator("GatherND")
def gather_nd(net: Network, x: Tensor, indices: Tensor, batch_dims: int = 0) -> Tensor:
    require_fitting((*indices.shape[:-1], *x.shape[batch_dims + indices.shape[-1] :]))
    batches = np.indices(indices.shape[:-1], sparse=True)[:batch_dims]
    return net.rearranged(lambda cells: cells[*batches, *np.moveaxis(known(indices), -1, 0)], x)


@operator("Trilu")
def triangle(net: Network, x: Tensor, k: Any = 0, upper: int = 1) -> Tensor:
    kept = (np.triu if upper else np.tril)(np.ones(x.shape[-2:], bool), *wholes(k))
    zero = np.zeros((), x.dtype if isinstance(x, np.ndarray) else float)
    return net.rearranged(lambda cells, filling: np.where(kept, cells, filling), x, zero)


@operator("DepthToSpace")
def depth_to_space(net: Network, x: Tensor, blocksize: int, mode: str = "DCR") -> Tensor:
    batch, _, height, width = x.shape
    blocks = (blocksize, blocksize)
    channels, order = ((*blocks, -1), (0, 3, 4, 1, 5, 2)) if mode == "DCR" else ((-1, *blocks), (0, 1, 4, 2, 5, 3))
    spread = x.reshape(batch, *channels, height, width).transpose(order)
    return spread.reshape(batch, -1, height * blocksize, width * blocksize)


@operator("Pad", settings=[2])
def pad(net: Network, x: Tensor, pads: Any, value: Any = None, axes: Any = None, mode: str = "constant") -> Tensor:
    if mode not in ("constant", "edge", "reflect", "wrap"):
        raise CircuitError(f"There is no mode '{mode}'.")
    widths = np.zeros((x.ndim, 2), np.int64)
    widths[slice(None) if axes is None else wholes(axes)] = np.reshape(wholes(pads), (2, -1)).T
    require_fitting(tuple((x.shape + np.maximum(widths, 0).sum(axis=1)).tolist()))
    kept = tuple(slice(max(-before, 0), min(after, 0) or None) for before, after in widths.tolist())

    def padded(cells: Array, filling: Array) -> Any:
        if mode == "constant":
            return np.pad(cells, np.maximum(widths, 0), constant_values=filling.item())[kept]
        return np.pad(cells[kept], np.maximum(widths, 0), cast(Any, mode))

    return net.rearranged(padded, x, np.array(value or 0.0) if isinstance(value, float | None) else value)
