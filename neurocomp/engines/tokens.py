"""The token engine, which defines the machine: automata with mailboxes, passing messages tick by tick."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush
from random import Random
from typing import Any

import numpy as np

from neurocomp.engines.automata import Automaton, Network
from neurocomp.engines.events import Firing
from neurocomp.engines.job import Page, Task
from neurocomp.engines.pools import Claim, Pool, pools_for
from neurocomp.hardware.arithmetic import Mishap
from neurocomp.hardware.formats import FLOAT64

_MISHAPS = [Mishap(flags) for flags in range(8)]


@dataclass(eq=False, slots=True)
class Row:
    """A row that is inside the machine."""

    number: int
    automata: Sequence[Automaton] = field(repr=False)
    values: list[float]
    """By automaton: what a source is to hold, and once an automaton has fired, its latched result."""
    mail: list[Any]
    """By port: the token that has arrived, or None."""
    awaited: list[int]
    """By automaton: how many of its tokens have yet to arrive."""
    firing_ticks: list[int]
    """By automaton, or -1."""
    cycle_starts: list[int] = field(default_factory=list)
    """The tick in which each cycle began and, at last, the one in which the row left."""
    outstanding: int = 0
    """How many results of the current cycle have yet to arrive."""
    mishaps: dict[int, int] = field(default_factory=dict)

    @property
    def mailboxes(self) -> dict[int, dict[int, float]]:
        """The tokens that are waiting: automaton -> port -> value."""
        unfired = (each for each in self.automata if self.firing_ticks[each.number] < 0)
        boxes = {each.number: enumerate(self.mail[each.ports]) for each in unfired}
        tokens = {number: {port: token for port, token in box if token is not None} for number, box in boxes.items()}
        return {number: box for number, box in tokens.items() if box}


class TokenEngine:
    """One pass of a page. `step` runs one tick, and the attributes without an underscore show the state after it."""

    def __init__(
        self,
        task: Task,
        page: Page,
        *,
        network: Network | None = None,
        on_leave: Callable[[Row], None] | None = None,
        shuffle: Random | None = None,
    ) -> None:
        """`shuffle` permutes the firings within each tick, which must change nothing."""
        self.circuit = task.circuit
        self.tick = 0
        """The tick that runs next or, once done, the one in which the last row left."""
        self.rows: dict[int, Row] = {}
        self.in_transit: dict[int, list[tuple[Row, list[Automaton]]]] = {}
        """Results on their way, by the tick of their arrival."""

        self._task, self._page, self._on_leave, self._shuffle = task, page, on_leave, shuffle
        self._network = network = network or Network(task.circuit, task.machine)
        self._automata, self._arithmetic = network.automata, network.arithmetic
        self._held = task.circuit.graph.values.copy()
        for name, value in page.values.items():
            if name not in task.varying:
                self._held[task.circuit.sources[name].automata] = value
        self._rounds = task.machine.number_format != FLOAT64
        self._are_all_finite = all(np.isfinite(values).all() for values in (self._held, *page.values.values()))

        self._pools = pools_for(task.circuit.graph, task.machine)
        # The automata that fire in this tick with no need to claim a unit.
        self._ready: defaultdict[Row, list[Automaton]] = defaultdict(list)
        # Pools with claims on them: those of branch points with no latency, and the others.
        self._instant_pools: dict[Pool, None] = {}
        self._timed_pools: dict[Pool, None] = {}
        self._arrival_ticks: list[int] = []
        self._entered, self._last_entry = 0, -1
        self._events: list[Firing] | None = None

    @property
    def done(self) -> bool:
        return self._entered == self._page.rows and not self.rows

    @property
    def waiting_for_units(self) -> list[tuple[int, int]]:
        """(row, automaton) for each that is ready but has no unit."""
        pools = (*self._instant_pools, *self._timed_pools)
        return sorted((row, automaton) for pool in pools for row, _, automaton, _ in pool.claims)

    def step(self) -> list[Firing]:
        """Runs one tick and returns its firings, which may be none."""
        events: list[Firing] = []
        self._events = events
        if not self.done:
            self._run_tick()
        return events

    def firings(self) -> Iterator[Firing]:
        """Runs to the end, passing over idle ticks."""
        while not self.done:
            self._skip_idle_ticks()
            yield from self.step()

    def finish(self) -> None:
        """Runs to the end without recording events."""
        self._events = None
        while not self.done:
            self._skip_idle_ticks()
            self._run_tick()

    def _run_tick(self) -> None:
        if self.tick in self.in_transit:
            heappop(self._arrival_ticks)
            for row, senders in self.in_transit.pop(self.tick):
                self._arrive(row, senders)
        self._admit_row()
        # A branch point with no latency delivers within the tick, so all of those go before other units are given out.
        while self._instant_pools and (claims := self._grant(self._instant_pools, limit=1)):
            for claim in claims:
                self._arrive(*self._fire_claim(claim))
            self._admit_row()
        for row, ready in self._ready.items():
            if self._shuffle:
                self._shuffle.shuffle(ready)
            self._fire(row, ready, self.tick)
            self._dispatch(row, ready)
        self._ready.clear()
        for claim in self._grant(self._timed_pools) if self._timed_pools else ():
            self._dispatch(*self._fire_claim(claim))
        if not self.done:
            self.tick += 1

    def _skip_idle_ticks(self) -> None:
        if self.tick not in self.in_transit and not self._may_admit():
            pools = (*self._instant_pools, *self._timed_pools)
            self.tick = min([*self._arrival_ticks[:1], *(pool.free_from(self.tick) for pool in pools)])

    def _may_admit(self) -> bool:
        room = len(self.rows) < self._task.machine.in_flight
        return room and self._entered < self._page.rows and self._last_entry < self.tick

    def _admit_row(self) -> None:
        if self._may_admit():
            number, size, ports = self._entered, len(self._held), len(self.circuit.graph.writers)
            for name in self._task.varying:
                self._held[self.circuit.sources[name].automata] = self._page.values[name][number]
            awaited = self._network.token_ports.copy()
            self.rows[number] = Row(number, self._automata, self._held.tolist(), [None] * ports, awaited, [-1] * size)
            self._entered, self._last_entry = number + 1, self.tick
            self._begin_next_cycle(self.rows[number])

    def _begin_next_cycle(self, row: Row) -> None:
        while not row.outstanding:
            row.cycle_starts.append(self.tick)
            if len(row.cycle_starts) > len(self._network.cycles):
                del self.rows[row.number]
                if self._on_leave:
                    self._on_leave(row)
                return
            cycle = self._network.cycles[len(row.cycle_starts) - 1]
            row.outstanding = cycle.size
            if self._rounds or self._events is not None or not self._are_all_finite:
                for source in cycle.holders:
                    self._fire_in_full(row, source, [row.values[source.number]], self.tick)
            self._fire(row, cycle.relays, self.tick)
            self._send(row, cycle.holders + cycle.relays)
            for automaton in cycle.starters:
                self._make_ready(row, automaton)

    def _dispatch(self, row: Row, fired: list[Automaton]) -> None:
        by_arrival: defaultdict[int, list[Automaton]] = defaultdict(list)
        for automaton in fired:
            by_arrival[self.tick + automaton.latency].append(automaton)
        for arrival, senders in by_arrival.items():
            if arrival not in self.in_transit:
                self.in_transit[arrival] = []
                heappush(self._arrival_ticks, arrival)
            self.in_transit[arrival].append((row, senders))

    def _arrive(self, row: Row, senders: list[Automaton]) -> None:
        self._send(row, senders)
        row.outstanding -= len(senders)
        if not row.outstanding:
            self._begin_next_cycle(row)

    def _send(self, row: Row, senders: list[Automaton]) -> None:
        values, mail, awaited = row.values, row.mail, row.awaited
        for sender in senders:
            value = values[sender.number]
            for reader, port, negated in sender.readers:
                mail[port] = self._arithmetic.negate(value).value if negated else value
                awaited[reader] -= 1
                if not awaited[reader]:
                    self._make_ready(row, self._automata[reader])

    def _make_ready(self, row: Row, automaton: Automaton) -> None:
        if pool := self._pools[automaton.number]:
            pool.claim(row.number, automaton, self.tick)
            (self._timed_pools if automaton.latency else self._instant_pools)[pool] = None
        else:
            self._ready[row].append(automaton)

    def _grant(self, pools: dict[Pool, None], limit: float = np.inf) -> list[Claim]:
        """The claims that get a unit now, at most `limit` from each pool."""
        claims: list[Claim] = []
        for pool in list(pools):
            most = len(claims) + limit
            while len(claims) < most and (claim := pool.grant(self.tick)):
                claims.append(claim)
            if not pool.claims:
                del pools[pool]
        if self._shuffle:
            self._shuffle.shuffle(claims)
        return claims

    def _fire_claim(self, claim: Claim) -> tuple[Row, list[Automaton]]:
        row, fired = self.rows[claim[0]], [self._automata[claim[2]]]
        self._fire(row, fired, ready=claim[3])
        return row, fired

    def _fire(self, row: Row, automata: list[Automaton], ready: int) -> None:
        values, mail, firing_ticks, tick = row.values, row.mail, row.firing_ticks, self.tick
        is_plain = not self._rounds and self._events is None
        for automaton in automata:
            operands = mail[automaton.ports]
            for port, writer, negated in automaton.latched_ports:
                operands[port] = self._arithmetic.negate(values[writer]).value if negated else values[writer]
            # In float64 nothing can have gone wrong with a result that is finite.
            if is_plain and (value := automaton.unrounded(*operands)) - value == 0.0:
                values[automaton.number], firing_ticks[automaton.number] = value, tick
            else:
                self._fire_in_full(row, automaton, operands, ready)
            if automaton.latches:
                self._fire(row, automaton.latches, ready)

    def _fire_in_full(self, row: Row, automaton: Automaton, operands: list[float], ready: int) -> None:
        number, arithmetic, noise = automaton.number, self._arithmetic, 0.0
        if arithmetic.is_stochastic:
            noise = arithmetic.noise(self._page.seed, self._page.first_row + row.number, number)
        value, exact, exceeded = outcome = automaton.behaviour(automaton, operands, noise)
        row.values[number], row.firing_ticks[number] = value, self.tick
        # Nothing has gone wrong if the exact value is finite, within the range and kept.
        mishaps = 0
        if exceeded or exact - exact or (exact and not value):
            row.mishaps[number] = mishaps = int(arithmetic.mishaps(outcome))
        if self._events is not None:
            arrival = self.tick + self._automata[self.circuit.graph.owners[number]].latency
            read = tuple(operands) if automaton.signs else ()
            self._events.append(Firing(self.tick, row.number, number, read, value, ready, arrival, _MISHAPS[mishaps]))
