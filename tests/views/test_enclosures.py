"""Printed digits hold what was proved."""

from fractions import Fraction

import numpy as np

from neurocomp.views.enclosures import ball_text, interval_text


def pairs():
    rng = np.random.default_rng(0)
    centres = rng.normal(size=2000) * 10 ** rng.uniform(-30, 30, 2000)
    return zip(centres.tolist(), (abs(centres) * 10 ** rng.uniform(-16, 2, 2000)).tolist(), strict=True)


def test_a_printed_ball_holds_the_ball_and_is_less_than_twice_as_wide():
    for centre, radius in pairs():
        shown, reach = map(Fraction, ball_text([centre], radius))
        assert abs(shown - Fraction(centre)) + Fraction(radius) <= reach
        assert abs(shown - Fraction(centre)) + reach <= 2 * Fraction(radius) or radius < np.spacing(abs(centre)) / 2


def test_a_printed_interval_holds_the_interval():
    for low, width in pairs():
        shown = [Fraction(end) for end in interval_text(low, low + width).strip("[]").split(",")]
        assert shown[0] <= Fraction(low) <= Fraction(low + width) <= shown[1]


def test_examples():
    assert ball_text([1.23456789], 0.00123) == ("1.2346", "0.0013")
    assert ball_text([3.0], 0.0) == ("3", "0")
    assert interval_text(-np.inf, 2.5) == "[-inf, 2.5]"
