"""The compiled engine: a page is cut into stretches, which threads run through the task's program."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property

import numpy as np

from neurocomp.arrays import Floats, Indices
from neurocomp.circuit.operations import ARRAYS
from neurocomp.engines.compiled.driver import page_driver, stretch_adder
from neurocomp.engines.compiled.inspector import Inspector
from neurocomp.engines.compiled.lowering import Lowering
from neurocomp.engines.compiled.workbench import MOST_LANES, Frame, Style, can_hope
from neurocomp.engines.compiled.workspace import Workspace, address
from neurocomp.engines.job import STRETCH, Flagged, Page, Task, flag_row
from neurocomp.engines.timing import Timing
from neurocomp.hardware.arithmetic import Arithmetic, Mishap

_FEWEST_LANES = 4
_NEAR_BYTES, _MOST_BYTES = 1 << 15, 1 << 29
# Work is measured in automata times rows. A batch is short enough for Ctrl-C to answer at once.
_WORK_FOR_A_THREAD, _WORK_IN_A_BATCH = 2_000_000, 200_000_000


class Variant:
    """A task's program for one number of lanes."""

    def __init__(self, engine: CompiledEngine, lanes: int) -> None:
        number_format, self._lowering = engine.task.machine.number_format, engine.lowering
        self.style = Style(number_format, min(lanes, 64), narrow_cells=number_format.name == "float32")
        self._lanes, self._cell_count = lanes, self._lowering.first_slot_cell + engine.slot_count * lanes
        self._words = self._lowering.words(engine.slots, lanes)
        self._hopeful = can_hope(number_format)
        self.idle: list[Workspace] = []

    def workspace(self) -> Workspace:
        cell_type = np.float32 if self.style.narrow_cells else np.float64
        try:
            return self.idle.pop()
        except IndexError:
            return Workspace(self._lanes, self._cell_count, cell_type, self._lowering.accumulator_count)

    def stretch_sums(self, space: Workspace, start: int, stop: int) -> Floats:
        """A row for each stretch. The last column is the tally."""
        sums = np.empty((-(-(stop - start) // STRETCH), self._lowering.accumulator_count))
        space.frame[Frame.SUMS], driver, hopeful = address(sums), page_driver(self.style), self._hopeful
        space.run(driver, self._hopeful_kernels if hopeful else self._kernels, self._words, start, stop)
        if hopeful and len(dashed := np.flatnonzero(~np.isfinite(sums[:, -1]))):
            self._hopeful = 2 * len(dashed) <= len(sums)
            for stretch in dashed.tolist():
                space.frame[Frame.SUMS], first = address(sums[stretch]), start + stretch * STRETCH
                space.run(driver, self._kernels, self._words, first, min(first + STRETCH, stop))
        return sums

    @cached_property
    def _kernels(self) -> Indices:
        return self._lowering.listing.addresses(self.style)

    @cached_property
    def _hopeful_kernels(self) -> Indices:
        return self._lowering.listing.addresses(replace(self.style, hopeful=True))


class CompiledEngine:
    def __init__(self, task: Task, threads: int) -> None:
        self.task, self.threads = task, threads
        self.lowering = Lowering(task)
        self.slots, self.slot_count = self.lowering.listing.reuse_slots(len(task.circuit.graph))
        self.shared_sources = self.lowering.shared[self.lowering.flow.sources]
        self._variants: dict[int, Variant] = {}

    @cached_property
    def timing(self) -> Timing:
        return Timing(self.task.circuit, self.task.machine)

    @cached_property
    def inspector(self) -> Inspector:
        return Inspector(self.task)

    def run(self, page: Page) -> CompiledPass:
        lanes = self._lanes_for(page.rows)
        if lanes not in self._variants:
            self._variants[lanes] = Variant(self, lanes)
        return CompiledPass(self, self._variants[lanes], page)

    def _lanes_for(self, rows: int) -> int:
        """More lanes make each instruction's overhead smaller, until the slots no longer fit the nearest cache."""
        bytes_per_lane = 8 * self.slot_count
        if rows <= _FEWEST_LANES or 32 * bytes_per_lane > _MOST_BYTES:
            return _FEWEST_LANES
        return MOST_LANES if MOST_LANES * bytes_per_lane <= _NEAR_BYTES else 64


class CompiledPass:
    def __init__(self, engine: CompiledEngine, variant: Variant, page: Page) -> None:
        self._engine, self._variant, self._page = engine, variant, page
        task, lowering = engine.task, engine.lowering
        self.collected = [np.empty((page.rows, *wires.shape)) for wires in task.collected]
        self._tables = [*lowering.tables(page), *self.collected]
        self._is_fixed = task.machine.number_format.is_fixed
        with np.errstate(all="ignore"):
            self._sources, given, exceeded = Arithmetic(task.machine.number_format, ARRAYS).hold(self._tables[0])
            doubtful = ~np.isfinite(given) | exceeded
        source_overflows = int(np.count_nonzero(exceeded & engine.shared_sources))

        totals, tallies = np.zeros(lowering.accumulator_count), []
        frame = np.zeros(Frame.TABLES, np.int64)
        for sums in self._batches():
            frame[Frame.SUMS], frame[Frame.ACCUMULATOR_COUNT] = address(sums), len(totals)
            stretch_adder(variant.style)(address(frame), address(totals), len(sums))
            tallies.append(sums[:, -1] if np.isfinite(totals).all() else sums[:, -1] + _nan_unless_finite(sums))
        self._tallies = np.concatenate(tallies)
        """For each stretch: its overflows, or NaN if it takes a closer look to tell."""
        if (doubtful := doubtful & engine.shared_sources).any():
            counted = self._is_fixed and not np.isnan(given[doubtful]).any()
            self._tallies += (
                source_overflows * np.diff([*range(0, page.rows, STRETCH), page.rows]) if counted else np.nan
            )

        totals, self.sums = totals[lowering.accumulators], []
        for wires in task.summed:
            self.sums.append(totals[: wires.automata.size].reshape(wires.shape))
            totals = totals[wires.automata.size :]

    @cached_property
    def overflows(self) -> int:
        unsure = np.isnan(self._tallies)
        return int(self._tallies[~unsure].sum()) + sum(each.overflows for each in self._inspect(np.flatnonzero(unsure)))

    @cached_property
    def finite(self) -> bool:
        return not any(np.any(each.mishaps & Mishap.NOT_FINITE) for each in self.flagged(Mishap.NOT_FINITE))

    def flagged(self, mishap: Mishap) -> Iterator[Flagged]:
        return self._inspect(np.flatnonzero(self._tallies if mishap == Mishap.OVERFLOW else np.isnan(self._tallies)))

    def total_ticks(self) -> int:
        return self._engine.timing.total_ticks(self._page.rows)

    def cycle_ticks(self) -> list[int]:
        return self._engine.timing.cycle_ticks()

    def firing_ticks(self, row: int) -> Indices:
        return self._engine.timing.firing_ticks(self._page.rows, row)

    def _batches(self) -> Iterator[Floats]:
        """The stretches' sums, in order."""
        rows, size = self._page.rows, len(self._engine.task.circuit.graph)
        stretches = -(-rows // STRETCH)
        threads = max(1, min(self._engine.threads, stretches, rows * size // _WORK_FOR_A_THREAD))
        fair_share = stretches if threads == 1 else -(-stretches // (4 * threads))
        step = STRETCH * max(1, min(fair_share, _WORK_IN_A_BATCH // (size * STRETCH)))
        batches = [(start, min(start + step, rows)) for start in range(0, rows, step)]
        if threads == 1:
            yield from (self._run_batch(*batch) for batch in batches)
            return
        with ThreadPoolExecutor(threads) as pool:
            under_way: deque[Future[Floats]] = deque()
            for batch in batches:
                under_way.append(pool.submit(self._run_batch, *batch))
                if len(under_way) > 2 * threads:
                    yield under_way.popleft().result()
            yield from (future.result() for future in under_way)

    def _run_batch(self, start: int, stop: int) -> Floats:
        space = self._variant.workspace()
        space.open(self._page, self._tables)
        space.cells[MOST_LANES : MOST_LANES + len(self._sources)] = self._sources
        sums = self._variant.stretch_sums(space, start, stop)
        self._variant.idle.append(space)
        return sums

    def _inspect(self, stretches: Indices) -> Iterator[Flagged]:
        graph, page = self._engine.task.circuit.graph, self._page
        for start in (stretches * STRETCH).tolist():
            for first_row, values, mishaps in self._engine.inspector.snapshots(
                page, start, min(start + STRETCH, page.rows)
            ):
                serious = mishaps & (Mishap.OVERFLOW | Mishap.NOT_FINITE)
                for lane in np.flatnonzero(serious.any(axis=0)).tolist():
                    automata = np.flatnonzero(serious[:, lane])
                    yield flag_row(graph, first_row + lane, automata, serious[automata, lane], values[:, lane])


def _nan_unless_finite(sums: Floats) -> Floats:
    return np.where(np.isfinite(sums).all(axis=1), 0.0, np.nan)
