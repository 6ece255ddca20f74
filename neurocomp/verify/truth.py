"""The independent values, by the method that suits the circuit's size and at the precision that they need."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats, Mask
from neurocomp.verify.directional import Directional, Reference
from neurocomp.verify.problem import Arrays, Figures, Probe, Problem
from neurocomp.verify.rules import TOLERANCE

PRECISIONS = (192, 384, 1536, 12288)
_MOST_SYMBOLIC_STEPS = 400
_MOST_SYMBOLIC_UNKNOWNS = 40
_MOST_SYMBOLIC_CELLS = 50_000


class Truth(NamedTuple):
    probes: Sequence[Probe]
    values: Floats
    direction: Arrays
    """What the Hessian was multiplied by."""
    bits: int
    formulas: Sequence[str | None] = ()
    """For each probe, if SymPy gave the values."""
    steps: Sequence[tuple[str, str]] = ()

    def read(self, figures: Figures) -> Floats:
        return np.array([probe.of(figures) for probe in self.probes])

    def sizes(self, figures: Figures) -> Floats:
        """What errors are relative to."""
        return np.fmax(abs(self.values), [0.0 if probe.is_single else probe.size(figures) for probe in self.probes])

    def agrees(self, figures: Figures, slack: Floats | float = 0.0) -> Mask:
        gaps = abs(self.read(figures) - self.values)
        return np.isfinite(gaps) & (gaps <= TOLERANCE * self.sizes(figures) + slack + 1e-320)


def find_truth(problem: Problem, directional: Directional, machine: Figures, *, is_explained: bool) -> Truth:
    """If a difference from the `machine` in float64 `is_explained` already, a large circuit is not worked out again."""
    if is_small(problem):
        from neurocomp.verify.symbolic import Symbolic

        symbolic = Symbolic(problem)
        truth = _settled(problem, symbolic.probes, symbolic.reference, machine, PRECISIONS)
        # A formula can be 0 · infinity where the derivative exists, as that of x**w is at x = 0.
        if not (np.isnan(truth.values) & np.isfinite(truth.read(machine))).any():
            return truth._replace(formulas=symbolic.formulas(), steps=symbolic.steps())
    precisions = PRECISIONS[:1] if is_explained and _cells(problem) > _MOST_SYMBOLIC_CELLS else PRECISIONS
    return _settled(problem, directional.probes, directional.reference, machine, precisions)


def is_small(problem: Problem) -> bool:
    circuit, banks = problem.circuit, problem.circuit.graph.banks
    steps = sum(bank.size * (len(bank.converter.formula.steps) // 2 if bank.converter else 1) for bank in banks)
    return (
        steps <= _MOST_SYMBOLIC_STEPS
        and _cells(problem) <= _MOST_SYMBOLIC_CELLS
        and not any(map(problem.has_rows, problem.wrt))
        and sum(circuit.wires[name].automata.size for name in problem.wrt) <= _MOST_SYMBOLIC_UNKNOWNS
    )


def _cells(problem: Problem) -> int:
    return len(problem.circuit.graph) * (problem.rows or 1)


def _settled(
    problem: Problem,
    probes: Sequence[Probe],
    reference: Callable[[int], Reference],
    machine: Figures,
    precisions: Sequence[int],
) -> Truth:
    """Raises the precision until each value either agrees with the machine's or has stopped changing."""
    coarser = None
    for bits in precisions:
        finer, direction = reference(bits)
        values, is_settled = finer, np.zeros(len(probes), bool)
        if coarser is not None:
            change = abs(finer - coarser)
            # What is left of a difference quotient whose limit is 0 shrinks with its step.
            values = np.where(abs(finer) < 2.0**-32 * change, 0.0, finer)
            is_settled = ((change <= 1e-15 * abs(finer)) & (finer != 0)) | (np.isnan(finer) & (bits > 1000))
        decay = problem.decay_figures(direction)
        truth = Truth(probes, values + np.array([probe.of(decay) for probe in probes]), direction, bits)
        if (is_settled | truth.agrees(machine) | ~np.isfinite(truth.read(machine))).all():
            break
        coarser = finer
    return truth
