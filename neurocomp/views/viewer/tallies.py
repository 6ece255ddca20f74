"""Counts of events over time. A single automaton and a folded bank of a million are recorded alike."""

import numpy as np

from neurocomp.arrays import Floats, Indices

Tally = dict[str, list[int]]


def tally(owners: Indices, ticks: Indices, owner_count: int) -> Tally:
    """For each owner, the ticks in which it has events, and how many. An owner below 0 is left out.

    `sizes` says how many entries each owner has. Each tick is given as a gap from the entry before, which packs well.
    """
    kept = owners >= 0
    owners, ticks = owners[kept].astype(np.int64), ticks[kept]
    first = int(ticks.min()) if len(ticks) else 0
    span = int(ticks.max(initial=0)) - first + 1
    keys, counts = np.unique(owners * span + (ticks - first), return_counts=True)
    return {
        "sizes": np.bincount(keys // span, minlength=owner_count).tolist(),
        "gaps": np.diff(keys % span + first, prepend=0).tolist(),
        "counts": counts.tolist(),
    }


def mean_load(starts: Indices, ends: Indices, edges: Indices) -> Floats:
    """Between each two edges: how many of the stretches [start, end) are under way, on average."""

    def time_since(events: Indices) -> Floats:
        """At each edge: the ticks that have passed since each earlier event, summed."""
        bins = np.searchsorted(edges, events)
        counts = np.bincount(bins, minlength=len(edges) + 1).cumsum()[:-1]
        sums = np.bincount(bins, events - edges[0], len(edges) + 1).cumsum()[:-1]
        return np.asarray(counts * (edges - edges[0]).astype(float) - sums)

    return np.asarray(np.diff(time_since(starts) - time_since(ends)) / np.diff(edges))
