"""The token engine's automata: what each does when it fires, and to whom it sends the result."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from neurocomp.circuit.circuit import Circuit
from neurocomp.circuit.graph import Bank, Kind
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
    latency: int
    remaining: int
    """The longest path from here to the end of the cycle, by which a pool chooses among the ready."""
    signs: list[int]
    negates: bool
    token_ports: int = 0
    latched_ports: list[tuple[int, int, bool]] = field(default_factory=list)
    """(port, the automaton whose latch it reads, whether negated)"""
    readers: list[tuple[Automaton, int, bool]] = field(default_factory=list)
    """(reader, its port, whether negated)"""
    latches: list[Automaton] = field(default_factory=list)


def assemble(circuit: Circuit, machine: Machine, arithmetic: Arithmetic) -> list[Automaton]:
    graph = circuit.graph
    latencies = np.array(machine.latencies)[graph.kinds]
    behaviours = [behaviour_of(bank, arithmetic) for bank in graph.banks]
    starts, signs = graph.port_starts.tolist(), graph.signs.tolist()
    columns = (graph.bank_numbers, latencies, graph.longest_paths(latencies, remaining=True), circuit.negating)
    automata = [
        Automaton(
            n,
            graph.banks[b].kind,
            graph.banks[b].cycle,
            behaviours[b],
            latency,
            remaining,
            signs[starts[n] : starts[n + 1]],
            negates,
        )
        for n, (b, latency, remaining, negates) in enumerate(zip(*(column.tolist() for column in columns), strict=True))
    ]
    wires = zip(graph.writers.tolist(), graph.readers.tolist(), graph.carries_tokens.tolist(), strict=True)
    for wire, (writer, number, carries_tokens) in enumerate(wires):
        reader, port = automata[number], wire - starts[number]
        negated = signs[wire] < 0 and reader.kind != Kind.SUMMATOR
        if carries_tokens:
            reader.token_ports += 1
            automata[writer].readers.append((reader, port, negated))
        else:
            reader.latched_ports.append((port, writer, negated))
    for latch in np.flatnonzero(graph.kinds == Kind.LATCH).tolist():
        automata[graph.owners[latch]].latches.append(automata[latch])
    return automata


def behaviour_of(bank: Bank, arithmetic: Arithmetic) -> Behaviour:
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
