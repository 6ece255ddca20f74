"""Enclosures of random circuits hold what the token engine computes anywhere in their box."""

import numpy as np
import pytest

import neurocomp as nc
from neurocomp.ball import Intervals
from neurocomp.ball.system import System
from neurocomp.ball.unknowns import Unknowns
from tests.random_circuits import random_circuit


def assert_holds(intervals, values):
    """The engine has rounding errors of its own. Poison claims nothing."""
    margin = 1e-12 * (1 + np.abs(values))
    assert not np.any((values < intervals.low - margin) | (values > intervals.high + margin))


@pytest.mark.parametrize("seed", range(26))
def test_loss_gradient_and_back_back_on_a_page(seed):
    rng, circuit = np.random.default_rng(seed), random_circuit(seed)
    unknowns, rows = Unknowns(circuit), {"x": rng.uniform(-1, 1, (3, 3)), "t": rng.uniform(-1, 1, 3)}
    system, emulator = (
        System(circuit, unknowns, rows, is_gradient=True, decay=0.3),
        nc.Emulator(circuit, engine="tokens"),
    )
    centre, direction = unknowns.flat(circuit.parameters), rng.normal(size=unknowns.size)
    for radius in (0, 1e-3, 0.2):
        loss, gradient, product = system.along(Intervals.around(centre, radius)[None], direction[None])
        point = centre + radius * rng.choice([-1, 1], unknowns.size)
        result = emulator.run(rows | unknowns.named(point), along=unknowns.named(direction), decay=0.3)
        assert_holds(loss[0], result.loss)
        assert_holds(gradient[0], unknowns.flat(result.gradient))
        assert_holds(product[0, 0], unknowns.flat(result.back_back))
        assert radius or product.width.max() < 1e-9 * (1 + product.magnitude.max())
    precise_loss, precise_gradient = system.at(point, precisely=True)
    assert precise_loss.mid == pytest.approx(result.loss, rel=1e-12)
    assert precise_gradient.mid == pytest.approx(unknowns.flat(result.gradient), rel=1e-9, abs=1e-12)


@pytest.mark.parametrize("count", [1, 2, 127, 129, 300])
def test_rows_and_boxes_share_the_lanes_in_any_numbers(count):
    circuit = nc.parse("input a\nparam x = 0\nloss E = a * x**3")
    system = System(circuit, Unknowns(circuit), {"a": np.arange(1.0, count + 1)}, is_gradient=True)
    x, total = np.arange(5.0), count * (count + 1) / 2
    loss, gradient, hessian = system.linearised(Intervals.exactly(x[:, None]))
    for found, expected in ((loss, x**3), (gradient[:, 0], 3 * x**2), (hessian[:, 0, 0], 6 * x)):
        np.testing.assert_array_equal([found.low, found.high], [total * expected] * 2)
