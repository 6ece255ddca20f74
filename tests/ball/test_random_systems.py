"""Random systems whose zeros are known to 50 digits: none is lost, and no verdict is false."""

import itertools
import re
from decimal import Decimal

import mpmath
import numpy as np
import pytest
from mpmath import mpf

import neurocomp as nc
from tests.ball.truth import flat, holds, is_left_open

MONOTONE = {
    "{}": lambda y: y,
    "exp({}) - 1": lambda y: mpmath.log1p(y),
    "atan({}) * 3": lambda y: mpmath.tan(y / 3),
    "tanh({} / 7) * 7": lambda y: 7 * mpmath.atanh(y / 7),
    "softplus({}) - 1": lambda y: mpmath.log(mpmath.expm1(y + 1)),
    "{0} + relu({0})": lambda y: y / 2 if y > 0 else y,
}
"""Rising functions, and their inverses."""


def decimals(rng, *shape, scale=1.0):
    return np.round(rng.uniform(-scale, scale, shape), 2)


def matrix(values):
    return mpmath.matrix(np.vectorize(lambda value: mpf(repr(float(value))), otypes=[object])(values).tolist())


def regular(rng, size):
    return np.round(np.eye(size) + decimals(rng, size, size, scale=0.7 / size), 2)


def system_with_known_zeros(rng, size):
    """Mixed polynomials in rising functions of mixed unknowns. Some roots are double, or nearly so."""
    inner, lines, coordinates = regular(rng, size), [], []
    for index in range(size):
        function, roots = (
            rng.choice(list(MONOTONE)),
            [Decimal(str(root)) for root in decimals(rng, rng.integers(1, 4), scale=0.9)],
        )
        if rng.random() < 0.15:
            roots.append(roots[0] + Decimal(rng.choice(["0", "1e-3", "1e-7", "1e-12"])))
        lines += [
            f"u{index} = {function.format(f's[{index}]')}",
            f"p{index} = " + "*".join(f"(u{index} - {root})" for root in roots),
        ]
        coordinates.append([MONOTONE[function](mpf(str(root))) for root in set(roots)])
    products = ", ".join(f"p{index}" for index in range(size))
    text = "\n".join(
        [
            f"param x[{size}] = 0",
            f"s = {inner.tolist()} @ x",
            *lines,
            f"output b = {regular(rng, size).tolist()} @ [{products}]",
        ]
    )
    inverse = matrix(inner) ** -1
    return nc.parse(text), [list(inverse * mpmath.matrix(point)) for point in itertools.product(*coordinates)]


def test_a_box_loses_no_zero_and_invents_none():
    rng, proved, found = np.random.default_rng(0), 0, 0
    for _ in range(120):
        size = rng.choice([1, 2, 2, 3])
        circuit, zeros = system_with_known_zeros(rng, size)
        low = decimals(rng, size) - 1
        high = np.round(low + rng.uniform(0.5, 3, size), 1)
        answer = nc.solve(circuit, within={"x": (low, high)}, budget=4000)
        inside = [
            zero for zero in zeros if all(a <= x <= b for a, x, b in zip(matrix(low), zero, matrix(high), strict=True))
        ]
        for zero in inside:
            assert any(holds(each, zero) for each in answer.solutions) or is_left_open(answer, zero), circuit.text
        for each in answer.solutions:
            assert sum(holds(each, zero) for zero in (zeros if each.on_boundary else inside)) == 1, circuit.text
        assert not answer.proved or len(answer.solutions) == len(inside), circuit.text
        proved, found = proved + answer.proved, found + len(answer.solutions)
    assert proved > 80
    assert found > 100


def test_what_is_proved_from_a_start_or_on_a_ball_is_true():
    rng, verdicts = np.random.default_rng(1), []
    for _ in range(120):
        size = rng.integers(1, 4)
        circuit, zeros = system_with_known_zeros(rng, size)
        answer = nc.solve(circuit, start={"x": decimals(rng, size)})
        if answer.proved:
            assert sum(holds(answer.solutions[0], zero) for zero in zeros) == 1, circuit.text
        verdicts.append("start" * answer.proved)
        radius = 10 ** rng.uniform(-3, 0)
        centre = np.array(zeros[0], float) + rng.normal(size=size) * radius * 0.7
        inside = [zero for zero in zeros if mpmath.norm(mpmath.matrix(zero) - matrix(centre)) <= radius]
        answer = nc.solve(circuit, start={"x": centre}, ball=radius)
        if answer.proved:
            assert len(answer.solutions) == len(inside), circuit.text
            assert all(map(holds, answer.solutions, inside))
            verdicts.append(len(inside))
    assert min(map(verdicts.count, ["start", 0, 1])) > 20


