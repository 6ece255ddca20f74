"""Timing on one core, side by side, and the table that shows the ratios."""

import os
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

CACHE = Path(__file__).with_name(".cache")
"""For peers' builds that take minutes."""
HEADING = "| work | ours | peer | its time | times as fast | goal | notes |\n|---|---|---|---|---|---|---|"
_ALL_CORES = sorted(os.sched_getaffinity(0))


def use_cores(count):
    """Confines every thread of this process, and those that it starts later."""
    for thread in os.listdir("/proc/self/task"):
        with suppress(ProcessLookupError):
            os.sched_setaffinity(int(thread), _ALL_CORES[:count])


@contextmanager
def two_cores():
    use_cores(2)
    try:
        yield
    finally:
        use_cores(1)


def timed(work):
    """(seconds, result) of one call."""
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def race(*works, seconds=1.0, rounds=5):
    """The best time of each. They take turns, so that a busy spell of the computer hits them alike."""
    best = [float("inf")] * len(works)
    for _ in range(rounds):
        for index, work in enumerate(works):
            end = time.perf_counter() + seconds / rounds
            best[index] = min(best[index], timed(work)[0])
            while time.perf_counter() < end:
                best[index] = min(best[index], timed(work)[0])
    return best


def require_equal(ours, theirs, tolerance=1e-10):
    """To within `tolerance` of the largest entry."""
    theirs = np.asarray(theirs)
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance * np.abs(theirs).max())


def duration(seconds):
    unit, scale = next((pair for pair in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)) if seconds >= pair[1]), ("ns", 1e-9))
    return f"{seconds / scale:.3g} {unit}" if seconds < 1000 * scale - scale else f"{seconds / scale:.0f} {unit}"


def heading():
    """Call this first: it also confines the process to one core."""
    use_cores(1)
    print(HEADING)


def row(work, ours, peer, theirs, goal, notes=""):
    """`goal` is the least ratio wanted: 0.5 means at most twice the peer's time."""
    ratio = theirs / ours
    verdict = f"{goal:.3g}" if ratio >= goal else f"{goal:.3g}, missed"
    cells = (work, duration(ours), peer, duration(theirs), f"{ratio:.3g}", verdict, notes)
    print(f"| {' | '.join(cells)} |", flush=True)
