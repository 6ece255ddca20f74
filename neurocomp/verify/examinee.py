"""The machine under test, and the figures that it gives."""

from itertools import takewhile
from typing import NamedTuple

import numpy as np

from neurocomp.circuit.circuit import Circuit
from neurocomp.circuit.dual import dual
from neurocomp.engines.emulator import CYCLES, Emulator
from neurocomp.engines.result import Result
from neurocomp.hardware.machine import Machine
from neurocomp.verify.problem import Figures, Problem


class Showing(NamedTuple):
    result: Result
    figures: Figures


class Examinee(NamedTuple):
    circuit: Circuit
    """With the duals that are checked."""
    machine: Machine
    engine: str | None
    threads: int | None
    seed: int

    def in_float64(self) -> "Examinee":
        return self._replace(machine=self.machine.changed(format="float64", weight_format=None))

    def run(self, problem: Problem) -> Showing:
        circuit, machine, engine, threads, seed = self
        values = dict(problem.values)
        for each, signals in zip(circuit.duals, (problem.weights, problem.along or {}), strict=False):
            values |= {source: signals[name] for name, source in each.feeds.items()}
        cycles = CYCLES[problem.order]
        emulator = Emulator(circuit, machine, cycles=cycles, engine=engine, threads=threads, wrt=problem.wrt, seed=seed)
        result = emulator.run(values, along=problem.along, decay=problem.decay)
        total = np.asarray(result.loss, float)
        if circuit.duals[0].feeds and circuit.outputs:
            terms = [np.sum(result.outputs[name] * weights) for name, weights in problem.weights.items()]
            total = np.sum(terms) + problem.decay_figures({})[0].get(problem.objective, np.asarray(0.0))
        return Showing(result, [{problem.objective: np.asarray(total)}, *result.derivatives])


def dualised(given: Circuit, problem: Problem) -> Circuit:
    """With the duals to check: the circuit's own, as far as it has them and they are by the same names."""
    chain = [*(each.primal for each in given.duals), given]
    usable = list(takewhile(lambda each: tuple(each.derivatives) == problem.wrt, given.duals[: problem.order]))
    circuit = chain[len(usable)]
    while len(circuit.duals) < problem.order:
        circuit = dual(circuit, problem.wrt, fed=not circuit.duals and problem.objective != circuit.objective)
    return circuit
