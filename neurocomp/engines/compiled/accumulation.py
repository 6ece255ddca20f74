"""Instructions for the sums over a page. A gradient's last multipliers merge into them, in tiles."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from neurocomp.arrays import Indices, Mask, Shape, starts_of
from neurocomp.circuit.circuit import joined
from neurocomp.circuit.graph import NONE, Kind, Wires
from neurocomp.engines.compiled.dataflow import Dataflow
from neurocomp.engines.compiled.kernels import Accumulate
from neurocomp.engines.compiled.native import register_lanes
from neurocomp.engines.compiled.program import NUMBER, READS, Instructions

_MOST_TERMS = 2
"""A gradient has one term for each use of its weight, and back-back has two."""


class Accumulation:
    """Marks what it merges in the dataflow, so it comes before the other instructions are chosen."""

    def __init__(self, flow: Dataflow, summed: Sequence[Wires], shared: Mask, *, merge: bool) -> None:
        self._flow = flow
        self._values = values = flow.values_on(joined(summed))
        self._term_counts = np.zeros(len(values), np.int8)
        self._factors = np.full((len(values), _MOST_TERMS, 2), NONE, np.int32)
        if merge:
            self._merge_products(shared)
        self.accumulators = np.full(len(values), NONE)
        """For each summed wire, in order: its accumulator."""
        self.count = 0

        self.instructions: list[Instructions] = []
        starts = starts_of(np.array([wires.automata.size for wires in summed], np.int64))[:-1]
        grids = [
            start + np.arange(wires.automata.size).reshape(-1, wires.shape[-1])
            for start, wires in zip(starts.tolist(), summed, strict=True)
            if wires.automata.size > 1
        ]
        side, singles = register_lanes() // 2, np.arange(len(values)).reshape(-1, 1, 1)
        squares = _tiles([grid for grid in grids if len(grid) > 1], side, side)
        for tiles in (*squares, *_tiles(grids, 1, 2 * side), singles):
            for terms in range(_MOST_TERMS + 1):
                self._add_tiles(tiles, terms)

    def _merge_products(self, shared: Mask) -> None:
        flow, graph, values = self._flow, self._flow.graph, self._values
        only_summed = flow.uses[values] == 1
        products = np.flatnonzero(only_summed & (graph.kinds[values] == Kind.MULTIPLIER))
        self._term_counts[products], self._factors[products, 0] = 1, flow.operands_of(values[products], 2)
        pairs = np.flatnonzero(only_summed & (graph.kinds[values] == Kind.SUMMATOR) & (graph.fan_ins[values] == 2))
        _, signs, first, second = flow.terms(values[pairs])
        self._term_counts[pairs] = 2 * ((signs > 0) & (second != NONE)).reshape(-1, 2).all(axis=1)
        self._factors[pairs] = np.column_stack([first, second]).reshape(-1, 2, 2)
        self._term_counts[(shared[self._factors] & (self._factors != NONE)).any(axis=(1, 2))] = 0
        flow.merged[values[self._term_counts > 0]] = True

    def _add_tiles(self, tiles: Indices, terms: int) -> None:
        """Takes the tiles in which each term is left[i] · right[j]."""
        tiles = tiles[((self._term_counts == terms) & (self.accumulators == NONE))[tiles].all(axis=(1, 2))]
        size, fits = tiles.shape[1] * tiles.shape[2], np.ones(len(tiles), bool)
        operands = [] if terms else [self._values[tiles.reshape(-1, size)]]
        for term in range(terms):
            a, b = self._factors[tiles, term, 0], self._factors[tiles, term, 1]
            straight = _is_outer(a, b)
            fits &= straight | _is_outer(b, a)
            operands += [
                np.where(straight[:, None], a[:, :, 0], b[:, :, 0]),
                np.where(straight[:, None], b[:, 0], a[:, 0]),
            ]
        graph, members = self._flow.graph, tiles[fits].reshape(-1, size)
        # All the tiles of a bank get one time, so they run in the order in which they were cut.
        times = graph.bank_starts[graph.bank_numbers[self._values[members].max(axis=1)] + 1] - 1
        kernel = Accumulate(terms, *tiles.shape[1:]) if terms else Accumulate(0, size)
        self._add(kernel, members, times, np.column_stack(operands)[fits])

    def _add(self, kernel: Accumulate, members: Indices, times: Indices, operands: Indices) -> None:
        """Accumulators are numbered in the order of use, so that they stream through the cache."""
        order = np.argsort(times, kind="stable")
        numbers = self.count + np.arange(members.size).reshape(members.shape)
        self.accumulators[members[order]] = numbers
        self.count += members.size
        self.instructions.append(
            Instructions.table(kernel, times[order], (NUMBER, numbers[:, 0]), (READS, operands[order]))
        )


def _tiles(grids: list[Indices], tall: int, wide: int) -> Iterator[Indices]:
    """The grids' tiles, by shape. A grid's shorter side changes fastest, since those operands stay in the cache."""
    by_shape: defaultdict[Shape, list[Indices]] = defaultdict(list)
    for grid in grids:
        for band in np.split(grid, [len(grid) // tall * tall]):
            for part in np.split(band, [grid.shape[1] // wide * wide], axis=1):
                if part.size:
                    height, length = min(tall, part.shape[0]), min(wide, part.shape[1])
                    tiles = part.reshape(-1, height, part.shape[1] // length, length)
                    axes = (2, 0, 1, 3) if part.shape[0] < part.shape[1] else (0, 2, 1, 3)
                    by_shape[height, length].append(tiles.transpose(axes).reshape(-1, height, length))
    return map(np.concatenate, by_shape.values())


def _is_outer(left: Indices, right: Indices) -> Mask:
    return np.asarray(((left == left[:, :, :1]) & (right == right[:, :1])).all(axis=(1, 2)))
