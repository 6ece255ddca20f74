"""The heart of the dual: every wire of a graph is reversed, all at once.

| automaton                       | becomes                                                          |
|---------------------------------|------------------------------------------------------------------|
| branch point                    | a summator                                                       |
| summator                        | a branch point                                                   |
| multiplier, converter or latch  | for each port, a multiplier: μ times the latched partial derivative |

Reading a latch needs no branch point, but the signals that come back from such readers still need a summator.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Indices, Mask
from neurocomp.circuit.draft import Draft
from neurocomp.circuit.graph import NONE, Bank, Graph, Kind, Wires


class Reversal(NamedTuple):
    graph: Graph
    """The given graph, whose numbers have not changed, followed by its dual, which lacks automatic branch points."""
    signals: Wires
    """For each automaton of the given graph: where its μ arrives, or NONE if no wanted path passes through it."""


def reverse(graph: Graph, entries: Wires, seeds: Indices, wanted: Indices, cycle: int, prefix: str) -> Reversal:
    """Adds the dual, in `cycle`, through which the values of `seeds` flow from `entries` back to `wanted`."""
    passable = ~graph.spread([bool(bank.converter and bank.converter.opaque) for bank in graph.banks], bool)
    open_ports: Mask = passable.astype(bool)[graph.readers]
    live = graph.reach(wanted, through=open_ports) & graph.reach(entries.automata, upstream=True, through=open_ports)
    ports = np.flatnonzero(open_ports & live[graph.readers] & live[graph.writers])
    readers = graph.readers[ports]
    seeds, entries = seeds[live[entries.automata]], entries.at(live[entries.automata])

    # A source with a port passes a value on unchanged, as a branch point does.
    copies = (graph.kinds == Kind.BRANCH) | ((graph.kinds == Kind.SOURCE) & (graph.fan_ins > 0))
    adds = graph.kinds == Kind.SUMMATOR
    scaled = ~(copies | adds)[readers]
    sides = [ports[scaled & (ports - graph.port_starts[readers] == side)] for side in (0, 1)]

    draft = Draft(graph)
    partials = _latch_partials(draft, graph, sides, cycle)
    ranks = [np.zeros(len(draft.banks), np.int64)]

    # Number the new automata first, since they read each other.
    destinations = np.concatenate([entries.automata, graph.writers[ports]])
    arrival_counts = np.bincount(destinations, minlength=len(graph))
    collects = live & (copies | (arrival_counts > 1))
    groups = [np.flatnonzero(collects), np.flatnonzero(live & adds & _marks(readers, len(graph))), *sides]
    first_numbers = draft.size + np.cumsum([0, *map(len, groups)])
    summators, branches, *multipliers = map(np.arange, first_numbers[:-1], first_numbers[1:])

    # What each reversed wire carries, and so the signal μ of each automaton.
    mirrors = np.full(len(graph), NONE)
    mirrors[groups[0]], mirrors[groups[1]] = summators, branches
    senders = mirrors[graph.readers]
    senders[sides[0]], senders[sides[1]] = multipliers
    arrivals = Wires(np.concatenate([seeds, senders[ports]]), np.concatenate([entries.signs, graph.signs[ports]]))
    signals = Wires.of(np.full(len(graph), NONE))
    signals.automata[destinations], signals.signs[destinations] = arrivals
    signals.automata[collects], signals.signs[collects] = summators, 1

    def add(
        models: Indices, kind: Kind, fan_ins: Indices | int, operands: Wires, suffix: Callable[[Bank], str]
    ) -> None:
        def describe(bank: Bank, size: int) -> Bank:
            return Bank(f"{prefix}({bank.name}){suffix(bank)}", kind, cycle, bank.shape, size, bank.line)

        ranks.append(len(graph.banks) - draft.add_for(graph, models, describe, fan_ins, operands, models))

    by_destination = np.argsort(destinations, kind="stable")
    collected = arrivals.at(by_destination[collects[destinations[by_destination]]])
    add(groups[0], Kind.SUMMATOR, arrival_counts[collects], collected, _summator_suffix)
    add(groups[1], Kind.BRANCH, 1, signals.at(groups[1]), lambda bank: "")
    for side, side_ports in enumerate(sides):
        signal, partial = signals.at(graph.readers[side_ports]), partials.at(side_ports)
        operands = Wires(*(np.stack(pair, axis=1) for pair in zip(signal, partial, strict=True)))
        add(graph.readers[side_ports], Kind.MULTIPLIER, 2, operands, _SIDE_SUFFIXES[side])

    reversed_graph, new_numbers = draft.sorted(np.concatenate(ranks))
    return Reversal(reversed_graph, signals.renumbered(new_numbers))


def _latch_partials(draft: Draft, graph: Graph, sides: list[Indices], cycle: int) -> Wires:
    """For each port in `sides`, where its automaton's partial derivative is kept. Adds the latches that are missing."""
    partials = Wires.of(np.full(len(graph.writers), NONE))
    latches = np.flatnonzero(graph.kinds == Kind.LATCH)
    latched_sides = graph.spread([_latched_side(bank) for bank in graph.banks])
    partials.automata[graph.port_starts[graph.origins[latches]] + latched_sides[latches]] = latches

    for side, ports in enumerate(sides):
        of_products = ports[graph.kinds[graph.readers[ports]] == Kind.MULTIPLIER]
        other_factors = of_products + 1 - 2 * side
        partials.automata[of_products] = graph.writers[other_factors]
        partials.signs[of_products] = graph.signs[other_factors]

        def describe(bank: Bank, size: int, side: int = side) -> Bank:
            assert bank.converter
            # Within one cycle nothing is latched yet, so the partial derivative is a converter like any other.
            kind = Kind.CONVERTER if bank.cycle == cycle else Kind.LATCH
            name = f"slope({bank.name}){_SIDE_SUFFIXES[side](bank)}"
            return Bank(name, kind, bank.cycle, bank.shape, size, bank.line, bank.converter.partials[side])

        missing = ports[partials.automata[ports] == NONE]
        converters = graph.readers[missing]
        partials.automata[missing] = draft.size + np.arange(len(missing))
        operands = Wires(graph.writers, graph.signs).at(graph.ports_of(converters))
        draft.add_for(graph, converters, describe, graph.fan_ins[converters], operands, converters)
    return partials


def _marks(automata: Indices, count: int) -> Mask:
    marks = np.zeros(count, bool)
    marks[automata] = True
    return marks


def _latched_side(bank: Bank) -> int:
    return bank.converter.parent[1] if bank.converter and bank.converter.parent else 0


def _summator_suffix(bank: Bank) -> str:
    return "" if bank.kind == Kind.BRANCH else ".sum"


_SIDE_SUFFIXES: tuple[Callable[[Bank], str], ...] = (
    lambda bank: "" if bank.converter and bank.converter.arity == 1 else ".left",
    lambda bank: ".right",
)
