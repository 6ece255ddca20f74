"""The test of whether a circuit is monotone."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from neurocomp.api.loading import Loadable, load
from neurocomp.circuit.circuit import Role
from neurocomp.errors import OptionError
from neurocomp.learn.monotone import Monotony, Ranges, Trends


def monotone(circuit: Loadable, *, wrt: str | Iterable[str] | None = None, within: Ranges | None = None) -> Monotony:
    """True if raising an input or a parameter (or a source in `wrt`) never lowers an output.

    A source ranges from 0 to 1 and over its own value, unless `within` gives it another (low, high). The test follows
    signs from automaton to automaton, so it does not see that a fall may be outweighed by a rise, as in 2*x - x.
    """
    forward = load(circuit).forward
    ranges = {}
    for name, ends in (within or {}).items():
        if not isinstance(ends, tuple | list) or len(ends) != 2:
            raise OptionError(f"The range of '{name}' must be a pair (low, high).")
        low, high = ranges[name] = forward.fit(name, ends[0]), forward.fit(name, ends[1])
        if not np.all(low <= high):
            raise OptionError(f"The range of '{name}' has its low end above its high end.")
    rising = [wrt] if isinstance(wrt, str) else wrt or (*forward.names(Role.INPUT), *forward.names(Role.PARAM))
    return Trends(forward, rising, ranges).monotony(forward.outputs or filter(None, [forward.loss]))
