"""The ball punishment: how deep a punishment has to go to erase a habit, found by the ball Newton method."""

import numpy as np

from neurocomp.arrays import Floats
from neurocomp.ball import Ball, BallOperator, Intervals
from neurocomp.ball.intervals import product
from neurocomp.ball.system import System
from neurocomp.ball.unknowns import Unknowns
from neurocomp.learn.habits import Habit
from neurocomp.learn.problem import Cost

_CYCLES = 12
_CLOSE_ENOUGH = 0.1
"""The ball's width, as a share of its far end."""


def ball_depth(habit: Habit, direction: Floats) -> float | None:
    """The far end of a ball around the depth in [0, 1] at which the habit is erased; None if there is no such depth."""
    lead = _Lead(habit, direction)
    with np.errstate(all="ignore"):
        if not lead.at(1.0).high[0] <= 0:
            return None
        ball = Ball([0.5], 0.5)
        for _ in range(_CYCLES):
            value, operator = lead.at(ball.mid[0]), BallOperator.from_jacobian(lead.slopes(ball))
            # Saturated neurons leave no regular operator. The lead only falls, so its sign still rules out one half.
            half = Ball(ball.mid + np.sign(value.mid) * ball.rad / 2, ball.rad / 2)
            ball = (half & (ball.mid - operator(value)) if operator else None) or half
            if 2 * ball.rad <= _CLOSE_ENOUGH * (ball.mid[0] + ball.rad):
                break
    return min(1.0, float(ball.mid[0] + ball.rad))


class _Lead:
    """b(t): by how much the habit's answer still leads after a punishment of depth t."""

    def __init__(self, habit: Habit, direction: Floats) -> None:
        problem, circuit = habit.problem, habit.problem.circuit
        assert problem.classes
        self._habit, self._direction, self._bench = habit, direction, problem.bench
        self._system = System(circuit, Unknowns(circuit), problem.values, is_gradient=False)
        signals = {name: np.zeros(circuit.wires[name].shape) for name in circuit.outputs}
        signals[problem.classes.output] = habit.coefficients
        self._signal = np.concatenate([np.ravel(signal) for signal in signals.values()])[None]

    def at(self, depth: float) -> Intervals:
        self._bench.charge(Cost(evaluations=1))
        outputs = self._system.at(self._habit.weights - depth * self._direction)[1]
        return Intervals.around(*product(self._signal, outputs)) + Intervals.exactly(-self._habit.level)

    def slopes(self, ball: Ball) -> Intervals:
        """b' on the ball, as a Jacobian of one entry: a forward and a backward cycle in intervals."""
        self._bench.charge(Cost(evaluations=2))
        weights = Intervals.around(self._habit.weights - ball.mid * self._direction, ball.rad * abs(self._direction))
        gradient = self._system.along(weights[None], self._signal).jacobian[0, 0]
        return Intervals.around(*product(-self._direction[None], gradient))[None]
