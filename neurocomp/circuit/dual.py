"""The dual of a circuit. Once gives the backward cycle; twice gives back-back."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from neurocomp.arrays import Indices
from neurocomp.circuit.circuit import Circuit, Dual, Role, Source, as_names, joined, require_circuit
from neurocomp.circuit.draft import NO_WIRES, Draft
from neurocomp.circuit.graph import NONE, Bank, Kind, Wires
from neurocomp.circuit.reversal import reverse
from neurocomp.circuit.wiring import place_branch_points
from neurocomp.errors import CircuitError


def dual(circuit: Circuit, wrt: str | Iterable[str] | None = None, *, fed: bool = False) -> Circuit:
    """The circuit with one more cycle: the dual of all those that it has.

    The first dual takes μ = 1 at the loss, and gives the gradient g. A later one takes the previous result as its μ, so
    the second gives Hessian · g. With `fed`, μ comes from sources instead, one for each output (``mu(y)``) or, in a
    later dual, for each previous result (``mu2(w)``), which gives a vector times the Jacobian or the Hessian.

    `wrt` names the sources or wires to differentiate by; paths that reach none of them are left out.
    """
    require_circuit(circuit, "The dual")
    cycle = len(circuit.duals) + 1
    ordinal = str(cycle) if cycle > 1 else ""
    wanted = {name: circuit.wire(name) for name in wanted_names(circuit, wrt)}
    entries = _entries(circuit, fed)

    draft = Draft(circuit.graph)
    sources, feeds, seeds = dict(circuit.sources), {}, []
    for name, entry in entries.items():
        bank = Bank(_unused(f"mu{ordinal}({name})", circuit), Kind.SOURCE, cycle, entry.shape, entry.automata.size)
        if circuit.duals and not fed:
            automata = draft.add([bank], 1, entry)
        else:
            automata = draft.add([bank], 0, NO_WIRES, values=np.ones(bank.size))
        seeds.append(Wires.of(automata))
        if fed:
            sources[bank.name], feeds[name] = Source(Role.SIGNAL, automata.reshape(entry.shape), False), bank.name

    graph, signals = reverse(
        draft.graph(),
        joined(entries.values()),
        joined(seeds).automata,
        joined(wanted.values()).automata,
        cycle,
        f"back{ordinal}",
    )
    draft = Draft(graph)
    derivatives = {
        name: _arrivals(draft, signals, wires.automata, f"zero{ordinal}({name})", cycle)
        for name, wires in wanted.items()
    }
    added = Dual(circuit, derivatives, signals.at(np.arange(len(circuit.graph))), feeds)
    # Earlier cycles keep their numbers, so only what is new has to follow the branch points' renumbering.
    new = replace(circuit, sources=sources, wires={}, duals=(added,)).renumbered(*place_branch_points(draft.graph()))
    return replace(new, wires=circuit.wires, duals=circuit.duals + new.duals)


def wanted_names(circuit: Circuit, wrt: str | Iterable[str] | None = None) -> tuple[str, ...]:
    """What derivatives are taken by: `wrt`, or as in the previous dual, or the parameters, or else the inputs."""
    if names := as_names(wrt, "wrt"):
        for name in filter(circuit.holds_constant, names):
            raise CircuitError(f"'{name}' holds a constant, which has no derivative. Make it an input or a param.")
        return names
    if circuit.duals:
        return tuple(circuit.duals[-1].derivatives)
    return circuit.names(Role.PARAM) or circuit.names(Role.INPUT)


def _entries(circuit: Circuit, fed: bool) -> dict[str, Wires]:
    """The wires at which μ enters."""
    if circuit.duals:
        return dict(circuit.duals[-1].derivatives)
    if fed:
        return {name: circuit.wires[name] for name in circuit.outputs or filter(None, [circuit.loss])}
    if circuit.objective is None:
        raise CircuitError("The backward cycle needs a loss, or a single scalar output. Add one: loss E = ...")
    return {circuit.objective: circuit.wires[circuit.objective]}


def _arrivals(draft: Draft, signals: Wires, wanted: Indices, zero_name: str, cycle: int) -> Wires:
    """The μ of each wanted automaton. One that nothing depends on reads a new source, which holds 0."""
    arrivals = signals.at(wanted)
    if np.any(arrivals.automata == NONE):
        zero = draft.add([Bank(zero_name, Kind.SOURCE, cycle, (), 1)], 0, NO_WIRES)[0]
        return Wires(np.where(arrivals.automata == NONE, zero, arrivals.automata), arrivals.signs)
    return arrivals


def _unused(name: str, circuit: Circuit) -> str:
    while name in circuit.wires:
        name += "'"
    return name
