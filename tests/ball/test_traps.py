"""Each of these would give a false proof to a careless method."""

import ctypes
import ctypes.util
import platform

import mpmath
import numpy as np
import pytest
from mpmath import mpf

import neurocomp as nc
from tests.ball.truth import holds, is_left_open, largest_radius


def equation(text, start=1, above=""):
    return nc.parse(f"{above}\nparam x = {start}\noutput b = {text}")


def loss(text, start=1, above=""):
    return nc.parse(f"{above}\nparam x = {start}\nloss E = {text}")


def every_way(circuit, low, high, function=nc.solve):
    middle = {"x": low + 0.53 * (high - low)}
    return [
        function(circuit, start=middle),
        function(circuit, start=middle, ball=(high - low) / 2),
        function(circuit, within={"x": (low, high)}, budget=3000),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "1 / x",
        "x**-1",
        "x**-3 + x",
        "step(x) - 0.5",
        "x + 2*step(x) - 1",
        "x * x / x",
        "x + 0 / x",
        "x + 0.5 + 0 * log(x)",
        "x + 0.5 + sqrt(x) - sqrt(x)",
        "x + 0.5 + x**0.5 * 0",
        "atan(1 / x)",
        "tanh(1 / x) + x",
        "x*x + 1e-300",
        "abs(x) + 1e-200",
        "exp(-1000 - x)",
        "1 / exp(1000 + x)",
        "grad(abs(x - 0.1), x) + 0.5",
        "grad(log(x) + 2*x, x)",
        "log(x)**0 + 2*x",
    ],
)
def test_no_zero_is_invented(text):
    for answer in every_way(equation(text), -1, 1):
        assert all(solution.radius is None for solution in answer.solutions), answer


@pytest.mark.parametrize(
    ("text", "zero"),
    [
        ("x**2", "0"),
        ("x**3", "0"),
        ("(x - 0.3)**2", "0.3"),
        ("x*x - 0.6*x + 0.09", "0.3"),
        ("abs(x - 0.3)", "0.3"),
        ("relu(x)", "-0.5"),
        ("step(x)", "0"),
        ("step(x) + step(-x)", "0"),
        ("sqrt(x)", "0"),
        ("sqrt(abs(x))", "0"),
        ("0 * x", "0.2"),
        ("1 - cos(x)", "0"),
    ],
)
def test_a_singular_zero_is_neither_proved_nor_denied(text, zero):
    answers = every_way(equation(text), -1, 1)
    assert not any(answer.proved for answer in answers), answers
    assert is_left_open(answers[-1], [mpf(zero)])


@pytest.mark.parametrize(
    ("above", "text", "zero"),
    [
        ("", "x - 0.1", lambda: mpf("0.1")),
        ("", "x / 3 - 1", lambda: mpf(3)),
        ("", "x / 49 * 49 - 1", lambda: mpf(1)),
        ("", "x - pi", lambda: +mpmath.pi),
        ("", "x - 1e15 * sin(pi)", lambda: mpf(0)),
        ("", "x - (1e16 + 1 - 1e16)", lambda: mpf(1)),
        ("", "x - (0.1 + 0.2 - 0.3) * 1e16", lambda: mpf(0)),
        ("", "x - (sum([0.1, 0.2]) - 0.3) * 1e16", lambda: mpf(0)),
        ("", "x - (mean([0.1, 0.1, 0.1]) - 0.1) * 1e16", lambda: mpf(0)),
        ("", "x - (arange(0, 1, 0.1)[3] - 0.3) * 1e16", lambda: mpf(0)),
        ("", "x - (sqrt(2)**2 - 2) * 1e15", lambda: mpf(0)),
        ("", "x - (exp(1e-17) - 1) * 1e17", lambda: mpmath.expm1(mpf("1e-17")) * 10**17),
        ("", "x - 1e15 * (0.10000000000000001 - 0.1)", None),
        ("", "1e15 * ((1e100 + 0*x)**(1/5) / 1e20 - 1) + x", lambda: mpf(0)),
        ("", "1e15 * ((1e100 + 0*x)**0.2 / 1e20 - 1) + x", lambda: mpf(0)),
        ("const c = 0.1 * 3", "x - (c - 0.3) * 1e16", lambda: mpf(0)),
        ("const c[2] = [1/3, 0.1 * 3]", "x - (c[1] - 0.3) * 1e16", lambda: mpf(0)),
        ("input a = 1e16 + 1 - 1e16", "x - a", lambda: mpf(1)),
        ("c = 1e16 + 1\nd = c - 1e16", "x - d", lambda: mpf(1)),
        ("converter f(s) = s - (1e16 + 1 - 1e16)", "f(x)", lambda: mpf(1)),
        ("converter g(a, b) = a - (b * 3 - 0.3) * 1e16\nconverter f(s) = g(s, 0.1)", "f(x)", lambda: mpf(0)),
        ("converter f(s) = s*s/2 - (3 * (0.1*s) - 0.3*s) * 1e16", "grad(f(x), x)", lambda: mpf(0)),
    ],
)
def test_constants_mean_what_was_written(above, text, zero):
    true = [zero() if zero else mpf("0.01")]
    answers = every_way(equation(text, above=above), -40, 40)
    assert answers[0].proved
    for answer in answers:
        assert not answer.proved or (len(answer.solutions) == 1 and holds(answer.solutions[0], true)), answer


