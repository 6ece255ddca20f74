"""The check itself: compare the machine with the independent derivatives, and explain any difference."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats, Mask
from neurocomp.circuit.circuit import Circuit
from neurocomp.circuit.dual import dual, wanted_names
from neurocomp.engines.emulator import CYCLES, Emulator
from neurocomp.engines.result import Result
from neurocomp.hardware.machine import Machine
from neurocomp.verify import kinks
from neurocomp.verify.audit import Audit
from neurocomp.verify.directional import Directional, Reference
from neurocomp.verify.findings import Check, Comparison, Fault, Verdict
from neurocomp.verify.ideal import ideal_figures, wrong_wire
from neurocomp.verify.posing import with_random_direction
from neurocomp.verify.problem import Arrays, Figures, Probe, Problem
from neurocomp.verify.rules import TOLERANCE, wrong_rules

_PRECISIONS = (192, 768, 3072, 12288)
_MOST_SYMBOLIC_STEPS = 400
_MOST_SYMBOLIC_UNKNOWNS = 40
_MOST_SYMBOLIC_CELLS = 50_000


class Settings(NamedTuple):
    machine: Machine
    engine: str | None
    threads: int | None
    seed: int


class Truth(NamedTuple):
    """The independent value of each probe."""

    probes: Sequence[Probe]
    values: Floats
    direction: Arrays
    bits: int

    def read(self, figures: Figures) -> Floats:
        return np.array([probe.of(figures) for probe in self.probes])

    def sizes(self, figures: Figures) -> Floats:
        """What errors are relative to."""
        return np.fmax(abs(self.values), [0.0 if p.is_single else p.size(figures) for p in self.probes])

    def agrees(self, figures: Figures, slack: Floats | float = 0.0) -> Mask:
        with np.errstate(all="ignore"):
            gaps = abs(self.read(figures) - self.values)
            return np.isfinite(gaps) & (gaps <= TOLERANCE * self.sizes(figures) + slack + 1e-320)


class Checker:
    def __init__(
        self, given: Circuit, problem: Problem, settings: Settings, rng: np.random.Generator, notes: Sequence[str]
    ) -> None:
        """Runs the machine, and again in float64 if that is not its format. `given` may bring its own duals."""
        self._problem, self._settings, self._notes = problem, settings, list(notes)
        self._circuit = _dualised(given, problem)
        wide = settings.machine.changed(format="float64", weight_format=None)
        self._wide = self._run(wide)
        if problem.order > 1 and not problem.along and not any(each.any() for each in self._wide.gradient.values()):
            self._notes.append("The gradient is 0, so back-back was fed a random direction.")
            self._problem = with_random_direction(problem, rng)
            self._wide = self._run(wide)
        self._result = self._wide if settings.machine.format == "float64" else self._run(settings.machine)
        self._directional = Directional(self._problem, self._figures(self._wide), rng)

    def check(self) -> Check:
        problem, figures, wide = self._problem, self._figures(self._result), self._figures(self._wide)
        method, truth, formulas, steps = self._truth(wide)
        survey, graph = self._directional.survey, problem.circuit.graph
        machine, is_right = truth.read(figures), truth.agrees(figures)
        is_defined = np.isfinite(machine) & np.isfinite(truth.values) & np.isfinite(truth.read(wide))

        # Sound means that the circuit would give the true value if nothing were rounded.
        is_sound, unrounded = is_right | truth.agrees(wide), wide
        dualised = self._wide.stages[-1].task.circuit
        faults = wrong_rules(graph, dualised.graph, survey, everywhere=not is_sound[is_defined].all())
        if not is_sound[is_defined].all() and (method == "symbolic" or not faults):
            unrounded, disturbed = map(self._with_decay, ideal_figures(problem, dualised, truth.direction, truth.bits))
            is_sound |= truth.agrees(unrounded, 4 * np.nan_to_num(abs(truth.read(disturbed) - truth.read(unrounded))))

        found_kinks = kinks.exact(graph, survey)
        is_wrong = is_defined & ~is_sound
        unsound = Verdict.KINK if not faults and kinks.have_declared_slopes(graph, survey) else Verdict.WRONG
        if is_wrong.any() and unsound == Verdict.WRONG and not faults:
            faults.append(self._wire_fault(truth, truth.probes[int(is_wrong.argmax())]))

        inexact = Verdict.ROUNDING
        if (is_sound & ~is_right).any():
            audit = Audit(problem, self._result)
            faults += audit.faults
            found_kinks += kinks.by_rounding(graph, survey, audit.operands)
            kinds = {fault.kind for fault in audit.faults}
            inexact = Verdict.WRONG if "automaton" in kinds else Verdict.OVERFLOW if kinds else inexact
        if not is_defined.all() and not any(fault.kind == "overflow" for fault in faults):
            faults.append(self._not_finite())

        verdicts = [
            Verdict.RIGHT if right else Verdict.NOT_FINITE if not defined else inexact if sound else unsound
            for right, defined, sound in zip(is_right, is_defined, is_sound, strict=True)
        ]
        with np.errstate(all="ignore"):
            errors = np.where(machine == truth.values, 0.0, abs(machine - truth.values) / truth.sizes(wide))
        columns = zip(truth.probes, formulas, truth.values.tolist(), machine.tolist(), errors.tolist(), strict=True)
        return Check(
            problem.circuit.name,
            self._settings.machine.format,
            method,
            [
                Comparison(p.label, p.order, *rest, verdict)
                for (p, *rest), verdict in zip(columns, verdicts, strict=True)
            ],
            faults,
            found_kinks,
            dict(_rounding_errors(figures, unrounded)) if Verdict.ROUNDING in verdicts else {},
            steps,
            problem.rows,
            self._notes,
        )

    def _run(self, machine: Machine) -> Result:
        problem, (_, engine, threads, seed) = self._problem, self._settings
        circuit, values = self._circuit, dict(problem.values)
        if circuit.duals:
            values |= {source: problem.weights[name] for name, source in circuit.duals[0].feeds.items()}
        if len(circuit.duals) > 1 and problem.along:
            values |= {source: problem.along[name] for name, source in circuit.duals[1].feeds.items()}
        emulator = Emulator(
            circuit, machine, cycles=CYCLES[problem.order], engine=engine, threads=threads, wrt=problem.wrt, seed=seed
        )
        return emulator.run(values, along=problem.along, decay=problem.decay)

    def _figures(self, result: Result) -> Figures:
        problem, total = self._problem, result.loss
        if self._circuit.duals[0].feeds:
            with np.errstate(all="ignore"):
                total = sum(np.sum(result.outputs.get(n, result.loss) * w) for n, w in problem.weights.items())
            total += problem.decay_figures({})[0].get(problem.objective, 0.0)
        return [{problem.objective: np.asarray(total)}, *result.derivatives]

    def _with_decay(self, figures: Figures) -> Figures:
        added = self._problem.decay_figures(self._direction)
        return [{n: v + more.get(n, 0.0) for n, v in each.items()} for each, more in zip(figures, added, strict=True)]

    def _truth(self, wide: Figures) -> tuple[str, Truth, Sequence[str | None], Sequence[tuple[str, str]]]:
        """The method, its values, the formula of each, and the formulas that those refer to."""
        directional = self._directional
        if _is_small(self._problem):
            from neurocomp.verify.symbolic import Symbolic

            directional.reference(_PRECISIONS[0])
            symbolic = Symbolic(self._problem)
            truth = self._settled(symbolic.probes, symbolic.reference, wide)
            # A formula can be 0 · infinity where the derivative exists, as that of x**w is at x = 0.
            if not (np.isnan(truth.values) & np.isfinite(truth.read(wide))).any():
                return "symbolic", truth, symbolic.formulas(), symbolic.steps()
        truth = self._settled(directional.probes, directional.reference, wide)
        return "directional", truth, [None] * len(truth.probes), []

    def _settled(self, probes: Sequence[Probe], reference: Callable[[int], Reference], wide: Figures) -> Truth:
        """Raises the precision until each value either agrees with the machine's or has stopped changing."""
        coarser = None
        for bits in _PRECISIONS:
            finer, self._direction = reference(bits)
            values, is_settled = finer, np.zeros(len(probes), bool)
            if coarser is not None:
                with np.errstate(all="ignore"):
                    change = abs(finer - coarser)
                # What is left of a difference quotient whose limit is 0 shrinks with its step.
                values = np.where(abs(finer) < 2.0**-32 * change, 0.0, finer)
                is_settled = ((change <= 1e-15 * abs(finer)) & (finer != 0)) | (np.isnan(finer) & (bits > 1000))
            decay = self._problem.decay_figures(self._direction)
            truth = Truth(probes, values + [probe.of(decay) for probe in probes], self._direction, bits)
            is_moot = ~np.isfinite(truth.read(wide)) & (coarser is not None)
            if (is_settled | is_moot | truth.agrees(wide)).all():
                break
            coarser = finer
        return truth

    def _wire_fault(self, truth: Truth, probe: Probe) -> Fault:
        fault = probe.order and wrong_wire(self._problem, self._circuit, probe.order, truth.direction, truth.bits)
        return fault or Fault("wire", probe.label, 0, f"The machine's circuit is wired wrongly for {probe.label}.")

    def _not_finite(self) -> Fault:
        result = self._result if self._wide.finite else self._wide
        if first := result.first_not_finite:
            place = f"{first.cycle.replace('_', '-')} cycle, " + f"row {first.row:,}, " * bool(result.rows)
            message = f"The first value that is not finite is that of {first.automaton} ({place}tick {first.tick:,})."
            return Fault("not finite", first.automaton, first.line, message)
        message = (
            "The circuit's formula has no finite value here." if result.finite else "A sum over the page overflows."
        )
        return Fault("not finite", self._problem.objective, 0, message)


