"""Comparing answers with numbers that are known to 50 digits."""

import numpy as np
from mpmath import mpf


def flat(named):
    return np.concatenate([np.ravel(value) for value in named.values()]).tolist()


def holds(solution, point):
    """Whether the point is within the radii, with the numbers read both as floats and as the decimals of JSON."""
    return all(
        abs(mpf(read(centre)) - true) <= mpf(read(radius)) + abs(true) * mpf("1e-45")
        for centre, radius, true in zip(flat(solution.centre), flat(solution.radius), point, strict=True)
        for read in (float, repr)
    )


def is_left_open(answer, point):
    boxes = answer.undecided
    return any(
        all(mpf(a) <= true <= mpf(b) for a, true, b in zip(low, point, high, strict=True))
        for low, high in zip(boxes.low.tolist(), boxes.high.tolist(), strict=True)
    )


def largest_radius(answer):
    return max(flat(answer.solutions[0].radius))
