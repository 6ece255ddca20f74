import math

import numpy as np
import pytest

import neurocomp as nc
from neurocomp.circuit.graph import Kind
from tests.circuit.test_builder import counts
from tests.random_circuits import random_circuit, random_page


@pytest.mark.parametrize("seed", range(26))
def test_dual_cycles_hold_no_converters_and_only_branch_points_have_several_readers(seed):
    circuit = nc.dual(nc.dual(random_circuit(seed)))
    assert circuit.counts["backward"]["converter"] == circuit.counts["back_back"]["converter"] == 0
    graph = circuit.graph
    readers = np.bincount(graph.writers[graph.carries_tokens], minlength=len(graph))
    assert set(graph.kinds[readers > 1].tolist()) == {Kind.BRANCH}
    assert (graph.writers < graph.readers).all()


@pytest.mark.parametrize("seed", range(4))
def test_a_cycle_does_not_depend_on_those_after_it(seed):
    results = [nc.Emulator(random_circuit(seed), cycles=last).run() for last in ("forward", "backward", "back-back")]
    assert results[0].automata["forward"] == results[2].automata["forward"]
    assert results[1].automata["backward"] == results[2].automata["backward"]
    assert (results[0].ticks.forward, results[1].ticks.backward) == results[2].ticks[:2]


def test_branch_points_and_summators_change_places():
    # Forward: one branch point feeds three converters, which feed one summator.
    circuit = nc.dual(nc.parse("input x = 1\noutput y = sin(x) + cos(x) - exp(x)"))
    assert (counts(circuit), counts(circuit, "backward")) == ((0, 1, 1, 3), (3, 1, 1, 0))


def test_paths_that_reach_nothing_wanted_are_left_out():
    circuit = nc.parse("input x[5] = 1\nparam w[5] = 2\noutput y = w @ x")
    assert counts(nc.dual(circuit), "backward")[0] == 5
    assert counts(nc.dual(circuit, ["w", "x"]), "backward")[0] == 10


def test_the_dual_can_be_taken_a_third_time():
    # Each later dual is fed the result before it: g = f', then f'' g, then that times its own derivative.
    x = 0.7
    derivatives = nc.Emulator(nc.dual(nc.dual(nc.dual(nc.parse(f"input x = {x}\noutput y = x**4"))))).run().derivatives
    assert [each["x"] for each in derivatives] == pytest.approx([4 * x**3, 48 * x**5, 48 * x**5 * 240 * x**4], 1e-14)


def test_each_dual_may_be_by_something_else():
    circuit = nc.dual(nc.dual(nc.parse("param a = 2\nparam b = 5\nloss E = a**3 * b"), "b"), "a")
    result = nc.Emulator(circuit).run()
    assert (result.gradient, result.back_back) == ({"b": 8}, {"a": 12 * 8})
    assert nc.Emulator(circuit).run(along={"b": 1}).back_back == {"a": 12}


def test_a_power_with_a_learnt_exponent_has_second_derivatives_at_zero():
    result = nc.Emulator(nc.parse("param x = 0\nparam w = 2\nloss E = x**w")).run(along={"x": 1, "w": 1})
    assert result.back_back == {"x": 2, "w": 0}


@pytest.mark.parametrize("name", ["w", "v"])
def test_no_derivative_is_taken_by_a_constant(name):
    circuit = nc.parse("input x = 2\nw = 3\nv = [x, 4]\nu = [x, x * x]\noutput y = w * (v @ u)")
    assert nc.Emulator(circuit, wrt="u").run().gradient["u"][1] == 12
    with pytest.raises(nc.NeurocompError, match=f"'{name}' holds a constant"):
        nc.Emulator(circuit, wrt=name)


def test_a_fed_dual_gives_a_vector_times_the_jacobian():
    circuit = nc.dual(nc.parse("input x[2] = [2, 3]\noutput y = [x[0] * x[1], sin(x[0])]"), fed=True)
    gradient = nc.Emulator(circuit).run({"mu(y)": [10, 1]}).gradient["x"]
    assert gradient == pytest.approx([30 + math.cos(2), 20], 1e-15)


def test_a_function_of_the_gradient_can_be_a_loss():
    result = nc.Emulator(nc.parse("param w = 2\nE = w**3\nloss F = sin(grad(E, w))")).run()
    assert result.gradient["w"] == pytest.approx(12 * math.cos(12), 1e-15)


def test_a_page_is_fed_its_whole_gradient():
    circuit, page = random_circuit(0), random_page(0, 5)
    emulator = nc.Emulator(circuit)
    whole = emulator.run(page)
    rows = [emulator.run({"x": x, "t": t}, along=whole.gradient) for x, t in zip(*page.values(), strict=True)]
    for name in whole.gradient:
        np.testing.assert_allclose(whole.gradient[name], sum(row.gradient[name] for row in rows), atol=1e-13)
        np.testing.assert_allclose(whole.back_back[name], sum(row.back_back[name] for row in rows), atol=1e-12)
    assert whole.ticks.total == 5 * (2 * whole.ticks.forward + 2 * whole.ticks.backward + whole.ticks.back_back)


def test_a_long_chain_dualises_twice_and_runs():
    b, links, factor = nc.Builder(), 10_000, 1.0001
    signal = b.input("x", value=1.0)
    for _ in range(links):
        signal = signal * factor
    b.loss("E", signal**2 / 2)
    result = nc.Emulator(b.build()).run()
    assert (result.gradient["x"], result.back_back["x"]) == pytest.approx(
        [factor ** (2 * links), factor ** (4 * links)]
    )
    assert result.ticks.forward == links + 2
