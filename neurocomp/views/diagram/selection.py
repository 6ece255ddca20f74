"""Which automata a diagram is asked to show."""

import re

import numpy as np

from neurocomp.arrays import Indices, Mask
from neurocomp.circuit.circuit import Circuit
from neurocomp.circuit.graph import Kind
from neurocomp.errors import OptionError, suggestion
from neurocomp.views.diagram.schematic import cycle_title

_DERIVATIVES = ("grad", "back_back")


def selected(circuit: Circuit, only: str | None = None, feeding: str | None = None) -> Mask:
    graph = circuit.graph
    shown: Mask = np.ones(len(graph), bool)
    if feeding is not None:
        shown = graph.reach(_automata_named(circuit, feeding), upstream=True)
        # A latch is not drawn, so the converter that fills it stands in for it.
        shown[graph.owners[shown & (graph.kinds == Kind.LATCH)]] = True
    if only is not None:
        cycles = [cycle_title(cycle) for cycle in range(len(circuit.duals) + 1)]
        if (cycle := str(only).replace("_", "-")) not in cycles:
            raise OptionError(f"There is no cycle '{only}' to draw.{suggestion(cycle, cycles)}")
        shown &= graph.cycles == cycles.index(cycle)
    if not shown.any():
        raise OptionError(f"Nothing in the {only} cycle feeds '{feeding}'.")
    return shown


def _automata_named(circuit: Circuit, name: str) -> Indices:
    """A wire, ``grad(w)``, ``back_back(w)`` or a bank, or one element of it."""
    named = {each: wires.automata for each, wires in circuit.wires.items()}
    for word, dual in zip(_DERIVATIVES, circuit.duals, strict=False):
        named |= {f"{word}({each})": wires.automata for each, wires in dual.derivatives.items()}
    stem, index = name, None
    if name not in named and (match := re.fullmatch(r"(.+)\[([-\d\s,]+)\](\)?)", name)):
        stem, index = match[1] + match[3], match[2]
    graph = circuit.graph
    for number, bank in enumerate(graph.banks):
        if bank.name in (name, stem) and bank.name not in named:
            members = np.arange(len(graph))[graph.members(number)]
            named[bank.name] = np.full(bank.shape, -1)
            named[bank.name].flat[graph.positions[members]] = members
    if name in named:
        stem, index = name, None
    if stem not in named:
        raise OptionError(f"The circuit has no value named '{stem}'.{suggestion(stem, named)}")
    automata = named[stem]
    try:
        chosen = np.ravel(automata[tuple(map(int, index.split(",")))] if index else automata)
    except (IndexError, ValueError):
        raise OptionError(f"'{stem}' has the shape {list(automata.shape)}, so there is no '{name}'.") from None
    if not (chosen >= 0).any():
        raise OptionError(f"No automaton computes '{name}'.")
    return np.asarray(chosen[chosen >= 0])
