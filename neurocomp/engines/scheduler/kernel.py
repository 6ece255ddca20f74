"""The scheduler's inner loop, which runs as plain Python for small jobs and under Numba for large ones.

The oldest row always goes first, so rows never overtake one another at an automaton. A few counters for each node
therefore stand for all its tokens, however many rows are in flight.

Numba's cache notices changes to this file only, so everything that the loop calls is here.
"""

from typing import NamedTuple

from neurocomp.arrays import Floats, Indices
from neurocomp.engines.scheduler.network import Network

NO_KIND, GATE, BRANCH, KINDS = -1, 0, 3, 5
NOW, CLOSED, LAST_ENTRY, TOKENS, PEAK_TOKENS, PEAK_ROWS, MOMENT, WEIGHT, FINGERPRINT, REGISTERS = range(10)
FIRED, ARRIVED, RELEASED, CLAIMS, RING_START, RING_SIZE, COUNTERS = range(7)
PAUSED, FINISHED, CRAMPED, SPENT = range(4)
NEVER = 2**63 - 1
_WRAP, _TICKS_FOR_A_FIRING = 2**62 - 1, 1_000_003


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
    """For a pool, a heap of row << 32 | rank. For other kinds, a stack of nodes."""
    ring_ticks: Indices
    """A ring of recent firings for each kind. Those of one kind arrive, and free their units, in the same order."""
    ring_nodes: Indices
    counters: Indices
    """[kind, counter]"""
    registers: Indices
    waiting: Indices
    """By group: how many firings are ready but have no unit."""
    waited: Floats


class Orders(NamedTuple):
    rows: int
    """No more than this many enter."""
    pause_at: int
    """Pause at the end of the tick in which this many have entered, or in which a row enters on this fingerprint."""
    fingerprint: int
    counts_waiting: bool
    log: Indices
    """[row - first_logged, node]: takes the ticks of the firings that fall within it."""
    first_logged: int


def advance(net: Network, state: State, orders: Orders, allowance: int) -> int:
    """Runs tick after tick, passing over idle ones.

    Call it again after SPENT, which means that it has made `allowance` firings, and with wider rings after CRAMPED.
    """
    registers, counters = state.registers, state.counters
    while state.arrived[len(state.arrived) - 1] < orders.rows:
        if registers[CLOSED] == registers[NOW]:
            if allowance <= 0:
                return SPENT
            _open_next_tick(net, state, orders)
        _admit(net, state, orders)
        kind = _next_kind(net, state)
        while kind != NO_KIND:
            oldest = min(counters[kind, ARRIVED], counters[kind, RELEASED])
            if counters[kind, FIRED] - oldest == counters[kind, RING_SIZE]:
                return CRAMPED
            _fire(net, state, orders, kind, _take_claim(net, state, kind))
            kind, allowance = _next_kind(net, state), allowance - 1
        registers[CLOSED] = registers[NOW]
        registers[PEAK_TOKENS] = max(registers[PEAK_TOKENS], registers[TOKENS])
        if registers[LAST_ENTRY] == registers[NOW]:
            registers[PEAK_ROWS] = max(registers[PEAK_ROWS], _inside(net, state))
            registers[FINGERPRINT] = (registers[MOMENT] - registers[WEIGHT] * registers[NOW]) & _WRAP
            if state.ready[net.first_gate] == orders.pause_at or registers[FINGERPRINT] == orders.fingerprint:
                return PAUSED
    return FINISHED


def _open_next_tick(net: Network, state: State, orders: Orders) -> None:
    now, counters = state.registers[NOW], state.counters
    tick = now + 1
    if not _has_room_for_a_row(net, state, orders):
        tick = NEVER
        for kind in range(1, KINDS):
            tick = min(tick, _due(state, kind, ARRIVED, net.latencies[kind]))
            tick = min(tick, _due(state, kind, RELEASED, net.intervals[kind]))
    if orders.counts_waiting:
        for group in range(len(state.waiting)):
            state.waited[group] += state.waiting[group] * float(tick - now)
    state.registers[NOW] = tick
    for kind in range(1, KINDS):
        while _due(state, kind, RELEASED, net.intervals[kind]) == tick:
            node = state.ring_nodes[_place(state, kind, RELEASED)]
            counters[kind, RELEASED] += 1
            _weigh(state, -net.salts[node], tick)
            if not net.units[kind]:
                _claim_again(net, state, node)
        while _due(state, kind, ARRIVED, net.latencies[kind]) == tick:
            node = state.ring_nodes[_place(state, kind, ARRIVED)]
            counters[kind, ARRIVED] += 1
            _weigh(state, -net.salts[node], tick)
            _arrive(net, state, node)


def _next_kind(net: Network, state: State) -> int:
    """What takes no time goes first, since it can make others ready within the tick."""
    if state.counters[GATE, CLAIMS]:
        return GATE
    if not net.latencies[BRANCH] and _may_grant(net, state, BRANCH):
        return BRANCH
    for kind in range(1, KINDS):
        if _may_grant(net, state, kind):
            return kind
    return NO_KIND


