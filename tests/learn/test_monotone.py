import numpy as np
import pytest

import neurocomp as nc

HEAD = "input x[2] = 0.5\nparam w[2] = 0.5\n"


@pytest.mark.parametrize(
    "body",
    [
        "output y = step(w @ x - 1)",
        "output y = sigmoid(3 * max(x[0], w[1])) * sqrt(x[1]) + x[0]**3",
        "output y = 1 - (1 - x) * (1 - w)",
        "output y = x / (3 - w)",
        "output y = (x - 1)**3 + abs(w)**2",
        "converter fire(s) = step(s - 1)\noutput y = fire(w @ x)",
    ],
)
def test_monotone_circuits(body):
    assert str(nc.monotone(nc.parse(HEAD + body))) == "monotone"


@pytest.mark.parametrize(
    ("body", "automaton", "reason"),
    [
        ("d = x[0] - x[1]\noutput y = sigmoid(d)", "d", "subtracts"),
        ("p = w * (x - 0.5)\noutput y = sum(p)", "p[0]", "can be negative"),
        ("h = abs(x - 0.5)\noutput y = w @ h", "h[0]", "applies abs"),
        ("r = w[0] / (1 + x[0])\noutput y = exp(r)", "r", "applies"),
        ("output y = (x[0] - 0.5)**2", "y", "applies"),
    ],
)
def test_the_automaton_at_fault_is_named(body, automaton, reason):
    monotony = nc.monotone(nc.parse(HEAD + body))
    assert not monotony
    assert (monotony.automaton, monotony.line) == (automaton, 3)
    assert reason in monotony.reason


def test_the_sources_and_their_ranges_can_be_chosen():
    rails = nc.parse(HEAD + "output y = w[0] * x[0] + w[1] * (1 - x[0])")
    assert not nc.monotone(rails)
    assert nc.monotone(rails, wrt="w")
    assert not nc.monotone(rails, wrt="w", within={"x": (0, 2)})


def test_a_converter_that_only_sampling_clears_is_named():
    circuit = nc.parse(HEAD + "converter soft(s) = s / (1 + abs(s))\noutput y = soft(w @ x - 1)")
    assert str(nc.monotone(circuit)) == "monotone (by sampling soft)"


def test_what_is_called_monotone_never_falls():
    rng = np.random.default_rng(0)
    forms = ["({} + {})", "({} - {})", "({} * {})", "({} / {})", "max({}, {})", "min({}, {})", "({} ** {})"]
    forms += ["tanh({})", "abs({})", "({})**2", "({})**3", "step({})", "sin({})", "(-{})", "exp({})", "relu({})"]
    low = rng.random((200, 2))
    high = low + (1 - low) * rng.random((200, 2)) * rng.integers(2, size=(200, 2))
    cleared = 0
    for _ in range(400):
        terms = ["x[0]", "x[1]", "(x[0] - 0.5)", "(2 - x[1])"]
        for form in rng.choice(forms, 2):
            terms.append(form.format(terms[-1], rng.choice(terms)))
        circuit = nc.parse(f"input x[2] = 0.5\noutput y = {terms[-1]}")
        if nc.monotone(circuit):
            cleared += 1
            before, after = (nc.Emulator(circuit, cycles="forward").run({"x": x}).outputs["y"] for x in (low, high))
            assert not np.any(after < before - 1e-12), terms[-1]
    assert cleared > 10
