import numpy as np
import pytest

import neurocomp as nc
from tests import needs
from tests.learn.tasks import bits, iris, parity

MAJORITY = bits(3), 1.0 * (bits(3).sum(axis=1) > 1)
THRESHOLDS = """
input x[2]
param w[2, 4, 4] ~ uniform(0, 1)
param v[2, 4] ~ uniform(0, 1)
h = step(w @ concat(x, 1 - x) - 1)
output y = sum(v * h)
"""


def solved(data, budget, **options):
    runs = (nc.train(data=data, hidden=16, method="hebb", seed=seed, budget=budget, **options) for seed in range(20))
    return sum(run.train.accuracy == 1 and run.evaluations <= budget for run in runs)


@pytest.mark.parametrize(("count", "budget"), [(2, 1000), (3, 5000)])
def test_parity_is_solved_within_its_budget(count, budget):
    assert solved(parity(count), budget) >= 19


def test_the_elections_are_solved_within_their_budget():
    assert solved(needs.shared("data/elections.csv"), 10_000, ignore="year", test=0) >= 19


def test_pages_carry_a_larger_table():
    training = nc.train(data=iris(), hidden=16, method="hebb", goal=0.05)
    assert training.stopped == "goal"
    assert training.test.accuracy > 0.8
    assert all(0 <= values.min() <= values.max() <= 1 for values in training.circuit.parameters.values())


@pytest.mark.parametrize("seed", range(3))
def test_threshold_neurons_learn_xor(seed):
    inputs, wanted = parity(2)
    w, v = nc.train(nc.parse(THRESHOLDS, seed=seed), parity(2), method="hebb", seed=seed).circuit.parameters.values()
    fired = np.einsum("cjk,rk->rcj", w, np.c_[inputs, 1 - inputs]) > 1
    assert (fired * v).sum(axis=-1).argmax(axis=1).tolist() == wanted.tolist()


def test_punishment_weakens_just_the_links_that_carried_a_signal():
    circuit = nc.parse("input x[3]\ntarget t\nparam w[3] = 0.52\noutput y = step(w @ x - 1)")
    training = nc.train(circuit, ([[1, 1, 0], [1, 1, 1]], [0, 1]), method="hebb", epochs=1)
    first, second, third = training.circuit.value("w")
    assert first == second < 0.5
    assert third >= 0.52


def test_punishment_strengthens_links_that_inhibit():
    circuit = nc.parse("input x[2]\ntarget t\nparam up = 0.9\nparam down = 0.1\noutput y = step(up*x[0] - down*x[1])")
    training = nc.train(circuit, ([[1, 0], [1, 1]], [1, 0]), method="hebb")
    assert 0 < training.parameters["up"] <= training.parameters["down"]


def test_any_function_can_teach():
    def teacher(inputs, answer):
        return answer == ("many" if inputs.sum() > 10 else "few")

    training = nc.train(data=10 * bits(3), hidden=16, teacher=teacher, classes=["few", "many"])
    assert training.model.predict(10 * bits(3)).classes == ["many" if is_most else "few" for is_most in MAJORITY[1]]


def test_neutral_answers_are_neither_punished_nor_counted_as_good():
    def teacher(inputs, answer):
        return "neutral" if inputs[0] else "good" if answer == inputs[1] else "bad"

    training = nc.train(nc.parse(THRESHOLDS, seed=1), bits(2), teacher=teacher)
    assert (training.train.loss, training.train.accuracy) == (0, 0.5)
    assert training.model.predict(bits(2)).classes[:2] == [0, 1]


def test_a_teacher_must_give_a_verdict():
    with pytest.raises(nc.NeurocompError, match=r"not 0\.7"):
        nc.train(nc.parse(THRESHOLDS), bits(2), teacher=lambda inputs, answer: 0.7)


@pytest.mark.parametrize(
    ("start", "output", "message"),
    [("-0.5", "w @ x", r"'w' starts at -0\.5"), ("0.5", "sin(w @ x)", r"'y' \(line 4\) applies sin")],
)
def test_a_network_that_is_not_monotone_is_refused(start, output, message):
    circuit = nc.parse(f"input x[3]\ntarget t\nparam w[3] = {start}\noutput y = {output}")
    with pytest.raises(nc.NeurocompError, match=message):
        nc.train(circuit, MAJORITY, method="hebb")
