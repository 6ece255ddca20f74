"""`check` passes what is right, and names the culprit of what is not."""

from dataclasses import replace

import numpy as np
import pytest

import neurocomp as nc
from neurocomp.circuit import primitives
from neurocomp.circuit.graph import Kind
from neurocomp.circuit.terms import Term
from neurocomp.hardware.arithmetic import Arithmetic
from neurocomp.verify import posing, truth
from tests.command_line import neurocomp, refusal

WRONG_SIGMOID = "converter f(s) = 1 / (1 + exp(-s))\nderivative f(s) = f(s) * (1 + f(s))\n"
NEURON = "input x = 0.7\nparam w = -0.9\nloss E = {}(w*x)\n"
LAYERS = """
input x[12] = sin(arange(12))
param w[20, 12] ~ normal(0, 0.3)
param v[20] ~ normal(0, 0.3)
h = {}(w @ x)
loss E = (v @ h - 1)**2
"""


@pytest.fixture(params=["symbolic", "directional"])
def method(request, monkeypatch):
    if request.param == "directional":
        monkeypatch.setattr(truth, "is_small", lambda problem: False)
    return request.param


def check(text, *values, **options):
    return nc.check(nc.parse(text), *values, **options)


def verdicts(found):
    return {each.verdict for each in found.comparisons}


def culprits(found):
    return [(fault.kind, fault.culprit) for fault in found.faults]


@pytest.mark.parametrize("name", ["textbook", "neuron", "xor", "rosenbrock", "broyden", "digits"])
def test_the_shipped_circuits_pass(name):
    outcome = neurocomp("check", name, "--json")
    assert (outcome.status, outcome.json["passed"]) == (0, True)
    assert {each["verdict"] for each in outcome.json["comparisons"]} == {"right"}
    assert {each["order"] for each in outcome.json["comparisons"]} == {0, 1, 2}
    assert outcome.json["method"] == ("directional" if name == "digits" else "symbolic")


def test_a_short_formula_is_shown_with_both_values():
    found = check("input x = 0.5\noutput y = sin(x**2)")
    _, first, second = found.comparisons
    assert (first.quantity, first.formula) == ("grad(x)", "2*x*cos(x**2)")
    assert first.exact == pytest.approx(np.cos(0.25), rel=1e-15)
    assert second.exact == pytest.approx((2 * np.cos(0.25) - np.sin(0.25)) * np.cos(0.25), rel=1e-15)
    assert "2*x*cos(x**2)" in str(found)
    assert "2*x*cos(x**2)" in found._repr_html_()


def test_formulas_use_the_names_of_wires():
    found = nc.check("textbook")
    assert found.comparisons[1].formula == "grad(s1[0])*x[0]"
    assert dict(found.steps)["grad(y1[0])"] == "grad(s2[0])*w2[0, 0] + grad(s2[1])*w2[1, 0]"


def test_the_textbooks_wrong_sigmoid_fails(tmp_path, method):
    path = tmp_path / "wrong.circuit"
    path.write_text(WRONG_SIGMOID + NEURON.format("f"))
    outcome = neurocomp("check", path)
    assert outcome.status == 1
    f = 1 / (1 + np.exp(0.63))
    assert f"derivative of 'f' is wrong, in E: f'(-0.63) is {f * (1 - f):.6g}, not {f * (1 + f):.6g}" in outcome.out
    assert [each.verdict for each in nc.check(path).comparisons] == ["right", "wrong", "wrong"]


def test_only_the_wrong_converter_of_a_large_circuit_is_blamed():
    right = "converter g(s) = s / (1 + abs(s))\nderivative g(s) = 1 / (1 + abs(s))**2\n"
    found = check(right + WRONG_SIGMOID + LAYERS.format("g(f(w @ x)) + tanh"))
    assert (found.method, culprits(found)) == ("directional", [("rule", "f")])
    assert [each.quantity for each in found.comparisons if each.order == 1 and each.verdict == "wrong"] == ["u·grad(w)"]


