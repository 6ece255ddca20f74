"""The circuit worked through as a person would: forward, backward and one step of learning, in high precision."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats, Indices, Shape
from neurocomp.circuit.circuit import Role
from neurocomp.circuit.formula import Formula
from neurocomp.circuit.graph import Kind
from neurocomp.verify.evaluation import evaluate, operands_of, plain_formula, shifting
from neurocomp.verify.precise import ONE, ZERO, Reals, convert, floats, midpoints, reals, slope
from neurocomp.verify.problem import Problem

_STEP = 2.0**-200
_NEWTON_STEPS = 24


class Quantity(NamedTuple):
    name: str
    order: int = 0
    """0 is the value, 1 the derivative, 2 back-back."""
    of: int | None = None
    """The automaton whose derivative is taken."""
    updates: int = 0
    """How many steps of learning come before."""


def shape_of(problem: Problem, name: str) -> Shape:
    """A page's loss is one sum."""
    return problem.circuit.wires[name].shape if name == problem.circuit.loss else problem.shape(name)


class Sweep(NamedTuple):
    """Tables of [automaton, variant, row]."""

    computed: Reals
    """What each automaton makes of the values before it."""
    used: Reals
    """What it passes on, which is the person's own value if they gave one."""


@dataclass(frozen=True, eq=False)
class Working:
    problem: Problem
    rate: float = 0.0
    own: Mapping[Quantity, Floats] = field(default_factory=dict)
    """A person's values, with NaN where they gave none. Whatever comes after one is worked out from it."""
    slopes_from_results: bool = False
    """A converter's slope goes by the person's result, as f(1 - f) does, and not by their operand."""
    transposed: str | None = None
    shifts: tuple[tuple[Indices, Reals], ...] = ()
    weights: Mapping[str, Reals] = field(default_factory=dict)
    """The parameters, after steps of learning."""
    variants: int = 1
    _sweeps: dict[int, Sweep] = field(default_factory=dict, init=False)
    _values: dict[Quantity, Reals] = field(default_factory=dict, init=False)
    _slipped: dict[str, Working] = field(default_factory=dict, init=False)

    def untransposed(self, name: str) -> Working:
        """With the classic slip in the backward pass through this square matrix."""
        return self._slipped.setdefault(name, replace(self, transposed=name))

    def value(self, quantity: Quantity) -> Reals:
        """As it follows from the values before it."""
        if quantity not in self._values:
            self._values[quantity] = self._worked_out(quantity)
        return self._values[quantity]

    def _worked_out(self, quantity: Quantity) -> Reals:
        if quantity.updates:
            return self._updated.value(quantity._replace(updates=quantity.updates - 1))
        if quantity.order == 2:
            moved = self._moved_along(quantity.of)._gradients(quantity._replace(order=1))
            return np.asarray((moved[1] - moved[0]) / _STEP)
        if quantity.order == 1:
            return np.asarray(self._gradients(quantity)[0])
        name, problem = quantity.name, self.problem
        if name == problem.circuit.loss:
            squares = sum(np.sum(self._taken(Quantity(each)) ** 2) for each in self._parameters if problem.decay)
            return np.asarray(self._arranged(name, self._forward.computed, total=True)[0] + problem.decay / 2 * squares)
        return np.asarray(self._arranged(name, self._forward.computed, total=False)[0])

    @property
    def table(self) -> Reals:
        """Every automaton's value: [automaton, variant, row]."""
        return self._forward.used

    def _taken(self, quantity: Quantity) -> Reals:
        """The person's own value, or else what follows."""
        value, own = self.value(quantity), self.own.get(quantity)
        return value if own is None else np.where(np.isnan(own), value, reals(own))

    @property
    def _parameters(self) -> tuple[str, ...]:
        return self.problem.circuit.names(Role.PARAM)

    def _arranged(self, name: str, table: Reals, *, total: bool) -> Reals:
        """[variant, *shape]. A name that has no rows takes their `total`, or else the first."""
        cells, shape = table[self.problem.circuit.wires[name].automata.ravel()], shape_of(self.problem, name)
        if shape == self.problem.circuit.wires[name].shape:
            cells = cells.sum(axis=2, keepdims=True) if total else cells[:, :, :1]
        return cells.transpose(1, 2, 0).reshape(self.variants, *shape)

    def _gradients(self, quantity: Quantity) -> Reals:
        assert quantity.of is not None
        name, problem = quantity.name, self.problem
        gradients = self._arranged(name, self._backward(quantity.of).computed, total=True)
        if problem.decay and name in self._parameters and quantity.of == self._objective:
            return np.asarray(gradients + problem.decay * self._arranged(name, self._forward.used, total=False))
        return gradients

    @property
    def _objective(self) -> int | None:
        circuit = self.problem.circuit
        return circuit.wires[circuit.objective].automata.item() if circuit.objective else None

    def _own_table(self, order: int, of: int | None) -> Floats:
        """[automaton, 1, row]. A sum over the page says nothing about any one row."""
        problem, circuit = self.problem, self.problem.circuit
        table = np.full((len(circuit.graph), 1, problem.rows or 1), np.nan)
        for (name, *kind), own in self.own.items():
            is_sum = problem.rows and own.shape == circuit.wires[name].shape and (order or name == circuit.loss)
            if kind == [order, of, 0] and not is_sum:
                automata, given = circuit.wires[name].automata.ravel(), problem.by_row(name, own, slice(None))
                table[automata] = np.where(np.isnan(given), table[automata], given)
        return table

    @cached_property
    def _forward(self) -> Sweep:
        problem, circuit = self.problem, self.problem.circuit
        graph, rows = circuit.graph, slice(0, problem.rows or 1)
        own, shift = self._own_table(0, None), shifting(graph, self.shifts)
        computed = np.empty((len(graph), self.variants, rows.stop), object)
        learnt = {
            int(graph.bank_numbers[circuit.sources[name].automata.flat[0]]): problem.by_row(name, weights, rows)
            for name, weights in self.weights.items()
        }

        def adjust(bank: int, values: Reals) -> Reals:
            members = graph.members(bank)
            computed[members] = shift(bank, learnt.get(bank, values))
            return _overridden(computed[members], own[members])

        return Sweep(computed, evaluate(circuit, problem.values, rows, self.variants, adjust).table)

    def _backward(self, of: int) -> Sweep:
        if of in self._sweeps:
            return self._sweeps[of]
        graph, values = self.problem.circuit.graph, self._backward_values
        own, own_results = self._own_table(1, of), self._own_table(0, None)
        sweep = self._sweeps[of] = Sweep(np.full(values.shape, ZERO), np.full(values.shape, ZERO))
        sweep.computed[of] = ONE
        reaches = graph.reach(np.array([of]), upstream=True)
        for number, bank in reversed(list(enumerate(graph.banks))):
            members = graph.members(number)
            sweep.used[members] = signals = _overridden(sweep.computed[members], own[members])
            ports = np.arange(graph.port_starts[members.start], graph.port_starts[members.stop])
            if not len(ports) or not reaches[members].any():
                continue
            sent = signals[graph.readers[ports] - members.start] * graph.signs[ports, None, None].astype(object)
            if bank.converter or bank.kind == Kind.MULTIPLIER:
                operands = operands_of(graph, number, values)
                slopes = operands[::-1]
                if bank.converter:
                    formula = plain_formula(bank.converter.formula)
                    if self.slopes_from_results and formula.arity == 1:
                        operands = [_operands_giving(formula, own_results[members], operands[0])]
                    slopes = [slope(formula, operands, port).values for port in range(formula.arity)]
                sent = sent * np.stack(slopes, axis=1).reshape(sent.shape)
            is_used = reaches[graph.readers[ports]]
            np.add.at(sweep.computed, graph.writers[ports[is_used]], sent[is_used])
        return sweep

    @cached_property
    def _backward_values(self) -> Reals:
        if self.transposed is None:
            return self._forward.used
        graph, values = self.problem.circuit.graph, self._forward.used.copy()
        automata = self.problem.circuit.sources[self.transposed].automata
        values[automata] = values[automata.T]
        branches = np.flatnonzero(graph.kinds == Kind.BRANCH)
        values[branches] = values[graph.writers[graph.port_starts[branches]]]
        return values

    def _moved_along(self, of: int | None) -> Working:
        """With a second variant, a little way along back-back's direction."""
        problem, shifts = self.problem, []
        for name in problem.wrt:
            direction = reals(problem.along[name]) if problem.along else self._taken(Quantity(name, 1, of))
            amounts = problem.by_row(name, direction, slice(None)) * reals([0.0, _STEP])[:, None]
            shifts.append((problem.circuit.wires[name].automata.ravel(), amounts))
        return replace(self, own={}, shifts=(*self.shifts, *shifts), variants=2)

    @cached_property
    def _updated(self) -> Working:
        """Each parameter has stepped against its mean gradient."""
        weights = {name: self._taken(Quantity(name)) for name in self.problem.circuit.sources}
        for name in set(self._parameters) & set(self.problem.wrt):
            gradient = self._taken(Quantity(name, 1, self._objective))
            weights[name] = np.asarray(weights[name] - self.rate * gradient / (self.problem.rows or 1))
        later = {each._replace(updates=each.updates - 1): own for each, own in self.own.items() if each.updates}
        return replace(self, own=later, shifts=(), weights=weights)


def _overridden(values: Reals, own: Floats) -> Reals:
    return values if np.isnan(own).all() else np.where(np.isnan(own), values, reals(own))


def _operands_giving(formula: Formula, results: Floats, operands: Reals) -> Reals:
    """The operands, moved until the converter gives these results (where they are not NaN), by damped Newton steps."""
    given = np.broadcast_to(~np.isnan(results), operands.shape)
    if not given.any():
        return operands
    x, goal = operands[given][:, None, None], reals(np.broadcast_to(results, given.shape)[given][:, None, None])
    damping = 2.0 ** -np.arange(0, 48, 3)
    for _ in range(_NEWTON_STEPS):
        miss = convert(formula, [x]).values - goal
        if not (abs(floats(miss)) > 1e-14 * abs(floats(goal))).any():
            break
        step = np.nan_to_num(floats(miss / slope(formula, [x], 0).values), posinf=0, neginf=0)
        trials = x - reals(np.append(damping, 0) * step)
        misses = np.nan_to_num(abs(floats(convert(formula, [trials]).values - goal)), nan=np.inf)
        x = midpoints(np.take_along_axis(trials, misses.argmin(axis=2, keepdims=True), axis=2))
    moved = operands.copy()
    moved[given] = x.ravel()
    return moved
