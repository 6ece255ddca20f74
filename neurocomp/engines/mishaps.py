"""Which of a snapshot's mishaps are the automata's own."""

import numpy as np

from neurocomp.arrays import Mask
from neurocomp.circuit.graph import Graph
from neurocomp.engines.job import Snapshot
from neurocomp.hardware.arithmetic import Mishap


def own_mishaps(graph: Graph, snapshot: Snapshot, mishap: Mishap) -> Mask:
    """[automaton, row]. As in a result's count, an infinity that is only passed on is no overflow."""
    happened: Mask = snapshot.mishaps & int(mishap) != 0
    if happened.any() and (not_finite := ~np.isfinite(snapshot.values)).any():
        ports, rows = np.nonzero(not_finite[graph.writers])
        happened[graph.readers[ports], rows] = False
    return happened