def test_a_given_value_replaces_one_that_was_worked_out():
    assert holds(nc.solve(equation("x - a", above="input a = 1e16 + 1 - 1e16"), {"a": 0}).solutions[0], [0])


def test_a_zero_hidden_by_rounding_is_proved_in_128_bits_in_a_box_too():
    answer = nc.solve(equation("x*x - 2 + (1e17 + 1 - 1e17 - 1) / 1000"), within={"x": (1, 2)})
    assert (answer.status, len(answer.solutions)) == ("proved", 1)
    assert holds(answer.solutions[0], [mpmath.sqrt(2)])


def test_a_quotient_that_rounding_may_have_decided_proves_nothing():
    for text in ("x - 0.3 // 0.1", "x - 1 % 0.1", "x - 1 // (1/49)"):
        assert not any(answer.proved for answer in every_way(equation(text), -60, 60))
    assert holds(nc.solve(equation("x - 1e9 % 0.7 - 7 // 2")).solutions[0], [mpf("3.4")])


def test_a_builder_remembers_its_constants_too():
    builder = nc.Builder()
    builder.output("b", builder.param("x", value=2) / 49 - (builder.signal(1e16) + 1 - 1e16))
    assert holds(nc.solve(builder.build()).solutions[0], [49])


@pytest.mark.parametrize("number", ["1.00000000000000000001", "1e-400"])
def test_a_number_that_would_pass_for_a_round_one_is_refused(number):
    with pytest.raises(nc.NeurocompError, match="line 3 is too close"):
        nc.solve(equation(f"x - {number}"))


def test_data_are_the_decimals_that_were_written():
    circuit = nc.parse("input a\ntarget t\nparam x = 1\nloss E = (x - (a - t) * 1e14)**2")
    answer = nc.minimize(circuit, {"a": [1.00000000000001, 2.70000000000002], "t": [1, 2.7]})
    assert holds(answer.solutions[0], [mpf("1.5")])
    assert largest_radius(answer) < 1e-14


def test_a_float_of_17_digits_may_mean_itself():
    circuit = nc.parse("input a\nparam x = 1\noutput b = x - (a - 0.3) * 1e16")
    assert holds(nc.solve(circuit, {"a": 0.1 + 0.2}).solutions[0], [(mpf(0.1 + 0.2) - mpf("0.3")) * 10**16])


@pytest.mark.parametrize("rule", ["1", "0", "1000", "-2*s", "2*s + 1e-9"])
def test_a_wrong_declared_derivative_is_ignored(rule):
    above = f"converter f(s) = s*s\nderivative f(s) = {rule}\nconverter g(s) = f(s) + 0"
    for circuit in (equation("g(x) - 2", above=above), loss("f(x) * x / 3 - 2*x", above=above)):
        answer = nc.solve(circuit, within={"x": (-3, 3)})
        assert answer.proved
        assert [holds(each, [sign * mpmath.sqrt(2)]) for each, sign in zip(answer.solutions, (-1, 1), strict=True)] == [
            True
        ] * 2
    assert holds(nc.solve(equation("grad(f(x), x) - 3", above=above)).solutions[0], [1.5])


def test_a_gradient_has_no_zero_where_its_loss_does_not_exist():
    # The gradient 1/x + 1 is 0 at -1.
    for function in (nc.solve, nc.minimize):
        for answer in every_way(loss("log(x) + x"), -1.5, -0.5, function):
            assert (answer.status, answer.solutions) == ("undecided", [])


@pytest.mark.parametrize(
    "text", ["abs(x) + x*x", "x*x - abs(x) * 1e-30", "x*x + step(x)", "x*x - step(-x)", "x**4", "x**3"]
)
def test_no_smooth_minimum_is_proved_at_a_kink_a_threshold_or_a_flat_point(text):
    for answer in every_way(loss(text), -1, 1, nc.minimize)[:2]:
        assert not answer.proved or all(abs(each.centre["x"]) > each.radius["x"] for each in answer.solutions), answer
        assert not answer.proved or answer.solutions


@pytest.mark.parametrize("text", ["x", "exp(x)", "-x*x", "log(x)", "1 / x", "-exp(x)"])
def test_a_loss_with_no_minimum(text):
    assert not nc.minimize(loss(text)).proved


