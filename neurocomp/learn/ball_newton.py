"""Newton's method, ending with an attempt to prove that the weights are at a minimum."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from neurocomp import limits
from neurocomp.arrays import Floats
from neurocomp.ball.answer import UNCERTIFIED, Answer
from neurocomp.learn.method import Conclusion
from neurocomp.learn.steered import Newton

_STEPS = 500
"""The most that are taken in exact arithmetic, after the epochs, to come close enough for a proof."""


class BallNewton(Newton):
    defaults: ClassVar[Mapping[str, Any]] = {"epochs": 500, "patience": 20}
    stops_early = False

    def conclude(self, weights: Floats) -> Conclusion:
        problem = self.problem
        if self.settings.validation:
            return _unproved("the validation rows chose these weights, and they need not be a minimum of the others")
        if (answer := self._prove(weights)) is None:
            return _unproved(f"{len(weights):,} weights on {problem.rows:,} rows would take too long to prove")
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

    def _prove(self, weights: Floats) -> Answer | None:
        # These load Numba, which the epochs do not need.
        from neurocomp.ball.local import is_within_reach, minimum_from
        from neurocomp.ball.system import System
        from neurocomp.ball.unknowns import Unknowns

        circuit, rows, decay = self.problem.circuit, self.problem.values, self.problem.decay
        if len(weights) > limits.UNKNOWNS or len(circuit.graph) > limits.PROVED_AUTOMATA:
            return None
        system = System(circuit, Unknowns(circuit), rows, is_gradient=True, decay=decay)
        with np.errstate(all="ignore"):
            return minimum_from(system, weights, _STEPS, np.ones(len(weights))) if is_within_reach(system) else None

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
