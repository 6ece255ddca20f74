"""How each part looks: its symbol, and the labels around it."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from math import sqrt

import numpy as np

from neurocomp.circuit.circuit import Role
from neurocomp.circuit.graph import FIRING_KINDS, Kind, Wires
from neurocomp.views.diagram.captions import Captions, Named, Reading, converter_text, shape_text, shortened
from neurocomp.views.diagram.lanes import direction
from neurocomp.views.diagram.scene import (
    FAINT,
    INK,
    MUTED,
    PAPER,
    Box,
    Colours,
    Shape,
    Text,
    arrowhead,
    colours,
    polyline,
)
from neurocomp.views.diagram.sheet import Part, Sheet
from neurocomp.views.terminal import counted

PORT_PITCH = 8
STEM = 13
"""The length of the wire from a tag down to its reader."""
_LINE = 14
_MOST_RESULTS = 3


@dataclass
class Symbol:
    """Shapes around the origin, which is the centre of the body that wires meet."""

    body: Box
    shapes: list[Shape] = field(default_factory=list)
    left: float = 0
    right: float = 0
    up: float = 0
    down: float = 0

    def add(self, *shapes: Shape) -> Symbol:
        for shape in shapes:
            self.shapes.append(shape)
            if isinstance(shape, Box):
                self.cover(shape.x - shape.width / 2, shape.y, shape.width, shape.height)
            elif isinstance(shape, Text):
                start = shape.x - shape.width * {"start": 0, "middle": 0.5, "end": 1}[shape.anchor]
                self.cover(start, shape.y, shape.width, shape.size + 2)
        return self

    def cover(self, start: float, middle: float, width: float, height: float) -> None:
        self.left, self.right = max(self.left, -start), max(self.right, start + width)
        self.up, self.down = max(self.up, height / 2 - middle), max(self.down, middle + height / 2)

    def beneath(self, text: Text) -> None:
        self.add(text._replace(y=self.down + text.size / 2 + 2))

    def edge(self, dy: float) -> float:
        """How far from the centre the body's side is at this height."""
        body = self.body
        into_corner = min(max(abs(dy) - (body.height / 2 - body.radius), 0), body.radius)
        return body.width / 2 - body.radius + sqrt(body.radius**2 - into_corner**2)


def glyph(kind: Kind, colour: str, y: float = 0) -> list[Shape]:
    """Drawn with lines, so that it needs no font."""
    if kind == Kind.MULTIPLIER:
        return [polyline((-4.5, y - dy), (4.5, y + dy), stroke=colour, weight=1.7) for dy in (4.5, -4.5)]
    if kind == Kind.SUMMATOR:
        corners = [(4.6, y - 6), (-4.4, y - 6), (0.8, y), (-4.4, y + 6), (4.6, y + 6)]
        return [polyline(*corners, stroke=colour, weight=1.7)]
    return [Box(0, y, 9, 9, 4.5, colour)]


def automaton(kind: Kind, paint: Colours, word: str = "", ports: int = 1) -> Symbol:
    height = max(26, PORT_PITCH * (ports - 1) + 12)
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
    symbol = Symbol(body).add(body._replace(x=3, y=-3.5, fill=PAPER, weight=0.9, role=""), body)
    if kind is not None and has_glyph:
        symbol.add(*glyph(kind, paint.line if kind == Kind.BRANCH else INK, 8 - content / 2))
    top = content / 2 - _LINE * (len(lines) - 0.5)
    return symbol.add(*(line._replace(y=top + _LINE * index) for index, line in enumerate(lines)))


def pill(name: str, value: str, paint: Colours, *, filled: bool, quiet: bool = False, folded: bool = False) -> Symbol:
    label = Text(0, 0, f"{name} =" if value else name, 11.5, anchor="start")
    reading = Text(0, 0, value, 11.5, paint.text, "end", role="value")
    width = max(label.width + (reading.width + 4) * bool(value) + 14, 22)
    body = Box(0, 0, width, 19, 9.5, paint.fill if filled else PAPER, FAINT if quiet else paint.line, 1, "body")
    symbol = Symbol(body).add(*[body._replace(x=2.5, y=-3, fill=PAPER, weight=0.8, role="")] * folded, body)
    if not value:
        return symbol.add(label._replace(anchor="middle"))
    return symbol.add(label._replace(x=7 - width / 2), reading._replace(x=width / 2 - 7))


def add_latch_tag(symbol: Symbol, lines: list[str]) -> None:
    top = -symbol.body.height / 2
    foot = -symbol.up - 8
    symbol.add(polyline((0, foot), (0, top), stroke=FAINT, weight=1.1, dashed=True))
    for index, line in enumerate(reversed(lines)):
        symbol.add(Text(0, foot - 7 - 13 * index, line, 11, MUTED, role="latch"))


