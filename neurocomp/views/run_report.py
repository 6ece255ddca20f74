"""What a run gave, as a short report."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import islice
from typing import Any

from numpy.typing import ArrayLike

from neurocomp.circuit.graph import FIRING_KINDS
from neurocomp.engines.result import Incident, Result
from neurocomp.views.numbers import array_lines, number
from neurocomp.views.terminal import counted, heading, safe, sections, table

MOST_COLUMNS = 8
_MOST_ROWS = 12
_MOST_INCIDENTS = 5
_MOST_NAMES = 24


def run_report(result: Result) -> str:
    return sections(
        title(result),
        arrays("outputs", result.outputs),
        loss(result),
        derivatives(result),
        cost(result),
        *mishaps(result),
    )


def title(result: Result) -> str:
    task = result.stages[0].task
    overflows = f", with {counted(result.overflows, 'overflow')}" if result.overflows else ""
    return safe(f"{task.circuit.name}: {counted(result.rows or 1, 'row')} in {task.machine.format}{overflows}")


def arrays(caption: str, named: Mapping[str, ArrayLike], *, in_full: bool = False) -> str:
    """A section with each array beside its name."""
    rows = [
        (name if place == 0 else "", line)
        for name, values in islice(named.items(), None if in_full else _MOST_NAMES)
        for place, line in enumerate(array_lines(values, in_full=in_full))
    ]
    if not in_full and len(named) > _MOST_NAMES:
        rows.append(("...", f"{len(named) - _MOST_NAMES:,} more; --show NAME gives one, and --json all"))
    return f"{heading(caption)}\n{table(rows, indent=2)}" if rows else ""


def first_rows(columns: Mapping[str, Any]) -> str:
    """The top of a table of outputs. If it is too wide, only the columns of labels are shown."""
    rows = len(next(iter(columns.values())))
    labels = {header: column for header, column in columns.items() if isinstance(column, list)}
    shown = columns if len(columns) <= MOST_COLUMNS + len(labels) else labels
    cells = [
        column[:_MOST_ROWS] if header in labels else map(number, column[:_MOST_ROWS])
        for header, column in shown.items()
    ]
    align = "".join("<" if header in labels else ">" for header in shown)
    lines = [heading("outputs"), table(zip(*cells, strict=True), list(shown), align=align, indent=2)]
    if rows > _MOST_ROWS:
        lines.append(f"  ... and {counted(rows - _MOST_ROWS, 'more row')}; -o FILE.csv writes them all")
    return "\n".join(lines)


def score(facts: Mapping[str, Any], rows: int) -> str:
    if "accuracy" in facts:
        return f"{heading('accuracy')}\n  {facts['accuracy']:.1%} ({round(facts['accuracy'] * rows):,} of {rows:,})"
    return f"{heading('root mean square error')}\n  {number(facts['rms_error'])}" if "rms_error" in facts else ""


def wire(name: str, value: ArrayLike | None, mu: ArrayLike | None) -> str:
    known = {label: array for label, array in (("value", value), ("μ", mu)) if array is not None}
    return arrays(name, known, in_full=True) or safe(f"{name} has no value without the targets.")


def loss(result: Result) -> str:
    circuit = result.stages[0].task.circuit
    if result.loss is None or circuit.objective is None:
        return ""
    mean = f" ({number(result.loss / result.rows)} a row)" if result.rows else ""
    return f"{heading('loss')}\n{table([(circuit.objective, number(result.loss) + mean)], indent=2)}"


def derivatives(result: Result, *, along: bool = False) -> str:
    return sections(
        arrays("gradient", result.gradient),
        arrays(f"back-back (Hessian times {'the direction' if along else 'gradient'})", result.back_back),
        arrays("after the update" + " (against the mean gradient)" * bool(result.rows), result.updated),
    )


def cost(result: Result) -> str:
    """The ticks and automata of each cycle."""
    ticks = result.ticks._asdict()
    rows = [
        [_spoken(cycle), *(f"{count:,}" for count in (ticks[cycle], *counts.values()))]
        for cycle, counts in result.automata.items()
    ]
    rows.append(["total", f"{result.ticks.total:,}"])
    text = table(rows, ["cycle", "ticks", *(kind.word for kind in FIRING_KINDS)], align="<>>>>>")
    passes = sum(not stage.task.is_update for stage in result.stages)
    if result.rows or passes > 1:
        text += f"  for {counted(result.rows or 1, 'row')}{' in two passes' if passes > 1 else ''}"
    machine = result.stages[0].task.machine
    if (seconds := machine.seconds(result.ticks.total)) is not None:
        text += f"  ({number(seconds, 4)} s at {machine.clock_mhz:g} MHz)"
    return text


def mishaps(result: Result) -> list[str]:
    """A paragraph for the overflows and one for values that are not finite, where there are any."""
    paragraphs = []
    if result.overflows:
        first = [f"  {place(incident)}" for incident in islice(result.overflow_incidents(), _MOST_INCIDENTS)]
        more = [f"  and {result.overflows - len(first):,} more"] if result.overflows > len(first) else []
        paragraphs.append("\n".join([f"{counted(result.overflows, 'overflow')}:", *first, *more]))
    if result.first_not_finite:
        paragraphs.append(f"The first value that is not finite: {place(result.first_not_finite)}.")
    elif not result.finite:
        paragraphs.append("Every row is finite, but a sum over the page is not.")
    return paragraphs


def place(incident: Incident) -> str:
    line = f", line {incident.line}" if incident.line else ""
    return safe(f"{incident.automaton} ({_spoken(incident.cycle)}{line}), row {incident.row:,}, tick {incident.tick:,}")


def _spoken(cycle: str) -> str:
    return cycle.replace("_", "-")
