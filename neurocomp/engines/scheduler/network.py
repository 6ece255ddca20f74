"""A circuit reduced to what timing depends on: who waits for whom, and for which unit."""

from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Indices, starts_of
from neurocomp.circuit.circuit import Circuit
from neurocomp.circuit.graph import FIRING_KINDS, Kind
from neurocomp.hardware.machine import Machine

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
    kind_starts: Indices
    """Where each kind's claims begin, in one array with a place for every node."""
    units: Indices
    """By kind, like the next two. 0 if each automaton owns its unit."""
    latencies: Indices
    intervals: Indices
    first_gate: int
    in_flight: int


def network_of(circuit: Circuit, machine: Machine) -> tuple[Network, Indices]:
    """Also returns, for each automaton, the node with which it fires."""
    graph, cycles = circuit.graph, len(circuit.duals) + 1
    fires = np.isin(graph.kinds, FIRING_KINDS)
    automata = np.flatnonzero(fires)
    first_gate, size = len(automata), len(automata) + cycles + 1
    nodes = np.where(fires, np.cumsum(fires) - 1, first_gate + graph.cycles.astype(np.int64)).astype(np.int32)
    kinds = np.append(graph.kinds[automata], [Kind.SOURCE] * (cycles + 1)).astype(np.int8)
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
    salts = np.random.default_rng(0).integers(1, 2**40, size)
    salts[first_gate] -= salts.sum()

    hardware = [machine.units_for(kind) for kind in FIRING_KINDS]
    network = Network(
        kinds=kinds,
        groups=(node_cycles * KINDS + kinds).astype(np.int16),
        reader_starts=starts_of(np.bincount(tails, minlength=size)),
        readers=heads[np.argsort(tails, kind="stable")],
        writer_starts=starts_of(np.bincount(heads, minlength=size)),
        writers=tails[np.argsort(heads, kind="stable")],
        tokens_in=tokens_in.astype(np.int32),
        tokens_out=tokens_out.astype(np.int32),
        ranks=ranks,
        ranked=ranked,
        salts=salts,
        kind_starts=starts_of(np.bincount(kinds, minlength=KINDS)),
        units=np.array([0, *(each.units or 0 for each in hardware)]),
        latencies=np.array(machine.latencies[:KINDS]),
        intervals=np.array([0, *(each.interval for each in hardware)]),
        first_gate=first_gate,
        in_flight=machine.in_flight,
    )
    return network, nodes[graph.owners]