@pytest.mark.parametrize(
    ("value", "slope", "at"),
    [
        ("s**3", "2*s", 0),  # right at this point, and the gradient is 0
        ("s**2", "2*s*(1 + 1e-10)", 0.3),
        ("sigmoid(s)", "f(s)*(1 + f(s))", -60),  # too close to tell in float64
        ("abs(s)", "1", 3),
        ("step(s)", "1", 0.5),
    ],
)
def test_a_rule_that_is_nearly_or_locally_right_fails(value, slope, at, method):
    found = check(f"converter f(s) = {value}\nderivative f(s) = {slope}\nparam x = {at}\nloss E = f(x)")
    assert culprits(found) == [("rule", "f")]


@pytest.mark.parametrize(
    ("value", "slope"),
    [
        ("sigmoid(s)", "f(s)*(1 - f(s))"),
        ("1/(1 + exp(-0.6*s))", "0.6*f(s)*(1 - f(s))"),
        ("tanh(s)", "1 - f(s)**2"),
        ("abs(s)**(1/3)", "f(s) / (3*s)"),
        ("0.1*s**3 - 0.3*s", "0.3*(s**2 - 1)"),
        ("log(s)", "1/s"),
        ("max(s, 0.1*s)", "0.1 + 0.9*step(s)"),
    ],
)
@pytest.mark.parametrize("at", [1, 1e-9, 40])
def test_a_right_rule_passes_however_it_is_written(value, slope, at):
    found = check(f"converter f(s) = {value}\nderivative f(s) = {slope}\nparam x = {at}\nloss E = f(x)")
    assert found.passed, found


def test_the_wrong_port_of_a_converter_is_named():
    found = check("converter f(a, b) = a*b**2\nderivative f(a, b) = b**2, a*b\nparam x = 2\nloss E = f(x, x + 1)")
    assert "f'₂(2, 3) is 12, not 6" in found.faults[0].message


def test_a_wrong_rule_inside_grad_is_found():
    found = check(WRONG_SIGMOID + "input x = 0.3\nparam w = 2\nu = f(x)\nloss E = (w*grad(u, x))**2")
    assert culprits(found) == [("rule", "f")]


def test_a_rule_that_is_wrong_in_one_row_of_a_page_is_found():
    narrow = "converter f(s) = s**2\nderivative f(s) = 2*s + step(s - 0.50001)*step(0.50002 - s)\n"
    rows = np.linspace(0, 1, 3000)
    rows[1234] = 0.500015
    found = check(narrow + "input x\nparam w = 1\nloss E = f(w*x)", {"x": rows}, cycles="backward")
    assert "row 1234" in found.faults[0].message


def test_a_wrong_built_in_rule_is_found(monkeypatch, method):
    monkeypatch.setitem(
        primitives.PRIMITIVES, "cos", primitives.PRIMITIVES["cos"]._replace(partials=lambda x: (Term("sin", x),))
    )
    found = check("converter f(s) = sin(s)\n" + NEURON.format("f"))
    assert "built-in second derivative of 'f'" in found.faults[0].message
    assert [each.verdict for each in found.comparisons] == ["right", "right", "wrong"]


@pytest.mark.parametrize("number_format", ["float64", "q8.8"])
@pytest.mark.parametrize(
    ("depth", "bank", "wire"),
    [(1, "back(s2.mul).right", "y1[0]"), (2, "back2(back(s2.mul).right).left", "back(s2)[0]")],
)
def test_a_miswired_dual_names_the_wire(depth, bank, wire, number_format, method):
    circuit = nc.load("textbook")
    for _ in range(depth):
        circuit = nc.dual(circuit)
    graph = circuit.graph
    automaton = graph.members([each.name for each in graph.banks].index(bank)).start
    signs = graph.signs.copy()
    signs[graph.ports(automaton).stop - 1] *= -1
    found = nc.check(replace(circuit, graph=replace(graph, signs=signs)), machine=nc.Machine(format=number_format))
    assert graph.kinds[automaton] == Kind.MULTIPLIER
    assert [(kind, name.replace(".branch", "")) for kind, name in culprits(found)] == [("wire", wire)]


