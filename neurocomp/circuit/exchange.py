"""The graph of automata, handed to NetworkX."""

from collections.abc import Sequence

import networkx

from neurocomp.circuit.graph import Graph, Kind


def to_networkx(graph: Graph, cycle_names: Sequence[str]) -> networkx.MultiDiGraph:
    """Nodes are the automata's numbers, with ``name``, ``kind``, ``cycle``, ``bank``, ``line`` and ``converter``.

    Edges are keyed by the reader's port, with ``sign`` and ``latched``. A latch is not an automaton, so its readers'
    edges start at the converter that fills it.
    """
    network = networkx.MultiDiGraph()
    for number, bank in enumerate(graph.banks):
        if bank.kind != Kind.LATCH:
            shared = {"kind": bank.kind.word, "cycle": cycle_names[bank.cycle], "bank": bank.name, "line": bank.line}
            shared["converter"] = bank.converter.name if bank.converter else ""
            members = range(len(graph))[graph.members(number)]
            network.add_nodes_from((automaton, {"name": graph.name_of(automaton), **shared}) for automaton in members)
    ports = (graph.kinds != Kind.LATCH)[graph.readers].nonzero()[0]
    readers = graph.readers[ports]
    columns = (graph.owners[graph.writers[ports]], readers, ports - graph.port_starts[readers])
    details = zip(graph.signs[ports].tolist(), graph.carries_tokens[ports].tolist(), strict=True)
    attributes = ({"sign": sign, "latched": not carries} for sign, carries in details)
    network.add_edges_from(zip(*(column.tolist() for column in columns), attributes, strict=True))
    return network
