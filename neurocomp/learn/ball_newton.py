"""Newton's method, ending with an attempt to prove that the weights are at a minimum."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from neurocomp import limits
from neurocomp.arrays import Floats
from neurocomp.ball.answer import UNCERTIFIED, Answer
from neurocomp.learn.method import Conclusion
from neurocomp.learn.steered import Newton

_WORK = 10**10
"""About how many interval operations the proof may take. Each Hessian costs weights × automata × rows."""
_LEAST_STEPS, _MOST_STEPS = 10, 2_000


class BallNewton(Newton):
    defaults: ClassVar[Mapping[str, Any]] = {"epochs": 500, "patience": 20}
    stops_early = False

    def conclude(self, weights: Floats) -> Conclusion:
        problem = self.problem
        steps = _WORK // (len(weights) * len(problem.circuit.graph) * problem.rows)
        if self.settings.validation:
            return _unproved("the validation rows chose these weights, and they need not be a minimum of the others")
        if steps < _LEAST_STEPS or len(weights) > limits.UNKNOWNS:
            return _unproved(f"{len(weights):,} weights on {problem.rows:,} rows are too many for a proof in good time")
        answer = self._prove(weights, min(steps, _MOST_STEPS))
        if not answer.proved:
            return _unproved(self._obstacle(answer))
        centre, radii, *_ = answer.solutions[0]
        radius = float(problem.flat(radii or {}).max())
        # Two digits, rounded up: the factor is more than the rounding can take away.
        text = (
            f"Proved: the training loss{', with its decay,' if problem.decay else ''} has a strict local minimum "
            f"within {radius * 1.06:.2g} of each weight, in exact arithmetic. There may be lower ones elsewhere."
        )
        facts = {"status": answer.status, "radius": radius, "minimum": answer.minimum}
        return Conclusion(text, facts, problem.flat(centre))

    def _prove(self, weights: Floats, steps: int) -> Answer:
        # These load Numba, which the epochs do not need.
        from neurocomp.ball.local import minimum_from
        from neurocomp.ball.system import System
        from neurocomp.ball.unknowns import Unknowns

        problem = self.problem
        system = System(
            problem.circuit, Unknowns(problem.circuit), problem.values, is_gradient=True, decay=problem.decay
        )
        with np.errstate(all="ignore"):
            return minimum_from(system, weights, steps, np.ones(len(weights)))

    def _obstacle(self, answer: Answer) -> str:
        if answer.reason in ("domain", "start"):
            return "a kink or a threshold, such as relu's, may lie at these weights. Smooth converters can be proved"
        if not self.problem.decay:
            return "without weight decay, a network seldom has an isolated minimum. Try --decay 0.001"
        if answer.reason == "singular":
            return "the Hessian is too nearly singular here. Try a larger --decay"
        return "the weights have not reached one. Try more --epochs, or a larger --decay"


def _unproved(reason: str) -> Conclusion:
    return Conclusion(f"No minimum is proved: {reason}.", {"status": UNCERTIFIED, "reason": reason})
