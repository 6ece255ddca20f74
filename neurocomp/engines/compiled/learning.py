"""Learning inside the compiled engine: the update cycle alone, or after every row."""

from collections.abc import Mapping, Sequence

import numpy as np

from neurocomp.arrays import Floats, Indices
from neurocomp.circuit import update
from neurocomp.circuit.circuit import Role
from neurocomp.engines.compiled.driver import row_driver
from neurocomp.engines.compiled.native import register_lanes
from neurocomp.engines.compiled.packing import LONGEST_STRIDE, lay_out
from neurocomp.engines.compiled.program import Instructions, Listing
from neurocomp.engines.compiled.row_lowering import RowLowering
from neurocomp.engines.compiled.stepping import FIRST_FREE_CELL, SCALARS, Stepping
from neurocomp.engines.compiled.workbench import MOST_LANES, Style
from neurocomp.engines.compiled.workspace import Workspace, as_table
from neurocomp.engines.job import Page, Task
from neurocomp.engines.updating import Rule, Weights
from neurocomp.hardware.formats import FLOAT64

# Automata times rows. A batch is short enough for Ctrl-C to answer at once.
_WORK_IN_A_BATCH = 200_000_000


class _Store:
    """The cells of a packed program, with the weights and their velocities among them."""

    def __init__(self, stepping: Stepping, cell_count: int) -> None:
        # Room for the last vector to read past the end.
        self.space = Workspace(1, cell_count + 4 * register_lanes() * LONGEST_STRIDE)
        sources, start, self.places = stepping.task.circuit.sources, 0, {}
        for name in stepping.names:
            self.places[name] = stepping.cells[start : (start := start + sources[name].automata.size)].reshape(
                sources[name].shape
            )
            if update.velocity_of(name) in sources:
                self.places[update.velocity_of(name)] = self.places[name] + stepping.velocity_offset

    def put(self, sources: Mapping[str, Floats]) -> None:
        for name, cells in self.places.items():
            self.space.cells[cells] = sources[name]

    def taken(self) -> dict[str, Floats]:
        return {name: np.asarray(self.space.cells[cells]) for name, cells in self.places.items()}

    def run(self, program: "_Program", start: int, stop: int) -> int:
        """Returns the overflows."""
        self.space.cells[:MOST_LANES] = 0
        self.space.run(row_driver(), program.kernels, program.words, start, stop)
        return int(self.space.cells[:MOST_LANES].sum())


class _Program:
    def __init__(self, instructions: Sequence[Instructions], cells: Indices, style: Style) -> None:
        listing = Listing(instructions)
        self.words, self.kernels = listing.assemble(cells), listing.addresses(style)


class Updater:
    """The update cycle, for weights and velocities that the weight format already holds."""

    def __init__(self, task: Task) -> None:
        sources, style = task.circuit.sources, Style(task.machine.number_format)
        sizes = [sources[name].automata.size for name in task.circuit.names(Role.PARAM)]
        cells, rooms, end = lay_out(np.repeat(np.arange(len(sizes)), sizes), FIRST_FREE_CELL)
        self._span = span = end - FIRST_FREE_CELL
        self._stepping = stepping = Stepping(task, cells, rooms, span)
        gradients = np.column_stack([cells, cells]) + 2 * span
        steps = stepping.steps(style, FLOAT64, gradients, np.zeros(len(cells), bool))
        self._program = _Program([stepping.scalar_loads(style, 0), *steps], cells, style)
        self._store = _Store(stepping, end + 2 * span)

    def run(self, page: Page) -> tuple[dict[str, Floats], int]:
        """The new weights and velocities by the names of their sources, and the overflows."""
        store, scalars = self._store, _scalars(page.values)
        store.put(page.values)
        for name in self._stepping.names:
            store.space.cells[store.places[name] + 2 * self._span] = page.values[update.gradient_of(name)]
        store.space.open(page, [scalars])
        overflows = store.run(self._program, 0, 1)
        return store.taken(), overflows


class RowLearner:
    """Forward, backward and update for one row after another. The weights never leave the cells in between."""

    def __init__(self, task: Task, update_task: Task) -> None:
        lowering = RowLowering(task, update_task)
        self._task, self._steady = task, lowering.steady
        self._once, self._each_row = (
            _Program(each, lowering.cells, lowering.style) for each in (lowering.once, lowering.each_row)
        )
        self._store = _Store(lowering.stepping, lowering.cell_count)

    def learn(self, page: Page, weights: Weights, rule: Rule) -> tuple[Weights, Floats, int]:
        """The new weights, each row's loss, and the overflows."""
        task, store, losses = self._task, self._store, np.empty(page.rows)
        own_values = task.circuit.graph.values[self._steady]
        for name in page.values.keys() - {*task.varying, *weights.values}:
            own_values[np.searchsorted(self._steady, task.circuit.sources[name].automata)] = page.values[name]
        varying = [as_table(page.values[name]) for name in task.varying]
        tables = [own_values, _scalars(rule.values), losses, *varying]
        store.put(weights.sources)
        store.space.open(page, tables)
        overflows = page.rows * store.run(self._once, 0, 1)
        batch = max(1, _WORK_IN_A_BATCH // len(task.circuit.graph))
        for start in range(0, page.rows, batch):
            overflows += store.run(self._each_row, start, min(start + batch, page.rows))
        return weights.renewed(store.taken()), losses, overflows


def _scalars(values: Mapping[str, Floats]) -> Floats:
    return np.array([values.get(name, 0.0) for name in SCALARS])
