"""Why a network answered a row as it did: the significance of each parameter, from the backward cycle."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats, Indices
from neurocomp.circuit.circuit import Circuit, Role
from neurocomp.circuit.converters import Converter, define
from neurocomp.circuit.dual import dual
from neurocomp.circuit.formula import Formula
from neurocomp.circuit.terms import Term, as_term
from neurocomp.learn.problem import Problem

_NEGLIGIBLE = 0.3
_NEARER_PLACE = 0.25
"""How much the layers nearer to the output change, as against the first."""
_LEAD = 0.95
"""A habit counts as erased when its output is below this share of its rival's."""
_FADE = 0.5
"""What is left of a neuron's significance after a step back through a threshold."""


class Habit(NamedTuple):
    """A row's answer lasts while coefficients · output stays above the level."""

    problem: Problem
    """Of that one row."""
    weights: Floats
    coefficients: Floats
    level: float


class Significance:
    def __init__(self, problem: Problem) -> None:
        assert problem.classes
        self._classes, self._bench, circuit = problem.classes, problem.bench, problem.circuit
        permeable = _permeable(circuit)
        self._has_thresholds = permeable is not circuit
        backward = dual(replace(permeable, outputs=(self._classes.output,), loss=None), fed=True)
        self._emulator = self._bench.emulator("backward", backward)
        self._signal = backward.duals[0].feeds[self._classes.output]
        self._signal_shape = backward.sources[self._signal].shape
        self._targets = {name: np.zeros(circuit.sources[name].shape) for name in circuit.names(Role.TARGET)}

        distances = circuit.graph.longest_paths(np.ones(len(circuit.graph), np.int64), remaining=True)
        farthest = {name: distances[circuit.sources[name].automata].max() for name in self._bench.shapes}
        places = {name: 1.0 if far == max(farthest.values()) else _NEARER_PLACE for name, far in farthest.items()}
        self.places = self._bench.flat(
            {name: np.full(shape, places[name]) for name, shape in self._bench.shapes.items()}
        )
        """For each parameter: the factor by which its place in the network scales its changes."""

    def of(self, page: Problem, rows: Indices, outputs: Floats, weights: Floats) -> Floats:
        """For each of these rows and each parameter: from -1 (it worked against the answer) to 1 (it gave it).

        `outputs` are those of the whole page.
        """
        values = {name: column[rows] for name, column in page.values.items()}
        signals = self._coefficients(outputs[rows]).reshape(len(rows), *self._signal_shape)
        # Parameters that have rows keep a derivative for each.
        for_each_row = np.broadcast_to(weights, (len(rows), len(weights)))
        result = self._bench.run(self._emulator, self._targets | values | {self._signal: signals}, for_each_row)
        scaled = {name: _scaled(np.reshape(slopes, (len(rows), -1))) for name, slopes in result.gradient.items()}
        return self._bench.flat(scaled, len(rows))

    def habit(self, page: Problem, row: int, outputs: Floats, weights: Floats) -> Habit:
        coefficients = self._coefficients(outputs[[row]])[0]
        if self._classes.width == 1:
            level = coefficients[0] * self._classes.boundary - (1 - _LEAD) * abs(self._classes.boundary)
        else:
            level = _LEAD * np.sort(outputs[row])[-2]
        return Habit(page.on(np.array([row])), weights, coefficients.reshape(self._signal_shape), float(level))

    def _coefficients(self, outputs: Floats) -> Floats:
        """μ is 1 at the winning output. A single output answers its first class by being low, and so gets -1."""
        classes = self._classes
        winners = classes.codes(classes.decide({classes.output: outputs}))
        if classes.width == 1:
            return 2 * winners - 1
        # Where thresholds tie, it is as much the rivals' silence that has given the answer.
        ties = (outputs == outputs.max(axis=1, keepdims=True)) & (winners == 0)
        return np.where(ties & self._has_thresholds, -1.0, winners)


def _scaled(slopes: Floats) -> Floats:
    largest = np.abs(slopes).max(axis=1, keepdims=True)
    scaled = slopes / np.where(largest > 0, largest, 1.0)
    return np.where(np.abs(scaled) >= _NEGLIGIBLE, scaled, 0.0)


def _permeable(circuit: Circuit) -> Circuit:
    """The circuit with thresholds that pass the backward signal on, although their slope is 0.

    A link's derivative is then the signal that it carried, times the significance of the neuron that it feeds.
    """
    banks = circuit.graph.banks
    passing = tuple(bank._replace(converter=bank.converter and _passing(bank.converter)) for bank in banks)
    return circuit if passing == banks else replace(circuit, graph=replace(circuit.graph, banks=passing))


@cache
def _passing(converter: Converter) -> Converter:
    formula = converter.undeclared.formula
    if all(step.primitive != "above" for step in formula.steps):
        return converter
    return define(converter.name, lambda *arguments: _with_passing_thresholds(formula, arguments), arity=formula.arity)


def _with_passing_thresholds(formula: Formula, arguments: tuple[Term, ...]) -> Term:
    def apply(primitive: str, operands: list[Term]) -> Term:
        term = Term(primitive, *operands)
        return Term("declared", term, *operands, _FADE, -_FADE) if primitive == "above" else term

    return formula.fold(arguments, as_term, apply)
