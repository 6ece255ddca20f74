"""How hard a run keeps each kind of unit at work."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from neurocomp.circuit.graph import FIRING_KINDS, Kind
from neurocomp.engines.result import Stage
from neurocomp.engines.timing import Usage


class Load(NamedTuple):
    """Of one kind of unit, from one cycle or from all. busy + idle = units × the run's ticks."""

    automata: int
    units: int
    firings: int
    busy: int
    """A firing takes its unit for `interval` ticks."""
    idle: int
    utilisation: float
    waited: int
    """The ticks, summed over the firings, between having every token and getting a unit."""


class _Work(NamedTuple):
    automata: int
    firings: int
    busy: int
    waited: int


class Loads:
    def __init__(self, stages: Sequence[Stage], usages: Sequence[Usage]) -> None:
        self._machine, self._ticks = stages[0].task.machine, sum(usage.ticks for usage in usages)
        self._work: dict[str, dict[Kind, _Work]] = {}
        for (task, page, _), usage in zip(stages, usages, strict=True):
            for cycle, counts in enumerate(task.circuit.counts.values()):
                kinds = self._work.setdefault(task.cycle_name(cycle), dict.fromkeys(FIRING_KINDS, _Work(0, 0, 0, 0)))
                for kind in FIRING_KINDS:
                    count = counts[kind.word]
                    added = _Work(
                        count, count * page.rows, int(usage.busy[cycle, kind]), int(usage.waited[cycle, kind])
                    )
                    # A second pass goes through the same automata.
                    kinds[kind] = _total([kinds[kind], added])._replace(automata=count)

    def by_cycle(self) -> dict[str, dict[str, Load]]:
        """All cycles share a pool, so their utilisations of it add up to its own."""
        return {cycle: self._loads(kinds) for cycle, kinds in self._work.items()}

    def by_kind(self) -> dict[str, Load]:
        return self._loads({kind: _total(kinds[kind] for kinds in self._work.values()) for kind in FIRING_KINDS})

    def _loads(self, kinds: Mapping[Kind, _Work]) -> dict[str, Load]:
        loads = {}
        for kind, (automata, firings, busy, waited) in kinds.items():
            units = self._machine.units_for(kind).units or automata
            offered = units * self._ticks
            loads[kind.word] = Load(automata, units, firings, busy, offered - busy, busy / (offered or 1), waited)
        return loads


def _total(parts: Iterable[_Work]) -> _Work:
    return _Work(*map(sum, zip(*parts, strict=True)))
