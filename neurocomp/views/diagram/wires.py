"""The curves of the wires, from the stops of their routes."""

from collections import defaultdict
from itertools import pairwise

from neurocomp.circuit.graph import Kind
from neurocomp.views.diagram.layout import Layout
from neurocomp.views.diagram.scene import Line, Point, Shape, arrowhead, colours, polyline
from neurocomp.views.diagram.sheet import Link, Sheet
from neurocomp.views.diagram.stacking import Stop
from neurocomp.views.diagram.symbols import PORT_PITCH, minus, stem

THIN, THICK = 1.25, 2.6
_CORNER = 6


class Wiring:
    def __init__(self, sheet: Sheet, layout: Layout) -> None:
        self._sheet, self._layout = sheet, layout
        self._extents = {
            (lane, slot): layout.extent(lane, slot) for lane in layout.lanes for slot in layout.lanes[lane]
        }
        self._middles = {slot: sum(turn[0].x for turn in turns) / len(turns) for slot, turns in layout.tracks.items()}
        # Wires meet a symbol side by side, in the order of a converter's arguments, or else of their heights.
        arriving: defaultdict[Stop, list[int]] = defaultdict(list)
        for number, route in layout.routes.items():
            arriving[route[-1]].append(number)
        self._inlets: dict[int, float] = {}
        for numbers in arriving.values():
            numbers.sort(key=lambda number: (sheet.operand(sheet.links[number]), layout.routes[number][-2].y))
            self._inlets |= {n: PORT_PITCH * (index - (len(numbers) - 1) / 2) for index, n in enumerate(numbers)}

    def shapes(self, number: int) -> list[Shape]:
        """The line comes first."""
        link, parts = self._sheet.links[number], self._sheet.parts
        head, colour = parts[link.head], colours(parts[link.head].bank.cycle).line
        weight = THICK if len(link.ports) > 1 else THIN
        if parts[link.tail].host is not None:
            stop = self._layout.stops[link.head]
            assert stop.symbol
            tip = (stop.x, stop.y + stop.symbol.top)
            behind = (tip[0], tip[1] - stem(link.sign))
            line = polyline(behind, (tip[0], tip[1] - 3), stroke=colour, weight=weight, role="line")
            return [line, arrowhead(behind, tip, colour), *minus((tip[0], tip[1] - 14), colour) * (link.sign < 0)]
        start, segments, tip = self._curve(number, link)
        behind = segments[-1][-1]
        way = 1 if tip[0] > behind[0] else -1
        changes_lane = head.lane != parts[link.tail].lane
        shapes: list[Shape] = [
            Line(start, tuple(segments), colour, weight * (0.62 if changes_lane else 1), role="line")
        ]
        if head.kind != Kind.BRANCH or head.folded:
            shapes.append(arrowhead(behind, tip, colour, 6.5 if weight == THIN else 8))
        if link.sign < 0:
            shapes += minus((tip[0] - 14 * way, tip[1]), colour)
        return shapes

    def _curve(self, number: int, link: Link) -> tuple[Point, list[tuple[Point, ...]], Point]:
        layout, route = self._layout, self._layout.routes[number]
        first, last = route[0], route[-1]
        assert first.symbol
        assert last.symbol
        heights = {stop: stop.y for stop in route} | {last: last.y + self._inlets[number]}
        way = self._way(first, route[1])
        is_dot = self._sheet.parts[link.tail].kind == Kind.BRANCH and not self._sheet.parts[link.tail].folded
        start = (first.x + first.symbol.edge(way) * (not is_dot), first.y)
        segments: list[tuple[Point, ...]] = []
        tip = start
        for here, there in pairwise(route):
            y0, y1 = heights[here], heights[there]
            if layout.lane_of[here] != layout.lane_of[there]:
                onward = self._way(there, route[route.index(there) + 1])
                drop = _CORNER if y1 > y0 else -_CORNER
                segments += [((here.x - way * _CORNER, y0),), ((here.x, y0), (here.x, y0), (here.x, y0 + drop))]
                segments += [((here.x, y1 - drop),), ((here.x, y1), (here.x, y1), (here.x + onward * _CORNER, y1))]
                continue
            way = self._way(here, there)
            x0, x1 = self._side(here, way), self._side(there, -way)
            if there is last:
                tip = (last.x + last.symbol.edge(-way, y1 - last.y), y1)
                # The last stretch is level, to carry the arrowhead and any sign.
                room = 19 if last in layout.negated else 6
                x1 = tip[0] - way * min(max(room, way * (tip[0] - x1)), max(way * (tip[0] - x0) - 5, 4))
            if abs(y1 - y0) > 0.05:
                middle = (x0 + x1) / 2
                segments += [((x0, y0),), ((middle, y0), (middle, y1), (x1, y1))]
        return start, [*segments, ((tip[0] - way * (3 if last.symbol.body.width > 10 else 0.5), tip[1]),)], tip

    def _way(self, here: Stop, there: Stop) -> int:
        return 1 if self._layout.slot_of[there] > self._layout.slot_of[here] else -1

    def _side(self, stop: Stop, way: int) -> float:
        """The edge of a stop's column."""
        slot = self._layout.slot_of[stop]
        return self._middles.get(slot, stop.x) + way * (self._extents[self._layout.lane_of[stop], slot][way > 0] + 2)