def _started(body: Box) -> Symbol:
    return Symbol(body).add(body)


class Symbols:
    """The symbol of each part of a sheet. With `live`, values are only those that a viewer fills in."""

    def __init__(self, sheet: Sheet, captions: Captions, reading: Reading | None, *, live: bool = False) -> None:
        self._sheet, self._captions, self._reading, self._live = sheet, captions, reading, live
        self.results = captions.results(sheet.part_of)
        self.readouts: dict[int, Wires] = {}
        """For each part that shows a value: the wires that it is read from."""
        wired = [link for link in sheet.links if sheet.parts[link.tail].host is None]
        self._inlets, self._outlets = Counter(link.head for link in wired), Counter(link.tail for link in sheet.links)
        self.of = [self._symbol(part) for part in sheet.parts]
        for part, tag in zip(sheet.parts, self.of, strict=True):
            if part.host is not None:
                half = max(tag.left, tag.right)
                self.of[part.host].cover(-half, self.tag_height(part) - tag.up, 2 * half, 0)

    def tag_height(self, part: Part) -> float:
        """Where a source stands, relative to its host."""
        assert part.host is not None
        return -(self.of[part.host].body.height / 2 + STEM + self.of[part.number].down)

    def _symbol(self, part: Part) -> Symbol:
        paint, results = colours(part.bank.cycle), self.results.get(part.number, [])
        if part.kind == Kind.SOURCE:
            symbol = self._source(part, paint)
            self._add_results(part, symbol, [each for each in results if part.lane], paint, has_value=True)
            return symbol
        symbol = self._body(part, paint)
        if part.lane and not part.group and (latched := self._captions.latched(part.automata)):
            add_latch_tag(symbol, [self._latch_text(each) for each in latched])
        name = None if part.group or results else self._captions.name(part.automata)
        if name is None and part.folded and not (part.lane or part.group or results) and part.kind != Kind.BRANCH:
            symbol.beneath(Text(0, 0, shortened(part.bank.name), 11, MUTED))
        elif name:
            symbol.beneath(Text(0, 0, name))
        self._add_results(part, symbol, results, paint, has_value=bool(part.group))
        if not (results or part.group) and part.kind != Kind.BRANCH and (value := self._value(part)):
            symbol.beneath(Text(0, 0, value, 11.5, paint.text, role="value"))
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
            return pill(captions.operand(part.automata), "", paint, filled=False, quiet=True, folded=part.folded)
        name = captions.signal(part.automata) if part.lane else captions.operand(part.automata)
        value = "" if name in ("μ = 1", "0") else self._value(part)
        if part.folded:
            name += f" [{shape_text(part.bank.shape)}]"
        filled = source is None or source.role != Role.PARAM
        return pill(name, value, paint, filled=filled, folded=part.folded)

    def _add_results(self, part: Part, symbol: Symbol, results: list[Named], paint: Colours, has_value: bool) -> None:
        """At the end of an arrow if nothing else leaves the part, and otherwise beneath it."""
        lines = []
        for index, (name, wires) in enumerate(results[:_MOST_RESULTS]):
            value = self._value(part, wires) if not (self._live and (index or has_value)) else ""
            negated = "−" * bool((wires.signs < 0).all())
            lines.append(Text(0, 0, f"{name} (negated)" if negated and not value else name, bold=True))
            lines += [Text(0, 0, value, 11.5, paint.text, role="value")] * bool(value)
        if len(results) > _MOST_RESULTS:
            lines.append(Text(0, 0, f"and {len(results) - _MOST_RESULTS:,} more", 11, MUTED))
        if not lines or self._outlets[part.number]:
            for line in lines:
                symbol.beneath(line)
            return
        way, half = direction(part.lane), symbol.body.width / 2
        start, tip = (way * half, 0.0), (way * (half + 17), 0.0)
        symbol.add(polyline(start, (tip[0] - 3 * way, 0), stroke=paint.line), arrowhead(start, tip, paint.line))
        for index, line in enumerate(lines):
            y = _LINE * (index - (len(lines) - 1) / 2 * (len(lines) > 2))
            symbol.add(line._replace(x=tip[0] + 3 * way, y=y, anchor="start" if way > 0 else "end"))

    def _value(self, part: Part, wires: Wires | None = None) -> str:
        if self._reading is None:
            return ""
        wires = Wires.of(part.automata) if wires is None else wires
        self.readouts.setdefault(part.number, wires)
        return self._reading(wires)

    def _latch_text(self, latched: Named) -> str:
        value = self._reading(latched.wires) if self._reading and not self._live else ""
        return f"{latched.text} = {value}" if value and value != latched.text else latched.text
