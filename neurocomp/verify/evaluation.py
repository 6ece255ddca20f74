"""A graph's values in high precision, for several variants and rows at once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats, Indices, Mask, Shape
from neurocomp.circuit.circuit import Circuit
from neurocomp.circuit.formula import Formula
from neurocomp.circuit.graph import Graph, Kind, Wires
from neurocomp.verify.dense import Layer
from neurocomp.verify.precise import Reals, convert, reals

Adjustment = Callable[[int, Reals], Reals]
"""(bank, its values as computed) -> the values that its readers get."""

_CELLS_AT_ONCE = 2_000_000

plain_formula: Callable[[Formula], Formula] = lru_cache(maxsize=256)(Formula.undeclared)
"""A converter's value alone: a kink in a declared slope is no kink of the converter."""


class Trace(NamedTuple):
    rows: slice
    table: Reals
    """[automaton, variant, row]"""
    kinks: dict[int, Mask]
    """For each bank that has met any: [element, row]."""

    def read(self, wires: Wires) -> Reals:
        return signed(self.table, wires.automata.ravel(), wires.signs.ravel())


def signed(table: Reals, automata: Indices, signs: Indices) -> Reals:
    values = table[automata]
    if signs.min(initial=1) < 0:
        values[signs < 0] = -values[signs < 0]
    return values


def operands_of(graph: Graph, bank: int, table: Reals) -> list[Reals]:
    """What each port of a bank of multipliers or converters reads."""
    members = graph.members(bank)
    first, last, count = graph.port_starts[members.start], graph.port_starts[members.stop], graph.fan_ins[members.start]
    ports = (slice(first + side, last, count) for side in range(count))
    return [signed(table, graph.writers[each], graph.signs[each]) for each in ports]


def terms_of(graph: Graph, bank: int, table: Reals, absent: Mask | None = None) -> tuple[Reals, Indices]:
    """What all the ports of a bank read, but for `absent` automata, and where each automaton's terms begin."""
    members = graph.members(bank)
    starts = graph.port_starts[members]
    ports = slice(starts[0], graph.port_starts[members.stop])
    writers, signs, starts = graph.writers[ports], graph.signs[ports], starts - starts[0]
    if absent is not None:
        kept = np.flatnonzero(~absent[writers])
        writers, signs, starts = writers[kept], signs[kept], np.searchsorted(kept, starts)
    return signed(table, writers, signs), starts


def by_row(array: Floats, shape: Shape, rows: slice) -> Floats:
    """An array of this shape, with or without a leading axis of rows, as [element, 1, row]."""
    if array.ndim == len(shape):
        return array.reshape(-1, 1, 1)
    part = array[rows]
    return part.reshape(len(part), 1, -1).T


def fed_sources(circuit: Circuit, values: Mapping[str, Floats], rows: slice) -> dict[int, Floats]:
    """By bank, what the sources hold that are fed."""
    sources = {name: circuit.sources[name] for name in values if name in circuit.sources}
    banks = circuit.graph.bank_numbers
    return {int(banks[s.automata.flat[0]]): by_row(values[name], s.shape, rows) for name, s in sources.items()}


def stretches(rows: int, cells_per_row: int) -> Iterator[slice]:
    length = max(_CELLS_AT_ONCE // cells_per_row, 1)
    return (slice(start, min(start + length, rows)) for start in range(0, rows, length))


def shifting(graph: Graph, shifts: Sequence[tuple[Indices, Reals]]) -> Adjustment:
    """Adds amounts, [element, variant, row], to the values of automata."""
    by_bank: dict[int, list[tuple[Indices, Reals]]] = {}
    for automata, amounts in shifts:
        banks = graph.bank_numbers[automata]
        order = np.argsort(banks, kind="stable")
        numbers, starts = np.unique(banks[order], return_index=True)
        for bank, chosen in zip(numbers.tolist(), np.split(order, starts[1:]), strict=False):
            by_bank.setdefault(bank, []).append((automata[chosen] - graph.bank_starts[bank], amounts[chosen]))

    def adjust(bank: int, values: Reals) -> Reals:
        for places, amounts in by_bank.get(bank, ()):
            values = np.broadcast_to(values, np.broadcast_shapes(values.shape, (1, *amounts.shape[1:]))).copy()
            np.add.at(values, places, amounts)
        return values

    return adjust


def evaluate(
    circuit: Circuit,
    values: Mapping[str, Floats],
    rows: slice,
    variants: int,
    adjust: Adjustment,
    noise: np.random.Generator | None = None,
    layers: Mapping[int, Layer] | None = None,
) -> Trace:
    """`noise` disturbs the converters that compute partial derivatives.

    In the given `layers`, each neuron's first multiplier holds the sum of all its products, and the others nothing.
    """
    graph = circuit.graph
    fed = fed_sources(circuit, values, rows)
    trace = Trace(rows, np.empty((len(graph), variants, rows.stop - rows.start), object), {})
    absent = np.zeros(len(graph), bool) if layers else None
    for number, bank in enumerate(graph.banks):
        members = graph.members(number)
        if layers and absent is not None and (layer := layers.get(number)):
            trace.table[layer.multipliers[:, 0]] = layer.sums(trace.table)
            absent[layer.multipliers[:, 1:]] = True
            continue
        if bank.converter:
            operands = operands_of(graph, number, trace.table)
            disturbance = noise if bank.converter.parent else None
            computed, _, kinks = convert(plain_formula(bank.converter.formula), operands, disturbance)
            if kinks.any() and not bank.converter.opaque:
                trace.kinks[number] = kinks
        elif bank.kind == Kind.MULTIPLIER:
            computed = np.multiply(*operands_of(graph, number, trace.table))
        elif bank.kind == Kind.SUMMATOR:
            computed = np.add.reduceat(*terms_of(graph, number, trace.table, absent))
        elif graph.fan_ins[members.start]:
            (computed,) = operands_of(graph, number, trace.table)
        else:
            computed = reals(fed.get(number, graph.values[members, None, None]))
        trace.table[members] = adjust(number, computed)
    return trace
