"""The machine's first and second derivatives against values that owe nothing to its rules."""

import numpy as np
import pytest

import neurocomp as nc
from neurocomp.verify import truth
from tests.random_circuits import moves, random_circuit, random_machine, random_page

MOVES = len(moves(nc.Builder()))
ENGINES = ["tokens", "compiled"]


def assert_right(found):
    assert found.passed, found
    assert {each.order for each in found.comparisons} == {0, 1, 2}
    assert max(each.error for each in found.comparisons if abs(each.exact) > 1e-12) < 1e-9, found


@pytest.mark.parametrize("seed", range(2 * MOVES))
def test_random_circuits_along_random_directions(seed, monkeypatch):
    monkeypatch.setattr(truth, "is_small", lambda problem: False)
    page = random_page(seed, 5) if seed >= MOVES else None
    assert_right(nc.check(random_circuit(seed, steps=8), page, engine="tokens", seed=seed))


@pytest.mark.parametrize("seed", range(MOVES))
def test_random_circuits_element_by_element(seed):
    found = nc.check(random_circuit(seed, steps=1), random_page(seed, 3) if seed % 2 else None, engine="tokens")
    assert found.method == "symbolic"
    assert_right(found)
    assert [each.machine for each in found.comparisons if "unused" in each.quantity] == [0, 0]


@pytest.mark.parametrize("seed", range(3))
def test_random_pages_on_the_compiled_engine(seed):
    assert_right(nc.check(random_circuit(seed, steps=12), random_page(seed, 530), engine="compiled"))


@pytest.mark.parametrize("seed", range(26))
def test_on_random_machines_every_error_is_rounding_or_overflow(seed, monkeypatch):
    monkeypatch.setattr(truth, "is_small", lambda problem: False)
    circuit, machine, page = random_circuit(seed), random_machine(seed), random_page(seed, 3) if seed % 3 else None
    found = nc.check(circuit, page, machine=machine, engine="tokens")
    assert {fault.kind for fault in found.faults} <= {"overflow", "not finite"}, found
    assert found.passed or nc.Emulator(circuit, machine, engine="tokens").run(page).overflows


@pytest.mark.parametrize("engine", ENGINES)
def test_the_textbooks_exact_column(engine):
    circuit = nc.load("textbook")
    emulator = nc.Emulator(circuit, engine=engine, wrt=["s1", "s2", "s3"], watch=["s1", "y1", "s2", "y2", "s3"])
    result = emulator.run()
    updated = nc.Emulator(circuit, engine=engine).run(rate=0.8).updated
    for value, printed in [
        (result.wires["s1"], "2.7 2.6"),
        (result.wires["y1"], "0.834795 0.826353"),
        (result.wires["s2"], "-4.14865 4.14865"),
        (result.wires["y2"], "0.0349278 0.965072"),
        (result.wires["s3"], "1.03493"),
        (result.outputs["y"], "0.887939"),
        (result.gradient["s3"], "0.156806"),
        (result.gradient["s2"], "0.00845692 0.00422846"),
        (result.gradient["s1"], "-0.000699788 -0.00109216"),
        (updated["w3"], "1.99562 0.878937"),
        (nc.Emulator(circuit, engine=engine).run(updated).outputs["y"], "0.862314"),
    ]:
        assert " ".join(f"{each:.6g}" for each in np.ravel(value)) == printed


def orders(body, x, engine):
    result = nc.Emulator(nc.parse(f"param x = {x!r}\n{body}"), engine=engine).run(along={"x": 1})
    return [result.loss, result.gradient["x"].item(), result.back_back["x"].item()]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("body", "x", "expected"),
    [
        ("b = x + x\nloss c = b + b", 3, [12, 4, 0]),
        ("loss y = x*x", 3, [9, 6, 2]),
        ("loss y = softplus(x)", 1000, [1000, 1, 0]),
        ("loss y = softplus(x)", -1000, [0, 0, 0]),
        ("loss y = sigmoid(x)", 1000, [1, 0, 0]),
        ("loss y = sigmoid(x)", -1000, [0, 0, 0]),
        ("loss y = x**0", 0, [1, 0, 0]),
        ("loss y = x**1", 0, [0, 1, 0]),
        ("loss y = x**2", 0, [0, 0, 2]),
    ],
)
def test_shared_values_tails_and_powers_at_zero(body, x, expected, engine):
    assert orders(body, x, engine) == expected


@pytest.mark.parametrize("engine", ENGINES)
def test_no_derivative_cancels_in_the_tails(engine):
    x = 37.42994775023705
    assert orders("loss y = softplus(x)", x, engine)[2] == pytest.approx(5.5511e-17, rel=1e-4, abs=0)
    assert orders("loss y = sigmoid(x)", x, engine)[1:] == pytest.approx([np.exp(-x), -np.exp(-x)], rel=1e-14, abs=0)
    tail = 4 * np.exp(-2 * x)
    assert orders("loss y = tanh(x)", x, engine)[1:] == pytest.approx([tail, -2 * tail], rel=1e-14, abs=0)


@pytest.mark.parametrize("engine", ENGINES)
def test_the_first_value_that_is_not_finite_is_named(engine):
    result = nc.Emulator(nc.parse("param x = 0\nr = sqrt(x*x)\nloss E = r**2"), engine=engine).run()
    # The branch point fires at tick 0 and the multiplier at 1, so the root latches its infinite slope at 2.
    assert (result.first_not_finite.automaton, result.first_not_finite.tick) == ("slope(r)", 2)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_gradient_in_the_loss_against_its_closed_form(engine):
    # E = (3x² + 2x)², which is 9x⁴ + 12x³ + 4x².
    assert orders("u = x**3 + x*x\nloss E = grad(u, x)**2", 2, engine) == [256, 448, 584]
