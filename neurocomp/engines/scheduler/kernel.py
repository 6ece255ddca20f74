"""The scheduler's inner loop. Like the compiled engine's kernels, it is recorded once and compiled by LLVM."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np

from neurocomp.circuit.graph import Kind
from neurocomp.engines.compiled.lanes import DOUBLE, LONG, WORD, Value
from neurocomp.engines.compiled.native import Code, Memory, Native, Variable, compile_callable
from neurocomp.engines.scheduler.network import GATE, KINDS, NODE_ARRAYS, Network
from neurocomp.engines.scheduler.state import (
    ARRIVED,
    CLAIM_START,
    CLAIMS,
    CLOSED,
    COUNTERS,
    ENTERED,
    FIRED,
    HISTORY,
    INTERVAL,
    LAST_ENTRY,
    LATENCY,
    LATEST_CLAIM,
    MOMENT,
    NEVER,
    NOW,
    PEAK_ROWS,
    PEAK_TOKENS,
    RELEASED,
    RING_SIZE,
    RING_START,
    TOKENS,
    UNITS,
    WEIGHT,
    Orders,
    State,
    Status,
)

# Few enough for Ctrl-C to answer at once.
FIRINGS_IN_A_CALL = 2_000_000
# In the fingerprint, a firing weighs as much as this many ticks, so that the two rarely cancel.
_TICKS_FOR_A_FIRING = 1_000_003
_NUMBERS = ("first_gate", "size", "groups", "in_flight", "rows", "pause_at", "log", "first_logged", "logged")


def advance(network: Network, state: State, orders: Orders) -> Status:
    """Runs tick after tick, passing over idle ones. Call it again until it is done."""
    arrays = [*(getattr(network, name) for name in NODE_ARRAYS), *state]
    sizes = (network.first_gate, len(network.kinds), len(state.waiting), network.in_flight)
    log = (orders.log.ctypes.data, orders.first_logged, len(orders.log))
    numbers = np.array([*sizes, orders.rows, orders.pause_at, *log], np.int64)
    addresses = np.array([array.ctypes.data for array in arrays], np.int64)
    return Status(_compiled()(addresses.ctypes.data, numbers.ctypes.data, FIRINGS_IN_A_CALL, 0))


@cache
def _compiled() -> Native:
    return compile_callable(lambda code: _Kernel(code).run())


class _Kernel:
    """A `kind` here is the row of that kind's counters."""

    def __init__(self, code: Code) -> None:
        self.code, self.when = code, code.when
        addresses, numbers = (Memory(argument, LONG) for argument in code.arguments[:2])
        address = {name: addresses[place] for place, name in enumerate((*NODE_ARRAYS, *State._fields))}
        self.given = {name: numbers[place] for place, name in enumerate(_NUMBERS)}
        self.net = {name: Memory(address[name], WORD) for name in NODE_ARRAYS}
        self.ready, self.fired, self.arrived, self.missing, self.held, self.waiting, self.registers = (
            Memory(address[name], LONG)
            for name in ("ready", "fired", "arrived", "missing", "held", "waiting", "registers")
        )
        self.ring_ticks, self.ring_nodes, self.fingerprints, self.followers = (
            Memory(address[name], LONG) for name in ("ring_ticks", "ring_nodes", "fingerprints", "followers")
        )
        self.waited, self._address = Memory(address["waited"], DOUBLE), address
        self.status, self.allowance = Variable(code.integer(Status.RUNNING.value)), Variable(code.arguments[2])

    def run(self) -> Value:
        registers = self.registers
        for _ in self.code.repeat(lambda: self._is_running() & (self.allowance.value > 0)):
            # A tick that a full ring broke off is still open.
            with self.when(registers[CLOSED] == registers[NOW]):
                self._open_next_tick()
            self._fire_what_takes_no_time()
            for kind in self._kinds():
                for _ in self.code.repeat(partial(self._may_grant, kind)):
                    node = self._fire(kind)
                    self._weigh(self.net["salts"][node], registers[NOW] + kind[LATENCY])
            with self.when(self._is_running()):
                self._close_tick()
        return self.status.value

    def _open_next_tick(self) -> None:
        now = self.registers[NOW]
        tick = Variable(self._choose(self._has_room_for_a_row(), now + 1, NEVER))
        for kind in self._kinds():
            due = self.code.least(self._due(kind, ARRIVED, LATENCY), self._due(kind, RELEASED, INTERVAL))
            tick.value = self.code.least(tick.value, due)
        for group in self.code.range(0, self.given["groups"]):
            self.waited[group] += _real(self.waiting[group]) * _real(tick.value - now)
        self.registers[NOW] = tick.value
        for kind in self._kinds():
            for node in self._passing(kind, RELEASED, INTERVAL):
                with self.when(kind[UNITS] == 0):
                    self._claim_again(node)
            for node in self._passing(kind, ARRIVED, LATENCY):
                self._arrive(node)

    def _fire_what_takes_no_time(self) -> None:
        """Gates, and branch points with no latency. They go first, since they make others ready within the tick."""
        registers, gates, branches = self.registers, self._kind(GATE), self._kind(Kind.BRANCH.value)
        fired = Variable(self.code.integer(0))
        for _ in self.code.repeat(lambda: fired.value != 0, at_least_once=True):
            with self.when((registers[LAST_ENTRY] < registers[NOW]) & self._has_room_for_a_row()):
                registers[LAST_ENTRY], registers[ENTERED] = registers[NOW], registers[ENTERED] + 1
                self._become_ready(self.given["first_gate"])
            is_due = self._may_grant(gates) | ((branches[LATENCY] == 0) & self._may_grant(branches))
            fired.value = _count(is_due)
            with self.when(is_due):
                kind = self._kind(self._choose(gates[CLAIMS] > 0, GATE, Kind.BRANCH.value))
                node = self._fire(kind)
                kind[ARRIVED] = kind[FIRED]
                self._arrive(node)

    def _close_tick(self) -> None:
        registers = self.registers
        registers[CLOSED] = registers[NOW]
        registers[PEAK_TOKENS] = self._most(registers[PEAK_TOKENS], registers[TOKENS])
        with self.when(registers[LAST_ENTRY] == registers[NOW]):
            registers[PEAK_ROWS] = self._most(registers[PEAK_ROWS], registers[ENTERED] - self._left())
            fingerprint = registers[MOMENT] - registers[WEIGHT] * registers[NOW]
            self.fingerprints[registers[ENTERED] & (HISTORY - 1)] = fingerprint
        with self.when((registers[ENTERED] == self.given["pause_at"]) | (self._left() == self.given["rows"])):
            self.status.value = self.code.integer(Status.DONE.value)

    def _fire(self, kind: Memory) -> Value:
        """Gives a unit to the first claim, and returns its node."""
        registers, node = self.registers, self._take_claim(kind)
        now, row, salt = registers[NOW], self.fired[node], self.net["salts"][node]
        self.fired[node] = row + 1
        self.waiting[self.net["groups"][node]] -= 1
        self.allowance.value -= 1
        registers[TOKENS] -= self.net["tokens_in"][node]
        registers[MOMENT] += salt * _TICKS_FOR_A_FIRING
        line = row - self.given["first_logged"]
        with self.when((line >= 0) & (line < self.given["logged"])):
            Memory(self.given["log"], LONG)[line * self.given["size"] + node] = now
        # A gate takes no unit, and has the interval 0.
        with self.when(kind[INTERVAL] > 0):
            place = _place(kind, FIRED)
            self.ring_ticks[place], self.ring_nodes[place] = now, node
            kind[FIRED] += 1
            self._weigh(salt, now + kind[INTERVAL])
            with self.when(kind[FIRED] - self.code.least(kind[ARRIVED], kind[RELEASED]) == kind[RING_SIZE]):
                self.status.value = self.code.integer(Status.CRAMPED.value)
        with self.when((kind[UNITS] > 0) | (kind[INTERVAL] == 0)):
            self._claim_again(node)
        return node

    def _arrive(self, node: Value) -> None:
        row, starts = self.arrived[node], self.net["reader_starts"]
        self.arrived[node] = row + 1
        self.registers[TOKENS] += self.net["tokens_out"][node]
        for wire in self.code.range(starts[node], starts[node + 1]):
            reader = self.net["readers"][wire]
            with self.when(self.ready[reader] == row):
                self.missing[reader] -= 1
                with self.when(self.missing[reader] == 0):
                    self._become_ready(reader)

    def _become_ready(self, node: Value) -> None:
        row, starts, missing = self.ready[node] + 1, self.net["writer_starts"], Variable(self.code.integer(0))
        self.ready[node] = row
        self.waiting[self.net["groups"][node]] += 1
        for port in self.code.range(starts[node], starts[node + 1]):
            missing.value += _count(self.arrived[self.net["writers"][port]] <= row)
        self.missing[node] = missing.value
        with self.when(self.held[node] == 0):
            self._claim_again(node)

    def _claim_again(self, node: Value) -> None:
        """A node has one claim at most, for the oldest row for which it is ready."""
        is_ready = self.ready[node] > self.fired[node]
        self.held[node] = _count(is_ready)
        with self.when(is_ready):
            kind = self._kind(self.net["kinds"][node])
            with self.when(kind[UNITS] == 0):
                kind[CLAIMS] += 1
                self._claims(kind)[kind[CLAIMS]] = node
            with self.when(kind[UNITS] > 0):
                self._join_queue(kind, self.fired[node] << 32 | self.net["ranks"][node])

    def _join_queue(self, kind: Memory, claim: Value) -> None:
        """Claims mostly come in rising runs. Only the first of a run is in the heap, and each names its follower."""
        latest, kind[LATEST_CLAIM] = kind[LATEST_CLAIM], claim
        self.followers[_rank(claim)] = self.code.integer(NEVER)
        with self.when(latest < claim):
            self.followers[_rank(latest)] = claim
        with self.when(latest > claim):
            kind[CLAIMS] += 1
            claims, place = self._claims(kind), Variable(kind[CLAIMS])
            # Place 0 holds -1, which ends the climb.
            for _ in self.code.repeat(lambda: claim < claims[place.value >> 1]):
                claims[place.value] = claims[place.value >> 1]
                place.value >>= 1
            claims[place.value] = claim

    def _take_claim(self, kind: Memory) -> Value:
        claims, count = self._claims(kind), kind[CLAIMS]
        node = Variable(claims[count])
        with self.when(kind[UNITS] == 0):
            kind[CLAIMS] = count - 1
        with self.when(kind[UNITS] > 0):
            first = claims[1]
            node.value = self.net["ranked"][_rank(first)]
            kind[LATEST_CLAIM] = self._choose(kind[LATEST_CLAIM] == first, NEVER, kind[LATEST_CLAIM])
            heir = Variable(self.followers[_rank(first)])
            with self.when(heir.value == NEVER):
                heir.value, kind[CLAIMS] = claims[count], count - 1
                claims[count] = self.code.integer(NEVER)
            with self.when(kind[CLAIMS] > 0):
                self._sink(claims, kind[CLAIMS], heir.value)
        return node.value

    def _sink(self, claims: Memory, count: Value, claim: Value) -> None:
        """From the top of the heap to its place."""
        place = Variable(self.code.integer(1))

        def is_too_high() -> Value:
            left = self.code.least(2 * place.value, count + 1)
            too_high: Value = self.code.least(claims[left], claims[left + 1]) < claim
            return too_high

        for _ in self.code.repeat(is_too_high):
            child = 2 * place.value + _count(claims[2 * place.value + 1] < claims[2 * place.value])
            claims[place.value] = claims[child]
            place.value = child
        claims[place.value] = claim

    def _passing(self, kind: Memory, counter: int, delay: int) -> Iterator[Value]:
        """The nodes of the firings that a counter passes in this tick."""
        now = self.registers[NOW]
        for _ in self.code.repeat(lambda: self._due(kind, counter, delay) == now):
            node = self.ring_nodes[_place(kind, counter)]
            kind[counter] += 1
            self._weigh(0 - self.net["salts"][node], now)
            yield node

    def _due(self, kind: Memory, counter: int, delay: int) -> Value:
        """The tick in which a counter next moves on."""
        return self._choose(kind[counter] < kind[FIRED], self.ring_ticks[_place(kind, counter)] + kind[delay], NEVER)

    def _weigh(self, salt: Value, tick: Value) -> None:
        """Enters an event to come into the fingerprint or, with the negative salt, takes it out."""
        self.registers[WEIGHT] += salt
        self.registers[MOMENT] += salt * tick

    def _may_grant(self, kind: Memory) -> Value:
        has_unit = (kind[UNITS] == 0) | (kind[FIRED] - kind[RELEASED] < kind[UNITS])
        may_grant: Value = has_unit & (kind[CLAIMS] > 0) & self._is_running()
        return may_grant

    def _has_room_for_a_row(self) -> Value:
        entered = self.registers[ENTERED]
        has_room: Value = (entered < self.given["rows"]) & (entered - self._left() < self.given["in_flight"])
        return has_room

    def _left(self) -> Value:
        return self.arrived[self.given["size"] - 1]

    def _is_running(self) -> Value:
        is_running: Value = self.status.value == Status.RUNNING.value
        return is_running

    def _kinds(self) -> Iterator[Memory]:
        """Those that take units."""
        return map(self._kind, self.code.range(1, KINDS))

    def _kind(self, number: Value | int) -> Memory:
        return Memory(self._address["counters"] + number * (8 * COUNTERS), LONG)

    def _claims(self, kind: Memory) -> Memory:
        return Memory(self._address["claims"] + kind[CLAIM_START] * 8, LONG)

    def _most(self, a: Value, b: Value) -> Value:
        return self._choose(a > b, a, b)

    def _choose(self, condition: Value, then: Value | int, otherwise: Value | int) -> Value:
        builder, integer = self.code.builder, self.code.integer
        return Value(builder, builder.select(condition.raw, integer(then).raw, integer(otherwise).raw))


def _place(kind: Memory, counter: int) -> Value:
    return kind[RING_START] + (kind[counter] & (kind[RING_SIZE] - 1))


def _rank(claim: Value) -> Value:
    return claim & 0xFFFFFFFF


def _count(condition: Value) -> Value:
    return condition.cast("zext", LONG)


def _real(whole: Value) -> Value:
    return whole.cast("sitofp", DOUBLE).spread(1)
