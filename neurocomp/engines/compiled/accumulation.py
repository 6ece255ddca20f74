"""Instructions for the sums over a page. A gradient's last multipliers merge into them, in tiles that share operands."""

from collections.abc import Iterator, Sequence

import numpy as np

from neurocomp.arrays import Indices, Mask, starts_of
from neurocomp.circuit.circuit import joined
from neurocomp.circuit.graph import NONE, Kind, Wires
from neurocomp.engines.compiled.dataflow import Dataflow
from neurocomp.engines.compiled.kernels import Accumulate
from neurocomp.engines.compiled.program import NUMBER, READS, Instructions

_MOST_TERMS = 2
"""A gradient has one term for each use of its weight, and back-back has two."""
_TILES = ((4, 2), (1, 4), (1, 1))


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
        for height, length in _TILES:
            singles = np.arange(len(values)).reshape(-1, 1, 1)
            tiles = (
                singles
                if length == 1
                else np.concatenate([singles[:0].reshape(0, height, length), *_cut(grids, height, length)])
            )
            for terms in range(1, _MOST_TERMS + 1):
                self._add_tiles(tiles, terms)
        plain = np.flatnonzero(self._term_counts == 0)
        self._add(Accumulate(), plain[:, None], values[plain], values[plain])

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
        fits, operands = np.ones(len(tiles), bool), []
        for term in range(terms):
            a, b = self._factors[tiles, term, 0], self._factors[tiles, term, 1]
            straight = _is_outer(a, b)
            fits &= straight | _is_outer(b, a)
            operands += [
                np.where(straight[:, None], a[:, :, 0], b[:, :, 0]),
                np.where(straight[:, None], b[:, 0], a[:, 0]),
            ]
        graph, members = self._flow.graph, tiles[fits].reshape(-1, tiles.shape[1] * tiles.shape[2])
        # All the tiles of a bank get one time, so they run in the order in which they were cut.
        times = graph.bank_starts[graph.bank_numbers[self._values[members].max(axis=1)] + 1] - 1
        self._add(Accumulate(terms, *tiles.shape[1:]), members, times, np.column_stack(operands)[fits])

    def _add(self, kernel: Accumulate, members: Indices, times: Indices, operands: Indices) -> None:
        """Accumulators are numbered in the order of use, so that they stream through the cache."""
        order = np.argsort(times, kind="stable")
        numbers = self.count + np.arange(members.size).reshape(members.shape)
        self.accumulators[members[order]] = numbers
        self.count += members.size
        self.instructions.append(
            Instructions.table(kernel, times[order], (NUMBER, numbers[:, 0]), (READS, operands[order]))
        )


def _cut(grids: list[Indices], height: int, length: int) -> Iterator[Indices]:
    """The whole tiles of each grid, with its shorter side changing fastest, since those operands stay in the cache."""
    for grid in grids:
        down, across = grid.shape[0] // height, grid.shape[1] // length
        if down and across:
            tiles = grid[: down * height, : across * length].reshape(down, height, across, length)
            axes = (2, 0, 1, 3) if grid.shape[0] < grid.shape[1] else (0, 2, 1, 3)
            yield tiles.transpose(axes).reshape(-1, height, length)


def _is_outer(left: Indices, right: Indices) -> Mask:
    return np.asarray(((left == left[:, :, :1]) & (right == right[:, :1])).all(axis=(1, 2)))