def _fire(net: Network, state: State, orders: Orders, kind: int, node: int) -> None:
    now, row, salt = state.registers[NOW], state.fired[node], net.salts[node]
    state.fired[node] += 1
    state.waiting[net.groups[node]] -= 1
    state.registers[TOKENS] -= net.tokens_in[node]
    state.registers[MOMENT] = (state.registers[MOMENT] + salt * _TICKS_FOR_A_FIRING) & _WRAP
    if 0 <= row - orders.first_logged < len(orders.log):
        orders.log[row - orders.first_logged, node] = now
    if kind != GATE:
        place = _place(state, kind, FIRED)
        state.ring_ticks[place], state.ring_nodes[place] = now, node
        state.counters[kind, FIRED] += 1
        _weigh(state, salt, now + net.intervals[kind])
    if kind == GATE or net.units[kind]:
        _claim_again(net, state, node)
    if net.latencies[kind]:
        _weigh(state, salt, now + net.latencies[kind])
    else:
        state.counters[kind, ARRIVED] = state.counters[kind, FIRED]
        _arrive(net, state, node)
        _admit(net, state, orders)


def _arrive(net: Network, state: State, node: int) -> None:
    row = state.arrived[node]
    state.arrived[node] += 1
    state.registers[TOKENS] += net.tokens_out[node]
    for wire in range(net.reader_starts[node], net.reader_starts[node + 1]):
        reader = net.readers[wire]
        if state.ready[reader] == row:
            state.missing[reader] -= 1
            if not state.missing[reader]:
                _become_ready(net, state, reader)


def _become_ready(net: Network, state: State, node: int) -> None:
    state.ready[node] += 1
    state.waiting[net.groups[node]] += 1
    row, missing = state.ready[node], 0
    for port in range(net.writer_starts[node], net.writer_starts[node + 1]):
        missing += state.arrived[net.writers[port]] <= row
    state.missing[node] = missing
    if not state.held[node]:
        _claim_again(net, state, node)


def _admit(net: Network, state: State, orders: Orders) -> None:
    if state.registers[LAST_ENTRY] < state.registers[NOW] and _has_room_for_a_row(net, state, orders):
        state.registers[LAST_ENTRY] = state.registers[NOW]
        _become_ready(net, state, net.first_gate)


def _has_room_for_a_row(net: Network, state: State, orders: Orders) -> bool:
    return bool(state.ready[net.first_gate] < orders.rows and _inside(net, state) < net.in_flight)


def _inside(net: Network, state: State) -> int:
    return int(state.ready[net.first_gate] - state.arrived[len(state.arrived) - 1])


def _claim_again(net: Network, state: State, node: int) -> None:
    """A node has one claim at most, for the oldest row for which it is ready."""
    state.held[node] = state.ready[node] > state.fired[node]
    if state.held[node]:
        kind, claims = net.kinds[node], state.claims
        start, place = net.kind_starts[kind], state.counters[kind, CLAIMS]
        state.counters[kind, CLAIMS] += 1
        claim = node
        if net.units[kind]:
            claim = state.fired[node] << 32 | net.ranks[node]
            while place and claim < claims[start + ((place - 1) >> 1)]:
                claims[start + place] = claims[start + ((place - 1) >> 1)]
                place = (place - 1) >> 1
        claims[start + place] = claim


def _may_grant(net: Network, state: State, kind: int) -> bool:
    busy = state.counters[kind, FIRED] - state.counters[kind, RELEASED]
    return bool(state.counters[kind, CLAIMS] and (not net.units[kind] or busy < net.units[kind]))


def _take_claim(net: Network, state: State, kind: int) -> int:
    state.counters[kind, CLAIMS] -= 1
    claims, start, count = state.claims, net.kind_starts[kind], state.counters[kind, CLAIMS]
    first, last = claims[start], claims[start + count]
    if not net.units[kind]:
        return int(last)
    place, child = 0, 1
    while child < count:
        if claims[start + child + 1] < claims[start + child]:
            child += 1
        if last <= claims[start + child]:
            break
        claims[start + place] = claims[start + child]
        place, child = child, 2 * child + 1
    claims[start + place] = last
    return int(net.ranked[first & 0xFFFFFFFF])


def _place(state: State, kind: int, counter: int) -> int:
    counters = state.counters
    return int(counters[kind, RING_START] + (counters[kind, counter] & (counters[kind, RING_SIZE] - 1)))


def _due(state: State, kind: int, counter: int, delay: int) -> int:
    """The tick in which the counter next moves on."""
    if state.counters[kind, counter] == state.counters[kind, FIRED]:
        return NEVER
    return int(state.ring_ticks[_place(state, kind, counter)] + delay)


def _weigh(state: State, salt: int, tick: int) -> None:
    """Enters an event to come into the fingerprint or, with the negative salt, takes it out."""
    state.registers[WEIGHT] = (state.registers[WEIGHT] + salt) & _WRAP
    state.registers[MOMENT] = (state.registers[MOMENT] + salt * tick) & _WRAP
