"""A run's firings, one to a line."""

from __future__ import annotations

from typing import Any

from neurocomp.circuit.graph import Graph, Kind
from neurocomp.engines.events import Firing
from neurocomp.engines.job import Task
from neurocomp.hardware.arithmetic import Mishap
from neurocomp.views.numbers import number
from neurocomp.views.terminal import paint, safe

_COLUMNS = "{:>6}  {:>4}  {:<9}  {:<26}  {:<10}  {}"


def header() -> str:
    return paint(_COLUMNS.format("tick", "row", "cycle", "automaton", "kind", "firing"), "dim")


def line(task: Task, firing: Firing) -> str:
    """The columns have fixed widths, so that each line can be printed as it happens."""
    graph = task.circuit.graph
    bank = graph.bank_of(firing.automaton)
    notes = [word.replace("_", " ") for word in _mishaps(firing)]
    if firing.ready < firing.tick:
        notes.append(f"waited {firing.tick - firing.ready}")
    work = _work(graph, firing) + (f"  [{', '.join(notes)}]" if notes else "")
    cycle = task.cycle_name(bank.cycle).replace("_", "-")
    return safe(_COLUMNS.format(firing.tick, firing.row, cycle, graph.name_of(firing.automaton), bank.kind.word, work))


def record(task: Task, firing: Firing) -> dict[str, Any]:
    graph = task.circuit.graph
    bank = graph.bank_of(firing.automaton)
    return firing._asdict() | {
        "automaton": graph.name_of(firing.automaton),
        "cycle": task.cycle_name(bank.cycle),
        "kind": bank.kind.word,
        "mishaps": _mishaps(firing),
    }


def _mishaps(firing: Firing) -> list[str]:
    return [str(mishap.name).lower() for mishap in Mishap if firing.mishaps & mishap]


def _work(graph: Graph, firing: Firing) -> str:
    bank, value = graph.bank_of(firing.automaton), number(firing.value)
    operands = [number(operand) for operand in firing.operands]
    factors = [f"({operand})" if operand.startswith("-") else operand for operand in operands]
    if bank.kind == Kind.MULTIPLIER:
        return f"{operands[0]} × {factors[1]} = {value}"
    if bank.kind == Kind.SUMMATOR:
        signs = ["+" if sign > 0 else "-" for sign in graph.signs[graph.ports(firing.automaton)]]
        first = operands[0] if signs[0] == "+" else f"-{factors[0]}"
        return " ".join([first, *map("{} {}".format, signs[1:], factors[1:]), "=", value])
    if bank.kind == Kind.CONVERTER and bank.converter:
        name = bank.converter.name
        # The converter of x**2 is named ^2.
        call = (
            f"{factors[0]}{name}" if name.startswith("^") and len(operands) == 1 else f"{name}({', '.join(operands)})"
        )
        return f"{call} = {value}"
    return value
