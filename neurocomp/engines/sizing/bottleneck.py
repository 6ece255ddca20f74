"""What holds a run back. It is found by timing the run again on machines that are better in one way each."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from neurocomp.circuit.graph import FIRING_KINDS
from neurocomp.engines.result import Stage
from neurocomp.engines.sizing.load import Load
from neurocomp.engines.timing import Timing
from neurocomp.hardware.machine import Machine

IN_FLIGHT, CRITICAL_PATH, ENTRY = "in_flight", "critical_path", "entry"
_WORTHWHILE_SAVING = 0.05
_SATURATED = 0.8


class Remedy(NamedTuple):
    key: str
    """As in a machine file: ``in_flight`` or ``multiplier.units``."""
    now: int
    then: int
    ticks: int
    """Exactly what the same run would take."""


class Bottleneck(NamedTuple):
    limit: str
    """A kind whose units are short, `IN_FLIGHT`, `CRITICAL_PATH`, or `ENTRY`: only one row can enter in a tick."""
    remedy: Remedy | None
    """None if no one change is worth making."""


def remedies(stages: Sequence[Stage], loads: Mapping[str, Load]) -> list[Remedy]:
    """The best first. While a pool is all but full, only a change to its capacity could gain enough to be tried."""
    machine, found = stages[0].task.machine, []
    full = {kind for kind, load in loads.items() if load.waited and load.utilisation >= 1 - _WORTHWHILE_SAVING}
    for key, now, then in _improvements(machine, loads, stages[0].page.rows):
        kind, _, setting = key.rpartition(".")
        if full and (full != {kind} or setting == "latency"):
            continue
        change: dict[str, Any] = {kind: {setting: then}} if kind else {setting: then}
        better = machine.changed(**change)
        ticks = sum(Timing(task.circuit, better).total_ticks(page.rows) for task, page, _ in stages)
        found.append(Remedy(key, now, then, ticks))
    return sorted(found, key=lambda remedy: remedy.ticks)


def bottleneck(tried: Sequence[Remedy], loads: Mapping[str, Load], ticks: int, entries: int) -> Bottleneck:
    """`entries` is how many rows entered, in all passes."""
    if tried and tried[0].ticks < ticks * (1 - _WORTHWHILE_SAVING):
        kind, _, setting = tried[0].key.rpartition(".")
        return Bottleneck(CRITICAL_PATH if setting == "latency" else kind or IN_FLIGHT, tried[0])
    if entries > 1 and entries >= _SATURATED * ticks:
        return Bottleneck(ENTRY, None)
    # Two kinds may be equally short, so that more of only one of them gains nothing.
    busiest = max(loads, key=lambda kind: loads[kind].utilisation * bool(loads[kind].waited))
    is_short = loads[busiest].waited and loads[busiest].utilisation >= _SATURATED
    return Bottleneck(busiest if is_short else CRITICAL_PATH, None)


def _improvements(machine: Machine, loads: Mapping[str, Load], rows: int) -> Iterator[tuple[str, int, int]]:
    for kind in FIRING_KINDS:
        hardware, load = machine.units_for(kind), loads[kind.word]
        if load.waited and hardware.units:
            yield f"{kind.word}.units", hardware.units, 2 * hardware.units
        if load.waited and hardware.interval > 1:
            yield f"{kind.word}.interval", hardware.interval, -(-hardware.interval // 2)
        if load.firings and hardware.latency > 1:
            yield f"{kind.word}.latency", hardware.latency, -(-hardware.latency // 2)
    if rows > machine.in_flight:
        yield IN_FLIGHT, machine.in_flight, 2 * machine.in_flight
