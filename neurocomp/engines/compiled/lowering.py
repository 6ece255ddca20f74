"""From a task to a program whose lanes are rows."""

from collections.abc import Iterator, Sequence

import numpy as np

from neurocomp.arrays import Floats, Indices, Mask
from neurocomp.circuit.circuit import joined
from neurocomp.circuit.graph import Kind
from neurocomp.engines.compiled.accumulation import Accumulation
from neurocomp.engines.compiled.dataflow import Dataflow
from neurocomp.engines.compiled.kernels import Accumulate, Convert, Load, Store
from neurocomp.engines.compiled.program import NUMBER, READS, WRITES, Instructions, Listing
from neurocomp.engines.compiled.selection import Sums, elementwise, elementwise_instructions, group_dense_layers
from neurocomp.engines.compiled.workbench import MOST_LANES, TALLY
from neurocomp.engines.job import Page, Task


class Lowering:
    """The cells are the tally, then one for each source, then the slots, which have a cell for each lane.

    The tables are the sources' own values, then the varying sources, then the collected wires.
    """

    def __init__(self, task: Task, *, observing: bool = False) -> None:
        """If `observing`, every automaton keeps its own instruction and nothing is collected or summed."""
        self._task = task
        circuit, graph = task.circuit, task.circuit.graph
        collected, summed = ((), ()) if observing else (task.collected, task.summed)
        # Stochastic rounding differs from automaton to automaton and from row to row, so it shares nothing.
        merge = not (observing or task.machine.number_format.is_stochastic)
        self.flow = flow = Dataflow(circuit, joined((*collected, *summed)), merge=merge)
        self._source_ranks = np.zeros(len(graph), np.int32)
        self._source_ranks[flow.sources] = np.arange(len(flow.sources))
        self._own_values = graph.values[flow.sources]

        self.shared = np.zeros(len(graph), bool)
        """For each value: whether it is a source with one cell for all rows."""
        self.shared[flow.sources] = merge
        self.shared[flow.values_on(joined((*collected, *summed, *(circuit.wires[n] for n in task.varying))))] = False

        accumulation = Accumulation(flow, summed, self.shared, merge=merge)
        self.accumulators, self.accumulator_count = accumulation.accumulators, accumulation.count + 1
        """The last accumulator is the tally's."""
        batches = [*self._loads(), *self._computations(), *accumulation.instructions]
        if not observing:
            batches += self._closing_instructions()
        self.listing = Listing(batches)

    @property
    def first_slot_cell(self) -> int:
        return -(-(MOST_LANES + len(self._own_values)) // MOST_LANES) * MOST_LANES

    def words(self, slots: Indices, lanes: int) -> Indices:
        cells = np.where(self.shared, MOST_LANES + self._source_ranks, self.first_slot_cell + slots * lanes)
        return self.listing.assemble(cells)

    def tables(self, page: Page) -> list[Floats]:
        """Those that are read."""
        own_values, sources, varying = self._own_values.copy(), self._task.circuit.sources, self._task.varying
        for name, value in page.values.items():
            if name not in varying:
                first = self._source_ranks[sources[name].automata.flat[0]]
                own_values[first : first + value.size] = value.ravel()
        return [own_values, *(np.require(page.values[name], np.float64, "CA") for name in varying)]

    def _loads(self) -> Iterator[Instructions]:
        varying = [self._task.circuit.sources[name].automata.ravel() for name in self._task.varying]
        yield from (_transfers(Load(), automata, table) for table, automata in enumerate(varying, start=1))
        steady = np.setdiff1d(self.flow.sources[~self.shared[self.flow.sources]], np.concatenate([[], *varying]))
        columns = ((NUMBER, 0), (NUMBER, self._source_ranks[steady]), (NUMBER, 0), (WRITES, steady), (NUMBER, steady))
        yield Instructions.table(Load(), steady, *columns)

    def _computations(self) -> Iterator[Instructions]:
        flow, shared = self.flow, self.shared
        for work in elementwise(flow):
            yield from (batch for batch, _ in elementwise_instructions(work, shared[work.operands]))
        summators = flow.standing(Kind.SUMMATOR)
        terms = flow.terms(summators)
        sums = Sums.of(summators, terms, shared[terms.first], shared[terms.second])
        yield from (
            each.instructions() for each in group_dense_layers(sums, flow.graph.bank_numbers, self._source_ranks)
        )

    def _closing_instructions(self) -> list[Instructions]:
        flow, task = self.flow, self._task
        collected = [flow.values_on(wires).ravel() for wires in task.collected]
        stores = [
            _transfers(Store(), values, table) for table, values in enumerate(collected, start=1 + len(task.varying))
        ]
        tally = (NUMBER, self.accumulator_count - 1), (NUMBER, TALLY)
        return [
            *stores,
            *watch_loose_ends(flow, self.shared, collected, task.machine.number_format.is_fixed),
            Instructions.table(Accumulate(), np.array([len(flow.graph)]), *tally),
        ]


def watch_loose_ends(flow: Dataflow, shared: Mask, collected: Sequence[Indices], is_fixed: bool) -> list[Instructions]:
    """A float that is not finite shows in whatever reads it. Those that nothing reads have to be looked at."""
    loose = (flow.uses == 0) & ~flow.copies
    for values in collected:
        loose[values] = True
    values = np.flatnonzero(loose & ~shared)
    return [] if is_fixed else [Instructions.table(Convert((False,), ()), values, (READS, values))]


def _transfers(kernel: Load | Store, values: Indices, table: int) -> Instructions:
    place = (NUMBER, table), (NUMBER, np.arange(len(values))), (NUMBER, len(values))
    rest = [(WRITES, values), (NUMBER, values)] if isinstance(kernel, Load) else [(READS, values)]
    return Instructions.table(kernel, values, *place, *rest)
