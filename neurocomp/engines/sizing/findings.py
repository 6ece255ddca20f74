"""Everything that can be said of a run's use of its machine. Each part is worked out when it is first read."""

from functools import cached_property
from typing import NamedTuple

from neurocomp.engines.critical_path import critical_path
from neurocomp.engines.result import Result
from neurocomp.engines.sizing.bottleneck import Bottleneck, Remedy, bottleneck, remedies
from neurocomp.engines.sizing.load import Load, Loads
from neurocomp.engines.sizing.storage import Storage, storage
from neurocomp.engines.timing import Timing, Usage


class Link(NamedTuple):
    """One firing on the critical path. Its ticks count from the entry of a row that has the machine to itself."""

    automaton: str
    kind: str
    cycle: str
    line: int
    tick: int
    waited: int
    arrival: int


class SteadyState(NamedTuple):
    """Of an endless page. A row that goes through two passes counts the ticks of both."""

    rows_per_tick: float
    ticks_per_row: float
    rows_per_second: float | None
    exact: bool
    """If not, the timing showed no period, and a long stretch was measured."""


class Findings:
    def __init__(self, result: Result) -> None:
        self._stages = result.stages
        self._timings = [Timing(stage.task.circuit, stage.task.machine) for stage in self._stages]
        self.machine = self._stages[0].task.machine
        self.rows = self._stages[0].page.rows

    @property
    def ticks(self) -> int:
        return sum(usage.ticks for usage in self._usages)

    @property
    def seconds(self) -> float | None:
        return self.machine.seconds(self.ticks)

    @cached_property
    def cycles(self) -> dict[str, dict[str, Load]]:
        """cycle -> kind -> load"""
        return Loads(self._stages, self._usages).by_cycle()

    @cached_property
    def kinds(self) -> dict[str, Load]:
        return Loads(self._stages, self._usages).by_kind()

    @cached_property
    def storage(self) -> Storage:
        return storage(self._stages, self._usages)

    @cached_property
    def critical_path(self) -> list[Link]:
        links: list[Link] = []
        # A page's second pass repeats the cycles of its first.
        fullest = {
            task.is_update: (task, timing) for (task, _, _), timing in zip(self._stages, self._timings, strict=True)
        }
        for task, timing in fullest.values():
            graph, start = task.circuit.graph, links[-1].arrival if links else 0
            for automaton, ready, tick, arrival in critical_path(task.circuit, task.machine, timing):
                bank = graph.bank_of(automaton)
                place = (graph.name_of(automaton), bank.kind.word, task.cycle_name(bank.cycle), bank.line)
                links.append(Link(*place, start + tick, tick - ready, start + arrival))
        return links

    @cached_property
    def steady_state(self) -> SteadyState:
        passes = zip(self._stages, self._timings, strict=True)
        paces = [timing.pace() for stage, timing in passes if not stage.task.is_update]
        ticks = sum(pace.ticks / pace.rows for pace in paces)
        seconds = self.machine.seconds(ticks)
        return SteadyState(1 / ticks, ticks, seconds and 1 / seconds, all(pace.exact for pace in paces))

    @property
    def ticks_per_row(self) -> float:
        return self.steady_state.ticks_per_row

    @cached_property
    def remedies(self) -> list[Remedy]:
        return remedies(self._stages, self.kinds)

    @property
    def limit(self) -> str:
        """The bottleneck in one word: a kind, ``in_flight``, ``critical_path`` or ``entry``."""
        return self.cause.limit

    @cached_property
    def cause(self) -> Bottleneck:
        return bottleneck(self.remedies, self.kinds, self.ticks, sum(stage.page.rows for stage in self._stages))

    @cached_property
    def _usages(self) -> list[Usage]:
        return [timing.usage(stage.page.rows) for stage, timing in zip(self._stages, self._timings, strict=True)]
