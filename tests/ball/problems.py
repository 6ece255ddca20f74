"""Test problems of Moré, Garbow and Hillstrom (1981), with their standard starts; and two measurements."""

import numpy as np

import neurocomp as nc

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


def train_wave(hidden, decay, seed):
    """The status of the proof, after a tanh network has learned 20 points of a sine wave."""
    text = f"""input x
    target t
    param w[{hidden}] ~ normal(0, 1)
    param b[{hidden}] ~ normal(0, 1)
    param v[{hidden}] ~ normal(0, 1)
    param c = 0
    output y = v @ tanh(w*x + b) + c
    loss E = (y - t)**2 / 2"""
    x = np.linspace(-1, 1, 20)
    data = {"x": x, "t": np.sin(np.pi * x)}
    training = nc.train(nc.parse(text, seed=seed), data, method="ball-newton", decay=decay, test=0)
    return training.conclusion.facts["status"]
