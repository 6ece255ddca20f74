"""Where each automaton belongs in a schematic: in which lane, and facing which forward automaton.

Each dual reflects all the lanes above it. Forward is lane 0 and backward lane 1; back-back is lanes 2 (the dual of
backward) and 3 (the dual of forward). Signals run rightwards in even lanes and leftwards in odd ones.
"""

from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Indices
from neurocomp.circuit.circuit import Circuit, joined
from neurocomp.circuit.graph import NONE, Kind


class Places(NamedTuple):
    lanes: Indices
    homes: Indices
    """For each automaton: the forward automaton that it faces. A forward automaton is its own home."""


def direction(lane: int) -> int:
    return -1 if lane % 2 else 1


def places(circuit: Circuit) -> Places:
    graph = circuit.graph
    lanes, homes = np.zeros(len(graph), np.int64), graph.owners.astype(np.int64)
    tails, heads = graph.writers[graph.carries_tokens], graph.readers[graph.carries_tokens]
    first_readers = np.full(len(graph), NONE)
    first_readers[tails[::-1]] = heads[::-1]

    def follow(automata: Indices, leaders: Indices) -> None:
        known = leaders != NONE
        lanes[automata[known]], homes[automata[known]] = lanes[leaders[known]], homes[leaders[known]]

    for cycle in range(1, int(graph.cycles.max()) + 1):
        members = np.flatnonzero(graph.cycles == cycle)
        origins = graph.origins[members]
        duals, origins, others = members[origins != NONE], origins[origins != NONE], members[origins == NONE]
        lanes[members], homes[members] = 2**cycle - 1, 0
        sources, subjects = _sources_of_dual(circuit, cycle)
        homes[sources] = subjects
        lanes[duals], homes[duals] = 2**cycle - 1 - lanes[origins], homes[origins]
        # Sources of μ and automatic branch points are the duals of nothing, so they stand by their neighbours.
        branches, sources = others[graph.kinds[others] == Kind.BRANCH], others[graph.kinds[others] == Kind.SOURCE]
        writers = graph.writers[graph.port_starts[branches]]
        follow(branches, np.where(graph.kinds[writers] == Kind.SOURCE, first_readers[branches], writers))
        follow(sources, first_readers[sources])
    return Places(lanes, homes)


def _sources_of_dual(circuit: Circuit, cycle: int) -> tuple[Indices, Indices]:
    """Sources that may have no neighbour to stand by, and the forward automaton that each of them speaks of."""
    graph, derivatives = circuit.graph, circuit.duals[cycle - 1].derivatives
    subjects = joined(circuit.wires[name] for name in derivatives).automata
    givers = joined(derivatives.values()).automata
    is_source = graph.kinds[givers] == Kind.SOURCE
    # A later dual begins with one source for each derivative of the dual before it.
    earlier = circuit.duals[cycle - 2].derivatives if cycle > 1 else {}
    fed = joined(circuit.wires[name] for name in earlier).automata
    feeders = np.flatnonzero((graph.cycles == cycle) & (graph.kinds == Kind.SOURCE))[: len(fed)]
    return np.concatenate([givers[is_source], feeders]), np.concatenate([subjects[is_source], fed])
