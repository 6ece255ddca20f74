import numpy as np
import pytest

import neurocomp as nc
from tests.language.running import run, value


def test_sources_have_roles_shapes_and_values():
    circuit = nc.parse("input x[2, 3]\ntarget t = 1\nparam w[2] = 0.5, v = [[1], [2]]\noutput x")
    described = {name: (source.role, source.shape, source.has_value) for name, source in circuit.sources.items()}
    assert described == {
        "x": ("input", (2, 3), False),
        "t": ("target", (), True),
        "w": ("param", (2,), True),
        "v": ("param", (2, 1), True),
    }
    assert circuit.value("w").tolist() == [0.5, 0.5]


def test_a_long_list_keeps_every_bit():
    numbers = np.random.default_rng(0).normal(size=(3, 40)) * np.logspace(-300, 300, 40)
    assert (nc.parse(f"param w = {numbers.tolist()}\noutput w").value("w") == numbers).all()
    assert value(f"arange(20)[{[*range(18)]}] - {[*range(18)]}").tolist() == [0] * 18


def test_draws_follow_their_distributions_and_the_seed():
    text = "param u[4000] ~ uniform(2, 4)\nparam n[4000] ~ normal(-1, 3)\noutput u"
    u, n = nc.parse(text).parameters.values()
    assert (u.min(), u.max(), n.mean(), n.std()) == pytest.approx((2, 4, -1, 3), rel=0.1)
    assert (nc.parse("param more ~ normal(0, 1)\n" + text, seed=0).value("n") == n).all()
    assert not (nc.parse(text, seed=1).value("n") == n).any()


def test_constants_are_overridden_before_building():
    text = "const n = 2\nconst m = 2 * n\nconst k[m] = 1\nparam x[m] = 3\noutput y = k @ x"
    assert run(text).outputs["y"] == 12
    assert run(text, constants={"n": 5}).outputs["y"] == 30
    assert run(text, constants={"k": [1, 0, 0, 2]}).outputs["y"] == 9


def test_a_loop_keeps_a_names_earlier_values():
    circuit = nc.parse("param a = 2\nh = 1\nfor k in range(1, 4) {\n  h = h * a + k\n}\noutput h")
    result = nc.Emulator(circuit, watch=["h.0", "h.1", "h.2"]).run()
    assert [*result.wires.values(), result.outputs["h"]] == [1, 3, 8, 19]
    # h = a³ + a² + 2a + 3
    assert result.gradient["a"] == 12 + 4 + 2


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("h = 0; for k in range(5, 0, -2) { h += k * x[0] }", 9),
        ("h = x; for k in range(0) { h = 0 }", [1, 2, 3]),
        ("h = 0; for i in range(3) { for j in range(i) { h += x[i] * x[j] } }", 11),
        ("h = 1; for row in [x, 2 * x]\n{\nh *= sum(row)\n}", 72),
        ("h = x; h -= 1; h /= 2", [0, 0.5, 1]),
        ("h = zeros(3); h[1] = x[2]; h[-1] += 5", [0, 3, 5]),
        ("h = x; for k in range(1, 3) { h[k] = h[k] + h[k - 1] }", [1, 3, 6]),
        ("h = x; h[1:] = h[:-1]", [1, 1, 2]),
        ("h = x; h[[0, 2]] = 7; h = h + x", [8, 4, 10]),
        ("h = zeros(2, 3); h[0] = x; h[1][2] = 4; h[:, 0] = [8, 9]", [[8, 2, 3], [9, 0, 4]]),
        ("g = x; g[0] = 5; h = g; g[1] = 6", [5, 2, 3]),
        ("g = x; g[0] = 5; h = g[:2]; g[1] = 6", [5, 2]),
        ("g = x; g[0] = 5; h = 0; for item in g { g[2] = 0; h += item }", 10),
        ("h = (x[0] +  # a comment\n\n x[1])", 3),
        ("sum = 2; μ = sum * sum(x); h = μ", 12),
    ],
)
def test_assignments_and_loops(lines, expected):
    assert value("h", f"input x = [1, 2, 3]\n{lines}").tolist() == expected


def test_outputs_and_a_loss_by_name():
    result = run("param a = 3\nconst c = 2\ns = a * a\noutput s, a, c\nloss s")
    assert (dict(result.outputs), result.loss) == ({"s": 9, "a": 3, "c": 2}, 9)


def test_a_converter_is_derived_twice():
    result = run("const k = 2\nconverter f(s) = s**k\nconverter g(s) = f(s) * s\nparam a = 2\nloss E = g(a)")
    assert (result.loss, result.gradient["a"], result.back_back["a"]) == (8, 12, 12 * 12)


def test_a_converter_of_two_arguments():
    lines = "converter f(p, q) = p * q**2\nparam a = 2, b = 3\nloss E = f(a, b)"
    assert dict(run(lines).gradient) == {"a": 9, "b": 12}
    assert dict(run(f"{lines}\nderivative f(p, q) = q, 10 * p").gradient) == {"a": 3, "b": 20}


def test_a_declared_derivative_is_used_and_may_call_its_converter():
    result = run("param a = 0\nloss E = sigmoid(a)\nderivative sigmoid(s) = sigmoid(s) * (1 + sigmoid(s))")
    assert (result.loss, result.gradient["a"]) == (0.5, 0.75)


def test_a_function_of_a_gradient_is_a_loss():
    result = run("param w = [1, 2]\nf = sum(w**3)\noutput g = grad(f, w)\nloss E = g @ g / 2")
    assert result.outputs["g"].tolist() == [3, 12]
    assert result.gradient["w"].tolist() == [6 * 3, 12 * 12]
    assert value("grad(grad(grad(a**4, a), a), a)", "param a = 2") == 48


def test_banks_know_their_lines():
    banks = nc.parse("param a = 1\n\n# note\nh = sin(a)\noutput y = exp(h)").graph.banks
    assert [(bank.name, bank.line) for bank in banks] == [("a", 1), ("h", 4), ("y", 5)]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", " \t\n\n  ").rstrip(),
        lambda text: text.replace(" ", "\u00a0"),
        lambda text: text.replace("-", "−").replace(" * ", " × ").replace("**", "^"),
    ],
)
def test_a_file_as_it_is_saved_or_pasted(change, tmp_path):
    clean = nc.load("textbook")
    (tmp_path / "c.circuit").write_bytes(change(clean.text).encode() + b" # caf\xe9")
    assert nc.Emulator(nc.load(tmp_path / "c.circuit")).run().loss == nc.Emulator(clean).run().loss


@pytest.mark.parametrize(
    ("text", "loss", "slope", "curvature"),
    [
        (
            "param a = 2\nh0 = a\n" + "".join(f"h{k + 1} = -h{k}\n" for k in range(10_000)) + "loss E = h10000 * a",
            4,
            4,
            2,
        ),
        ("param a = 2\nloss E = " + " + ".join(["a * a"] * 3000), 12_000, 12_000, 6000),
        ("param a = 2\nloss E = " + "abs(" * 3000 + "a * a" + ")" * 3000, 4, 4, 2),
    ],
    ids=["chain", "sum", "nest"],
)
def test_long_circuits_are_dualised_twice_and_run(text, loss, slope, curvature):
    result = run(text)
    assert (result.loss, result.gradient["a"], result.back_back["a"]) == (loss, slope, curvature * slope)
