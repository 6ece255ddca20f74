"""What the testbench feeds the chip, and what the emulator says will come of it."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
from numpy.typing import ArrayLike

from neurocomp.arrays import Floats
from neurocomp.circuit.circuit import Circuit
from neurocomp.engines.emulator import Emulator
from neurocomp.engines.learner import Learner
from neurocomp.engines.result import Result, Stage
from neurocomp.engines.timing import Timing
from neurocomp.files.verilog.codes import encode, steps
from neurocomp.files.verilog.plan import DERIVATIVES, FIRST_PASS, SECOND_PASS, Plan, done
from neurocomp.files.verilog.trial import Page, Rows

ENTRY = "row_enters"


class Script:
    """Pages follow each other as fast as the chip admits them."""

    def __init__(self, plan: Plan, emulator: Emulator) -> None:
        self._plan, self._emulator = plan, emulator
        self._learner = Learner(plan.circuit.forward, plan.machine) if plan.learns else None
        self._velocities: Mapping[str, Floats] = {}
        self._timings: dict[Circuit, Timing] = {}
        self._row_lines: list[str] = []
        self._expected: list[tuple[int, str]] = []
        self.weights: Mapping[str, Floats] = plan.weights
        self.losses: list[float] = []
        self.rows = self.pages = self.ticks = self.values = self.overflows = 0
        if plan.learns:
            # Learning begins with weights that are already in range, so it cannot see that loading them overflowed.
            given = plan.circuit.parameters.values()
            self.overflows = sum(int(np.count_nonzero(plan.weight_format.exceeds(value))) for value in given)

    def add_epoch(self, pages: Iterable[Page]) -> None:
        losses = [self._add_page(page) for page in pages]
        if self._learner:
            self.losses.append(sum(loss or 0.0 for loss in losses))

    def row_text(self) -> str:
        return "".join(self._row_lines)

    def expected_text(self) -> str:
        in_order = sorted(self._expected, key=lambda each: each[0])
        return "".join(lines for _, lines in in_order) + f"{self.ticks} end 0 {self.values}\n"

    def _add_page(self, page: Page) -> float | None:
        """Returns its loss."""

        # The emulator takes a lone row through all its cycles in one pass, as the chip does.
        def given(values: Rows) -> Rows:
            return values if page.rows > 1 else {name: value[0] for name, value in values.items()}

        values = given(page.values)
        learnt = self.weights if self._learner else {}
        result = self._emulator.run({**values, **learnt}, along=page.along and given(page.along))
        start = self.ticks
        passes = (FIRST_PASS, SECOND_PASS) if len(result.stages) > 1 else (FIRST_PASS | SECOND_PASS,)
        for stage, row_pass in zip(result.stages, passes, strict=True):
            self._feed(page, row_pass)
            self._expect_rows(result, stage)
            self.ticks += stage.outcome.total_ticks()
            self._expect_sums(result, len(stage.task.circuit.duals))
        if self._learner:
            self._learn(self._learner, values, page.rows, start)
        else:
            self.overflows += result.overflows
        self.rows += page.rows
        self.pages += 1
        return result.loss

    def _feed(self, page: Page, row_pass: int) -> None:
        plan = self._plan
        values = dict(page.values)
        values |= {plan.circuit.duals[-1].feeds[name]: value for name, value in (page.along or {}).items()}
        columns = [np.arange(page.rows) == page.rows - 1]
        if plan.has_two_passes:
            columns.append(np.full(page.rows, row_pass))
        columns += (encode(values[name], plan.format).reshape(page.rows, -1) for name in plan.inputs)
        self._row_lines += (" ".join(map(str, row)) + "\n" for row in np.column_stack(columns).astype(int).tolist())

    def _expect_rows(self, result: Result, stage: Stage) -> None:
        plan, rows = self._plan, stage.page.rows
        arrays = [result.outputs, *result.derivatives]
        tables = [steps(arrays[each.cycle][each.name], plan.format).reshape(rows, -1) for each in plan.row_results]
        for row, (entry, *ends) in enumerate(self._cycle_ends(stage)):
            self._expect_signal(entry, ENTRY, self.rows + row)
            for cycle, end in enumerate(ends):
                self._expect_signal(end, done(cycle), self.rows + row)
                for each, table in zip(plan.row_results, tables, strict=True):
                    if each.cycle == cycle:
                        self._expect_values(end, each.port, table[row])

    def _cycle_ends(self, stage: Stage) -> Iterator[list[int]]:
        """For each row: the tick in which it enters, and the one in which it ends each cycle."""
        circuit, machine = stage.task.circuit, stage.task.machine
        if circuit not in self._timings:
            self._timings[circuit] = Timing(circuit, machine)
        latencies = np.array(machine.latencies)[circuit.graph.kinds]
        cycles = [circuit.graph.cycles <= cycle for cycle in range(len(circuit.duals) + 1)]
        for row in range(stage.page.rows):
            firings = self._timings[circuit].firing_ticks(stage.page.rows, row) + self.ticks
            arrivals = firings + latencies
            yield [int(firings.min()), *(int(arrivals[members].max()) for members in cycles)]

    def _expect_sums(self, result: Result, duals: int) -> None:
        plan = self._plan
        self._expect_signal(self.ticks, "page_done", self.pages)
        if result.loss is not None:
            self._expect_values(self.ticks, "loss", steps(result.loss, plan.format))
        for port, derivatives in zip(DERIVATIVES[:duals], result.derivatives, strict=False):
            for name in plan.page_sums.get(port, ()):
                self._expect_values(self.ticks, port, steps(derivatives[name], plan.format), plan.addresses[name].min())

    def _learn(self, learner: Learner, values: Rows, rows: int, start: int) -> None:
        plan = self._plan
        assert plan.rule
        lesson = learner.learn(values, self.weights, page=rows, velocities=self._velocities, **plan.rule._asdict())
        self.weights, self._velocities = lesson.weights, lesson.velocities
        self.ticks = start + lesson.ticks
        self.overflows += lesson.overflows
        self._expect_signal(self.ticks, "update_done", self.pages)
        for name, addresses in plan.addresses.items():
            self._expect_values(self.ticks, "weight", steps(self.weights[name], plan.weight_format), addresses.min())

    def _expect_signal(self, tick: int, signal: str, number: int) -> None:
        self._expected.append((tick, f"{tick} {signal} {number} 1\n"))

    def _expect_values(self, tick: int, port: str, codes: ArrayLike, first_index: int = 0) -> None:
        flat = np.ravel(codes).tolist()
        lines = (f"{tick} {port} {index} {code}\n" for index, code in enumerate(flat, first_index))
        self._expected.append((tick, "".join(lines)))
        self.values += len(flat)
