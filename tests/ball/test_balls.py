"""Balls and operators, against the same mathematics at 50 digits."""

import mpmath
import numpy as np
import pytest
from mpmath import mpf

from neurocomp import NeurocompError
from neurocomp.ball import Ball, BallOperator, Intervals
from neurocomp.ball.intervals import spectral_norm_above


def exact(values):
    return np.array([mpf(value) for value in np.ravel(values).tolist()]).reshape(np.shape(values))


def length(vector):
    return mpmath.sqrt(mpmath.fdot(vector, vector))


def holds(ball, point):
    return length(point - exact(ball.mid)) <= mpf(float(ball.rad))


def extreme_points(x, y, rng):
    """Of the intersection: its two poles, and two opposite points where the spheres meet. Also its least radius."""
    a, xi, eta = exact(x.mid), mpf(float(x.rad)), mpf(float(y.rad))
    between = exact(y.mid) - a
    d = length(between)
    axis = between / d
    near, far = max(-xi, d - eta), min(xi, d + eta)
    points, t = [a + near * axis, a + far * axis], (d * d + xi * xi - eta * eta) / (2 * d)
    if len(a) == 1:
        return points, (far - near) / 2
    if abs(t) >= xi:
        return points, min(xi, eta)
    across = exact(rng.normal(size=len(a)))
    across -= mpmath.fdot(across, axis) * axis
    rim = mpmath.sqrt(xi * xi - t * t)
    across *= rim / length(across)
    return [*points, a + t * axis + across, a + t * axis - across], rim if 0 < t < d else min(xi, eta)


def test_an_intersection_loses_no_point_and_is_the_smallest():
    rng, lenses = np.random.default_rng(0), 0
    for _ in range(6000):
        size, scale = int(50 ** rng.random() ** 2 + 0.5), 10 ** rng.uniform(-8, 8)
        xi, eta, axis = scale * rng.uniform(0.1, 1), scale * 10 ** rng.uniform(-2, 0), rng.normal(size=size)
        distance = rng.choice([rng.uniform(0, 1.1), 1 - 10 ** rng.uniform(-16, -1), rng.uniform(0.5, 1)]) * (xi + eta)
        x = Ball(rng.normal(size=size) * scale, xi)
        y = Ball(x.mid + axis * distance / np.linalg.norm(axis), eta)
        common = x & y
        if length(exact(x.mid) - exact(y.mid)) > mpf(xi) + mpf(eta):
            assert common is None or common.rad < 1e-6 * scale
            continue
        points, least = extreme_points(x, y, rng)
        # A point of a sphere is itself known to 50 digits only.
        assert all(length(point - exact(common.mid)) <= mpf(float(common.rad)) * (1 + mpf("1e-45")) for point in points)
        assert common.rad**2 <= least**2 + 1e-13 * scale**2
        lenses += common.rad < min(xi, eta)
    assert lenses > 2000


def test_intersections_worked_by_hand():
    common = Ball([0, 0], 5) & Ball([8, 0], 5)
    np.testing.assert_allclose([*common.mid, common.rad], [4, 0, 3], atol=1e-13)
    assert (Ball([0, 0], 1) & Ball([3, 0], 1)) is None
    assert (Ball([1, 1], 2) & Ball([1, 1], 1)).rad == 1


def test_arithmetic_holds_the_exact_result():
    rng = np.random.default_rng(1)
    for _ in range(200):
        ball, shift, factor = Ball(rng.normal(size=3), rng.choice([0, 1e-17, 1])), rng.normal(size=3), rng.normal()
        edge = exact(ball.mid) + np.array([mpf(float(ball.rad)), 0, 0])
        assert holds(shift + ball, exact(shift) + edge)
        assert holds(shift - ball, exact(shift) - edge)
        assert holds(factor * ball, mpf(factor) * edge)
        assert (factor * ball).rad <= abs(factor) * ball.rad + 1e-14


def test_tests_are_true_only_when_sure():
    assert Ball([1, 0], 1) <= Ball([0, 0], 2.001)
    assert not Ball([1, 0], 1) <= Ball([0, 0], 1.999)
    assert [0.6, 0.79] in Ball([0, 0], 1)
    assert not Ball([0], 1).is_apart(Ball([2], 1))
    poisoned = Ball([np.nan, 0], 1)
    assert not poisoned <= Ball([0, 0], np.inf)
    assert not poisoned.is_apart(Ball([9, 9], 1))


def test_the_bound_on_a_norm_is_above_it_and_close():
    rng = np.random.default_rng(2)
    for size in (1, 2, 5, 30):
        matrices = rng.random((50, size, size)) ** 4 * 10 ** rng.uniform(-20, 20, (50, 1, 1))
        ratios = spectral_norm_above(matrices) / np.linalg.norm(matrices, 2, axis=(1, 2))
        assert ratios.min() >= 1
        assert np.median(ratios) < 1.05


def test_an_operator_holds_the_inverse_of_every_matrix_of_its_jacobian():
    rng, found = np.random.default_rng(3), 0
    for _ in range(300):
        size = rng.integers(1, 5)
        mid = rng.normal(size=(size, size))
        jacobian = Intervals.around(mid, rng.random((size, size)) * rng.choice([0, 1e-8, 0.1, 0.3]))
        if operator := BallOperator.from_jacobian(jacobian):
            found += 1
            corner, vector = (
                np.where(rng.random((size, size)) < 0.5, jacobian.low, jacobian.high),
                rng.normal(size=size),
            )
            solution = mpmath.lu_solve(mpmath.matrix(corner.tolist()), mpmath.matrix(vector.tolist()))
            assert holds(operator(vector), np.array(list(solution)))
    assert found > 150


def test_slopes_from_one_to_three_give_the_textbook_operator():
    operator = BallOperator.from_jacobian(Intervals(np.array([[1.0]]), np.array([[3.0]])))
    assert (operator.matrix.item(), operator.ratio) == pytest.approx(((1 / 1 + 1 / 3) / 2, (3 - 1) / (3 + 1)))


@pytest.mark.parametrize("ends", [(-1, 3), (0, 1), (0, 0), (np.nan, np.nan)])
def test_a_jacobian_that_may_be_singular_has_no_operator(ends):
    assert BallOperator.from_jacobian(Intervals(*(np.full((1, 1), end, float) for end in ends))) is None


def test_bad_radii_and_ratios_are_refused():
    with pytest.raises(NeurocompError, match="radius"):
        Ball([0], -1)
    with pytest.raises(NeurocompError, match="ratio"):
        BallOperator([[1]], 1)
