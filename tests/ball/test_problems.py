"""Well-known problems, and how well each must come out."""

import mpmath
import numpy as np
import pytest
from mpmath import mpf

import neurocomp as nc
from tests.ball import nist, problems
from tests.ball.truth import flat, holds, is_left_open, largest_radius
from tests.needs import shared


def tridiagonal_zero(term, slope, below, beyond, start):
    """The zero of term(i, xᵢ) - below·xᵢ₋₁ - beyond·xᵢ₊₁, by Newton's method at 50 digits."""
    x = [mpf(value) for value in start]
    for _ in range(3):
        padded, factors, steps = [0, *x, 0], [0], [0]
        for index, value in enumerate(x):
            pivot = slope(index, value) - below * factors[-1]
            residual = term(index, value) - below * padded[index] - beyond * padded[index + 2]
            factors.append(beyond / pivot)
            steps.append((residual + below * steps[-1]) / pivot)
        step = 0
        for index in reversed(range(len(x))):
            step = steps[index + 1] + factors[index + 1] * step
            x[index] -= step
    return x


@pytest.mark.parametrize(("text", "zero"), [(problems.ROSENBROCK, [1, 1]), (problems.HELICAL_VALLEY, [1, 0, 0])])
def test_valleys(text, zero):
    answer = nc.solve(nc.parse(text))
    assert holds(answer.solutions[0], zero)
    assert largest_radius(answer) <= 1e-12


@pytest.mark.parametrize("size", [10, 100, 1000])
def test_broyden(size):
    answer = nc.solve(nc.load("broyden", constants={"n": size}))
    start = flat(answer.solutions[0].centre)
    assert holds(
        answer.solutions[0], tridiagonal_zero(lambda _, x: (3 - 2 * x) * x + 1, lambda _, x: 3 - 4 * x, 1, 2, start)
    )
    assert largest_radius(answer) <= 1e-12


@pytest.mark.parametrize("size", [10, 100])
def test_boundary_value(size):
    answer, h = nc.solve(nc.parse(problems.BOUNDARY_VALUE, constants={"n": size})), mpf(1) / (size + 1)
    zero = tridiagonal_zero(
        lambda i, x: 2 * x + h * h * (x + (i + 1) * h + 1) ** 3 / 2,
        lambda i, x: 2 + 1.5 * h * h * (x + (i + 1) * h + 1) ** 2,
        1,
        1,
        flat(answer.solutions[0].centre),
    )
    assert holds(answer.solutions[0], zero)
    assert largest_radius(answer) <= 1e-11


def test_the_order_is_linear_when_fixed_and_quadratic_when_refreshed():
    fixed, refreshed = (
        nc.solve("broyden", start={"x": -0.6}, ball=0.4, operator=kind) for kind in ("fixed", "refreshed")
    )
    assert (fixed.status, refreshed.status) == ("proved", "proved")
    assert problems.order(fixed) == pytest.approx(1, abs=0.03)
    assert problems.order(refreshed) >= 1.8
    assert len(refreshed.steps) - 1 <= 7


def test_freudenstein_roth_stalls_from_its_start_but_not_in_a_box():
    circuit = nc.parse(problems.FREUDENSTEIN_ROTH)
    stalled, searched = nc.solve(circuit), nc.solve(circuit, within={"x": (-20, 20)})
    assert (stalled.status, stalled.reason, stalled.solutions) == ("undecided", "stalled", [])
    assert stalled.stopped_at["x"] == pytest.approx([11.41, -0.8968], rel=1e-3)
    assert (searched.status, len(searched.solutions)) == ("proved", 1)
    assert holds(searched.solutions[0], [5, 4])


def test_powell_singular_is_never_proved():
    circuit = nc.parse(problems.POWELL_SINGULAR)
    answer = nc.solve(circuit)
    assert (answer.status, answer.solutions[0].radius) == ("uncertified", None)
    assert nc.solve(circuit, within={"x": (-1, 2)}, budget=20_000).status == "undecided"
    for radius in (1, 1e-5, 1e-30):
        assert nc.solve(circuit, start={"x": radius / 5}, ball=radius).status == "undecided"


def test_himmelblau_has_nine_stationary_points():
    def gradient(x, y):
        a, b = x * x + y - 11, x + y * y - 7
        return 4 * x * a + 2 * b, 2 * a + 4 * y * b

    answer = nc.solve("himmelblau", within={"x": (-5, 5)})
    assert (answer.status, len(answer.undecided)) == ("proved", 0)
    assert answer.cells <= 400
    assert sorted(each.kind for each in answer.solutions) == ["maximum", *["minimum"] * 4, *["saddle"] * 4]
    assert all(holds(each, mpmath.findroot(gradient, flat(each.centre))) for each in answer.solutions)


def test_the_camel_has_two_global_minima():
    x, y = mpmath.findroot(
        lambda x, y: (8 * x - mpf("8.4") * x**3 + 2 * x**5 + y, x - 8 * y + 16 * y**3), (-0.09, 0.71)
    )
    least = (4 - mpf("2.1") * x**2 + x**4 / 3) * x**2 + x * y + (4 * y**2 - 4) * y**2
    answer = nc.minimize("camel", within={"x": (-3, 3), "y": (-2, 2)})
    low, high = answer.minimum
    assert answer.proved
    assert answer.cells <= 800
    assert low <= least <= high <= low + 1e-12
    assert [holds(each, [sign * x, sign * y]) for each, sign in zip(answer.solutions, (1, -1), strict=True)] == [
        True
    ] * 2


