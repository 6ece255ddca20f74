"""Training that ends in a proof, and the ball punishment."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit

import neurocomp as nc
from neurocomp.learn import ball_punishment
from tests.ball.problems import train_wave

XOR = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])


@pytest.mark.parametrize("hidden", [4, 6])
def test_a_network_is_proved_with_decay(hidden):
    assert train_wave(hidden, 2**-10, 0) == "proved"


def test_the_saved_weights_are_those_of_ridge_regression():
    rng = np.random.default_rng(0)
    x, t = rng.normal(size=(30, 3)), rng.normal(size=30)
    circuit = nc.parse("input x[3]\ntarget t\nparam w[3] = 0\nloss E = (w @ x - t)**2 / 2")
    training = nc.train(circuit, {"x": x, "t": t}, method="ball-newton", decay=0.5, test=0)
    assert training.conclusion.text.startswith("Proved")
    assert training.model.circuit.parameters["w"] == pytest.approx(
        np.linalg.solve(x.T @ x + 0.5 * np.eye(3), x.T @ t), rel=1e-13
    )


@pytest.mark.parametrize(
    ("model", "settings", "words"),
    [
        ("a * b * x", {}, "without weight decay"),
        ("a * x + abs(b) * 50", {"decay": 0.1}, "kink"),
        ("a * x + b", {"validation": 0.3}, "validation rows"),
    ],
)
def test_it_says_why_there_is_no_proof(model, settings, words):
    circuit = nc.parse(f"input x\ntarget t\nparam a = 1\nparam b = 0.3\nloss E = ({model} - t)**2")
    x = np.linspace(-1, 1, 10)
    training = nc.train(circuit, {"x": x, "t": 2 * x - 1}, method="ball-newton", test=0, **settings)
    assert training.conclusion.facts["status"] == "uncertified"
    assert words in training.conclusion.text


def test_the_depth_is_just_past_the_zero_that_scipy_finds(monkeypatch):
    text = """input x[2]
    param w[2, 6, 4] ~ uniform(0, 1)
    param v[2, 6] = 0.5
    output y = sum(v * sigmoid(8 * (w @ concat(x, 1 - x) - 1.3)))"""
    ball_depth, checked = ball_punishment.ball_depth, []

    def checking(habit, direction):
        def lead(depth):
            weights, (x,) = habit.problem.named(habit.weights - depth * direction), habit.problem.values["x"]
            hidden = expit(8 * (weights["w"] @ np.concatenate([x, 1 - x]) - 1.3))
            return habit.coefficients @ (weights["v"] * hidden).sum(1) - habit.level

        depth = ball_depth(habit, direction)
        if lead(1) > 0:
            assert depth is None
        else:
            zero = brentq(lead, 0, 1)
            assert zero <= depth <= zero / 0.9 + 2**-12
            checked.append(zero)
        return depth

    monkeypatch.setattr(ball_punishment, "ball_depth", checking)
    for seed in range(4):
        assert nc.train(nc.parse(text, seed=seed), XOR, method="hebb", punishment="ball", seed=seed).train.accuracy == 1
    assert len(checked) > 5