@pytest.mark.parametrize(("number_format", "factor"), [("float32", 1 + 1e-6), ("q8.8", 1.03)])
def test_a_multiplier_that_is_slightly_off_is_not_called_rounding(monkeypatch, number_format, factor):
    monkeypatch.setattr(Arithmetic, "multiply", lambda self, a, b, noise: self.hold(a * b * factor, noise))
    found = check(NEURON.format("tanh"), machine=nc.Machine(format=number_format), engine="tokens")
    assert culprits(found) == [("automaton", "E.mul")]


def test_an_inaccurate_function_is_not_called_rounding(monkeypatch):
    sine = primitives.PRIMITIVES["sin"]
    monkeypatch.setitem(primitives.PRIMITIVES, "sin", sine._replace(value=lambda ops, x: sine.value(ops, x) + 1e-10))
    assert culprits(check("converter f(s) = sin(s)\n" + NEURON.format("f"), engine="tokens")) == [("automaton", "f")]


@pytest.mark.parametrize("function", ["relu", "abs", "step"])
def test_a_kink_is_called_a_kink(function, method):
    at_kink, beside = (check(f"input x = {x}\noutput y = {function}(x)") for x in (0, 1e-9))
    assert at_kink.passed
    assert [(kink.automaton, kink.converter) for kink in at_kink.kinks] == [("y", function)]
    assert f"kink of {function}" in str(at_kink)
    assert (verdicts(beside), beside.kinks) == ({"right"}, [])


@pytest.mark.parametrize("x", [0, 1e-9, -1e-9])
@pytest.mark.parametrize(("value", "slope"), [("relu(s)", "2*step(s)"), ("relu(s)", "1"), ("abs(s)", "step(s)")])
def test_a_wrong_rule_fails_at_a_kink_too(value, slope, x):
    found = check(f"converter f(s) = {value}\nderivative f(s) = {slope}\ninput x = {x}\noutput y = f(x)")
    assert culprits(found) == [("rule", "f")]


@pytest.mark.parametrize(("slope", "passes"), [("1 - step(-s)", True), ("step(s) + 5*(1 - step(abs(s)))", False)])
def test_at_a_kink_a_rule_may_take_any_slope_between_the_sides(slope, passes, method):
    found = check(f"converter f(s) = relu(s)\nderivative f(s) = {slope}\ninput x = 0\noutput y = f(x)")
    assert (found.passed, found.comparisons[1].verdict) == (passes, "kink" if passes else "wrong")


def test_ties_that_no_derivative_passes_through_are_no_kinks():
    assert check("input x = 0\nparam w[3] = 1\nloss E = logsumexp(w) * (1 + relu(x))").kinks == []


def test_rounding_onto_a_kink_is_called_a_kink():
    found = check("input x = 1e-9\noutput y = relu(x)", machine=nc.Machine(format="q8.8"))
    assert found.passed
    assert [kink.by_rounding for kink in found.kinks] == [True]


@pytest.mark.parametrize(("number_format", "unit"), [("float32", 2**-24), ("q8.8", 2**-9), ("bfloat16", 2**-9)])
def test_rounding_error_is_told_from_a_wrong_derivative(number_format, unit, method):
    machine = nc.Machine(format=number_format)
    right = check(NEURON.format("tanh"), machine=machine)
    assert (right.passed, verdicts(right)) == (True, {"rounding"})
    true = 0.7 / np.cosh(0.63) ** 2
    given = nc.Emulator(nc.parse(NEURON.format("tanh")), machine).run().gradient["w"]
    assert right.rounding["gradient"] == pytest.approx(abs(given - true) / true, rel=1e-6)
    assert right.rounding["gradient"] < 8 * unit
    # This rule is wrong by far less than the format can show.
    nearly = "converter f(s) = tanh(s)\nderivative f(s) = 1.000000001 * (1 - f(s)**2)\n"
    assert culprits(check(nearly + NEURON.format("f"), machine=machine)) == [("rule", "f")]


