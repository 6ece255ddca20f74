"""A run's use of its machine, as text."""

from collections.abc import Iterator
from itertools import groupby

from neurocomp.engines.sizing.bottleneck import CRITICAL_PATH, ENTRY, IN_FLIGHT
from neurocomp.engines.sizing.findings import Findings, Link
from neurocomp.engines.sizing.load import Load
from neurocomp.views.terminal import counted, heading, safe, sections, table, width

_MOST_LINKS_OF_A_CYCLE = 24
_LINE_WIDTH = 100
_PLURALS = {"multiplier": "multipliers", "summator": "summators", "branch": "branch points", "converter": "converters"}


def sizing_report(findings: Findings) -> str:
    parts = {
        "Units": _loads(findings),
        "Critical path of one row": _critical_path(findings.critical_path),
        "Storage": _storage(findings),
        "With one change": _remedies(findings),
    }
    titled = (f"{heading(title)}\n{text}" for title, text in parts.items() if text)
    return sections(*titled, f"{_steady_state(findings)}\n{heading(bottleneck_sentence(findings))}")


def bottleneck_sentence(findings: Findings) -> str:
    limit, remedy = findings.cause
    if limit == ENTRY:
        cause = "the entry, which takes one row in a tick"
    elif limit == IN_FLIGHT:
        cause = f"the limit of {counted(findings.machine.in_flight, 'row')} in flight"
    elif limit == CRITICAL_PATH:
        links = findings.critical_path
        ticks = counted(links[-1].arrival if links else 0, "tick")
        cause = f"the critical path, {counted(len(links), 'firing')} one after another in {ticks}"
    else:
        load = findings.kinds[limit]
        cause = f"the {_PLURALS[limit]}, with {counted(load.units, 'unit')} busy {load.utilisation:.0%} of the time"
    if remedy is None:
        return f"The bottleneck is {cause}."
    gain = f"{remedy.key} = {remedy.then} would cut the run from {findings.ticks:,} ticks to {remedy.ticks:,}"
    return f"The bottleneck is {cause}: {gain}."


def _loads(findings: Findings) -> str:
    def lines(cycle: str, loads: dict[str, Load]) -> Iterator[list[str]]:
        for kind, load in loads.items():
            if load.firings:
                yield [
                    cycle,
                    kind,
                    f"{load.units:,}",
                    f"{load.firings:,}",
                    f"{load.utilisation:.1%}",
                    f"{load.waited:,}",
                ]
                cycle = ""

    groups = findings.cycles | ({"all": findings.kinds} if len(findings.cycles) > 1 else {})
    rows = [line for cycle, loads in groups.items() for line in lines(_spelled(cycle), loads)]
    header = ("cycle", "kind", "units", "firings", "utilisation", "ticks waited")
    return table(rows, header, align="<<>>>>", indent=2) if rows else ""


def _critical_path(path: list[Link]) -> str:
    rows, start = [], 0
    for cycle, members in groupby(path, lambda link: link.cycle):
        links = list(members)
        names = [safe(link.automaton) + (f" (waits {link.waited:,})" if link.waited else "") for link in links]
        if (hidden := len(names) - _MOST_LINKS_OF_A_CYCLE) > 1:
            names[_MOST_LINKS_OF_A_CYCLE // 2 : -_MOST_LINKS_OF_A_CYCLE // 2] = [f"... {hidden:,} more ..."]
        first, *others = _chained(names)
        rows += [[_spelled(cycle), counted(links[-1].arrival - start, "tick"), first], *(["", "", x] for x in others)]
        start = links[-1].arrival
    return table(rows, align="<>", indent=2)


def _chained(names: list[str]) -> list[str]:
    """Lines that break only between names."""
    lines = [names[0]]
    for name in names[1:]:
        if width(lines[-1]) + width(name) < _LINE_WIDTH - 30:
            lines[-1] += f" → {name}"
        else:
            lines.append(f"→ {name}")
    return lines


def _storage(findings: Findings) -> str:
    weights, latches, tokens, accumulators, total = findings.storage
    stores = {"weights": weights, "latches": latches, "waiting tokens": tokens, "accumulators": accumulators}
    rows = [[name, *(f"{figure:,}" for figure in store)] for name, store in stores.items() if store.values]
    return table([*rows, ["total", "", "", f"{total:,}"]], ("", "values", "width", "bits"), align="<>>>", indent=2)


def _remedies(findings: Findings) -> str:
    rows = [
        [key, f"{now:,} → {then:,}", counted(ticks, "tick"), f"{ticks / (findings.ticks or 1) - 1:+.1%}"]
        for key, now, then, ticks in findings.remedies
    ]
    return table(rows, align="<>>>", indent=2)


def _steady_state(findings: Findings) -> str:
    rows_per_tick, ticks_per_row, rows_per_second, exact = findings.steady_state
    ticks = f"{ticks_per_row:,.2f}".rstrip("0").rstrip(".")
    figures = [f"{rows_per_tick:.3g} rows per tick", f"{ticks} {'tick' if ticks == '1' else 'ticks'} per row"]
    if rows_per_second:
        rate = f"{rows_per_second:,.0f}" if rows_per_second >= 100 else f"{rows_per_second:.3g}"
        figures.append(f"{rate} rows per second at {findings.machine.clock_mhz:g} MHz")
    title = "Steady state between updates" if "update" in findings.cycles else "Steady state"
    return f"{title}: {'' if exact else 'about '}{', '.join(figures)}."


def _spelled(cycle: str) -> str:
    return cycle.replace("_", "-")
