"""The whole picture: a title, a band for each cycle, and a legend."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from textwrap import wrap

import numpy as np

from neurocomp.arrays import Indices
from neurocomp.circuit.circuit import cycle_name
from neurocomp.circuit.graph import Kind
from neurocomp.views.diagram.captions import shortened
from neurocomp.views.diagram.layout import Layout
from neurocomp.views.diagram.legend import legend
from neurocomp.views.diagram.scene import HIGHLIGHT, MUTED, Box, Figure, Line, Scene, Shape, Text, colours
from neurocomp.views.diagram.sheet import Part, Sheet
from neurocomp.views.diagram.symbols import Symbols
from neurocomp.views.diagram.wires import Wiring

_MARGIN, _PADDING, _LANE_GAP, _NARROWEST = 12, 16, 30, 540


def cycle_title(cycle: int) -> str:
    return cycle_name(cycle).replace("back_", "back-").replace("_", " ")


def critical_links(sheet: Sheet, path: Indices) -> set[int]:
    """The links with a wire from one automaton of the path to the next."""
    graph = sheet.circuit.graph
    successors = np.full(len(graph), -1)
    successors[path[:-1]] = path[1:]
    on_path = successors[graph.writers] == graph.readers
    return {number for number, link in enumerate(sheet.links) if on_path[link.ports].any()}


class Schematic:
    """`path` holds the automata of the critical path in order, if it is to be marked."""

    def __init__(self, sheet: Sheet, symbols: Symbols, objectives: list[str], path: Indices | None = None) -> None:
        self._sheet, self._symbols, self._objectives, self._path = sheet, symbols, objectives, path
        self._layout = Layout(sheet, symbols)
        self._shown = [part for part in sheet.parts if part.shown]
        self._lanes = sorted({part.lane for part in self._shown})
        content = self._layout.spread(self._lanes)
        self._width = max(content + 2 * _PADDING, _NARROWEST)
        for stop in self._layout.slot_of:
            stop.x += _MARGIN + (self._width - content) / 2

    def scene(self, note: str = "", *, framed: bool = True) -> Scene:
        """Call it once. Without `framed` there is no title and no legend."""
        name = shortened(self._sheet.circuit.name)
        scene = Scene(name, self._width + 2 * _MARGIN, _MARGIN)
        if framed:
            shapes, height = self._heading(Text(0, 10, name, 17, anchor="start", bold=True), note, self._width - 4)
            scene.figures.append(Figure(shapes, (_MARGIN + 2, _MARGIN), "title"))
            scene.height += height + 8
        spans = {}
        for cycle, lanes in groupby(self._lanes, int.bit_length):
            top = scene.height
            scene.figures += self._band(scene, cycle, list(lanes))
            spans[cycle] = top
        if 0 in spans and 1 in spans:
            scene.figures += self._guides()
        scene.figures += self._circuit()
        if framed:
            key, height = legend(
                self._sheet, _MARGIN + 4, scene.height, self._width - 8, critical=self._path is not None
            )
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
            yield Figure([Box(x, (top + bottom) / 2, 36, bottom - top, 18, "#1b23300b")], role="guide")

    def _circuit(self) -> list[Figure]:
        sheet, wiring = self._sheet, Wiring(self._sheet, self._layout)
        wires = {n: wiring.shapes(n) for n, link in enumerate(sheet.links) if sheet.shows(link)}
        figures = []
        if self._path is not None:
            for number in sorted(critical_links(sheet, self._path) & wires.keys()):
                line = wires[number][0]
                assert isinstance(line, Line)
                wires[number][0] = line._replace(weight=line.weight + 1.1)
                figures.append(Figure([line._replace(stroke=HIGHLIGHT, weight=9, role="")], role="critical"))
            on_path = set(sheet.part_of[self._path].tolist())
            for part in (part for part in self._shown if part.number in on_path):
                body = self._symbols.of[part.number].body
                halo = Box(0, 0, body.width + 9, body.height + 9, body.radius + 4.5, HIGHLIGHT)
                figures.append(Figure([halo], self._place(part), "critical", part.number))
        figures += (Figure(shapes, role="wire", number=number) for number, shapes in wires.items())
        for part in self._shown:
            shapes = self._symbols.of[part.number].shapes
            figures.append(Figure(shapes, self._place(part), "part", part.number, sheet.name_of(part)))
        return figures

    def _place(self, part: Part) -> tuple[float, float]:
        if part.host is None:
            return self._layout.stops[part.number].x, self._layout.stops[part.number].y
        host = self._layout.stops[part.host]
        return host.x, host.y + self._symbols.tag_height(part)
