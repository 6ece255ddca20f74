"""Places for the symbols and routes for the wires.

The forward circuit is laid out in columns. Every other automaton then goes into the column of its home, at the
mirrored height, so nothing is searched for twice and the bands line up.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from graphlib import TopologicalSorter
from itertools import pairwise
from math import inf
from statistics import fmean

from neurocomp.circuit.graph import NONE, Kind
from neurocomp.views.diagram.lanes import direction
from neurocomp.views.diagram.sheet import Link, Part, Sheet, require_drawable
from neurocomp.views.diagram.stacking import Column, Stop, level, settle, straighten, untangle
from neurocomp.views.diagram.symbols import Symbols

MOST_BENDS = 150_000
TRACK = 7

Slot = tuple[int, float]
"""A forward column, and a step aside from it. Halves are gutters, in which wires change lanes."""


class Layout:
    """Heights are within each lane, until the lanes are stacked."""

    def __init__(self, sheet: Sheet, symbols: Symbols) -> None:
        self._sheet = sheet
        self._parts = [part for part in sheet.parts if part.host is None]
        self._links = {n: link for n, link in enumerate(sheet.links) if sheet.parts[link.tail].host is None}
        self.stops = {part.number: Stop(symbols.of[part.number]) for part in self._parts}
        self.routes: dict[int, list[Stop]] = {}
        """For each link that does not come from a tag: its stops, from the writer to the reader."""
        self.lanes: defaultdict[int, defaultdict[Slot, Column]] = defaultdict(lambda: defaultdict(list))
        self.slot_of: dict[Stop, Slot] = {}
        self.lane_of: dict[Stop, int] = {}
        self.tracks: defaultdict[Slot, list[tuple[Stop, Stop]]] = defaultdict(list)
        self.negated = {self.stops[link.head] for link in self._links.values() if link.sign < 0}
        """The symbols that need room for a minus sign where wires come in."""

        self._assign_slots()
        self._route()
        self._stack_forward()
        for lane in sorted(self.lanes.keys() - {0}):
            self._stack_mirrored(lane)
        level([column for columns in self.lanes.values() for column in columns.values()])

    def extent(self, lane: int, slot: Slot) -> tuple[float, float]:
        """How far a lane's column reaches to the left and to the right."""
        if slot in self.tracks:
            half = TRACK * (len(self.tracks[slot]) - 1) / 2 + 5
            return half, half
        symbols = [stop.symbol for stop in self.lanes[lane][slot] if stop.symbol]
        return max((each.left for each in symbols), default=0), max((each.right for each in symbols), default=0)

    def spread(self, lanes: list[int]) -> float:
        """Gives each stop its x, leaving just the room that these lanes need. Returns the width."""
        latest: dict[int, Slot] = {}
        places: dict[Slot, float] = {}
        x = width = 0.0
        for slot in sorted({slot for lane in lanes for slot in self.lanes[lane]}):
            present = [lane for lane in lanes if self.lanes[lane].get(slot)]
            for lane in present:
                x = max(x, self.extent(lane, slot)[0])
                if lane in latest:
                    x = max(x, places[latest[lane]] + self._distance(lane, latest[lane], slot))
                latest[lane] = slot
            places[slot] = x
            for lane in present:
                width = max(width, x + self.extent(lane, slot)[1])
                for stop in self.lanes[lane][slot]:
                    stop.x = x
        for slot, turns in self.tracks.items():
            # The wire that starts highest turns last, so that the turns nest.
            for index, (upper, lower) in enumerate(sorted(turns, key=lambda turn: -turn[0].y)):
                shift = TRACK * (index - (len(turns) - 1) / 2) * direction(self.lane_of[upper])
                upper.x = lower.x = places.get(slot, 0) + shift
        return width

    def _distance(self, lane: int, left: Slot, right: Slot) -> float:
        columns = self.lanes[lane]
        drop = max((abs(stop.y - each.y) for stop in columns[right] for each in stop.before), default=0)
        bend = 20 + min(0.22 * drop, 90) if drop > 1 else 13
        bend += 12 * any(stop in self.negated for stop in columns[right if direction(lane) > 0 else left])
        bodies = [max((s.symbol.body.width for s in columns[slot] if s.symbol), default=0) for slot in (left, right)]
        return max(self.extent(lane, left)[1] + bend + self.extent(lane, right)[0], sum(bodies) / 2 + 24 * all(bodies))

    def _assign_slots(self) -> None:
        parts = self._sheet.parts
        writers: dict[int, list[int]] = {part.number: [] for part in self._parts}
        readers: dict[int, list[int]] = {part.number: [] for part in self._parts}
        for link in self._links.values():
            if parts[link.tail].lane == parts[link.head].lane:
                writers[link.head].append(link.tail)
                readers[link.tail].append(link.head)
        order = list(TopologicalSorter(writers).static_order())
        forward = [number for number in order if not parts[number].lane]
        columns: dict[int, int] = {}
        for number in forward:
            columns[number] = 1 + max((columns[each] for each in writers[number]), default=-1)
        leads_in: set[int] = set()
        for number in forward:
            if len(writers[number]) < 2 and leads_in.issuperset(writers[number]):
                leads_in.add(number)
        for number in reversed(forward):
            if readers[number] and (number in leads_in or len(readers[number]) > len(writers[number])):
                columns[number] = min(columns[each] for each in readers[number]) - 1
        for number in order:
            columns[number] = columns[self._home(parts[number])]

        # Within a column, what only leads up to a dual stands before it, and what follows stands after it.
        steps = dict.fromkeys(order, 0)
        for number in reversed(order):
            mates = [steps[each] for each in readers[number] if columns[each] == columns[number]]
            if mates and self._leads_up(parts[number], [parts[each] for each in writers[number]]):
                steps[number] = min(mates) - 1
        for number in order:
            mates = [steps[each] + 1 for each in writers[number] if columns[each] == columns[number]]
            steps[number] = max([steps[number], *mates])
        for part in self._parts:
            self._put(
                self.stops[part.number], part.lane, (columns[part.number], steps[part.number] * direction(part.lane))
            )

    def _leads_up(self, part: Part, writers: list[Part]) -> bool:
        if part.kind == Kind.BRANCH and self._sheet.circuit.graph.origins[part.first] == NONE:
            return any(writer.kind == Kind.SOURCE for writer in writers)
        is_extra = part.bank.name.endswith(".sum") or ".level" in part.bank.name
        origin = self._sheet.circuit.graph.origins[part.first]
        faces_nothing = origin == NONE or self._sheet.circuit.graph.kinds[origin] != Kind.SOURCE
        return part.kind == Kind.SOURCE or (part.kind == Kind.SUMMATOR and is_extra and faces_nothing)

    def _home(self, part: Part) -> int:
        host = self._sheet.parts[part.home].host
        return part.home if host is None else host

    def _put(self, stop: Stop, lane: int, slot: Slot) -> Stop:
        self.lanes[lane][slot].append(stop)
        self.slot_of[stop], self.lane_of[stop] = slot, lane
        return stop

    def _route(self) -> None:
        """A wire gets a stop in every column that it passes, so that it never runs through a symbol."""
        legs: dict[int, list[tuple[Stop, Stop]]] = {}
        for number, link in self._links.items():
            tail, head = self.stops[link.tail], self.stops[link.head]
            legs[number] = [(tail, head)]
            if (lane := self.lane_of[tail]) != self.lane_of[head]:
                column, step = (max if direction(lane) > 0 else min)(self.slot_of[tail], self.slot_of[head])
                gutter = (column, step + direction(lane) / 2)
                turn = (
                    self._put(Stop(turns=True), lane, gutter),
                    self._put(Stop(turns=True), self.lane_of[head], gutter),
                )
                self.tracks[gutter].append(turn)
                legs[number] = [(tail, turn[0]), (turn[1], head)]
        slots = {lane: sorted(columns) for lane, columns in self.lanes.items()}
        for number, pieces in legs.items():
            self.routes[number] = []
            for start, end in pieces:
                lane = self.lane_of[start]
                left, right = sorted((start, end), key=self.slot_of.__getitem__)
                first, last = (
                    bisect_right(slots[lane], self.slot_of[left]),
                    bisect_left(slots[lane], self.slot_of[right]),
                )
                require_drawable(len(self.slot_of) + last - first, MOST_BENDS, "bends in its wires or more")
                chain = [left, *(self._put(Stop(), lane, slot) for slot in slots[lane][first:last]), right]
                for before, after in pairwise(chain):
                    before.after.append(after)
                    after.before.append(before)
                self.routes[number] += chain if left is start else chain[::-1]

    def _stack_forward(self) -> None:
        slots = sorted(self.lanes[0])
        columns = [self.lanes[0][slot] for slot in slots]
        untangle(columns)
        straighten(columns)
        self.lanes[0].update(zip(slots, columns, strict=True))

    def _stack_mirrored(self, lane: int) -> None:
        parts, way = self._sheet.parts, direction(lane)
        homes = {self.stops[p.number]: self.stops[self._home(p)] for p in self._parts if p.lane == lane}
        wishes = {stop: way * home.y for stop, home in homes.items()}
        passes = {
            (link.tail, link.head, self.slot_of[stop][0]): stop
            for number, link in self._links.items()
            if not parts[link.tail].lane
            for stop in self.routes[number]
        }
        # A passing wire keeps to the mirrored route, and near either end to the height of that end.
        anchors: dict[Stop, Stop] = {}
        for number, link in self._links.items():
            route = self.routes[number]
            ends = [end for end in (route[0], route[-1]) if end in homes]
            for stop in (stop for stop in route[1:-1] if self.lane_of[stop] == lane):
                column = self.slot_of[stop][0]
                end = min(ends, key=lambda end: abs(self.slot_of[end][0] - column))
                mirrored = passes.get((*self._forward_ends(link), column))
                if mirrored and column != self.slot_of[end][0]:
                    wishes[stop] = way * mirrored.y
                else:
                    wishes[stop], anchors[stop] = wishes[end], end

        def rank(stop: Stop) -> tuple[float, int, float]:
            """Ties: a wire that turns off keeps towards its other lane, and duals follow the operands on their left."""
            return wishes[stop], way * stop.turns, min((wishes[each] for each in stop.before), default=-inf)

        def stack(slot: Slot) -> None:
            column = self.lanes[lane][slot]
            column.sort(key=rank)
            settle(column, [wishes[stop] for stop in column], [self._firmness(stop) for stop in column])

        slots = sorted(self.lanes[lane], key=lambda slot: abs(slot[1]))
        for slot in slots:
            stack(slot)
        for slot in slots:
            for stop in self.lanes[lane][slot]:
                inward = stop.before if slot[1] > 0 else stop.after if slot[1] < 0 else []
                inward = [each for each in inward if self.slot_of[each][0] == slot[0]]
                if inward:
                    wishes[stop] = fmean(each.y for each in inward)
                elif stop in anchors:
                    wishes[stop] = anchors[stop].y
            stack(slot)

    def _firmness(self, stop: Stop) -> float:
        """What a signal passes through holds its height; what it only starts or ends at, and a wire, gives way."""
        if not stop.symbol:
            return 1e-6 if stop.turns else 1e-4
        return 1.0 if all(any(not each.turns for each in side) for side in (stop.before, stop.after)) else 0.002

    def _forward_ends(self, link: Link) -> tuple[int, int]:
        parts = self._sheet.parts
        tail, head = self._home(parts[link.tail]), self._home(parts[link.head])
        return (tail, head) if direction(parts[link.tail].lane) > 0 else (head, tail)
