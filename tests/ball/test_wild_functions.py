"""Random expressions full of poles, kinks, thresholds and edges of domains, against sampling at 50 digits."""

import itertools
import re

import mpmath
import numpy as np
from mpmath import mpf

import neurocomp as nc

SHAPES = [
    *("({} + {})", "({} - {})", "({} * {})") * 3,
    *("({} / {})", "max({}, {})", "min({}, {})", "(abs({})**{})", "logsumexp([{}, {}])"),
    *(f"{name}({{}})" for name in "sin cos atan tanh sigmoid softplus exp log sqrt abs relu step".split()),  # noqa: SIM905
    *(f"(({{}})**{exponent})" for exponent in ("2", "3", "-1", "0.5", "1.3", "(1/3)")),
]


def real(value):
    if isinstance(value, mpmath.mpc) or not abs(value) < 1e308:
        raise ValueError
    return value


FUNCTIONS = {
    **{
        name: lambda x, name=name: real(getattr(mpmath, name)(real(x)))
        for name in ("sin", "cos", "atan", "tanh", "exp", "log", "sqrt")
    },
    "abs": lambda x: abs(real(x)),
    "relu": lambda x: max(real(x), mpf(0)),
    "step": lambda x: mpf(int(real(x) > 0)),
    "sigmoid": lambda x: 1 / (1 + mpmath.exp(-real(x))),
    "softplus": lambda x: mpmath.log1p(mpmath.exp(real(x))),
    "logsumexp": lambda values: mpmath.log(sum(mpmath.exp(real(x)) for x in values)),
    "mpf": mpf,
}


def expression(rng, depth=3):
    if not depth:
        return rng.choice(["x", f"({rng.uniform(-3, 3):.1f}*x + {rng.uniform(-2, 2):.1f})"])
    return rng.choice(SHAPES).format(*(expression(rng, rng.integers(depth // 2, depth)) for _ in range(2)))


def cases(seed, count):
    """The lines of a circuit that define f, and the same function in mpmath, which is None where it has no value."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        text = f"{expression(rng)} + {rng.uniform(-1, 1):.2f}"
        code = compile(re.sub(r"[\d.]+", r"mpf('\g<0>')", text), text, "eval")

        def function(x, code=code):
            try:
                return real(eval(code, FUNCTIONS, {"x": x}))
            except (ValueError, TypeError, ZeroDivisionError):
                return None

        in_one_converter = "logsumexp" not in text and rng.random() < 0.5
        yield (f"converter g(x) = {text}\nparam x\nf = g(x)" if in_one_converter else f"param x\nf = {text}"), function


def ends(solution):
    centre, radius = mpf(float(solution.centre["x"])), mpf(float(solution.radius["x"])) + mpf("1e-25")
    return centre - radius, centre + radius


def check_zeros(text, function, samples=60):
    """Each solution has a change of sign, and each change of sign has a solution or is left open."""
    answer = nc.solve(nc.parse(text), within={"x": (-2, 2.1)}, budget=1000)
    places = [ends(each) for each in answer.solutions]
    for low, high in places:
        assert function(low) * function(high) < 0, text
    places += zip(answer.undecided.low[:, 0], answer.undecided.high[:, 0], strict=True)
    points = [(x, function(x)) for x in mpmath.linspace(mpf("-1.99987"), mpf("2.09993"), samples)]
    for (left, before), (right, after) in itertools.pairwise(points):
        if before is None or after is None or before * after < 0:
            assert any(low <= right and left <= high for low, high in places), text
    return len(answer.solutions)


def check_minimum(text, function, samples=60):
    answer = nc.minimize(nc.parse(text + "\nloss f"), within={"x": (-2, 2.1)}, budget=1000)
    low, high = answer.minimum
    heights = [function(x) for x in mpmath.linspace(-2, mpf("2.1"), samples)]
    assert all(low <= height + mpf("1e-45") for height in heights if height is not None), text
    if answer.proved:
        assert None not in heights, text
        near = [mpmath.linspace(*ends(each), 5) for each in answer.solutions]
        reached = [function(min(max(x, mpf(-2)), mpf("2.1"))) for points in near for x in points]
        assert low <= min(reached) + mpf("1e-45"), text
        assert min(reached) <= high + 1e-4 * max(1, abs(high)), text
    return answer.proved


def test_zeros():
    assert sum(check_zeros(text + "\noutput f", function) for text, function in cases(0, 100)) > 30


def test_stationary_points():
    def slope_of(function):
        def slope(x):
            before, after = function(x - mpf("1e-40")), function(x + mpf("1e-40"))
            return None if before is None or after is None else mpmath.chop(after - before, mpf("1e-95"))

        return slope

    with mpmath.workdps(110):
        assert sum(check_zeros(text + "\nloss f", slope_of(function), 30) for text, function in cases(1, 80)) > 15


def test_global_minima():
    assert sum(check_minimum(text, function) for text, function in cases(2, 80)) > 25
