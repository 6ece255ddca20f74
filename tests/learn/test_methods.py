import numpy as np
import pytest
from scipy import optimize

import neurocomp as nc
from neurocomp.learn.lbfgs import _direction
from tests.learn.tasks import iris, parity

LINE = "input x[2]\ntarget t\nparam w[2] = [0.3, -0.2]\nparam b = 0.1\noutput y = w @ x + b\nloss E = (y - t)**2 / 2"
_rng = np.random.default_rng(0)
X = _rng.normal(size=(12, 2))
T = X @ [2, -1] + 0.5 + 0.1 * _rng.normal(size=12)
DESIGN, START = np.c_[X, np.ones(12)], np.array([0.3, -0.2, 0.1])


def fitted_line(**settings):
    parameters = nc.train(nc.parse(LINE), (X, T), **settings).circuit.parameters
    return np.append(parameters["w"], parameters["b"])


def mean_gradient(weights, decay=0.0):
    return (DESIGN.T @ (DESIGN @ weights - T) + decay * weights) / len(T)


def test_one_step_of_the_textbook():
    training = nc.train("textbook", method="backprop", rate=0.8, epochs=1)
    assert training.outputs["y"] == pytest.approx(0.862314, abs=5e-7)
    assert training.circuit.value("w3") == pytest.approx([1.99562, 0.878937], abs=5e-6)


def test_backprop_follows_its_rule_with_momentum_and_both_decays():
    weights, velocity = START, 0
    for epoch in range(4):
        velocity = 0.5 * velocity + 0.1 / (1 + 0.25 * epoch) * mean_gradient(weights, 2.0)
        weights = weights - velocity
    found = fitted_line(method="backprop", page=12, rate=0.1, momentum=0.5, rate_decay=0.25, decay=2.0, epochs=4)
    assert found == pytest.approx(weights, rel=1e-12)


def test_adam_follows_its_rule():
    weights, mean, square = START, 0, 0
    for step in range(1, 6):
        gradient = mean_gradient(weights)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        weights = weights - 0.05 * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
    assert fitted_line(method="adam", rate=0.05, epochs=5) == pytest.approx(weights, rel=1e-12)


@pytest.mark.parametrize("method", [None, "lbfgs", "newton"])
@pytest.mark.parametrize("decay", [None, 3.0])
def test_steered_methods_reach_the_least_squares(method, decay):
    exact = np.linalg.solve(DESIGN.T @ DESIGN + (decay or 0) * np.eye(3), DESIGN.T @ T)
    assert fitted_line(method=method, decay=decay) == pytest.approx(exact, rel=1e-7)


@pytest.mark.parametrize("method", ["lbfgs", "newton"])
def test_steered_methods_descend_rosenbrocks_valley(method):
    assert nc.train("rosenbrock", method=method).circuit.value("x") == pytest.approx([1, 1], abs=1e-7)


def test_the_lbfgs_direction_is_scipys():
    rng = np.random.default_rng(1)
    root, steps, gradient = rng.normal(size=(9, 9)), rng.normal(size=(5, 9)), rng.normal(size=9)
    changes = steps @ (root @ root.T + np.eye(9))
    scale = steps[-1] @ changes[-1] / (changes[-1] @ changes[-1])
    expected = -scale * optimize.LbfgsInvHessProduct(steps, scale * changes).matvec(gradient)
    assert _direction(gradient, steps, changes) == pytest.approx(expected, rel=1e-9)


def test_a_curve_is_fitted_in_the_users_own_units():
    circuit = nc.parse(
        "input x\ntarget t\nparam a = 500\nparam k = 1e-4\noutput y = a * (1 - exp(-k * x))\nloss E = (y - t)**2"
    )
    x = np.linspace(50, 800, 40)
    training = nc.train(circuit, {"x": x, "t": 240 * (1 - np.exp(-5.5e-4 * x))})
    assert training.parameters == pytest.approx({"a": 240, "k": 5.5e-4}, rel=1e-6)
    assert not training.model.coding.scalings


@pytest.mark.parametrize("method", ["lbfgs", "newton"])
def test_a_step_into_the_undefined_is_taken_back(method):
    training = nc.train(nc.parse("param w = 0.5\nloss E = 100 * w - log(w)"), method=method)
    assert training.circuit.value("w") == pytest.approx(0.01, rel=1e-6)


@pytest.mark.parametrize("method", ["random", "boltzmann", "cauchy", "specific-heat", "backprop", "adam", "lbfgs"])
@pytest.mark.parametrize("seed", range(2))
def test_each_method_learns_xor(method, seed):
    rate = 1.0 if method == "backprop" else None
    training = nc.train("xor", parity(2), method=method, seed=seed, rate=rate, goal=0.005)
    assert (training.train.accuracy, training.stopped) == (1, "goal")


def test_random_search_never_loses_ground_but_boltzmann_does():
    def rises(method):
        history = nc.train("xor", parity(2), method=method, epochs=25).history
        return np.any(np.diff([record.loss for record in history]) > 0)

    assert not rises("random")
    assert rises("boltzmann")


def test_kicks_leave_a_local_minimum():
    # The hollows lie near the odd multiples of π, and are deeper towards 0.
    hollows = nc.parse("param w = 9\nloss E = 1 + cos(w) + w * w / 100")
    assert nc.train(hollows, method="backprop").circuit.value("w") == pytest.approx(9.24, abs=0.05)
    kicked = nc.train(hollows, method="backprop", kicks=8, epochs=5000)
    assert abs(kicked.circuit.value("w")) == pytest.approx(3.08, abs=0.05)
    assert "settled 9 times" in kicked.conclusion.text


def test_backprop_keeps_its_weights_in_the_machines_format():
    training = nc.train(data=iris(), hidden=3, format="q4.8", epochs=3)
    assert training.settings.method == "backprop"
    assert all(np.all(values * 256 % 1 == 0) for values in training.circuit.parameters.values())


@pytest.mark.parametrize("number_format", ["q4.4", "float8_e4m3fn"])
def test_the_default_rate_moves_coarse_weights(number_format):
    assert nc.train(data=iris(), hidden=8, format=number_format).train.accuracy > 0.6


def test_ticks_count_the_update_and_the_measuring():
    step = nc.Emulator(nc.load("textbook")).run(rate=0.8).ticks
    assert nc.train("textbook", rate=0.8, epochs=3).ticks == 3 * step.total + 4 * step.forward


@pytest.mark.parametrize("method", ["backprop", "lbfgs"])
def test_both_engines_train_to_the_same_bits(method):
    tokens, compiled = (nc.train("xor", parity(2), method=method, epochs=5, engine=e) for e in ("tokens", "compiled"))
    assert tokens.history == compiled.history


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "adm"}, "Did you mean 'adam'"),
        ({"method": "lbfgs", "rate": 0.1}, "no use for --rate"),
        ({"epoch": 3}, "Did you mean 'epochs'"),
        ({"rate": -1}, "--rate must be a number above 0"),
        ({"test": 20}, "a share from 0 to below 1"),
        ({"hidden": 4}, "not both"),
        ({"activation": "relu"}, "A circuit has its own"),
        ({"teacher": print, "method": "adam"}, "Only the method 'hebb'"),
    ],
)
def test_wrong_settings_are_named(settings, message):
    with pytest.raises(nc.NeurocompError, match=message):
        nc.train("textbook", **settings)
