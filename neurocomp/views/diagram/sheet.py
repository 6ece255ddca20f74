"""What a diagram shows: parts (an automaton, a folded bank or a group of banks) and the links between them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Indices, Mask, runs_of
from neurocomp.circuit.circuit import Circuit, Role
from neurocomp.circuit.graph import NONE, Bank, Kind
from neurocomp.errors import LimitError
from neurocomp.views.diagram.folding import Folding, Group, fold
from neurocomp.views.diagram.lanes import Places, places

MOST_PARTS = 4_000
MOST_LINKS = 10_000
_TAG_ROLES = (None, Role.PARAM, Role.TARGET, Role.SIGNAL)
"""In order of preference. An input keeps its place at the left."""


@dataclass(eq=False)
class Part:
    number: int
    automata: Indices
    bank: Bank
    """That of its first automaton."""
    group: Group | None
    lane: int
    home: int
    """The forward part that it faces."""
    shown: bool
    """A forward part that is not shown still gives its place to its duals."""
    host: int | None = None
    """For a source that is drawn as a tag on its only reader: that reader."""

    @property
    def first(self) -> int:
        return int(self.automata[0])

    @property
    def folded(self) -> bool:
        return len(self.automata) > 1 or self.group is not None

    @property
    def kind(self) -> Kind | None:
        return None if self.group else self.bank.kind


class Link(NamedTuple):
    """A wire or, if either end is folded, all the wires of one sign between two parts."""

    tail: int
    head: int
    sign: int
    ports: Indices


@dataclass(eq=False)
class Sheet:
    circuit: Circuit
    parts: list[Part]
    """The forward parts come first, each after those that it reads."""
    links: list[Link]
    part_of: Indices
    """For each automaton: its part, or NONE."""

    def shows(self, link: Link) -> bool:
        return self.parts[link.tail].shown and self.parts[link.head].shown

    def operand(self, link: Link) -> int:
        """1 or 2 for the arguments of a converter that has two, and 0 wherever their order does not matter."""
        graph, port = self.circuit.graph, link.ports[0]
        reader = graph.readers[port]
        if self.parts[link.head].kind != Kind.CONVERTER or graph.fan_ins[reader] < 2:
            return 0
        return int(port - graph.port_starts[reader]) + 1

    def name_of(self, part: Part) -> str:
        if part.group:
            return (
                f"back{part.bank.cycle if part.bank.cycle > 1 else ''}({part.group.name})"
                if part.lane
                else part.group.name
            )
        return part.bank.name if part.folded else self.circuit.graph.name_of(part.first)


def sheet_of(circuit: Circuit, shown: Mask, opened: Iterable[str] = (), folded: bool | None = None) -> Sheet:
    graph = circuit.graph
    place = places(circuit)
    shown = shown & (graph.kinds != Kind.LATCH) & ~_unread_constants(circuit, shown)
    placed = shown.copy()
    placed[place.homes[shown]] = True
    folding = fold(circuit, placed, opened, folded)
    parts, part_of = _parts(circuit, np.flatnonzero(placed), shown, place, folding)
    sheet = Sheet(circuit, parts, _links(circuit, parts, part_of), part_of)
    _attach_sources(sheet)
    return sheet


def require_drawable(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise LimitError(
            f"This diagram would need {count:,} {what}; the limit is {limit:,}. "
            "Open fewer or smaller banks, or draw only one cycle or what feeds one wire."
        )


def _unread_constants(circuit: Circuit, shown: Mask) -> Mask:
    graph = circuit.graph
    unread: Mask = (graph.kinds == Kind.SOURCE) & (graph.cycles == 0)
    unread[graph.writers[graph.carries_tokens & shown[graph.readers]]] = False
    for name in (*circuit.sources, *circuit.outputs, *filter(None, [circuit.loss])):
        if name in circuit.wires:
            unread[circuit.wires[name].automata] = False
    return unread


def _parts(
    circuit: Circuit, automata: Indices, shown: Mask, place: Places, folding: Folding
) -> tuple[list[Part], Indices]:
    graph = circuit.graph
    is_open, groups = np.zeros(len(graph.banks), bool), np.full(len(graph.banks), NONE)
    is_open[list(folding.opened)] = True
    # A folded part is known by the first bank of its home, which is the first of the group if it is in one.
    leaders = np.arange(len(graph.banks))
    for index, group in enumerate(folding.groups):
        groups[group.banks], leaders[group.banks] = index, group.banks[0]
    home_banks = graph.bank_numbers[place.homes[automata]]
    lanes, bank_count = place.lanes[automata], len(graph.banks)
    group_of = groups[graph.bank_numbers[place.homes]]
    # Where μ enters stays in sight.
    entries = (graph.kinds == Kind.SOURCE) & (graph.cycles == 1)
    group_of[graph.writers[entries[graph.writers] & graph.carries_tokens]] = NONE
    own_banks = np.where(group_of[automata] == NONE, graph.bank_numbers[automata] + 1, 0).astype(np.int64)
    keys = (lanes * (bank_count + 1) + own_banks) * bank_count + leaders[home_banks]
    members = _split(automata, np.where(is_open[home_banks], -1 - automata, keys), MOST_PARTS, "symbols")
    members.sort(key=lambda each: (place.lanes[each[0]] > 0, each[0]))

    part_of = np.full(len(graph), NONE, np.int32)
    for number, each in enumerate(members):
        part_of[each] = number
    parts = []
    for number, each in enumerate(members):
        first, home = int(each[0]), place.homes[each[0]]
        index = int(group_of[first])
        within = None if index == NONE else folding.groups[index]
        lane, visible = int(place.lanes[first]), bool(shown[each].any())
        parts.append(Part(number, each, graph.bank_of(first), within, lane, int(part_of[home]), visible))
    return parts, part_of


def _links(circuit: Circuit, parts: list[Part], part_of: Indices) -> list[Link]:
    graph = circuit.graph
    tails, heads = part_of[graph.writers], part_of[graph.readers]
    ports = np.flatnonzero(graph.carries_tokens & (tails != NONE) & (heads != NONE) & (tails != heads))
    single = np.array([not part.folded for part in parts], bool)
    keys = (tails[ports].astype(np.int64) * len(parts) + heads[ports]) * 2 + (graph.signs[ports] < 0)
    keys = np.where(single[tails[ports]] & single[heads[ports]], -1 - ports, keys)
    bundles = sorted(_split(ports, keys, MOST_LINKS, "wires"), key=lambda each: int(each[0]))
    return [Link(int(tails[each[0]]), int(heads[each[0]]), int(graph.signs[each[0]]), each) for each in bundles]


def _split(items: Indices, keys: Indices, limit: int, what: str) -> list[Indices]:
    order = np.argsort(keys, kind="stable")
    starts, _ = runs_of(keys[order])
    require_drawable(len(starts), limit, what)
    return np.split(items[order], starts[1:]) if len(items) else []


def _attach_sources(sheet: Sheet) -> None:
    """A weight, a bias or a constant with one reader sits on top of it, and needs no column of its own."""
    outgoing: dict[int, list[Link]] = {}
    for link in sheet.links:
        outgoing.setdefault(link.tail, []).append(link)
    fan_ins = np.bincount([link.head for link in sheet.links], minlength=len(sheet.parts))
    candidates = []
    for part in sheet.parts:
        source = sheet.circuit.sources.get(part.bank.name)
        role = source and source.role
        if part.kind == Kind.SOURCE and role in _TAG_ROLES and len(outgoing.get(part.number, ())) == 1:
            candidates.append((_TAG_ROLES.index(role), part.number))
    hosts = set()
    for _, number in sorted(candidates):
        host = (link := outgoing[number][0]).head
        reader = sheet.parts[host]
        has_latch_tag = reader.lane and reader.kind == Kind.MULTIPLIER
        has_room = host not in hosts and reader.lane == sheet.parts[number].lane and not has_latch_tag
        if has_room and fan_ins[host] > 1 and sheet.operand(link) < 2:
            hosts.add(host)
            sheet.parts[number].host = host
