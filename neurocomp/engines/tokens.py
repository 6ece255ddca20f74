"""The token engine, which defines the machine: automata with mailboxes, passing messages tick by tick."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from heapq import heappop, heappush
from random import Random

import numpy as np

from neurocomp.circuit.graph import FIRING_KINDS, Kind
from neurocomp.circuit.operations import SCALARS
from neurocomp.engines.automata import Automaton, assemble
from neurocomp.engines.events import Firing
from neurocomp.engines.job import Page, Task
from neurocomp.engines.pools import Claim, Pool
from neurocomp.hardware.arithmetic import Arithmetic, Mishap

_MISHAPS = [Mishap(flags) for flags in range(8)]


@dataclass(eq=False)
class Row:
    """A row that is inside the machine."""

    number: int
    values: list[float]
    """By automaton: what a source is to hold, and once an automaton has fired, its latched result."""
    firing_ticks: list[int]
    mailboxes: dict[int, dict[int, float]] = field(default_factory=dict)
    """The tokens that are waiting: automaton -> port -> value."""
    cycle_starts: list[int] = field(default_factory=list)
    """The tick in which each cycle began and, at last, the one in which the row left."""
    outstanding: int = 0
    """How many results of the current cycle have yet to arrive."""
    mishaps: dict[int, int] = field(default_factory=dict)


class TokenEngine:
    """One pass of a page. `step` runs one tick, and the attributes without an underscore show the state after it."""

    def __init__(
        self, task: Task, page: Page, *, on_leave: Callable[[Row], None] | None = None, shuffle: Random | None = None
    ) -> None:
        """`shuffle` permutes the firings within each tick, which must change nothing."""
        self.circuit = task.circuit
        self.tick = 0
        """The tick that runs next or, once done, the one in which the last row left."""
        self.rows: dict[int, Row] = {}
        self.in_transit: dict[int, list[tuple[Row, Automaton]]] = {}
        """Results on their way, by the tick of their arrival."""

        machine, graph = task.machine, task.circuit.graph
        self._task, self._page, self._on_leave, self._shuffle = task, page, on_leave, shuffle
        self._arithmetic = Arithmetic(machine.number_format, SCALARS)
        self._automata = assemble(task.circuit, machine, self._arithmetic)
        self._held = graph.values.copy()
        for name, value in page.values.items():
            if name not in task.varying:
                self._held[task.circuit.sources[name].automata] = value

        cycles = range(len(task.circuit.duals) + 1)
        self._starters: list[list[Automaton]] = [[] for _ in cycles]
        self._cycle_sizes = [0 for _ in cycles]
        self._pools: list[Pool | None] = [None] * len(graph)
        hardware = {kind: machine.units_for(kind) for kind in FIRING_KINDS}
        shared = {kind: Pool(each.units, each.interval) for kind, each in hardware.items() if each.units}
        for automaton in self._automata:
            if automaton.kind != Kind.LATCH and not automaton.token_ports:
                self._starters[automaton.cycle].append(automaton)
            if automaton.kind in hardware:
                self._cycle_sizes[automaton.cycle] += 1
                self._pools[automaton.number] = shared.get(automaton.kind) or Pool(1, hardware[automaton.kind].interval)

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
        self._events = events = []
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
            for row, automaton in self.in_transit.pop(self.tick):
                self._arrive(row, automaton)
        self._admit_row()
        # A branch point with no latency delivers within the tick, so all of those go before other units are given out.
        while claims := self._grant(self._instant_pools, limit=1):
            for claim in claims:
                self._arrive(*self._fire_claim(claim))
            self._admit_row()
        for claim in self._grant(self._timed_pools):
            row, automaton = self._fire_claim(claim)
            arrival = self.tick + automaton.latency
            if arrival not in self.in_transit:
                self.in_transit[arrival] = []
                heappush(self._arrival_ticks, arrival)
            self.in_transit[arrival].append((row, automaton))
        if not self.done:
            self.tick += 1

    def _skip_idle_ticks(self) -> None:
        if not self._may_admit():
            pools = (*self._instant_pools, *self._timed_pools)
            self.tick = min([*self._arrival_ticks[:1], *(pool.free_from(self.tick) for pool in pools)])

    def _may_admit(self) -> bool:
        room = len(self.rows) < self._task.machine.in_flight
        return room and self._entered < self._page.rows and self._last_entry < self.tick

    def _admit_row(self) -> None:
        if self._may_admit():
            for name in self._task.varying:
                self._held[self.circuit.sources[name].automata] = self._page.values[name][self._entered]
            row = self.rows[self._entered] = Row(self._entered, self._held.tolist(), [0] * len(self._held))
            self._entered, self._last_entry = self._entered + 1, self.tick
            self._begin_next_cycle(row)

    def _begin_next_cycle(self, row: Row) -> None:
        while not row.outstanding:
            cycle = len(row.cycle_starts)
            row.cycle_starts.append(self.tick)
            if cycle == len(self._cycle_sizes):
                del self.rows[row.number]
                if self._on_leave:
                    self._on_leave(row)
                return
            row.outstanding = self._cycle_sizes[cycle]
            for automaton in self._starters[cycle]:
                if automaton.kind == Kind.SOURCE:
                    self._fire(row, automaton, self.tick)
                    self._send(row, automaton)
                else:
                    self._claim_unit(row, automaton)

    def _arrive(self, row: Row, automaton: Automaton) -> None:
        self._send(row, automaton)
        row.outstanding -= 1
        if not row.outstanding:
            self._begin_next_cycle(row)

    def _send(self, row: Row, automaton: Automaton) -> None:
        value, mailboxes = row.values[automaton.number], row.mailboxes
        for reader, port, negated in automaton.readers:
            mailbox = mailboxes.setdefault(reader.number, {})
            mailbox[port] = self._arithmetic.negate(value).value if negated else value
            if len(mailbox) == reader.token_ports:
                self._claim_unit(row, reader)

    def _claim_unit(self, row: Row, automaton: Automaton) -> None:
        pool = self._pools[automaton.number]
        assert pool
        pool.claim(row.number, automaton, self.tick)
        (self._timed_pools if automaton.latency else self._instant_pools)[pool] = None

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

    def _fire_claim(self, claim: Claim) -> tuple[Row, Automaton]:
        row, automaton = self.rows[claim[0]], self._automata[claim[2]]
        self._fire(row, automaton, ready=claim[3])
        return row, automaton

    def _fire(self, row: Row, automaton: Automaton, ready: int) -> None:
        number, arithmetic = automaton.number, self._arithmetic
        tokens = row.mailboxes.pop(number, {})
        for port, writer, negated in automaton.latched_ports:
            tokens[port] = arithmetic.negate(row.values[writer]).value if negated else row.values[writer]
        operands = [tokens[port] for port in range(len(tokens))]

        noise = 0.0
        if arithmetic.is_stochastic:
            noise = arithmetic.noise(self._page.seed, self._page.first_row + row.number, number)
        outcome = automaton.behaviour(automaton, operands or [row.values[number]], noise)
        row.values[number], row.firing_ticks[number] = outcome.value, self.tick
        # Nothing has gone wrong if the exact value is finite, within the range and kept.
        mishaps = 0
        if outcome.exceeded or outcome.exact - outcome.exact or (outcome.exact and not outcome.value):
            row.mishaps[number] = mishaps = int(arithmetic.mishaps(outcome))
        if self._events is not None:
            arrival = self.tick + self._automata[self.circuit.graph.owners[number]].latency
            self._events.append(
                Firing(self.tick, row.number, number, tuple(operands), outcome.value, ready, arrival, _MISHAPS[mishaps])
            )
        for latch in automaton.latches:
            self._fire(row, latch, ready)
