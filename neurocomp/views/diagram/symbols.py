"""How each part looks: its symbol, and the labels around it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import sqrt
from typing import NamedTuple

import numpy as np

from neurocomp.circuit.circuit import Role
from neurocomp.circuit.graph import FIRING_KINDS, NONE, Kind, Wires
from neurocomp.views.diagram.captions import Captions, Named, converter_text, figures, shape_text, shortened
from neurocomp.views.diagram.lanes import direction
from neurocomp.views.diagram.scene import (
    FAINT,
    INK,
    MUTED,
    PAPER,
    Box,
    Colours,
    Point,
    Shape,
    Text,
    arrowhead,
    colours,
    polyline,
    text_width,
)
from neurocomp.views.diagram.sheet import Part, Sheet
from neurocomp.views.readings import Readings
from neurocomp.views.terminal import counted

PORT_PITCH = 10.5
_LINE = 14
_DEPTH = 3
_HALO = 3
"""Left free beneath a body, for the marks that are drawn around it."""
_MOST_RESULTS = 3
_WIDEST_PILL = 95


class Readout(NamedTuple):
    """A value that is written on the diagram."""

    wires: Wires
    texts: list[str]
    """For each row."""


@dataclass
class Symbol:
    """Shapes around the origin, which is the centre of the body that wires meet."""

    body: Box
    shapes: list[Shape] = field(default_factory=list)
    left: float = 0
    right: float = 0
    up: float = 0
    down: float = 0
    depth: float = 0
    """How far the box behind a folded part sticks out, to the right and upwards."""

    def add(self, *shapes: Shape) -> Symbol:
        for shape in shapes:
            self.shapes.append(shape)
            if isinstance(shape, Box):
                self.cover(shape.x - shape.width / 2, shape.y, shape.width, shape.height)
            elif isinstance(shape, Text):
                self.cover(shape.left, shape.y, shape.width, shape.size + 2)
        return self

    def cover(self, start: float, middle: float, width: float, height: float) -> None:
        self.left, self.right = max(self.left, -start), max(self.right, start + width)
        self.up, self.down = max(self.up, height / 2 - middle), max(self.down, middle + height / 2)

    def beneath(self, text: Text) -> None:
        self.add(text._replace(y=max(self.down, self.body.height / 2 + _HALO) + text.size / 2 + 2))

    def edge(self, side: int, dy: float = 0) -> float:
        """The x of the left (-1) or right (1) side at this height."""
        body = self.body
        into_corner = min(max(abs(dy) - (body.height / 2 - body.radius), 0), body.radius)
        half = body.width / 2 - body.radius + sqrt(body.radius**2 - into_corner**2)
        return half + self.depth if side > 0 else -half

    @property
    def top(self) -> float:
        return -self.body.height / 2 - self.depth


def glyph(kind: Kind, colour: str, y: float = 0) -> list[Shape]:
    """Drawn with lines, so that it needs no font."""
    if kind == Kind.MULTIPLIER:
        return [polyline((-4.5, y - dy), (4.5, y + dy), stroke=colour, weight=1.7) for dy in (4.5, -4.5)]
    if kind == Kind.SUMMATOR:
        corners = [(4.6, y - 6), (-4.4, y - 6), (0.8, y), (-4.4, y + 6), (4.6, y + 6)]
        return [polyline(*corners, stroke=colour, weight=1.7)]
    return [Box(0, y, 9, 9, 4.5, colour)]


def automaton(kind: Kind, paint: Colours, word: str = "", ports: int = 1) -> Symbol:
    height = max(26, PORT_PITCH * (ports - 1) + 10)
    if kind == Kind.BRANCH:
        return _started(Box(0, 0, 9, 9, 4.5, paint.line, paint.line, role="body"))
    if kind == Kind.CONVERTER:
        label = Text(0, 0, word)
        return _started(Box(0, 0, max(label.width + 12, 28), height, 2, paint.fill, paint.line, role="body")).add(label)
    fill = paint.fill if kind == Kind.SUMMATOR else PAPER
    return _started(Box(0, 0, 26, height, 13, fill, paint.line, role="body")).add(*glyph(kind, INK))


def stack(lines: list[Text], paint: Colours, kind: Kind | None = None, ports: int = 1) -> Symbol:
    """A box with another behind it, for many automata."""
    has_glyph = kind in (Kind.MULTIPLIER, Kind.SUMMATOR, Kind.BRANCH)
    content = _LINE * len(lines) + 17 * has_glyph
    width, height = max(34, *(line.width + 12 for line in lines)), max(content + 10, PORT_PITCH * ports + 8)
    fill = PAPER if kind in (Kind.MULTIPLIER, Kind.BRANCH) else paint.fill
    body = Box(0, 0, width, height, 4, fill, paint.line, role="body")
    symbol = _started(body, folded=True)
    if kind is not None and has_glyph:
        symbol.add(*glyph(kind, paint.line if kind == Kind.BRANCH else INK, 8 - content / 2))
    top = content / 2 - _LINE * (len(lines) - 0.5)
    return symbol.add(*(line._replace(y=top + _LINE * index) for index, line in enumerate(lines)))


def pill(
    name: str, value: Text | None, paint: Colours, *, filled: bool, quiet: bool = False, folded: bool = False
) -> Symbol:
    """A long name has its value beneath it, since width is what a diagram is shortest of."""
    label = Text(0, 0, name, 11.5)
    if name and value and label.width + value.width > _WIDEST_PILL:
        texts = [label._replace(y=-6.5), value._replace(y=6.5)]
    else:
        texts = _equation(label, value)
    width, height = max(22, 14 - 2 * min(text.left for text in texts)), 19 + 2 * texts[-1].y
    body = Box(0, 0, width, height, 9.5, paint.fill if filled else PAPER, FAINT if quiet else paint.line, 1, "body")
    return _started(body, folded=folded).add(*texts)


def add_latch_tag(symbol: Symbol, entries: list[tuple[str, Text | None]]) -> None:
    foot = -symbol.up - 8
    symbol.add(polyline((0, foot), (0, symbol.top), stroke=FAINT, weight=1.1, dashed=True))
    for index, (name, value) in enumerate(reversed(entries)):
        label = Text(0, foot - 7 - 13 * index, name, 11, MUTED, role="latch")
        symbol.add(*_equation(label, value and value._replace(size=11, colour=MUTED)))


def minus(at: Point, colour: str) -> list[Shape]:
    x, y = at
    return [Box(x, y, 9.5, 9.5, 4.75, PAPER, colour, 0.9), polyline((x - 2.6, y), (x + 2.6, y), stroke=INK, weight=1.4)]


def stem(sign: int) -> float:
    """The length of the wire from a tag down to its reader, with room for any minus sign."""
    return 13 if sign > 0 else 24


def _equation(label: Text, value: Text | None) -> list[Text]:
    """``label = value``, centred, or the one of them that there is."""
    if not (value and label.text):
        return [value._replace(y=label.y) if value else label]
    label = label._replace(text=f"{label.text} =", anchor="end")
    joint = (label.width - value.width) / 2
    return [label._replace(x=joint - 2), value._replace(x=joint + 2, y=label.y, anchor="start")]


def _started(body: Box, *, folded: bool = False) -> Symbol:
    if not folded:
        return Symbol(body).add(body)
    return Symbol(body, depth=_DEPTH).add(body._replace(x=_DEPTH, y=-_DEPTH, fill=PAPER, weight=0.85, role=""), body)


def _latched_parts(sheet: Sheet) -> set[int]:
    """Those whose values later cycles read. A tag there calls them by name, so they have to show it."""
    graph = sheet.circuit.graph
    read = graph.writers[~graph.carries_tokens & (sheet.part_of[graph.readers] != NONE)]
    copies = graph.kinds[read] == Kind.BRANCH
    read[copies] = graph.writers[graph.port_starts[read[copies]]]
    return set(np.unique(sheet.part_of[read]).tolist())


class Symbols:
    """The symbol of each part of a sheet, with room for the values of any of `rows`."""

    def __init__(self, sheet: Sheet, captions: Captions, rows: Sequence[Readings] = ()) -> None:
        self._sheet, self._captions, self._rows = sheet, captions, rows
        self.results = captions.results(sheet.part_of)
        self.readouts: list[Readout] = []
        wired = [link for link in sheet.links if sheet.parts[link.tail].host is None]
        self._inlets, self._outlets = Counter(link.head for link in wired), Counter(link.tail for link in sheet.links)
        self._latched = _latched_parts(sheet)
        self.of = [self._symbol(part) for part in sheet.parts]
        self.tag_heights: dict[int, float] = {}
        """Where each source that is a tag stands, relative to its host."""
        for link in sheet.links:
            if sheet.parts[link.tail].host is not None:
                tag, host = self.of[link.tail], self.of[link.head]
                height = self.tag_heights[link.tail] = host.top - stem(link.sign) - tag.down
                host.cover(-tag.left, height - tag.up, tag.left + tag.right, 0)

    def _symbol(self, part: Part) -> Symbol:
        paint, results = colours(part.bank.cycle), self.results.get(part.number, [])
        if part.kind == Kind.SOURCE:
            symbol = self._source(part, paint)
            self._add_results(part, symbol, [each for each in results if part.lane], paint)
            return symbol
        symbol = self._body(part, paint)
        if part.lane and not part.group and (latched := self._captions.latched(part.automata)):
            add_latch_tag(symbol, [self._equated(name, wires, paint) for name, wires in latched])
        if part.group or results:
            self._add_results(part, symbol, results, paint)
            return symbol
        is_dot = part.kind == Kind.BRANCH
        passed_on = self._captions.passed_on(part.automata)
        if name := self._captions.name(part.automata) or passed_on:
            symbol.beneath(Text(0, 0, name))
        elif part.folded and not part.lane and not is_dot:
            symbol.beneath(Text(0, 0, shortened(part.bank.name), 11, MUTED))
        elif part.number in self._latched and not part.lane:
            symbol.beneath(Text(0, 0, self._captions.operand(part.automata), 11, MUTED))
        if (passed_on or not is_dot) and (value := self._value(Wires.of(part.automata), paint)):
            symbol.beneath(value)
        return symbol

    def _body(self, part: Part, paint: Colours) -> Symbol:
        bank, ports = part.bank, self._inlets[part.number]
        word = converter_text(bank.converter) if bank.converter else ""
        if part.group:
            firing = int(np.isin(self._sheet.circuit.graph.kinds[part.automata], FIRING_KINDS).sum())
            count = counted(firing, "automaton", "automata") if firing else counted(len(part.automata), "source")
            title = shortened(part.group.name)
            lines = [Text(0, 0, f"dual of {title}" if part.lane else title, bold=not part.lane)]
            lines += [Text(0, 0, f"{part.group.repeats:,} more turns", 11)] * bool(part.group.repeats)
            return stack([*lines, Text(0, 0, count, 11, MUTED)], paint, None, max(ports, self._outlets[part.number]))
        if not part.folded:
            return automaton(bank.kind, paint, word, ports)
        lines = [*[Text(0, 0, word)] * bool(word), Text(0, 0, f"[{shape_text(bank.shape)}]", 11)]
        if bank.shape != (len(part.automata),):
            lines.append(Text(0, 0, f"{len(part.automata):,}", 10, MUTED))
        return stack(lines, paint, bank.kind, ports)

    def _source(self, part: Part, paint: Colours) -> Symbol:
        captions, source = self._captions, self._sheet.circuit.sources.get(part.bank.name)
        if captions.is_constant(part.first):
            constant = self._equated(captions.operand(part.automata), Wires.of(part.automata), paint)
            return pill(*constant, paint, filled=False, quiet=True, folded=part.folded)
        name = captions.signal(part.automata) if part.lane else captions.operand(part.automata)
        value = None if name in ("μ = 1", "0") else self._value(Wires.of(part.automata), paint)
        if part.folded:
            name += f" [{shape_text(part.bank.shape)}]"
        filled = source is None or source.role != Role.PARAM
        return pill(name, value, paint, filled=filled, folded=part.folded)

    def _add_results(self, part: Part, symbol: Symbol, results: list[Named], paint: Colours) -> None:
        """At the end of an arrow if nothing else leaves the part, and otherwise beneath it."""
        negated = [bool((wires.signs < 0).all()) for _, wires in results]
        has_arrow = bool(results) and not self._outlets[part.number]
        arrow_negates = has_arrow and all(negated)
        lines = []
        for (name, wires), is_negated in zip(results[:_MOST_RESULTS], negated, strict=False):
            if value := self._value(wires, paint):
                lines += [Text(0, 0, name, bold=True), value]
            else:
                lines.append(Text(0, 0, "−" * (is_negated and not arrow_negates) + name, bold=True))
        if len(results) > _MOST_RESULTS:
            lines.append(Text(0, 0, f"and {len(results) - _MOST_RESULTS:,} more", 11, MUTED))
        if not has_arrow:
            for line in lines:
                symbol.beneath(line)
            return
        way = direction(part.lane)
        start, tip = (symbol.edge(way), 0.0), (symbol.edge(way) + (28 if arrow_negates else 17) * way, 0.0)
        symbol.add(polyline(start, (tip[0] - 3 * way, 0), stroke=paint.line), arrowhead(start, tip, paint.line))
        if arrow_negates:
            symbol.add(*minus((tip[0] - 15 * way, 0), paint.line))
        for index, line in enumerate(lines):
            y = _LINE * (index - (len(lines) - 1) / 2 * (len(lines) > 2))
            symbol.add(line._replace(x=tip[0] + 3 * way, y=y, anchor="start" if way > 0 else "end"))

    def _value(self, wires: Wires, paint: Colours) -> Text | None:
        if not self._rows:
            return None
        texts = [figures(row.read(wires)) for row in self._rows]
        self.readouts.append(Readout(wires, texts))
        return Text(0, 0, max(texts, key=text_width), 11.5, paint.text, role="value", readout=len(self.readouts) - 1)

    def _equated(self, name: str, wires: Wires, paint: Colours) -> tuple[str, Text | None]:
        """A constant's name is its written value, which gives way to the rounded one that the machine holds."""
        value, source = self._value(wires, paint), int(self._captions.behind_branches(wires.automata)[0])
        return "" if value and self._captions.is_constant(source) else name, value
