"""The whole picture: a title, a band for each cycle, and a legend."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from textwrap import wrap
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Indices
from neurocomp.circuit.circuit import cycle_name
from neurocomp.circuit.graph import Kind
from neurocomp.views.diagram.captions import shortened
from neurocomp.views.diagram.layout import Layout
from neurocomp.views.diagram.legend import legend
from neurocomp.views.diagram.scene import (
    ALARM,
    HIGHLIGHT,
    MUTED,
    STRIPE,
    Box,
    Figure,
    Line,
    Scene,
    Shape,
    Text,
    colours,
)
from neurocomp.views.diagram.sheet import Part, Sheet
from neurocomp.views.diagram.symbols import Symbols
from neurocomp.views.diagram.wires import Wiring

_MARGIN, _PADDING, _LANE_GAP, _NARROWEST = 12, 16, 30, 540


def cycle_title(cycle: int) -> str:
    return cycle_name(cycle).replace("back_", "back-").replace("_", " ")


class Marks(NamedTuple):
    """The automata that are to stand out."""

    path: Indices
    """The critical path, in order."""
    mishaps: Indices

    def critical_links(self, sheet: Sheet) -> set[int]:
        """The links with a wire from one automaton of the path to the next."""
        if not len(self.path):
            return set()
        graph = sheet.circuit.graph
        successors = np.full(len(graph), -1)
        successors[self.path[:-1]] = self.path[1:]
        on_path = successors[graph.writers] == graph.readers
        return {number for number, link in enumerate(sheet.links) if on_path[link.ports].any()}


class Schematic:
    def __init__(self, sheet: Sheet, symbols: Symbols, objectives: Sequence[str], marks: Marks) -> None:
        self._sheet, self._symbols, self._objectives, self._marks = sheet, symbols, objectives, marks
        self._layout = Layout(sheet, symbols)
        self._shown = [part for part in sheet.parts if part.shown]
        self._lanes = sorted({part.lane for part in self._shown})
        content = self._layout.spread(self._lanes)
        self._width = max(content + 2 * _PADDING, _NARROWEST)
        for stop in self._layout.slot_of:
            stop.x += _MARGIN + (self._width - content) / 2

    def scene(self, note: str) -> Scene:
        """Call it once."""
        name = shortened(self._sheet.circuit.name)
        shapes, height = self._heading(Text(0, 10, name, 17, anchor="start", bold=True), note, self._width - 4)
        scene = Scene(name, self._width + 2 * _MARGIN, _MARGIN + height + 8)
        scene.figures.append(Figure(shapes, (_MARGIN + 2, _MARGIN), "title"))
        for cycle, lanes in groupby(self._lanes, int.bit_length):
            scene.figures += self._band(scene, cycle, list(lanes))
        scene.figures += (*self._guides(), *self._circuit())
        roles = {figure.role for figure in scene.figures}
        key, height = legend(self._sheet, _MARGIN + 4, scene.height, self._width - 8, roles)
        scene.figures += key
        scene.height += height + 6
        return scene

    def _band(self, scene: Scene, cycle: int, lanes: list[int]) -> list[Figure]:
        """Moves the lanes to the foot of the scene, which grows."""
        paint, top = colours(cycle), scene.height
        title = Text(0, 10, cycle_title(cycle).capitalize(), 14, paint.text, "start", bold=True)
        heading, height = self._heading(title, self._explanation(cycle), self._width - 2 * _PADDING)
        y = top + 8 + height + 10
        for lane in lanes:
            stops = [stop for column in self._layout.lanes[lane].values() for stop in column]
            shift = y - min(stop.y - stop.up for stop in stops)
            for stop in stops:
                stop.y += shift
            y = max(stop.y + stop.down for stop in stops) + _LANE_GAP
        bottom = y - _LANE_GAP + _PADDING
        scene.height = bottom + 8
        ground = Box(scene.width / 2, (top + bottom) / 2, self._width, bottom - top, 8, paint.band, paint.fill, 1)
        return [Figure([ground], role="band", number=cycle), Figure(heading, (_MARGIN + _PADDING, top + 8), "heading")]

    def _heading(self, title: Text, note: str, width: float) -> tuple[list[Shape], float]:
        words = Text(title.width + 12, 10.5, note, 12, MUTED, "start")
        if words.x + words.width <= width:
            return [title, *[words] * bool(note)], 20
        lines = wrap(note, int(0.92 * len(note) * width / words.width))
        return [title, *(words._replace(x=0, y=29 + 16 * n, text=t) for n, t in enumerate(lines))], 21 + 16 * len(lines)

    def _explanation(self, cycle: int) -> str:
        if cycle == 0:
            return "Values flow from left to right."
        objective = self._objectives[cycle - 1]
        if cycle == 1:
            entry = "μ enters at the outputs" if self._sheet.circuit.duals[0].feeds else f"μ = 1 enters at {objective}"
            return (
                f"The forward circuit in a mirror: {entry} and flows from right to left. Summators and branch points "
                "swap, and each × multiplies μ by the latched value above it."
            )
        if cycle == 2:
            fed = "The gradient g" if objective.startswith("H") else "The vector v"
            return (
                f"{fed} flows rightwards through the dual of the backward circuit, then leftwards through the dual of "
                f"the forward circuit, and leaves as Hessian · {fed[-1]}"
                + (", the gradient of H₂ = ½ Σ g²." if fed[-1] == "g" else ".")
            )
        return "The dual of all the cycles above."

    def _guides(self) -> Iterator[Figure]:
        """A pale stripe from each column of branch points or summators to the duals that face them."""
        stops, parts = self._layout.stops, self._sheet.parts
        columns: dict[float, list[float]] = {}
        for part in self._shown:
            home = parts[part.home]
            if part.lane == 1 and home.shown and {part.kind, home.kind} == {Kind.BRANCH, Kind.SUMMATOR}:
                here, there = stops[part.number], stops[home.number]
                if here.x == there.x:
                    columns.setdefault(here.x, []).extend((here.y, there.y))
        for x, heights in columns.items():
            top, bottom = min(heights) - 20, max(heights) + 20
            yield Figure([Box(x, (top + bottom) / 2, 36, bottom - top, 18, STRIPE)], role="guide")

    def _circuit(self) -> list[Figure]:
        sheet, wiring = self._sheet, Wiring(self._sheet, self._layout)
        wires = {n: wiring.shapes(n) for n, link in enumerate(sheet.links) if sheet.shows(link)}
        figures = []
        for number in sorted(self._marks.critical_links(sheet) & wires.keys()):
            line = wires[number][0]
            assert isinstance(line, Line)
            wires[number][0] = line._replace(weight=line.weight + 1.1)
            figures.append(Figure([line._replace(stroke=HIGHLIGHT, weight=9, role="")], role="critical"))
        figures += self._halos(self._marks.path, HIGHLIGHT, "critical")
        figures += self._halos(sheet.circuit.graph.owners[self._marks.mishaps], ALARM, "mishap")
        figures += (Figure(shapes, role="wire", number=number) for number, shapes in wires.items())
        for part in self._shown:
            shapes = self._symbols.of[part.number].shapes
            figures.append(Figure(shapes, self._place(part), "part", part.number, sheet.name_of(part)))
        return figures

    def _halos(self, automata: Indices, colour: str, role: str) -> Iterator[Figure]:
        marked = set(self._sheet.part_of[automata].tolist())
        for part in (part for part in self._shown if part.number in marked):
            body = self._symbols.of[part.number].body
            halo = Box(0, 0, body.width + 8, body.height + 8, body.radius + 4, colour)
            yield Figure([halo], self._place(part), role, part.number)

    def _place(self, part: Part) -> tuple[float, float]:
        stop = self._layout.stops[part.number if part.host is None else part.host]
        return stop.x, stop.y + self._symbols.tag_heights.get(part.number, 0)
