"""From a task to a program whose lanes are rows."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from neurocomp.arrays import Floats, Indices, Mask
from neurocomp.circuit.circuit import joined
from neurocomp.circuit.graph import Kind
from neurocomp.engines.compiled.accumulation import Accumulation
from neurocomp.engines.compiled.dataflow import Dataflow
from neurocomp.engines.compiled.hope import Hopes
from neurocomp.engines.compiled.kernels import Convert
from neurocomp.engines.compiled.native import register_lanes
from neurocomp.engines.compiled.program import NUMBER, READS, WRITES, Instructions, Listing
from neurocomp.engines.compiled.selection import Sums, elementwise, elementwise_instructions, group_dense_layers
from neurocomp.engines.compiled.small_factors import dense_weights, square_instructions
from neurocomp.engines.compiled.transfers import Load, Store
from neurocomp.engines.compiled.workbench import MOST_LANES
from neurocomp.engines.compiled.workspace import as_table
from neurocomp.engines.job import TURNS, Page, Task


class Lowering:
    """The cells are the tally, then one for each source, then the slots, which have a cell for each lane.

    The tables are the sources' own values, then the varying sources, then the collected wires.
    """

    def __init__(self, task: Task, *, observing: bool = False, repeating: bool = False) -> None:
        """If `observing`, every automaton keeps its own instruction and nothing is collected or summed.

        If `repeating`, all cycles but the last are known to go well, so their products and sums may go unread.
        """
        self.task = task
        circuit, graph = task.circuit, task.circuit.graph
        collected, summed = ((), ()) if observing else (task.collected, task.summed)
        # Stochastic rounding differs from automaton to automaton and from row to row, so it shares nothing.
        merge = not (observing or task.machine.number_format.is_stochastic)
        self.flow = flow = Dataflow(circuit, joined((*collected, *summed)), merge=merge)
        if merge and task.machine.fan_in:
            flow.merge_trees()
        if repeating:
            unread = (flow.uses == 0) & (graph.cycles < len(circuit.duals))
            flow.merged |= unread & np.isin(graph.kinds, (Kind.MULTIPLIER, Kind.SUMMATOR))
        self._source_ranks = np.zeros(len(graph), np.int32)
        self._source_ranks[flow.sources] = np.arange(len(flow.sources))
        self._own_values = graph.values[flow.sources]
        self._source_places = {n: int(self._source_ranks[each.automata.flat[0]]) for n, each in circuit.sources.items()}

        self.shared = np.zeros(len(graph), bool)
        """For each value: whether it is a source with one cell for all rows."""
        self.shared[flow.sources] = merge
        self.shared[flow.values_on(joined((*collected, *summed)))] = False
        for name in task.varying:
            self.shared[circuit.sources[name].automata] = False

        accumulation = Accumulation(flow, summed, self.shared, merge=merge)
        self.accumulators, self.accumulator_count = accumulation.accumulators, (accumulation.count // TURNS + 1) * TURNS
        """The last accumulator is the tally's."""
        sums = self._sums()
        batches = [*self._loads(), *self._elementwise(), *map(Sums.instructions, sums), *accumulation.instructions]
        if not observing:
            batches += self._closing_instructions()
        squares = square_instructions(batches, self.shared) if Hopes.highest(task.machine.number_format) else None
        self.dense_weights = dense_weights(sums, self._source_ranks) if squares else None
        """Their places among the sources, if the first kernel checks the other factors of the dense layers."""
        self.listing = Listing([squares, *batches] if squares else batches)
        self.shared_sources = self.shared[flow.sources]

    @cached_property
    def slots(self) -> tuple[Indices, int]:
        """Each value's slot, and how many there are."""
        return self.listing.reuse_slots(len(self.shared))

    @property
    def first_slot_cell(self) -> int:
        return -(-(MOST_LANES + len(self._own_values)) // MOST_LANES) * MOST_LANES

    @cached_property
    def widest_table(self) -> tuple[int, int]:
        """Of the varying sources' tables: the bytes in its row, and its number."""
        widths = [0, *(self.task.circuit.sources[name].automata.size for name in self.task.varying)]
        return 8 * max(widths), int(np.argmax(widths))

    def words(self, slots: Indices, pitch: int) -> Indices:
        cells = np.where(self.shared, MOST_LANES + self._source_ranks, self.first_slot_cell + slots * pitch)
        return self.listing.assemble(cells)

    def tables(self, page: Page) -> list[Floats]:
        """Those that are read."""
        own_values, varying = self._own_values, self.task.varying
        for name, value in page.values.items():
            if name not in varying:
                own_values = own_values.copy() if own_values is self._own_values else own_values
                own_values[self._source_places[name] : self._source_places[name] + value.size] = value.ravel()
        return [own_values, *(as_table(page.values[name]) for name in varying)]

    def _loads(self) -> Iterator[Instructions]:
        varying = [self.task.circuit.sources[name].automata.ravel() for name in self.task.varying]
        for table, sources in enumerate(varying, start=1):
            whole = len(sources) // register_lanes() * register_lanes()
            for start, stop, columns in ((0, whole, register_lanes()), (whole, len(sources), 1)):
                place = (NUMBER, table), (NUMBER, np.arange(start, stop, columns)), (NUMBER, len(sources))
                groups = sources[start:stop].reshape(-1, columns)
                yield Instructions.table(Load(columns), groups[:, 0], *place, (WRITES, groups), (NUMBER, groups))
        steady = np.setdiff1d(self.flow.sources[~self.shared[self.flow.sources]], np.concatenate([[], *varying]))
        words = ((NUMBER, 0), (NUMBER, self._source_ranks[steady]), (NUMBER, 0), (WRITES, steady), (NUMBER, steady))
        yield Instructions.table(Load(), steady, *words)

    def _elementwise(self) -> Iterator[Instructions]:
        for work in elementwise(self.flow):
            yield from (batch for batch, _ in elementwise_instructions(work, self.shared[work.operands]))

    def _sums(self) -> list[Sums]:
        flow, shared = self.flow, self.shared
        summators = flow.standing(Kind.SUMMATOR)
        terms = flow.tree_terms(summators)
        sums = Sums.of(summators, terms, shared[terms.first], shared[terms.second])
        return list(group_dense_layers(sums, flow.graph.bank_numbers, self._source_ranks))

    def _closing_instructions(self) -> list[Instructions]:
        flow, task = self.flow, self.task
        collected = [flow.values_on(wires).ravel() for wires in task.collected]
        stores = [_stores(values, table) for table, values in enumerate(collected, start=1 + len(task.varying))]
        return [
            *stores,
            *watch_loose_ends(flow, self.shared, collected, task.machine.number_format.is_fixed),
        ]


def watch_loose_ends(flow: Dataflow, shared: Mask, collected: Sequence[Indices], is_fixed: bool) -> list[Instructions]:
    """A float that is not finite shows in whatever reads it. Those that nothing reads have to be looked at."""
    loose = (flow.uses == 0) & ~flow.copies & ~flow.merged
    for values in collected:
        loose[values] = True
    values = np.flatnonzero(loose & ~shared)
    return [] if is_fixed else [Instructions.table(Convert((False,), ()), values, (READS, values))]


def _stores(values: Indices, table: int) -> Instructions:
    place = (NUMBER, table), (NUMBER, np.arange(len(values))), (NUMBER, len(values))
    return Instructions.table(Store(), values, *place, (READS, values))