@pytest.mark.parametrize("operator", ["fixed", "refreshed"])
def test_the_theorem_on_300_systems(operator):
    """On a ball with λ < 1 there is always a verdict, the zero is in every ball, and each radius shrinks by λ."""
    rng, counts = np.random.default_rng(list(operator.encode())), [0, 0]
    circuits = {
        size: nc.parse(
            f"input A[{size}, {size}]\ninput B[{size}, {size}]\ninput z[{size}]\nparam x[{size}]\n"
            "output b = A @ (x - z) + B @ (sin(x) - sin(z))"
        )
        for size in range(1, 7)
    }
    while sum(counts) < 300:
        size, radius = int(rng.integers(1, 7)), round(rng.uniform(0.1, 2), 2)
        centre, zero = decimals(rng, size), decimals(rng, size, scale=1.8 * radius / size**0.5)
        zero = np.round(centre + zero, 2)
        # With a leading axis of one row, all the systems of a size share their tape.
        data = {"A": [regular(rng, size)], "B": [decimals(rng, size, size, scale=1.2 / size)], "z": [zero]}
        answer = nc.solve(circuits[size], data, start={"x": centre}, ball=radius, operator=operator)
        gap = mpmath.norm(matrix(zero) - matrix(centre)) - mpf(repr(radius))
        if answer.steps[0].ratio >= 1 or abs(gap) < 1e-12:
            continue
        assert answer.proved
        assert len(answer.solutions) == (gap < 0)
        counts[len(answer.solutions)] += 1
        for step, after in itertools.pairwise(answer.steps):
            assert after.ball.rad <= step.ratio * step.ball.rad + 1e-13 / (1 - step.ratio)
            assert gap > 0 or mpmath.norm(matrix(zero) - mpmath.matrix(after.ball.mid.tolist())) <= float(
                after.ball.rad
            )
    assert min(counts) > 80


def random_loss(rng):
    """Its text, and the same function in mpmath."""
    shapes = [
        "sin(3*{})",
        "cos(2*{})",
        "({})**2",
        "abs({})",
        "exp({})",
        "atan(4*{})",
        "({})**4 / 3",
        "sqrt(1.1 + sin({}))",
    ]
    terms = [
        f"{weight} * " + rng.choice(shapes).format(f"({a}*x + {b}*y + {c})")
        for weight, a, b, c in decimals(rng, 4, 4).tolist()
    ]
    text = " + ".join(terms)
    names = {name: getattr(mpmath, name) for name in ("sin", "cos", "exp", "atan", "sqrt", "mpf")}
    return text, eval("lambda x, y: " + re.sub(r"\d+\.\d+", r"mpf('\g<0>')", text), names)


def test_no_point_of_a_box_is_below_its_proved_minimum():
    rng, proved = np.random.default_rng(2), 0
    for _ in range(40):
        text, loss = random_loss(rng)
        circuit = nc.parse(f"param x\nparam y\nloss E = {text}")
        answer = nc.minimize(circuit, within={"x": (-2.1, 1.7), "y": (-1, 2.3)}, budget=5000)
        low, high = map(mpf, answer.minimum)
        grid = itertools.product(mpmath.linspace(mpf("-2.1"), mpf("1.7"), 11), mpmath.linspace(-1, mpf("2.3"), 11))
        assert low <= min(loss(*point) for point in grid), text
        if answer.proved:
            proved += 1
            # Each candidate is so small that the loss at its centre is the minimum, to many digits.
            heights = [loss(*map(mpf, flat(each.centre))) for each in answer.solutions]
            assert high - low < 1e-9, text
            assert low - 1e-9 < min(heights) < high + 1e-9, text
    assert proved > 30


def test_stationary_points_and_their_kinds_are_those_of_mpmath():
    rng, kinds = np.random.default_rng(3), []
    while len(kinds) < 60:
        text, loss = random_loss(rng)
        if "abs" in text:
            continue
        circuit = nc.parse(f"param x\nparam y\nloss E = {text}")
        answer = nc.solve(circuit, within={"x": (-2, 2), "y": (-2, 2)}, budget=5000)

        def gradient(x, y, loss=loss):
            return [mpmath.diff(loss, (x, y), order) for order in ((1, 0), (0, 1))]

        for solution in answer.solutions[:3]:
            point = tuple(mpmath.findroot(gradient, flat(solution.centre)))
            xx, xy, yy = (mpmath.diff(loss, point, order) for order in ((2, 0), (1, 1), (0, 2)))
            assert holds(solution, point), text
            assert solution.kind == ("saddle" if xx * yy < xy * xy else "minimum" if xx > 0 else "maximum")
            kinds.append(solution.kind)
    assert len(set(kinds)) == 3
