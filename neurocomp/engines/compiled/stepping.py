"""The update cycle as one kernel, which steps the weights where they lie."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Indices, Mask
from neurocomp.circuit import update
from neurocomp.circuit.circuit import Circuit, Role
from neurocomp.circuit.operations import Number
from neurocomp.engines.automata import assemble
from neurocomp.engines.compiled.kernels import Kernel
from neurocomp.engines.compiled.lanes import Value
from neurocomp.engines.compiled.packing import LONGEST_STRIDE, find_runs, packed
from neurocomp.engines.compiled.program import NUMBER, Instructions
from neurocomp.engines.compiled.selection import like_rows
from neurocomp.engines.compiled.transfers import Load
from neurocomp.engines.compiled.workbench import MOST_LANES, Style, Workbench
from neurocomp.engines.job import Task
from neurocomp.hardware.arithmetic import Outcome
from neurocomp.hardware.formats import Format
from neurocomp.hardware.machine import Machine

SCALARS = (update.RATE, update.MOMENTUM, update.DECAY)
FIRST_FREE_CELL = MOST_LANES + 8
"""The scalars have the cells between the tally and this one."""
_SHARED, _OWN, _APART = range(3)
_LAST = np.iinfo(np.int32).max


@dataclass(frozen=True)
class Step(Kernel):
    """weight, velocity, the weight's source in the update circuit, its param's size, each factor's cell and stride.

    The gradient is one factor or the product of two. What is done with it is traced from the update circuit of a single
    weight.
    """

    factors: tuple[int, ...]
    gradient_format: Format
    momentum: bool
    decay: bool

    def execute(self, bench: Workbench, lanes: Value) -> None:
        weight, velocity, source, size = bench.take(4)
        factors = [(mode, bench.take(2)) for mode in self.factors]
        circuit = update.update_circuit({"w": ()}, momentum=self.momentum, decay=self.decay)
        places = {"w": weight} | ({update.velocity_of("w"): velocity} if self.momentum else {})
        scalars = {name: bench.cells[MOST_LANES + n].spread(bench.width) for n, name in enumerate(SCALARS)}
        for lane in bench.lanes(lanes):
            operands = [
                bench.read_apart(cell, lane, stride)
                if mode == _APART
                else bench.read(cell, lane, shared=mode == _SHARED)
                for mode, (cell, stride) in factors
            ]
            held = scalars | {name: bench.read(cell, lane) for name, cell in places.items()}
            held[update.gradient_of("w")] = bench.in_format(self.gradient_format).term(operands, lane)
            values = self._trace(bench, circuit, held, source, size, lane)
            for name, cell in places.items():
                bench.cells[cell + lane] = values[int(circuit.wires[update.new(name)].automata)]

    def _trace(
        self, bench: Workbench, circuit: Circuit, held: dict[str, Number], source: Value, size: Value, lane: Value
    ) -> list[Number]:
        graph, own_source, values = circuit.graph, int(circuit.sources["w"].automata), list[Number]()
        for automaton in assemble(circuit, Machine(), bench.arithmetic):
            name = graph.name_of(automaton.number)
            operands = [values[writer] for writer in graph.writers[graph.ports(automaton.number)]] or [held[name]]
            is_rounded = self.gradient_format == bench.style.format or name != update.gradient_of("w")
            if name in held and is_rounded:
                outcome = Outcome(operands[0], operands[0], False)
            else:
                # The whole circuit has a bank of `size` automata where this one has a single automaton.
                noise = bench.noise(source + size * (automaton.number - own_source), lane)
                outcome = automaton.behaviour(automaton, operands, noise)
            bench.count(outcome, lane)
            values.append(outcome.value)
        return values


class Stepping(NamedTuple):
    """Where an update task's weights lie. The arrays have an entry for each weight, param by param."""

    task: Task
    cells: Indices
    rooms: Indices
    """How many cells from a weight's on hold its segment."""
    velocity_offset: int

    @property
    def names(self) -> tuple[str, ...]:
        return self.task.circuit.names(Role.PARAM)

    def scalar_loads(self, style: Style, table: int) -> Instructions:
        """From a table of `SCALARS`."""
        sources = self.task.circuit.sources
        columns = np.array([index for index, name in enumerate(SCALARS) if name in sources])
        automata = np.array([sources[SCALARS[index]].automata for index in columns])
        words = (table, columns, 0, MOST_LANES + columns, automata)
        return packed(Instructions.table(Load(), 0 * columns, *((NUMBER, each) for each in words)), 1, style, 1)

    def steps(
        self, style: Style, gradient_format: Format, factors: Indices, is_product: Mask
    ) -> Iterator[Instructions]:
        """`factors` has two cells for each weight. The second counts only where its gradient `is_product`."""
        sources, order = self.task.circuit.sources, np.argsort(self.cells)
        automata = _joined([sources[name].automata for name in self.names])[order]
        sizes = _joined([np.full(sources[name].shape, sources[name].automata.size) for name in self.names])[order]
        cells, rooms, is_product = self.cells[order], self.rooms[order], is_product[order]
        factors = np.where(is_product[:, None], factors[order], factors[order, :1])

        def allows(steps: Indices) -> Mask:
            return np.asarray(((steps >= 0) & (steps <= LONGEST_STRIDE)).all(axis=1))

        runs = find_runs(np.column_stack([cells + rooms, is_product]), factors, allows)
        # Past the end of a run there may be another's weights.
        last = runs.starts + runs.counts - 1
        ends_segment = np.append((cells + rooms)[1:] != (cells + rooms)[:-1], True)[last]
        rooms[runs.starts[~ends_segment]] = runs.counts[~ends_segment]
        terms = {"momentum": update.MOMENTUM in sources, "decay": update.DECAY in sources}
        for width, alike in runs.by_width(rooms):
            for (*modes, two), chosen in like_rows(
                np.column_stack([np.minimum(alike.steps, _APART), is_product[alike.starts]])
            ):
                starts, counts, strides = alike.at(chosen)
                operands = np.stack([factors[starts], strides], axis=-1)[:, : 1 + two].reshape(len(starts), -1)
                words = (cells[starts], cells[starts] + self.velocity_offset, automata[starts], sizes[starts], operands)
                kernel = Step(tuple(modes[: 1 + two]), gradient_format, **terms)
                table = Instructions.table(kernel, np.full(len(starts), _LAST), *((NUMBER, each) for each in words))
                yield packed(table, counts, style, width)


def _joined(arrays: Sequence[Indices]) -> Indices:
    return np.concatenate([array.ravel() for array in arrays])