@pytest.mark.parametrize(
    ("text", "least"),
    [
        ("abs(x - 0.3) + 1", "1"),
        ("x*x + 2 * step(0.5 - x)", "0.25"),
        ("x - 5 * step(x - 0.7)", "-4.3"),
        ("x*x - 9 * step(1e-9 - abs(x - 0.5))", "-8.750000000999999999"),
        ("1 - 2 * exp(-1e18 * (x - 0.123)**2)", "-1"),
        ("1 / (x - 0.3)", "-inf"),
        ("log(abs(x - 0.3))", "-inf"),
        ("x**4", "0"),
        ("sqrt(x + 1)", "0"),
        ("relu(x)", "0"),
    ],
)
def test_the_bounds_on_a_global_minimum_hold(text, least):
    low, high = nc.minimize(loss(text), within={"x": (-1, 1)}, budget=5000).minimum
    assert low <= mpf(least) <= high
    assert least == "-inf" or high - mpf(least) < 1e-8


def test_the_ends_of_a_box_are_decimals():
    answer = nc.minimize(loss("(x - 0.1) * 1e17"), within={"x": (0.1, 0.3)})
    assert answer.minimum[0] <= 0 <= answer.minimum[1]
    assert holds(answer.solutions[0], [mpf("0.1")])
    answer = nc.solve(equation("x - 0.1"), within={"x": (0.1, 0.3)})
    assert (answer.status, answer.reason, answer.solutions[0].on_boundary) == ("undecided", "boundary", True)
    assert all(each.on_boundary for each in nc.solve(equation("x - 1e-30 - 1"), within={"x": (0, 1)}).solutions)


def test_a_round_zero_on_a_face_is_inside():
    answer = nc.solve(equation("sin(x)"), within={"x": (0, 7)})
    assert answer.proved
    assert all(holds(each, [turn * mpmath.pi]) for each, turn in zip(answer.solutions, range(3), strict=True))


def test_the_shift_of_softmax_changes_nothing():
    circuit = nc.parse("param x[2] = [3, -2]\noutput b = softmax(concat(x, [0]) + 800)[:2] - [0.25, 0.25]")
    for answer in (nc.solve(circuit), nc.solve(circuit, within={"x": (-2, 2)})):
        assert (answer.status, len(answer.solutions)) == ("proved", 1)
        assert holds(answer.solutions[0], [-mpmath.log(2)] * 2)
    # At this minimum, the two that the shift chooses between are equal.
    answer = nc.minimize(loss("logsumexp([x, -x])"))
    assert holds(answer.solutions[0], [0])
    assert answer.minimum[0] <= mpmath.log(2) <= answer.minimum[1]


@pytest.mark.parametrize("scale", ["1e-200", "1e-30", "1e30", "1e200"])
def test_scales_far_from_one(scale):
    for circuit, zero in (
        (equation(f"(x*x - 2) * {scale}"), 1),
        (equation(f"(x / {scale})**2 - 2", scale), mpf(scale)),
    ):
        answer = nc.solve(circuit)
        assert answer.proved or "200" in scale
        assert not answer.proved or holds(answer.solutions[0], [mpmath.sqrt(2) * zero])


def test_a_threshold_on_data_alone_is_no_obstacle():
    circuit = nc.parse("input a\ntarget t\nparam x = 0\nloss E = (x * step(a) - t)**2")
    assert holds(nc.minimize(circuit, {"a": [0, 1, 2], "t": [5, 1, 2]}).solutions[0], [1.5])
    assert largest_radius(nc.minimize(circuit, ([0, 1], [5, 1]))) == 0


@pytest.mark.skipif(platform.system() != "Linux", reason="the codes of the rounding modes are those of Linux")
def test_another_rounding_mode_is_refused():
    library, circuit = ctypes.CDLL(ctypes.util.find_library("m")), equation("x - 0.1")
    assert library.fesetround(0x800 if platform.machine() == "x86_64" else 0x400000) == 0
    try:
        with pytest.raises(nc.NeurocompError, match="rounds"):
            nc.solve(circuit)
    finally:
        library.fesetround(0)


def test_data_that_are_not_finite_are_refused():
    with pytest.raises(nc.NeurocompError, match="not finite"):
        nc.minimize(nc.parse("input a\nparam x = 0\nloss E = (x - a)**2"), {"a": [1, np.nan]})


@pytest.mark.parametrize(
    "definitions",
    [
        "converter g(s) = log(s)**0",
        "converter g(s) = log(s)**(2 - 2)",
        "converter one(s) = 1\nconverter g(s) = one(log(s))",
        "converter second(a, b) = b\nconverter g(s) = second(log(s), 1)",
        "converter one(s) = 1\nderivative one(s) = 0 * s\nconverter g(s) = one(log(s))",
    ],
)
def test_a_converter_has_no_value_where_a_part_that_it_ignores_has_none(definitions):
    circuit, bowl = equation("g(x) + x", above=definitions), loss("g(x) + (x + 1)**2", above=definitions)
    answers = [*every_way(circuit, -2, -0.1), *every_way(bowl, -2, -0.1), *every_way(bowl, -2, -0.1, nc.minimize)[::2]]
    assert not any(answer.status == "proved" and answer.solutions for answer in answers)
    assert nc.solve(equation("g(x) - x", 1.2, definitions)).status == "proved"
    result = nc.Emulator(circuit).run({"x": 2})
    assert (result.outputs["b"], result.gradient["x"], result.back_back["x"]) == (3, 1, 0)
