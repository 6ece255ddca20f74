import numpy as np
import pytest

import neurocomp as nc
from neurocomp.engines.learner import Learner
from tests.random_circuits import layers, page_for, random_circuit, random_machine, random_network, random_page


def account(lesson):
    arrays = [*lesson.weights.values(), *lesson.velocities.values()]
    return [array.tobytes() for array in arrays], repr(lesson.loss), lesson.overflows, lesson.ticks


def on_both_engines(circuit, machine, values, **options):
    learners = (Learner(circuit, machine, engine, seed=3) for engine in ("tokens", "compiled"))
    return [account(learner.learn(values, circuit.parameters, first_row=5, **options)) for learner in learners]


@pytest.mark.parametrize("engine", ["tokens", "compiled"])
@pytest.mark.parametrize("page", [1, 4])
def test_a_linear_model_follows_the_rule_with_momentum_and_decay(engine, page):
    rng = np.random.default_rng(0)
    x, t, w, velocity = rng.normal(size=(10, 3)), rng.normal(size=10), np.array([1.0, -1.0, 0.5]), np.zeros(3)
    circuit = nc.parse("input x[3]\ntarget t\nparam w[3] = 0\nloss E = (w @ x - t)**2 / 2")
    lesson = Learner(circuit, engine=engine).learn(
        {"x": x, "t": t}, {"w": w}, rate=0.1, page=page, momentum=0.5, decay=0.01
    )
    loss = 0.0
    for rows in np.split(np.arange(10), range(page, 10, page)):
        errors = x[rows] @ w - t[rows]
        loss += errors @ errors / 2
        velocity = 0.5 * velocity + 0.1 * (errors @ x[rows] / len(rows) + 0.01 * w)
        w = w - velocity
    np.testing.assert_allclose(
        [*lesson.weights["w"], *lesson.velocities["w"], lesson.loss], [*w, *velocity, loss], 1e-13
    )


@pytest.mark.parametrize("engine", ["tokens", "compiled"])
def test_each_page_waits_for_the_update_before_it(engine):
    # Forward: the product, the square. Backward: two multipliers. Update: a multiplier, a summator.
    circuit = nc.parse("input x\nparam w = 1\nloss E = (w * x)**2")
    learner = Learner(circuit, nc.Machine(in_flight=8), engine)
    assert learner.learn({"x": np.ones(5)}, {}, rate=0.1).ticks == 5 * (4 + 2)
    assert learner.learn({"x": np.ones(5)}, {}, rate=0.1, page=3).ticks == (4 + 2 + 2) + (4 + 1 + 2)


@pytest.mark.parametrize("seed", range(26))
def test_the_engines_learn_alike_on_random_circuits_and_machines(seed):
    machine = random_machine(seed, pools=False)
    if seed % 3 == 0:
        machine = machine.changed(weight_format="q8.24" if machine.number_format.is_fixed else "float64")
    options = {
        "rate": 0.3,
        "page": (1, 1, 1, 3)[seed % 4],
        "momentum": 0.5 * (seed % 2),
        "decay": 0.1 * (seed % 5 == 0),
    }
    tokens, compiled = on_both_engines(random_circuit(seed, steps=3), machine, random_page(seed, 7), **options)
    assert tokens == compiled


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize(
    "machine",
    [{}, {"format": "q2.10"}, {"format": "q2.6", "weight_format": "q2.14", "rounding": "stochastic"}, {"fan_in": 4}],
    ids=str,
)
def test_the_engines_learn_alike_on_layers_of_odd_widths(machine, transposed):
    rng = np.random.default_rng(1)
    values = {"x": rng.uniform(-1, 1, (4, 9)), "t": rng.uniform(-1, 1, (4, 3))}
    tokens, compiled = on_both_engines(layers((9, 37, 10, 1, 3), transposed), machine, values, rate=0.2, momentum=0.5)
    assert tokens == compiled


@pytest.mark.parametrize("seed", range(10))
def test_the_engines_learn_alike_on_random_networks(seed):
    circuit, machine = random_network(seed), {"format": ("float64", "q4.12")[seed % 2]}
    tokens, compiled = on_both_engines(circuit, machine, page_for(circuit, 3), rate=0.2, momentum=0.5 * (seed % 3 == 0))
    assert tokens == compiled


def test_a_gradient_reads_the_other_weight_as_it_was():
    circuit = nc.parse("input x\nparam a = 2\nparam b = 3\nloss E = a * b + x")
    lesson = Learner(circuit, engine="compiled").learn({"x": [0.0]}, {}, rate=1.0)
    assert (lesson.weights["a"], lesson.weights["b"]) == (2 - 3, 3 - 2)
