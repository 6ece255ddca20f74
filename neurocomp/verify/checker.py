"""The check itself: compare the machine with the independent derivatives, and explain any difference."""

from collections.abc import Iterator
from itertools import zip_longest

import numpy as np

from neurocomp.arrays import Mask
from neurocomp.verify import kinks
from neurocomp.verify.audit import Audit
from neurocomp.verify.directional import Directional
from neurocomp.verify.examinee import Examinee
from neurocomp.verify.findings import Check, Comparison, Fault, Verdict
from neurocomp.verify.ideal import ideal_figures, wrong_wire
from neurocomp.verify.posing import with_random_direction
from neurocomp.verify.problem import Arrays, Problem
from neurocomp.verify.rules import wrong_rules
from neurocomp.verify.truth import PRECISIONS, find_truth


def examine(examinee: Examinee, problem: Problem, rng: np.random.Generator) -> Check:
    with np.errstate(all="ignore"):
        return _Examination(examinee, problem, rng).findings()


class _Examination:
    def __init__(self, examinee: Examinee, problem: Problem, rng: np.random.Generator) -> None:
        self._wide = examinee.in_float64().run(problem)
        if problem.order > 1 and not problem.along and not any(each.any() for each in self._wide.figures[1].values()):
            problem = with_random_direction(problem, rng)
            self._wide = examinee.in_float64().run(problem)
        self._own = self._wide if examinee.machine.format == "float64" else examinee.run(problem)
        self._examinee, self._problem, self._graph = examinee, problem, problem.circuit.graph
        self._unrounded = self._wide.figures

        directional = Directional(problem, self._wide.figures, rng)
        self._survey = directional.survey(PRECISIONS[0])
        self._faults = wrong_rules(self._graph, examinee.circuit.graph, self._survey, everywhere=False)
        self._kinks = kinks.exact(self._graph, self._survey)
        self._truth = find_truth(problem, directional, self._wide.figures, is_explained=bool(self._faults))

    def findings(self) -> Check:
        truth, machine = self._truth, self._truth.read(self._own.figures)
        verdicts = self._verdicts()
        errors = np.where(machine == truth.values, 0.0, abs(machine - truth.values) / truth.sizes(self._wide.figures))
        numbers = zip(truth.values.tolist(), machine.tolist(), errors.tolist(), verdicts, strict=True)
        comparisons = [
            Comparison(probe.label, probe.order, formula, *outcome)
            for (probe, formula), outcome in zip(zip_longest(truth.probes, truth.formulas), numbers, strict=True)
        ]
        return Check(
            circuit=self._problem.circuit.name,
            format=self._examinee.machine.format,
            method="symbolic" if truth.formulas else "directional",
            comparisons=comparisons,
            faults=self._faults,
            kinks=self._kinks,
            rounding=dict(self._rounding_errors()) if Verdict.ROUNDING in verdicts else {},
            steps=truth.steps,
            rows=self._problem.rows,
            notes=self._problem.notes,
        )

    def _verdicts(self) -> list[Verdict]:
        """Each step that is needed to reach them adds the faults that it finds."""
        truth, own, wide = self._truth, self._own.figures, self._wide.figures
        is_defined = np.isfinite([truth.values, truth.read(own), truth.read(wide)]).all(axis=0)
        is_right = truth.agrees(own)
        # Sound means that the circuit would give the true value if nothing were rounded.
        is_sound = is_right | truth.agrees(wide)
        if (is_defined & ~is_sound).any():
            is_sound |= self._sound_in_high_precision()
        verdicts = np.full(len(is_right), Verdict.RIGHT.value, object)
        if (is_unsound := is_defined & ~is_sound).any():
            verdicts[is_unsound] = self._explain_unsound(is_unsound)
        if (is_inexact := is_sound & ~is_right).any():
            verdicts[is_inexact] = self._explain_inexact()
        if not is_defined.all():
            verdicts[~is_defined] = self._explain_not_finite()
        return [Verdict(each) for each in verdicts]

    def _sound_in_high_precision(self) -> Mask:
        truth, circuit = self._truth, self._wide.result.stages[-1].task.circuit
        if self._faults and not truth.formulas:
            return np.zeros(len(truth.probes), bool)
        self._unrounded, disturbed = ideal_figures(self._problem, circuit, truth.direction, truth.bits)
        spread = np.nan_to_num(abs(truth.read(disturbed) - truth.read(self._unrounded)))
        return truth.agrees(self._unrounded, 4 * spread)

    def _explain_unsound(self, where: Mask) -> Verdict:
        dualised = self._examinee.circuit
        self._faults = self._faults or wrong_rules(self._graph, dualised.graph, self._survey, everywhere=True)
        if self._faults:
            return Verdict.WRONG
        if kinks.have_declared_slopes(self._graph, self._survey):
            return Verdict.KINK
        truth = self._truth
        order, label, _ = truth.probes[int(where.argmax())]
        fault = order and wrong_wire(self._problem, dualised, order, truth.direction, truth.bits)
        self._faults.append(fault or Fault("wire", label, 0, f"The machine's circuit is wired wrongly for {label}."))
        return Verdict.WRONG

    def _explain_inexact(self) -> Verdict:
        audit = Audit(self._problem, self._own.result)
        self._faults += audit.faults
        self._kinks += kinks.by_rounding(self._graph, self._survey, audit.operands)
        if any(fault.kind == "automaton" for fault in audit.faults):
            return Verdict.WRONG
        return Verdict.OVERFLOW if audit.faults else Verdict.ROUNDING

    def _explain_not_finite(self) -> Verdict:
        result = self._own.result if self._wide.result.finite else self._wide.result
        if any(fault.kind == "overflow" for fault in self._faults):
            return Verdict.NOT_FINITE
        if first := result.first_not_finite:
            place = f"{first.cycle.replace('_', '-')} cycle, " + f"row {first.row:,}, " * bool(result.rows)
            message = f"The first value that is not finite is that of {first.automaton} ({place}tick {first.tick:,})."
            self._faults.append(Fault("not finite", first.automaton, first.line, message))
        else:
            message = "The circuit's formula has no finite value here." if result.finite else "A page's sum overflows."
            self._faults.append(Fault("not finite", self._problem.objective, 0, message))
        return Verdict.NOT_FINITE

    def _rounding_errors(self) -> Iterator[tuple[str, float]]:
        def largest(arrays: Arrays) -> float:
            return max(float(np.abs(array).max(initial=0.0)) for array in arrays.values())

        for key, given, exact in zip(
            ("gradient", "back_back"), self._own.figures[1:], self._unrounded[1:], strict=False
        ):
            error = largest({name: given[name] - exact[name] for name in given})
            yield key, error and error / (largest(exact) or largest(given))
