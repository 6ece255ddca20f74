"""The compiled engine: a page is cut into stretches, which threads run through the task's program."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property

import numpy as np

from neurocomp.arrays import Floats, Indices
from neurocomp.circuit.circuit import parted
from neurocomp.circuit.operations import ARRAYS
from neurocomp.engines.compiled.inspector import Inspector
from neurocomp.engines.compiled.lowering import Lowering
from neurocomp.engines.compiled.stretches import Executable
from neurocomp.engines.job import BLOCK, STRETCH, TURNS, Flagged, Page, Pass, Task, canonical, flag_row
from neurocomp.engines.timing import Timing
from neurocomp.errors import DataError
from neurocomp.hardware.arithmetic import Arithmetic, Mishap

_FEWER_LANES = (TURNS, 32, 64)
_BYTES_WORTH_A_COPY = 1 << 20
# Work is measured in automata times rows. A batch is short enough for Ctrl-C to answer at once.
_WORK_FOR_A_THREAD, _WORK_IN_A_BATCH = 10_000_000, 200_000_000


class CompiledEngine:
    def __init__(self, task: Task, threads: int) -> None:
        self.task, self.threads = task, threads
        self.arithmetic = Arithmetic(task.machine.number_format, ARRAYS)
        self._lowerings: dict[int, Lowering] = {}
        self._executables: dict[tuple[int, int], Executable] = {}

    def __reduce__(self) -> tuple[type[CompiledEngine], tuple[Task, int]]:
        """Addresses mean nothing in another process, which compiles for itself."""
        return CompiledEngine, (self.task, self.threads)

    @cached_property
    def timing(self) -> Timing:
        return Timing(self.task.circuit, self.task.machine)

    @cached_property
    def inspector(self) -> Inspector:
        return Inspector(self.task)

    def run(self, page: Page, earlier: Pass | None = None) -> CompiledPass:
        """`earlier` is the same page's pass through all cycles but the last.

        If nothing went wrong in it, then neither its sums nor what feeds only them need be worked out again.
        """
        known = earlier.sums if isinstance(earlier, CompiledPass) and earlier.is_clean else []
        if len(known) not in self._lowerings:
            task = self.task._replace(summed=self.task.summed[len(known) :])
            self._lowerings[len(known)] = Lowering(task, repeating=bool(known))
        lowering = self._lowerings[len(known)]
        key = len(known), next((lanes for lanes in _FEWER_LANES if page.rows <= lanes), BLOCK)
        if key not in self._executables:
            self._executables[key] = Executable(lowering, key[1])
        return CompiledPass(self, self._executables[key], page, known)


class CompiledPass:
    def __init__(self, engine: CompiledEngine, executable: Executable, page: Page, known_sums: list[Floats]) -> None:
        self._engine, self._executable, self._page = engine, executable, page
        lowering = executable.lowering
        self.collected = [np.empty((page.rows, *wires.shape)) for wires in engine.task.collected]
        self._tables = [*lowering.tables(page), *self.collected]
        self._sources, source_tally = self._held_sources()

        totals, tallies = np.zeros(lowering.accumulator_count), []
        for sums in self._batches():
            executable.add_up(totals, sums)
            tallies.append(sums[:, -1].copy())
            if not _all_finite(totals):
                tallies[-1][~np.isfinite(sums).all(axis=1)] = np.nan
        self._tallies = np.concatenate(tallies)
        """For each stretch: its overflows, or NaN if it takes a closer look to tell."""
        if source_tally:
            self._tallies += source_tally * np.diff([*range(0, page.rows, STRETCH), page.rows])
        self.is_clean = not np.count_nonzero(self._tallies)
        if not self.is_clean:
            self._keep_rows()
            totals, self.collected = canonical(totals), [canonical(table) for table in self.collected]
        self.sums = [*known_sums, *parted(totals[lowering.accumulators], lowering.task.summed)]

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name not in ("_executable", "_tables")}

    @cached_property
    def overflows(self) -> int:
        unsure = np.isnan(self._tallies)
        return int(self._tallies[~unsure].sum()) + sum(each.overflows for each in self._inspect(np.flatnonzero(unsure)))

    @cached_property
    def finite(self) -> bool:
        flagged = () if self.is_clean else self.flagged(Mishap.NOT_FINITE)
        return not any(np.any(each.mishaps & Mishap.NOT_FINITE) for each in flagged)

    def flagged(self, mishap: Mishap) -> Iterator[Flagged]:
        return self._inspect(np.flatnonzero(self._tallies if mishap == Mishap.OVERFLOW else np.isnan(self._tallies)))

    def total_ticks(self) -> int:
        return self._engine.timing.total_ticks(self._page.rows)

    def cycle_ticks(self) -> list[int]:
        return self._engine.timing.cycle_ticks()

    def firing_ticks(self, row: int) -> Indices:
        return self._engine.timing.firing_ticks(self._page.rows, row)

    def _keep_rows(self) -> None:
        """Mishaps are looked into only on request, by when the caller may have filled its arrays anew.

        Copying a large page would take as long as running it, so one whose overflows are all counted is left alone.
        """
        values = self._page.values
        if np.isnan(self._tallies).any() or sum(value.nbytes for value in values.values()) <= _BYTES_WORTH_A_COPY:
            self._page = self._page._replace(values={name: value.copy() for name, value in values.items()})

    def _held_sources(self) -> tuple[Floats, float]:
        """The sources' own values in the format, and what those that all rows share add to each row's tally."""
        arithmetic, given = self._engine.arithmetic, self._tables[0]
        if arithmetic.format.bits == 64 and _all_finite(given):
            return given, 0
        with np.errstate(all="ignore"):
            held, _, exceeded = arithmetic.hold(given)
        doubtful = given[(~np.isfinite(given) | exceeded) & self._executable.lowering.shared_sources]
        is_counted = not len(doubtful) or (arithmetic.is_fixed and not np.isnan(doubtful).any())
        return held, len(doubtful) if is_counted else np.nan

    def _batches(self) -> Iterator[Floats]:
        """The stretches' sums, in order."""
        rows, size = self._page.rows, len(self._engine.task.circuit.graph)
        stretches = -(-rows // STRETCH)
        threads = max(1, min(self._engine.threads, stretches, rows * size // _WORK_FOR_A_THREAD))
        fair_share = stretches if threads == 1 else -(-stretches // (2 * threads))
        step = STRETCH * max(1, min(fair_share, _WORK_IN_A_BATCH // (size * STRETCH)))
        jobs = [
            (self._page, self._tables, self._sources, start, min(start + step, rows)) for start in range(0, rows, step)
        ]
        if threads == 1:
            yield from (self._executable.run(*job) for job in jobs)
            return
        with ThreadPoolExecutor(threads) as pool:
            under_way: deque[Future[Floats]] = deque()
            for job in jobs:
                under_way.append(pool.submit(self._executable.run, *job))
                if len(under_way) > 2 * threads:
                    yield under_way.popleft().result()
            yield from (future.result() for future in under_way)

    def _inspect(self, stretches: Indices) -> Iterator[Flagged]:
        graph, page = self._engine.task.circuit.graph, self._page
        for start in (stretches * STRETCH).tolist():
            stop, flagged = min(start + STRETCH, page.rows), []
            for first_row, values, mishaps in self._engine.inspector.snapshots(page, start, stop):
                serious = mishaps & (Mishap.OVERFLOW | Mishap.NOT_FINITE)
                for lane in np.flatnonzero(serious.any(axis=0)).tolist():
                    automata = np.flatnonzero(serious[:, lane])
                    row = first_row + lane
                    flagged.append(flag_row(graph, row, automata, serious[automata, lane], values[:, lane]))
            if abs(sum(each.overflows for each in flagged) - self._tallies[start // STRETCH]) > 0:
                raise DataError("The overflows cannot be located, because the arrays have changed since the run.")
            yield from flagged


def _all_finite(values: Floats) -> bool:
    return int(np.count_nonzero(np.isfinite(values))) == values.size