@pytest.mark.parametrize(
    ("loss", "point", "least"),
    [
        ("x + y", ["-1", "0.1"], "-0.9"),
        ("(x - 0.3)**2 + x*y + 9*y", ["0.25", "0.1"], "0.9275"),
        ("-x*x - x - y", [1, 2], -4),
    ],
)
def test_a_minimum_on_the_boundary(loss, point, least):
    answer = nc.minimize(nc.parse(f"param x\nparam y\nloss E = {loss}"), within={"x": (-1, 1), "y": (0.1, 2)})
    (solution,) = answer.solutions
    assert (answer.status, solution.on_boundary) == ("proved", True)
    assert holds(solution, list(map(mpf, point)))
    assert largest_radius(answer) < 1e-12
    assert answer.minimum[0] <= mpf(least) <= answer.minimum[1] < answer.minimum[0] + 1e-13


def test_minimize_leaves_a_saddle_that_solve_reports():
    circuit = nc.parse("param x[2] = 0\nloss E = x[0]**2 + (x[1]**2 - 1)**2")
    assert nc.solve(circuit).solutions[0].kind == "saddle"
    assert np.abs(nc.minimize(circuit).solutions[0].centre["x"]).tolist() == [0, 1]
    assert nc.minimize(circuit, ball=0.1).status == "undecided"


@pytest.mark.parametrize("start", [1e-25, 1e9])
def test_a_start_of_the_wrong_size(start):
    circuit = nc.parse("param x[2]\nloss E = sqrt(1 + (x[0] - 3)**2) + sqrt(1 + (x[1] + x[0])**2)")
    assert holds(nc.minimize(circuit, start={"x": [start, 1]}).solutions[0], [3, -3])


@pytest.mark.parametrize("text", ["x*x - 4", "abs(x) - 2"])
def test_a_start_with_no_slope(text):
    assert nc.solve(nc.parse(f"param x = 0\noutput b = {text}")).solutions[0].centre["x"] == 2


def test_many_unknowns_need_no_hessian_on_the_way():
    circuit = nc.parse("param x[100] = -1\nloss E = sum(100 * (x[1:] - x[:-1]**2)**2 + (1 - x[:-1])**2)")
    assert holds(nc.minimize(circuit).solutions[0], [1] * 100)


def test_a_valley_of_minima_is_left_undecided_with_true_bounds():
    answer = nc.minimize(nc.parse("param x[2]\nloss E = (x[0] - x[1])**2 + 1"), within={"x": (-1, 1)}, budget=3000)
    assert (answer.status, answer.solutions, answer.cells) == ("undecided", [], 3000)
    assert answer.minimum == pytest.approx((1, 1))
    assert all(is_left_open(answer, [x, x]) for x in np.linspace(-1, 1, 50).tolist())


def test_long_evaluations_are_cut_up_with_the_same_result(monkeypatch):
    whole = nc.minimize("cooling").to_json()
    monkeypatch.setattr("neurocomp.ball.evaluation._SPELL", 1)
    assert nc.minimize("cooling").to_json() == whole


def test_a_fit_that_is_too_large_to_prove_still_gives_its_point(monkeypatch):
    monkeypatch.setattr("neurocomp.ball.local._PROOF_WORK", 1)
    answer = nc.minimize("rosenbrock")
    assert (answer.status, answer.reason) == ("uncertified", "size")
    assert answer.solutions[0].centre["x"] == pytest.approx([1, 1])


@pytest.mark.parametrize("name", nist.MODELS)
def test_nist(name):
    problem = nist.read(shared(f"data/nist/{name}.dat"))
    circuit = problem.circuit
    for start in problem.starts:
        answer = nc.minimize(circuit, problem.data, start=start)
        assert problem.agrees(answer)
        centre, radius, kind, _ = answer.solutions[0]
        assert kind == "minimum"
        assert max(radius[each] / abs(centre[each]) for each in centre) <= 1e-8
        low, high = answer.minimum
        assert low * (1 - 1e-10) <= problem.sum_of_squares <= high * (1 + 1e-10) < low * 1.001
        assert flat(answer.fit.deviation) == pytest.approx(list(problem.deviations.values()), rel=1e-6, abs=0)


@pytest.mark.parametrize("loss", ["w * (a*x + b - t)**2", "r * r * w / 2", "(r * sqrt(w))**2", "r**2 / (1 / w)"])
def test_weighted_deviations_are_those_of_polyfit(loss):
    rng = np.random.default_rng(0)
    x, t, w = np.arange(9.0), rng.normal(size=9), rng.uniform(0.5, 2, 9)
    circuit = nc.parse(f"input x\ninput w\ntarget t\nparam a = 1\nparam b = 1\nr = a*x + b - t\nloss E = {loss}")
    answer = nc.minimize(circuit, {"x": x, "t": t, "w": w})
    line, covariance = np.polyfit(x, t, 1, w=np.sqrt(w), cov=True)
    assert flat(answer.solutions[0].centre) == pytest.approx(line)
    assert flat(answer.fit.deviation) == pytest.approx(np.sqrt(np.diag(covariance)))


def test_decay_counts_once_and_only_plain_squares_get_deviations():
    data = {"t": [1, 2, 6]}
    answer = nc.minimize(nc.parse("target t\nparam x = 1\nloss E = (x - t)**2 / 2"), data, decay=0.1)
    assert holds(answer.solutions[0], [9 / mpf("3.1")])
    assert answer.fit is None
    assert nc.minimize(nc.parse("target t\nparam x = 1\nloss E = (x - t)**4"), data).fit is None
