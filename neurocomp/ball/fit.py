"""Least squares: recognising such a loss, and the standard deviations of its fit."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from neurocomp.arrays import Floats, Indices
from neurocomp.ball.answer import Fit
from neurocomp.ball.evaluation import Evaluation
from neurocomp.ball.intervals import Intervals
from neurocomp.ball.system import System, automata_of, table_of
from neurocomp.ball.tape import record
from neurocomp.circuit.circuit import Circuit, joined
from neurocomp.circuit.converters import DIVIDE, constant_power
from neurocomp.circuit.dual import dual
from neurocomp.circuit.graph import Kind, Wires


def statistics(system: System, point: Floats) -> Fit | None:
    """For a loss Σ wᵢ rᵢ² with no decay: the roots of the diagonal of s² (JᵀWJ)⁻¹, where s² = Σ wᵢ rᵢ² / (m - n)."""
    circuit, names = system.circuit, tuple(system.unknowns.shapes)
    squares = None if system.decay else _squares(circuit, automata_of(circuit, names))
    if squares is None:
        return None
    roots = Wires.of(circuit.graph.writers[circuit.graph.port_starts[squares]])
    of_roots = replace(circuit, wires={**circuit.wires, "": roots}, outputs=("",), loss=None)
    residuals = System(of_roots, system.unknowns, system.rows, is_gradient=False)
    weights = _weights(system, squares, point)
    if not (weights >= 0).all() or (freedom := int(np.count_nonzero(weights)) - system.size) < 1:
        return None
    # Residuals may be far smaller than the rounding errors of float64.
    values = residuals.at(point, precisely=residuals.cost < 100_000)[1].mid
    jacobian = residuals.linearised(Intervals.exactly(point[None])).jacobian.mid[0] * np.sqrt(weights)[:, None]
    lengths = np.linalg.norm(jacobian, axis=0)
    if not (np.isfinite(lengths) & (lengths > 0)).all():
        return None
    _, singular, axes = np.linalg.svd(jacobian / lengths, full_matrices=False)
    variance = float(weights @ values**2) / freedom
    deviations = np.sqrt(variance * ((axes / singular[:, None]) ** 2).sum(0)) / lengths
    return Fit(system.unknowns.named(deviations), (variance / float(weights[weights > 0].mean())) ** 0.5, freedom)


def _squares(circuit: Circuit, unknowns: Indices) -> Indices | None:
    """The automata that square, if the loss is a sum of them with weights that are free of the unknowns."""
    graph = circuit.graph
    moves = graph.reach(unknowns)
    squares, seen = [], set()
    pending = circuit.wires[str(circuit.objective)].automata.ravel().tolist()
    while pending:
        if (automaton := pending.pop()) in seen or not moves[automaton]:
            continue
        seen.add(automaton)
        bank, operands = graph.bank_of(automaton), graph.writers[graph.ports(automaton)].tolist()
        formula = bank.converter and bank.converter.formula
        is_product = bank.kind == Kind.MULTIPLIER
        if formula == constant_power(2.0).formula or (is_product and operands[0] == operands[1]):
            squares.append(automaton)
        elif (
            bank.kind in (Kind.SUMMATOR, Kind.BRANCH)
            or (is_product and not moves[operands].all())
            or (formula == DIVIDE.formula and not moves[operands[1]])
        ):
            pending += operands
        else:
            return None
    return np.array(sorted(squares)) if squares else None


def _weights(system: System, squares: Indices, point: Floats) -> Floats:
    """The weight of a square is the signal μ that reaches it in the backward cycle."""
    circuit = system.circuit
    backward = dual(replace(circuit, wires={**circuit.wires, "": Wires.of(squares)}), [""])
    variables = automata_of(backward, (*system.unknowns.shapes, *system.rows))
    tape = record(backward, variables, np.empty(0, np.intp), backward.duals[0].derivatives[""], joined([]))
    signals, _ = Evaluation(tape, table_of(system.rows), summed=False)(Intervals.exactly(point[None]))
    return signals[0].mid