def test_an_overflow_is_not_called_rounding():
    found = check("input x = 3\nparam w = 3\ns = w*x\nloss E = s*w", machine=nc.Machine(format="q4.4"))
    assert culprits(found) == [("overflow", "s")]
    assert "q4.4 cannot hold 9" in str(found)


def test_saturating_by_one_step_is_rounding():
    assert check("input x = 0.5\nparam w = 0.25\nloss E = tanh(w*x)", machine=nc.Machine(format="q1.7")).passed


@pytest.mark.parametrize(
    "text",
    [
        "param x = 1e-7\nloss E = (1 - cos(x)) / x**2",
        "param x[2] = [1.0000000001, 1]\nloss E = 100 * (x[1] - x[0]**2)**2 + (1 - x[0])**2",
        "param x = 0.3\nh = x\nfor k in range(150) { h = 3.9*h*(1 - h) }\nloss E = h",
    ],
)
def test_cancellation_and_chaos_in_float64_are_rounding(text, method):
    found = check(text)
    assert found.passed, found
    assert "rounding" in verdicts(found)


@pytest.mark.parametrize(
    "text",
    [
        "param x = 37.42994775023705\nloss E = softplus(x)",
        "param x = 300\nloss E = sigmoid(x)",
        "param x[2] = [-1000, 1000]\nloss E = sum(softplus(x) + sigmoid(x) + tanh(x))",
        "param x = 0\nloss E = x**0 + x**1 + x**2 + x**3",
        "param x = 0\nloss E = x**2.5 + x",
        "param x = 1e-40\nloss E = sqrt(x)",
        "param x = 1e40\nloss E = log(x) + sin(x)",
        "input x = 0\nparam w = 1.5\nloss E = x**w + w**2",
        "param x = 2\nparam unused = 1\nloss E = x - x",
        "input x = 0.4\nparam w[2] = [1, 2]\nu = w[0]*tanh(w[1]*x)\nloss E = (grad(u, x) - u)**2",
        "param w[3] = [800, 799, -5]\nloss E = -log(softmax(w)[1])",
    ],
)
def test_tails_edges_and_gradients_in_the_loss(text, method):
    assert verdicts(check(text)) == {"right"}


def test_a_value_that_is_not_finite_is_named(method):
    found = check("param x = 0\nr = sqrt(x*x)\nloss E = r**2")
    assert culprits(found) == [("not finite", "slope(r)")]
    assert "tick" in found.faults[0].message


def test_a_formula_without_a_value_fails_in_fixed_point_too():
    assert not check("param x = -1\nloss E = log(x)", machine=nc.Machine(format="q8.8")).passed


def test_a_zero_gradient_does_not_leave_back_back_unchecked():
    found = check("param x = 1\nloss E = (x - 1)**2")
    assert found.passed
    assert found.comparisons[-1].exact != 0


@pytest.mark.parametrize("number_format", ["float64", "float32"])
@pytest.mark.parametrize(
    "options",
    [
        {"wrt": ["x", "s", "w"]},
        {"along": {"w": [1, -2]}},
        {"decay": 0.25},
        {"cycles": "backward"},
        {"engine": "compiled"},
    ],
)
@pytest.mark.parametrize("rows", [None, 3])
def test_the_options_of_a_run(options, rows, number_format, method):
    page = {} if rows is None else {"x": np.arange(6).reshape(3, 2) / 5, "t": [0, 1, 0.5]}
    found = nc.check("neuron", page, machine=nc.Machine(format=number_format, fan_in=2), **options)
    assert found.passed, found
    assert number_format == "float32" or verdicts(found) == {"right"}


