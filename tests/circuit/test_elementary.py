"""Our own exponential and its relatives, against mpmath."""

import math

import mpmath
import numpy as np
import pytest

from neurocomp.circuit import elementary
from neurocomp.circuit.operations import ARRAYS, SCALARS

EXACT = {
    elementary.exp: mpmath.exp,
    elementary.sigmoid: lambda x: 1 / (1 + mpmath.exp(-x)),
    elementary.bell: lambda x: mpmath.sech(x / 2) ** 2 / 4,
    elementary.tilt: lambda x: mpmath.tanh(x / 2),
    elementary.softplus: lambda x: mpmath.log1p(mpmath.exp(x)),
}


@pytest.mark.parametrize("function", EXACT, ids=lambda function: function.__name__)
def test_the_error_is_at_most_four_units_in_the_last_place(function):
    rng = np.random.default_rng(0)
    points = np.concatenate([rng.normal(0, 3, 800), rng.uniform(-750, 709, 400), rng.normal(0, 1e-9, 50), [0.0]])
    values = [function(SCALARS, x) for x in points.tolist()]
    assert function(ARRAYS, points).tolist() == values
    with mpmath.workprec(120):
        exact = [EXACT[function](mpmath.mpf(x)) for x in points.tolist()]
        assert max(abs(value - true) / math.ulp(float(true)) for value, true in zip(values, exact, strict=True)) <= 4


def test_the_ends_of_the_range():
    ends = [-math.inf, -1000.0, 1000.0, math.inf]
    assert [elementary.exp(SCALARS, x) for x in ends] == [0, 0, math.inf, math.inf]
    assert [elementary.sigmoid(SCALARS, x) for x in ends] == [0, 0, 1, 1]
    assert all(math.isnan(function(SCALARS, math.nan)) for function in EXACT)
