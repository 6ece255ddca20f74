"""A circuit reduced to what timing depends on: who waits for whom, and for which unit."""

from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Indices, starts_of
from neurocomp.circuit.circuit import Circuit
from neurocomp.circuit.graph import FIRING_KINDS, Kind
from neurocomp.hardware.machine import Machine

GATE = Kind.SOURCE.value
KINDS = 1 + len(FIRING_KINDS)
"""The gates, which take the place of the sources, and then the kinds that fire."""


class Network(NamedTuple):
    """Nodes: the automata that fire, in their own order, and then one gate for each cycle and one for leaving.

    A gate waits for the last results of the cycle before it, and stands for all the sources of its own.
    """

    kinds: Indices
    groups: Indices
    """cycle * KINDS + kind"""
    reader_starts: Indices
    readers: Indices
    writer_starts: Indices
    writers: Indices
    tokens_in: Indices
    tokens_out: Indices
    ranks: Indices
    """Within a row, the node of the least rank gets a unit first."""
    ranked: Indices
    salts: Indices
    """Random weights for the fingerprint of a state. They add up to 0."""
    hardware: Indices
    """By kind: the units (0 if each automaton owns one), the latency and the interval."""
    first_gate: int
    in_flight: int


NODE_ARRAYS = Network._fields[: Network._fields.index("hardware")]
"""These are of 32 bits."""


def network_of(circuit: Circuit, machine: Machine) -> tuple[Network, Indices]:
    """Also returns, for each automaton, the node with which it fires."""
    graph, cycles = circuit.graph, len(circuit.duals) + 1
    fires = np.isin(graph.kinds, FIRING_KINDS)
    automata = np.flatnonzero(fires)
    first_gate, size = len(automata), len(automata) + cycles + 1
    nodes = np.where(fires, np.cumsum(fires) - 1, first_gate + graph.cycles.astype(np.int64)).astype(np.int32)
    kinds = np.append(graph.kinds[automata], [GATE] * (cycles + 1))
    node_cycles = np.append(graph.cycles[automata], np.arange(cycles + 1))

    tails, heads = nodes[graph.writers[graph.carries_tokens]], nodes[graph.readers[graph.carries_tokens]]
    tokens_in, tokens_out = np.bincount(heads, minlength=size), np.bincount(tails, minlength=size)
    # Only an automaton that waits for no other needs a wire from its gate.
    inner = tails < first_gate
    tails, heads = tails[inner], heads[inner]
    starters = np.flatnonzero(np.bincount(heads, minlength=first_gate) == 0)
    enders = np.append(np.flatnonzero(tokens_out[:first_gate] == 0), np.arange(first_gate, size - 1))
    tails = np.concatenate([tails, first_gate + node_cycles[starters], enders]).astype(np.int32)
    heads = np.concatenate([heads, starters, first_gate + node_cycles[enders] + 1]).astype(np.int32)

    remaining = graph.longest_paths(np.array(machine.latencies)[graph.kinds], remaining=True)[automata]
    ranked = np.argsort(-remaining, kind="stable").astype(np.int32)
    ranks = np.empty_like(ranked)
    ranks[ranked] = np.arange(first_gate)
    # Each draw counts once for a node and once against its neighbour.
    draws = np.random.default_rng(0).integers(0, 2**31, size)

    arrays = {
        "kinds": kinds,
        "groups": node_cycles * KINDS + kinds,
        "reader_starts": starts_of(np.bincount(tails, minlength=size)),
        "readers": heads[np.argsort(tails, kind="stable")],
        "writer_starts": starts_of(np.bincount(heads, minlength=size)),
        "writers": tails[np.argsort(heads, kind="stable")],
        "tokens_in": tokens_in,
        "tokens_out": tokens_out,
        "ranks": ranks,
        "ranked": ranked,
        "salts": draws - np.roll(draws, 1),
    }
    pools = [(each.units or 0, each.latency, each.interval) for each in map(machine.units_for, FIRING_KINDS)]
    narrow = [arrays[name].astype(np.int32) for name in NODE_ARRAYS]
    network = Network._make([*narrow, np.array([(0, 0, 0), *pools]), first_gate, machine.in_flight])
    return network, nodes[graph.owners]
