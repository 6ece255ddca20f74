"""Test problems of Moré, Garbow and Hillstrom (1981), with their standard starts, and how an order is measured."""

import numpy as np

ROSENBROCK = "param x[2] = [-1.2, 1]\noutput b = [10 * (x[1] - x[0]**2), 1 - x[0]]"
HELICAL_VALLEY = """param x[3] = [-1, 0, 0]
theta = atan(x[1] / x[0]) / (2*pi) + 0.5 * step(-x[0])
output b = [10 * (x[2] - 10*theta), 10 * (sqrt(x[0]**2 + x[1]**2) - 1), x[2]]"""
BOUNDARY_VALUE = """const n = 10
const h = 1 / (n + 1)
const t = arange(1, n + 1) * h
param x[n] = t * (t - 1)
p = concat([0], x, [0])
output b = 2*x - p[:-2] - p[2:] + h**2 * (x + t + 1)**3 / 2"""
FREUDENSTEIN_ROTH = """param x[2] = [0.5, -2]
output b = [x[0] - 13 + ((5 - x[1])*x[1] - 2)*x[1], x[0] - 29 + ((x[1] + 1)*x[1] - 14)*x[1]]"""
POWELL_SINGULAR = """param x[4] = [3, -1, 0, 1]
output b = [x[0] + 10*x[1], sqrt(5) * (x[2] - x[3]), (x[1] - 2*x[2])**2, sqrt(10) * (x[0] - x[3])**2]"""


def order(answer):
    """The slope of each radius against the one before, on logarithmic scales, down to where rounding takes over."""
    radii = np.log([step.ball.rad for step in answer.steps if step.ball.rad > 1e-13])
    return np.polyfit(radii[:-1], radii[1:], 1)[0]
