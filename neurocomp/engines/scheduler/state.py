"""All that the scheduler knows of a stream of rows, as arrays that the kernel works on in place.

The oldest row always goes first, so rows never overtake one another at an automaton. A few counters for each node
therefore stand for all its tokens, however many rows are in flight.
"""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats, Indices, starts_of
from neurocomp.engines.scheduler.network import KINDS, Network

NEVER = 2**63 - 1
HISTORY = 1 << 14
"""How many rows' fingerprints are kept, and so the longest period that can be found."""
_FIRST_RING_SIZE = 64

NOW, CLOSED, ENTERED, LAST_ENTRY, TOKENS, PEAK_TOKENS, PEAK_ROWS, MOMENT, WEIGHT, REGISTERS = range(10)
"""CLOSED is the latest tick that has been run to its end. MOMENT and WEIGHT make up the fingerprint."""
FIRED, ARRIVED, RELEASED, RING_START, RING_SIZE, UNITS, LATENCY, INTERVAL = range(8)
"""The first three count a kind's firings: all, those whose results have arrived, and those whose units are free."""
CLAIMS, CLAIM_START, LATEST_CLAIM, COUNTERS = range(8, 12)
"""LATEST_CLAIM is NEVER once it has been granted."""


class Status(IntEnum):
    RUNNING = 0
    """Returned when the allowance of firings has been spent."""
    CRAMPED = 1
    """A ring is full."""
    DONE = 2


class Orders(NamedTuple):
    rows: int
    """No more than this many enter. It is done when they have left."""
    pause_at: int = -1
    """It is also done at the end of the tick in which this many have entered."""
    log: Indices = np.empty((0, 1), np.int64)
    """[row - first_logged, node]: takes the ticks of the firings that fall within it."""
    first_logged: int = 0


class State(NamedTuple):
    ready: Indices
    """By node, like the next four: for how many rows it has had all its tokens."""
    fired: Indices
    arrived: Indices
    missing: Indices
    """How many tokens it lacks for the first row for which it is not ready."""
    held: Indices
    """Whether it is among the claims, or its own unit is busy."""
    claims: Indices
    """For each kind, from its place 1 on: a heap of row << 32 | rank if it has a pool, and else a stack of nodes."""
    followers: Indices
    """By rank: the claim that enters the heap when this one has been granted, or NEVER."""
    ring_ticks: Indices
    """A ring of recent firings for each kind. Those of one kind arrive, and free their units, in the same order."""
    ring_nodes: Indices
    counters: Indices
    """[kind, counter]"""
    registers: Indices
    fingerprints: Indices
    """A ring: of the state at the end of the tick in which each row entered."""
    waiting: Indices
    """By group: how many firings are ready but have no unit."""
    waited: Floats

    @staticmethod
    def empty(network: Network) -> State:
        size, groups = len(network.kinds), int(network.groups[-1]) + KINDS
        counters, registers = np.zeros((KINDS, COUNTERS), np.int64), np.zeros(REGISTERS, np.int64)
        counters[:, RING_START], counters[:, RING_SIZE] = np.arange(KINDS) * _FIRST_RING_SIZE, _FIRST_RING_SIZE
        counters[:, [UNITS, LATENCY, INTERVAL]] = network.hardware
        claim_starts = starts_of(np.bincount(network.kinds, minlength=KINDS) + 3)
        counters[:, CLAIM_START], counters[:, LATEST_CLAIM] = claim_starts[:-1], NEVER
        # Each heap lies between a least and two greatest entries, so that no search has to look for its ends.
        claims = np.full(claim_starts[-1], NEVER, np.int64)
        claims[claim_starts[:-1]] = -1
        registers[[CLOSED, LAST_ENTRY]] = -1
        return State(
            ready=np.zeros(size, np.int64),
            fired=np.zeros(size, np.int64),
            arrived=np.zeros(size, np.int64),
            missing=np.diff(network.writer_starts).astype(np.int64),
            held=np.zeros(size, np.int64),
            claims=claims,
            followers=np.zeros(size, np.int64),
            ring_ticks=np.zeros(KINDS * _FIRST_RING_SIZE, np.int64),
            ring_nodes=np.zeros(KINDS * _FIRST_RING_SIZE, np.int64),
            counters=counters,
            registers=registers,
            fingerprints=np.zeros(HISTORY, np.int64),
            waiting=np.zeros(groups, np.int64),
            waited=np.zeros(groups),
        )

    def pending(self, kind: int, counter: int) -> tuple[Indices, Indices]:
        """The ages and nodes of the firings that a counter has yet to pass."""
        places = _places(self.counters[kind], self.counters[kind, counter])
        return self.registers[NOW] - self.ring_ticks[places], self.ring_nodes[places]

    def pattern(self) -> list[Indices]:
        """All that decides the future, counted from this tick and this row."""
        pending = [self.pending(kind, counter) for kind in range(1, KINDS) for counter in (ARRIVED, RELEASED)]
        return [self.fired - self.registers[ENTERED], *(np.sort(ages << 32 | nodes) for ages, nodes in pending)]

    def widened(self) -> State:
        """With the full rings twice as large."""
        counters = self.counters.copy()
        oldest = np.minimum(counters[:, ARRIVED], counters[:, RELEASED])
        counters[counters[:, FIRED] - oldest == counters[:, RING_SIZE], RING_SIZE] *= 2
        starts = starts_of(counters[:, RING_SIZE])
        counters[:, RING_START] = starts[:-1]
        ticks, nodes = np.zeros((2, starts[-1]), np.int64)
        for kind in range(KINDS):
            before, after = _places(self.counters[kind], oldest[kind]), _places(counters[kind], oldest[kind])
            ticks[after], nodes[after] = self.ring_ticks[before], self.ring_nodes[before]
        return self._replace(ring_ticks=ticks, ring_nodes=nodes, counters=counters)


def _places(counters: Indices, first: int) -> Indices:
    places: Indices = counters[RING_START] + (np.arange(first, counters[FIRED]) & (counters[RING_SIZE] - 1))
    return places
