import random
from math import inf, nan

from neurocomp.views.sweep.standings import pareto_front


def test_the_front_is_what_nothing_dominates():
    rng = random.Random(0)
    for _ in range(300):
        pairs = [(rng.randrange(5), rng.randrange(5)) for _ in range(rng.randrange(12))]
        beaten = {(a, b) for a, b in pairs for c, d in pairs if c <= a and d <= b and (a, b) != (c, d)}
        assert pareto_front(pairs) == {place for place, pair in enumerate(pairs) if pair not in beaten}


def test_what_is_not_finite_is_not_on_the_front():
    assert pareto_front([(1, nan), (3, 2), (2, inf), (4, 1)]) == {1, 3}
