"""Which automata a diagram is asked to show."""

import re

import numpy as np

from neurocomp.arrays import Indices, Mask
from neurocomp.circuit.circuit import Circuit
from neurocomp.circuit.graph import NONE, Kind
from neurocomp.errors import OptionError, suggestion
from neurocomp.language.elements import picker, split_index
from neurocomp.views.diagram.schematic import cycle_title

_DERIVATIVE = re.compile(r"(grad|back_back)\((.+)\)(\[.*\])?|[d∂](.+?)/[d∂](.+)")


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
    """A wire, a bank or a derivative, or one element of it."""
    if not isinstance(name, str):
        raise OptionError(f"feeding takes one name, not {name!r}.")
    cycle, subject = (0, name) if name in circuit.wires else _derivative(circuit, name)
    if cycle > len(circuit.duals):
        raise OptionError(f"'{name}' comes from the {cycle_title(cycle)} cycle, which is not drawn.")
    stem, index = (subject, ()) if _is_known(circuit, subject) else split_index(subject)
    automata = _whole(circuit, stem)
    chosen = automata[picker(stem, index, automata.shape)].ravel()
    if cycle:
        signals = circuit.duals[cycle - 1].signals.automata
        chosen = signals[chosen[(chosen != NONE) & (chosen < len(signals))]]
    if (chosen == NONE).all():
        raise OptionError(f"No automaton computes '{name}'." + f" Add --wrt {stem}." * bool(cycle))
    return np.asarray(chosen[chosen != NONE])


def _derivative(circuit: Circuit, name: str) -> tuple[int, str]:
    """The cycle and the subject of ``grad(w)``, ``back_back(w)``, or ``∂E/∂w`` as a diagram writes it."""
    if not (found := _DERIVATIVE.fullmatch(name)):
        return 0, name
    word, subject, index, objective, denominator = found.groups()
    if word:
        return 1 if word == "grad" else 2, subject + (index or "")
    cycles = {"H₂": 2, "H2": 2, circuit.objective: 1}
    if objective not in cycles:
        raise OptionError(f"No cycle differentiates '{objective}'. Write grad({denominator}).")
    return cycles[objective], denominator


def _is_known(circuit: Circuit, name: str) -> bool:
    return name in circuit.wires or any(bank.name == name for bank in circuit.graph.banks)


def _whole(circuit: Circuit, name: str) -> Indices:
    """In its shape, with NONE where a bank has no member."""
    graph = circuit.graph
    if name not in circuit.wires:
        for number, bank in enumerate(graph.banks):
            if bank.name == name:
                members = np.arange(len(graph))[graph.members(number)]
                automata = np.full(bank.shape, NONE)
                automata.flat[graph.positions[members]] = members
                return automata
    return np.asarray(circuit.wire(name).automata)
