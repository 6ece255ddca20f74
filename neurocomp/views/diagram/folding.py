"""What to fold so that a diagram stays readable: banks into boxes, then loops, then long stretches.

Only forward banks are decided on. A dual is open or folded as its home is, which keeps the bands alike.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Mask
from neurocomp.circuit.circuit import Circuit
from neurocomp.circuit.graph import Kind
from neurocomp.errors import OptionError, suggestion

_READABLE_AUTOMATA = 90
_READABLE_WITH_DUALS = 250
_READABLE_WIRES = 180
_READABLE_STEPS = 30
_SOURCES_KEPT_IN_SIGHT = 16
_STRETCHES = 10
_PERIODS_TRIED = 24

Step = list[int]
"""A bank that computes something, with its constants and its branch points."""


class Group(NamedTuple):
    """Consecutive forward banks that are drawn as one box."""

    name: str
    banks: list[int]
    repeats: int
    """How many turns of a loop it holds; 0 if it is no loop."""


@dataclass
class Folding:
    opened: set[int] = field(default_factory=set)
    """The forward banks whose automata are drawn one by one."""
    groups: list[Group] = field(default_factory=list)


def fold(circuit: Circuit, placed: Mask, requests: Iterable[str] = (), folded: bool | None = None) -> Folding:
    """`placed` marks the automata that need a place. `folded` overrides the choice by size."""
    graph = circuit.graph
    drawn = placed & (graph.cycles == 0)
    sizes = np.bincount(graph.bank_numbers[drawn], minlength=len(graph.banks))
    banks: list[int] = np.flatnonzero(sizes).tolist()
    statements = {bank: _statement(circuit, graph.banks[bank].name) for bank in banks}
    steps = _steps(circuit, banks)
    folding, pinned, stretches = Folding(), set[int](), list[range]()
    for request in requests:
        if named := _banks_named(circuit, request, statements):
            pinned.update(named)
            own = np.unique(graph.bank_numbers[circuit.wires[request].automata]) if request in circuit.wires else named
            wanted = {graph.banks[bank].name + end for bank in own for end in ("", ".branch")}
            folding.opened.update(
                bank for bank in named if sizes[bank] <= _READABLE_AUTOMATA or graph.banks[bank].name in wanted
            )
        else:
            stretches.append(_stretch_named(circuit, request, statements))

    is_small = sizes.sum() <= _READABLE_AUTOMATA and graph.fan_ins[drawn].sum() <= _READABLE_WIRES
    is_small &= placed.sum() <= _READABLE_WITH_DUALS
    if folded is False or (folded is None and is_small and len(steps) <= _READABLE_STEPS):
        return Folding(set(banks))

    def treatment(step: Step) -> int | None:
        """None for a step that stays in sight, or else which opened stretch it is in, or -1."""
        if pinned.intersection(step):
            return None
        holding = (index for index, stretch in enumerate(stretches) if step[-1] in stretch)
        return min(holding, key=lambda index: len(stretches[index]), default=-1)

    def group(members: Sequence[Step], repeats: int = 0) -> Group:
        first, last = statements[members[0][0]], statements[members[-1][-1]]
        if first == last:
            first, last = (graph.banks[bank].name.removesuffix(".branch") for bank in (members[0][0], members[-1][-1]))
        return Group(f"{first}..{last}", [bank for step in members for bank in step], repeats)

    for stretch, members in groupby(steps, treatment):
        run = list(members)
        if stretch is None or (stretch >= 0 and len(run) <= 2 * _READABLE_STEPS):
            continue
        loops = list(_loops([_signature(circuit, step) for step in run])) if stretch < 0 else []
        if len(run) - sum(len(span) - 1 for span, _ in loops) <= _READABLE_STEPS:
            folding.groups += (group(run[span.start : span.stop], repeats) for span, repeats in loops)
        else:
            length = -(-len(run) // _STRETCHES)
            pieces = (run[start : start + length] for start in range(0, len(run), length))
            folding.groups += (group(piece) for piece in pieces if len(piece) > 1)
    return folding


def _statement(circuit: Circuit, bank_name: str) -> str:
    """The name of the value that a bank helps to compute: ``h.2`` for ``h.2.mul``."""
    name = bank_name
    while name and name not in circuit.wires:
        name = name.rpartition(".")[0]
    return name or bank_name.removesuffix(".branch")


def _banks_named(circuit: Circuit, name: str, statements: dict[int, str]) -> list[int]:
    graph = circuit.graph
    own = np.unique(graph.bank_numbers[circuit.wires[name].automata]).tolist() if name in circuit.wires else []
    names = {each + end for each in (name, *(graph.banks[bank].name for bank in own)) for end in ("", ".branch")}
    return [bank for bank, statement in statements.items() if statement == name or graph.banks[bank].name in names]


def _stretch_named(circuit: Circuit, name: str, statements: dict[int, str]) -> range:
    first, _, last = name.partition("..")
    ends = [_banks_named(circuit, end, statements) for end in (first, last or first)]
    for end, banks in zip((first, last), ends, strict=True):
        if not banks:
            known = dict.fromkeys((*statements.values(), *(circuit.graph.banks[bank].name for bank in statements)))
            raise OptionError(f"The diagram has nothing named '{end}' to open.{suggestion(end, known)}")
    return range(min(ends[0] + ends[1]), max(ends[0] + ends[1]) + 1)


def _steps(circuit: Circuit, banks: list[int]) -> list[Step]:
    """In order. Declared sources are left out, and so stay in sight, unless there are many."""
    keeps_sources = len(circuit.forward.sources) <= _SOURCES_KEPT_IN_SIGHT
    steps: list[Step] = []
    constants: Step = []
    current: Step = []
    for number in banks:
        bank = circuit.graph.banks[number]
        if bank.kind == Kind.BRANCH:
            current.append(number)
        elif bank.kind != Kind.SOURCE:
            current, constants = [*constants, number], []
            steps.append(current)
        elif bank.name not in circuit.sources:
            current = constants
            current.append(number)
        else:
            current = [number]
            if not keeps_sources:
                steps.append(current)
    return steps


def _signature(circuit: Circuit, step: Step) -> Hashable:
    """Equal for the same step in different turns of a loop."""
    banks = [circuit.graph.banks[number] for number in step]
    bank = next((bank for bank in reversed(banks) if bank.kind != Kind.BRANCH), banks[0])
    word = re.sub(r"\d+", "", bank.name) if bank.kind == Kind.SOURCE else bank.converter and bank.converter.name
    return bank.kind, bank.line, bank.shape, word


def _loops(signatures: list[Hashable]) -> Iterator[tuple[range, int]]:
    """For each body that comes three times or more in a row: all its turns but the first, and their number."""
    occurrences: defaultdict[Hashable, list[int]] = defaultdict(list)
    ordinals = []
    for index, signature in enumerate(signatures):
        ordinals.append(len(occurrences[signature]))
        occurrences[signature].append(index)
    start, effort = 0, 100 * _PERIODS_TRIED * len(signatures)
    while start < len(signatures) and effort > 0:
        best_period, best_turns = 1, 1
        for again in occurrences[signatures[start]][ordinals[start] + 1 : ordinals[start] + _PERIODS_TRIED]:
            period, end = again - start, again
            if best_turns > 1 and period % best_period == 0 and period < best_period * best_turns:
                continue
            while end < len(signatures) and signatures[end] == signatures[end - period]:
                end += 1
            effort -= end - again
            if (turns := (end - start) // period) >= 3 and turns * period > max(best_turns * best_period, 4):
                best_period, best_turns = period, turns
        if best_turns > 1:
            yield range(start + best_period, start + best_period * best_turns), best_turns - 1
        start += best_period * best_turns
