"""The ball Newton method: zeros and minima, with proof."""

from neurocomp.ball.balls import Ball
from neurocomp.ball.intervals import Intervals
from neurocomp.ball.operators import BallOperator

__all__ = ["Ball", "BallOperator", "Intervals"]