def _dualised(given: Circuit, problem: Problem) -> Circuit:
    """With the duals that are checked: the circuit's own, as far as it has them."""
    chain = [*(each.primal for each in given.duals), given]
    circuit = chain[min(problem.order, len(given.duals))] if problem.wrt == wanted_names(given) else chain[0]
    while len(circuit.duals) < problem.order:
        is_fed = not circuit.duals and problem.objective != circuit.objective
        circuit = dual(circuit, problem.wrt, fed=is_fed)
    return circuit


def _is_small(problem: Problem) -> bool:
    banks = problem.circuit.graph.banks
    steps = sum(bank.size * (len(bank.converter.formula.steps) // 2 if bank.converter else 1) for bank in banks)
    return (
        steps <= _MOST_SYMBOLIC_STEPS
        and steps * (problem.rows or 1) <= _MOST_SYMBOLIC_CELLS
        and all(problem.shape(name) == problem.circuit.wires[name].shape for name in problem.wrt)
        and sum(problem.circuit.wires[name].automata.size for name in problem.wrt) <= _MOST_SYMBOLIC_UNKNOWNS
    )


def _rounding_errors(figures: Figures, unrounded: Figures) -> Iterator[tuple[str, float]]:
    def largest(arrays: Mapping[str, Floats]) -> float:
        return max(float(np.abs(array).max(initial=0.0)) for array in arrays.values())

    for key, given, exact in zip(("gradient", "back_back"), figures[1:], unrounded[1:], strict=False):
        error = largest({name: given[name] - exact[name] for name in given})
        yield key, error and error / (largest(exact) or largest(given))
