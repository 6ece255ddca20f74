"""Every primitive's enclosure holds its value at 50 digits, or is poison."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from mpmath import mpf

from neurocomp.ball import Intervals, kernel, precise
from neurocomp.ball.evaluation import Evaluation, enclose_formula
from neurocomp.ball.tape import Recorder
from neurocomp.circuit.converters import BUILT_IN
from neurocomp.circuit.primitives import PRIMITIVES


def sigmoid(x):
    return 1 / (1 + mpmath.exp(-x))


UNARY = {
    **{name: getattr(mpmath, name) for name in ("sqrt", "exp", "log", "sin", "cos", "atan", "tanh")},
    "erf": lambda x: mpmath.erf(x) if abs(x) < 30 else mpmath.sign(x),
    "negate": lambda x: -x,
    "abs": abs,
    "square": lambda x: x * x,
    "log_of_base": lambda x: mpmath.log(x) if x else 0,
    "softplus": lambda x: mpmath.log1p(mpmath.exp(x)),
    "sigmoid": sigmoid,
    "bell": lambda x: sigmoid(x) * sigmoid(-x),
    "tilt": lambda x: mpmath.tanh(x / 2),
}
BINARY = {
    "add": lambda a, b: mpmath.fadd(a, b, exact=True),
    "subtract": lambda a, b: mpmath.fsub(a, b, exact=True),
    "multiply": lambda a, b: a * b,
    "divide": lambda a, b: a / b,
    "power": lambda a, b: a**b,
    "max": max,
    "min": min,
    "above": lambda a, b: int(a > b),
    "jump": lambda a, b: 0 / (a - b),
}
SPECIAL = [0, 1, -1, 2, -2, 3, -3, 0.5, 5e-324, -1e-310, 1e-160, 1e160, 1.7e308, -1.7e308, 709.7, -745, math.pi / 2]


def tape_of(name):
    recorder = Recorder(2, 0)
    return recorder.tape([recorder.apply(name, [0] if name in UNARY else [0, 1])])


def enclose(name, low, high):
    return Evaluation(tape_of(name))(Intervals(np.array(low, float), np.array(high, float)))[0][:, 0]


def random_boxes(rng, count):
    shape = (count, 2)
    choices = [
        rng.normal(0, 3, shape),
        rng.choice(SPECIAL, shape),
        rng.normal(size=shape) * 10 ** rng.uniform(-300, 300, shape),
    ]
    first = np.choose(rng.choice(3, shape, p=[0.6, 0.25, 0.15]), choices)
    second = first + rng.choice([0, 0, 1e-12, 0.3, 4], shape) * rng.normal(size=shape)
    return np.minimum(first, second), np.maximum(first, second)


def true_value(name, a, b):
    """None where there is none."""
    try:
        value = UNARY[name](mpf(a)) if name in UNARY else BINARY[name](mpf(a), mpf(b))
    except ZeroDivisionError:
        return None
    return value if not isinstance(value, mpmath.mpc) and mpmath.isfinite(value) else None


def test_every_primitive_has_both_arithmetics_and_is_tested_here():
    wanted = PRIMITIVES.keys() - {"declared", "mask"} | {"shift"}
    assert set(kernel.OPERATIONS) == set(precise.OPERATIONS) == {*UNARY, *BINARY, "shift"} == wanted
    assert all(getattr(kernel, name.upper()) == code for code, name in enumerate(kernel.OPERATIONS))


@pytest.mark.parametrize("name", [*UNARY, *BINARY])
def test_an_enclosure_holds_the_true_value_all_over_its_box(name):
    rng = np.random.default_rng(list(name.encode()))
    lows, highs = random_boxes(rng, 400)
    results = enclose(name, lows, highs)
    assert np.array_equal(np.isnan(results.low), np.isnan(results.high))
    assert np.isfinite(results.low).sum() > 100
    for low, high, least, most in zip(lows, highs, results.low, results.high, strict=True):
        if not np.isnan(least):
            inner = np.clip([low + (high - low) * rng.random(2), [0, 0]], low, high)
            for a, b in [low, high, (low[0], high[1]), (high[0], low[1]), *inner]:
                value = true_value(name, a, b)
                assert value is not None, (low, high)
                assert mpf(least) <= value <= mpf(most), (low, high)


@pytest.mark.parametrize("name", [*UNARY, *BINARY])
def test_128_bits_hold_the_true_value_and_little_more(name):
    for a, b in np.random.default_rng(1).uniform(0.1, 6, (20, 2)) * [
        1 if "log" in name or name in ("sqrt", "power") else -1,
        1,
    ]:
        with precise.precision():
            result = precise.as_intervals(
                *precise.rows_of_values(tape_of(name), np.array([a, b]), np.empty((1, 0)), ())
            )
        assert mpf(result.low[0]) <= true_value(name, a, b) <= mpf(result.high[0])
        assert result.width[0] <= 2 * np.spacing(result.magnitude[0])


@pytest.mark.parametrize("name", ["exp", "log", "sin", "cos", "atan", "tanh", "erf", "softplus", "bell", "power"])
def test_the_c_library_stays_well_inside_the_pad(name):
    rng = np.random.default_rng(2)
    points = rng.normal(size=(800, 2)) * np.column_stack(
        [10 ** rng.uniform(-4, 22 if name in ("sin", "cos") else 2, 800), np.ones(800)]
    )
    points = abs(points) if name in ("log", "power") else points
    results = enclose(name, points, points)
    for (a, b), low, high in zip(points, results.low, results.high, strict=True):
        value = true_value(name, a, b)
        if abs(value) < 1 - 1e-14 or abs(value) > 1:
            assert min(value - mpf(low), mpf(high) - value) >= abs(value) * kernel.PAD / 2


@pytest.mark.parametrize("name", ["add", "multiply", "divide"])
def test_arithmetic_is_rounded_to_neighbouring_floats_and_not_at_all_when_exact(name):
    points = np.vstack([np.random.default_rng(3).normal(size=(300, 2)), [[3, 0.5], [0, 0.1], [-6, 3]]])
    results = enclose(name, points, points)
    for (a, b), low, high in zip(points, results.low, results.high, strict=True):
        exact = BINARY[name](Fraction(a), Fraction(b)) if name != "add" else Fraction(a) + Fraction(b)
        assert high == (low if exact == Fraction(low) else np.nextafter(low, np.inf))


@pytest.mark.parametrize(
    ("name", "a", "b"),
    [
        ("divide", (1, 2), (-1, 1)),
        ("divide", (0, 0), (0, 1)),
        ("log", (0, 1), (0, 0)),
        ("sqrt", (-1e-300, 1), (0, 0)),
        ("power", (-1, 1), (-2, -2)),
        ("power", (-1, 1), (0.5, 0.5)),
        ("power", (-2, -1), (2, 3)),
        ("power", (0, 1), (0, 1)),
        ("power", (1, 1e200), (3, 3)),
        ("exp", (0, 710), (0, 0)),
        ("multiply", (-1e200, 1e200), (1e200, 1e200)),
        ("jump", (0, 1), (1, 1)),
    ],
)
def test_poles_edges_overflow_and_thresholds_poison(name, a, b):
    assert np.isnan(enclose(name, [[a[0], b[0]]], [[a[1], b[1]]]).low[0])


@pytest.mark.parametrize("name", [*UNARY, *BINARY, "shift"])
def test_poison_is_never_lost(name):
    boxes = [[np.nan, other] for other in (0, 1, -1, 0.5)]
    boxes += [] if name in UNARY else [box[::-1] for box in boxes]
    results = enclose(name, boxes, boxes)
    assert np.isnan([results.low, results.high]).all()


def test_a_formula_on_arrays():
    slopes = enclose_formula(
        BUILT_IN["relu"].partials[0].formula, [Intervals(np.array([-2, -1, 1, 1]), np.array([-1, 1, 2, np.inf]))]
    )
    np.testing.assert_array_equal([slopes.low, slopes.high], [[0, 0, 1, np.nan], [0, 1, 1, np.nan]])
