"""The token engine's automata: what each does when it fires, and to whom it sends the result."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from neurocomp.arrays import Mask
from neurocomp.circuit.circuit import Circuit
from neurocomp.circuit.graph import FIRING_KINDS, Bank, Kind
from neurocomp.circuit.operations import SCALARS
from neurocomp.hardware.arithmetic import Arithmetic, Outcome
from neurocomp.hardware.machine import Machine

Behaviour = Callable[["Automaton", Sequence[float], float], Outcome]
"""(automaton, operands, noise) -> outcome"""


@dataclass(slots=True, eq=False)
class Automaton:
    number: int
    kind: Kind
    cycle: int
    behaviour: Behaviour
    unrounded: Callable[..., float]
    """Its result from its operands in float64, where there is nothing to round."""
    latency: int
    remaining: int
    """The longest path from here to the end of the cycle, by which a pool chooses among the ready."""
    ports: slice
    """Its mailbox, among all the ports of the circuit."""
    signs: list[int]
    negates: bool
    latched_ports: list[tuple[int, int, bool]] = field(default_factory=list)
    """(which of its own ports, the automaton whose latch it reads, whether negated)"""
    readers: list[tuple[int, int, bool]] = field(default_factory=list)
    """(reader, the port among all of the circuit's, whether negated)"""
    latches: list[Automaton] = field(default_factory=list)


@dataclass(frozen=True)
class Cycle:
    holders: list[Automaton]
    """The sources that hold a given value."""
    relays: list[Automaton]
    """The sources that hold a result of an earlier cycle."""
    starters: list[Automaton]
    """The automata that read only latches, and so are ready at once."""
    size: int
    """How many results arrive in it."""


class Network:
    """A circuit's automata on one machine. It holds no tokens, so it serves any number of runs."""

    def __init__(self, circuit: Circuit, machine: Machine) -> None:
        graph = circuit.graph
        self.arithmetic = Arithmetic(machine.number_format, SCALARS)
        self.automata = assemble(circuit, machine, self.arithmetic)
        self.token_ports: list[int] = np.bincount(graph.readers[graph.carries_tokens], minlength=len(graph)).tolist()

        def chosen(mask: Mask) -> list[Automaton]:
            return [self.automata[number] for number in np.flatnonzero(mask).tolist()]

        is_source, fires = graph.kinds == Kind.SOURCE, np.isin(graph.kinds, FIRING_KINDS)
        roles = (
            is_source & (graph.fan_ins == 0),
            is_source & (graph.fan_ins > 0),
            fires & np.equal(self.token_ports, 0),
        )
        self.cycles: list[Cycle] = []
        for within in (graph.cycles == cycle for cycle in range(len(circuit.duals) + 1)):
            holders, relays, starters = (chosen(role & within) for role in roles)
            self.cycles.append(Cycle(holders, relays, starters, int(np.count_nonzero(fires & within))))


def assemble(circuit: Circuit, machine: Machine, arithmetic: Arithmetic) -> list[Automaton]:
    graph, automata = circuit.graph, list[Automaton]()
    latencies = np.array(machine.latencies)[graph.kinds]
    starts, signs = graph.port_starts.tolist(), graph.signs.tolist()
    remaining, negating = graph.longest_paths(latencies, remaining=True).tolist(), circuit.negating.tolist()
    for bank in graph.banks:
        behaviour, latency = _behaviour(bank, arithmetic), machine.latencies[bank.kind]
        for n in range(len(automata), len(automata) + bank.size):
            ports = slice(starts[n], starts[n + 1])
            how = behaviour, _unrounded(bank, signs[ports])
            automata.append(
                Automaton(n, bank.kind, bank.cycle, *how, latency, remaining[n], ports, signs[ports], negating[n])
            )
    wires = zip(graph.writers.tolist(), graph.readers.tolist(), graph.carries_tokens.tolist(), strict=True)
    for port, (writer, reader, carries_tokens) in enumerate(wires):
        negated = signs[port] < 0 and automata[reader].kind != Kind.SUMMATOR
        if carries_tokens:
            automata[writer].readers.append((reader, port, negated))
        else:
            automata[reader].latched_ports.append((port - starts[reader], writer, negated))
    for latch in np.flatnonzero(graph.kinds == Kind.LATCH).tolist():
        automata[graph.owners[latch]].latches.append(automata[latch])
    return automata


def _behaviour(bank: Bank, arithmetic: Arithmetic) -> Behaviour:
    def add_up(summator: Automaton, terms: Sequence[float], noise: float) -> Outcome:
        total = arithmetic.open_sum()
        for term, sign in zip(terms, summator.signs, strict=True):
            total = arithmetic.add(total, term, sign)
        return arithmetic.close_sum(total)

    def copy(branch: Automaton, operands: Sequence[float], noise: float) -> Outcome:
        return Outcome(operands[0], operands[0], branch.negates and arithmetic.negate(operands[0]).exceeded)

    if bank.converter:
        formula = bank.converter.formula
        return lambda _, operands, noise: arithmetic.convert(formula, operands, noise)
    if bank.kind == Kind.MULTIPLIER:
        return lambda _, operands, noise: arithmetic.multiply(operands[0], operands[1], noise)
    if bank.kind == Kind.SOURCE:
        return lambda _, operands, noise: arithmetic.hold(operands[0], noise)
    return add_up if bank.kind == Kind.SUMMATOR else copy


def _unrounded(bank: Bank, signs: list[int]) -> Callable[..., float]:
    if bank.converter:
        return bank.converter.formula.on_floats()
    if bank.kind == Kind.SUMMATOR:
        return lambda *terms: reduce(operator.add, map(operator.mul, terms, signs))
    return operator.mul if bank.kind == Kind.MULTIPLIER else float