def test_circuits_with_their_own_duals_or_without_values():
    assert nc.check(nc.dual(nc.dual(nc.load("broyden"), fed=True), fed=True)).passed
    assert nc.check(nc.dual(nc.dual(nc.dual(nc.load("neuron"))))).passed
    assert nc.check(nc.dual(nc.dual(nc.load("neuron"), "w"), "b")).passed
    assert nc.check(nc.dual(nc.dual(nc.load("neuron"), "w", fed=True), "b", fed=True)).passed
    found = check("input x[2]\noutput y = x * x[::-1]")
    assert found.passed
    assert len(found.notes) == 2


def test_a_long_page_is_sampled_and_says_so(monkeypatch):
    monkeypatch.setattr(posing, "CELLS", 200)
    found = nc.check("neuron", {"x": np.ones((500, 2)), "t": np.zeros(500)})
    assert found.passed
    assert f"{found.rows} of its 500 rows" in str(found)


def test_a_table(tmp_path):
    (tmp_path / "xor.csv").write_text("a,b,t\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n")
    outcome = neurocomp("check", "xor", "--data", tmp_path / "xor.csv", "--format", "q4.12", "--json")
    assert (outcome.status, outcome.json["rows"]) == (0, 4)


def test_names_stay_text():
    b = nc.Builder("</pre><script>")
    b.loss("\x1b[2J<b>", b.param("__import__('os')", value=2.0) ** 2)
    found = nc.check(b.build())
    assert found.comparisons[1].formula == "2*__import__('os')"
    assert "\x1b" not in str(found)
    assert "<script>" not in found._repr_html_()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--cycles", "forward"], "no derivatives to check"),
        (["--cycles", "bakward"], "Did you mean 'backward'"),
        (["--rate", "0.1"], "--expect"),
        (["--wrt", "w9"], "no value named 'w9'"),
        (["--set", "x=[[1,2,3],[4,5,6]]"], "target 't'"),
        (["--cycles", "backward", "--along", "w3=1"], "switched off"),
    ],
)
def test_options_that_make_no_sense(words, message):
    assert message in refusal("check", "textbook", *words)


@pytest.mark.parametrize("wrt", [None, ["x", "b"], ["s", "v"]])
@pytest.mark.parametrize("layer", ["w @ x + b", "b - w @ x", "x @ w.T + w @ x", "sum(w * x) * b", "(w + x[0]) @ x"])
def test_dense_layers_over_a_page(layer, wrt):
    weights = "param w[5, 4] ~ normal(0, 1)\nparam b[5] = 0.3\nparam v[4, 5] ~ normal(0, 1)"
    text = f"input x[4]\n{weights}\ns = {layer}\nloss E = logsumexp(v @ tanh(s))"
    page = {"x": np.random.default_rng(0).normal(size=(6, 4))}
    assert verdicts(check(text, page, wrt=wrt, engine="tokens")) == {"right"}


@pytest.mark.parametrize("field", ["loss", "derivatives"])
def test_a_figure_that_is_misreported_is_not_called_rounding(monkeypatch, field):
    def misreporting(self, *values, run=nc.Emulator.run, **options):
        result = run(self, *values, **options)
        first, second = result.derivatives
        wrong = {"loss": result.loss * 1.001, "derivatives": [first, {"w": second["w"] * 1.001}]}
        return replace(result, **{field: wrong[field]})

    monkeypatch.setattr(nc.Emulator, "run", misreporting)
    assert culprits(check(NEURON.format("tanh"))) == [("automaton", "E" if field == "loss" else "w")]


def test_a_difference_is_written_with_its_positive_term_first():
    assert nc.check("neuron").comparisons[0].formula == "(y - t)**2/2"
