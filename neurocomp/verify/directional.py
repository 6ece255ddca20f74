"""Derivatives along random directions, as differences of the forward cycle's value in high precision."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats, Mask
from neurocomp.verify.dense import dense_layers
from neurocomp.verify.evaluation import Trace, evaluate, operands_of, shifting, stretches
from neurocomp.verify.precise import ONE, Reals, floats, precision, reals
from neurocomp.verify.problem import ORDER_WORDS, Arrays, Figures, Probe, Problem

_MOST_DIRECTIONS = 8
_CELLS_FOR_SEVERAL_DIRECTIONS = 3_000_000


class Reference(NamedTuple):
    values: Floats
    """For each probe, without the decay."""
    direction: Arrays
    """What the Hessian was multiplied by."""


class Survey(NamedTuple):
    """What the converters meet in the forward cycle, by bank."""

    operands: Mapping[int, Floats]
    """[port, element, row]"""
    kinks: Mapping[int, Mask]
    """[element, row]"""


class Directional:
    """With u a random direction and v that of back-back, E at the points 0, hu, hv and hu + hv gives u·g and u·H·v."""

    def __init__(self, problem: Problem, figures: Figures, rng: np.random.Generator) -> None:
        """The machine's `figures` give v, and the scales that let each array weigh the same in a shared direction."""
        self._problem = problem
        self._direction = problem.along or figures[1]
        cells = len(problem.circuit.graph) * (problem.rows or 1) * 2 * (len(problem.wrt) + 1)
        is_split = len(problem.wrt) <= _MOST_DIRECTIONS and cells <= _CELLS_FOR_SEVERAL_DIRECTIONS
        drawn = {name: _drawn(rng, problem.shape(name)) for name in problem.wrt}
        if is_split or len(drawn) == 1:
            self._directions = {name: {name: weights} for name, weights in drawn.items()}
        else:
            # A gradient far below the others may be nothing but rounding error, which must not drown them.
            floor = 1e-3 * _magnitude(*figures[1].values())
            scales = {name: max(_magnitude(gradient), floor) for name, gradient in figures[1].items()}
            self._directions = {"all": {name: weights / scales[name] for name, weights in drawn.items()}}
        self.probes = [Probe(0, problem.objective, {problem.objective: np.asarray(1.0)})] + [
            Probe(order, f"u·{ORDER_WORDS[order]}({label})", weights)
            for order in range(1, problem.order + 1)
            for label, weights in self._directions.items()
        ]
        with_rows = [name for name in (*problem.values, *problem.wrt) if problem.has_rows(name)]
        self._layers = dense_layers(problem.circuit, with_rows, problem.rows or 1)
        self._passes: dict[int, tuple[Reference, Survey]] = {}

    def reference(self, bits: int) -> Reference:
        return self._pass(bits)[0]

    def survey(self, bits: int) -> Survey:
        return self._pass(bits)[1]

    def _pass(self, bits: int) -> tuple[Reference, Survey]:
        if bits in self._passes:
            return self._passes[bits]
        problem = self._problem
        operands: dict[int, list[Floats]] = defaultdict(list)
        kinks: dict[int, list[Mask]] = defaultdict(list)
        graph = problem.circuit.graph
        converters = [number for number, bank in enumerate(graph.banks) if bank.converter]
        variants = problem.order * (len(self._directions) + 1)
        with precision(bits):
            step = ONE / 2 ** (bits // 3)
            across = [step / _magnitude(*each.values()) for each in self._directions.values()]
            along = step / _magnitude(*self._direction.values())
            totals = reals(np.zeros(variants))
            for rows in stretches(problem.rows or 1, len(graph) * variants):
                trace = self._trace(rows, across, along)
                totals += problem.total(trace)
                for bank in converters:
                    operands[bank].append(floats(np.array(operands_of(graph, bank, trace.table[:, 0]))))
                    kinks[bank].append(trace.kinks.get(bank, np.zeros(operands[bank][-1].shape[1:], bool)))
            totals = totals.reshape(problem.order, -1)
            slopes = (totals[:, 1:] - totals[:, :1]) / np.array(across)
            values = np.concatenate([totals[0, :1], slopes[0], ((slopes[1:] - slopes[0]) / along).ravel()])
        survey = Survey(
            {bank: np.concatenate(parts, axis=-1) for bank, parts in operands.items()},
            {bank: np.concatenate(parts, axis=-1) for bank, parts in kinks.items()},
        )
        return self._passes.setdefault(bits, (Reference(floats(values), self._direction), survey))

    def _trace(self, rows: slice, across: list[Reals], along: Reals) -> Trace:
        """The variants are 0 and each hu, and then all those again with hv added."""
        problem, shifts = self._problem, []
        for name in problem.wrt:
            columns = [np.zeros((1, 1, 1), object)] + [
                reals(problem.by_row(name, each[name], rows)) * step if name in each else np.zeros((1, 1, 1), object)
                for each, step in zip(self._directions.values(), across, strict=True)
            ]
            if problem.order > 1:
                moved = reals(problem.by_row(name, self._direction[name], rows)) * along
                columns += [column + moved for column in columns]
            amounts = np.concatenate(np.broadcast_arrays(*columns), axis=1)
            shifts.append((problem.circuit.wires[name].automata.ravel(), amounts))
        adjust = shifting(problem.circuit.graph, shifts)
        return evaluate(
            problem.circuit, problem.values, rows, problem.order * (len(across) + 1), adjust, layers=self._layers
        )


def _drawn(rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    """No element is near 0, so none can hide."""
    return np.asarray(rng.uniform(0.5, 1, shape) * rng.choice([-1, 1], shape))


def _magnitude(*arrays: Floats) -> float:
    largest = max(float(np.abs(array).max(initial=0.0)) for array in arrays)
    return max(largest, 1e-150) if 0 < largest < np.inf else 1.0
