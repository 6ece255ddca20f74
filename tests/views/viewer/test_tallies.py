from collections import Counter

import numpy as np
import pytest

from neurocomp.views.viewer.tallies import mean_load, tally


@pytest.mark.parametrize("seed", range(5))
def test_a_tally_holds_every_event_of_every_owner(seed):
    rng = np.random.default_rng(seed)
    owners, ticks = rng.integers(-1, 5, 40 * seed), 10**12 + rng.integers(0, 9, 40 * seed)
    packed = tally(owners, ticks, 6)
    entries = zip(np.repeat(range(6), packed["sizes"]), np.cumsum(packed["gaps"]), strict=True)
    expected = Counter(event for event in zip(owners, ticks, strict=True) if event[0] >= 0)
    assert dict(zip(entries, packed["counts"], strict=True)) == expected


@pytest.mark.parametrize("width", [1, 4])
def test_the_mean_load_equals_a_count_tick_by_tick(width):
    rng = np.random.default_rng(width)
    starts = rng.integers(100, 140, 50)
    ends = starts + rng.integers(0, 12, 50)
    counts = np.array([np.sum((starts <= tick) & (tick < ends)) for tick in range(100, 140)])
    assert mean_load(starts, ends, np.arange(100, 141, width)).tolist() == counts.reshape(-1, width).mean(1).tolist()
