"""Units, and the automata that wait for them."""

from collections import deque
from heapq import heappop, heappush

import numpy as np

from neurocomp.circuit.graph import FIRING_KINDS, Graph
from neurocomp.engines.automata import Automaton
from neurocomp.hardware.machine import Machine

Claim = tuple[int, int, int, int]
"""(row, minus the longest remaining path, automaton, the tick since which it has been ready): the least goes first."""


class Pool:
    """Like units. An automaton that owns its unit has a pool of one to itself."""

    def __init__(self, units: int, interval: int) -> None:
        self.claims: list[Claim] = []
        self._units = units
        self._interval = interval
        self._busy_until: deque[int] = deque()

    def claim(self, row: int, automaton: Automaton, tick: int) -> None:
        heappush(self.claims, (row, -automaton.remaining, automaton.number, tick))

    def free_from(self, tick: int) -> int:
        """The first tick, from this one on, in which a unit is free."""
        while self._busy_until and self._busy_until[0] <= tick:
            self._busy_until.popleft()
        return tick if len(self._busy_until) < self._units else self._busy_until[0]

    def grant(self, tick: int) -> Claim | None:
        """Gives a unit to the first claim, if there are both."""
        if not self.claims or self.free_from(tick) > tick:
            return None
        self._busy_until.append(tick + self._interval)
        return heappop(self.claims)


def pools_for(graph: Graph, machine: Machine) -> list[Pool | None]:
    """For each automaton: its pool, or None if it can never have to wait and its result takes a tick or more."""
    kinds = {kind: machine.units_for(kind) for kind in FIRING_KINDS}
    rows_stay_apart = machine.in_flight == 1 or not any(each.units or each.interval > 1 for each in kinds.values())
    pools: list[Pool | None] = [None] * len(graph)
    for kind, each in kinds.items():
        if each.units or each.interval > 1 or not each.latency or not rows_stay_apart:
            shared = Pool(each.units, each.interval) if each.units else None
            for automaton in np.flatnonzero(graph.kinds == kind).tolist():
                pools[automaton] = shared or Pool(1, each.interval)
    return pools
