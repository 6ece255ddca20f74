"""Banks of automata become tensors. A dense layer or a convolution becomes one matrix product."""

from collections.abc import Iterator, Mapping
from functools import reduce
from math import prod
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Indices, Mask, Shape, runs_of
from neurocomp.circuit.graph import NONE, Graph, Kind, Wires
from neurocomp.files.onnx.emitter import Emitter, Value
from neurocomp.files.onnx.formulas import converted

_WRITTEN_OUT = 4
"""A sum of at most so many terms is written with Add and Sub."""


class _Product(NamedTuple):
    """Sums of products, as a choice among the dot products of each left row with each right row."""

    left: Indices
    right: Indices
    places: Indices
    sign: int


class _Group(NamedTuple):
    """Automata of one bank that have equally many ports."""

    automata: Indices
    shape: Shape
    operands: Wires
    """Indexed [automaton, port], without the ports that the products stand for."""
    products: list[_Product]


class Lowering:
    """Writes what `wanted` depends on. `sources` gives the automata that each input and parameter stands for."""

    def __init__(self, out: Emitter, graph: Graph, sources: Mapping[Value, Indices], wanted: Indices) -> None:
        self._out, self._graph = out, graph
        self._tensors: list[Value] = []
        self._homes, self._places = np.full(len(graph), NONE), np.zeros(len(graph), np.int64)
        for value, automata in sources.items():
            self._keep(value, automata.ravel())
        is_held = (graph.kinds == Kind.SOURCE) & (graph.fan_ins == 0)
        is_copy = (graph.kinds == Kind.BRANCH) | ((graph.kinds == Kind.SOURCE) & ~is_held)
        self._originals = self._originals_of(is_copy, np.flatnonzero(is_held & (self._homes == NONE)))

        reads = np.bincount(np.concatenate([graph.writers, wanted]), minlength=len(graph))
        self._is_lone_product: Mask = (graph.kinds == Kind.MULTIPLIER) & (reads == 1)
        self._needed = graph.reach(wanted, upstream=True) & ~is_held & ~is_copy
        # Summators come first, since they take over the multipliers before them.
        groups = [list(self._groups(bank)) for bank in reversed(range(len(graph.banks)))]
        for bank, its_groups in zip(graph.banks, reversed(groups), strict=True):
            out.scope = bank.name
            for group in its_groups:
                if bank.kind == Kind.SUMMATOR:
                    result = self._sum(group)
                elif bank.converter:
                    result = converted(out, bank.converter, self._columns(group))
                else:
                    result = out.node("Mul", *self._columns(group))
                self._keep(result, group.automata)

    def read(self, wires: Wires) -> Value:
        automata, signs = self._resolved(wires)
        value = self._gathered(automata)
        return value if (signs > 0).all() else self._out.node("Mul", value, self._out.constant(signs))

    def _keep(self, value: Value, automata: Indices) -> None:
        self._homes[automata], self._places[automata] = len(self._tensors), np.arange(len(automata))
        self._tensors.append(value)

    def _originals_of(self, is_copy: Mask, constants: Indices) -> Wires:
        """For each automaton: where its value is first found. Equal constants count as one."""
        graph = self._graph
        automata, signs = Wires.of(np.arange(len(graph)))
        _, firsts, which = np.unique(graph.values[constants], return_index=True, return_inverse=True)
        automata[constants] = constants[firsts][which]
        copies = np.flatnonzero(is_copy)
        automata[copies], signs[copies] = (
            graph.writers[graph.port_starts[copies]],
            graph.signs[graph.port_starts[copies]],
        )
        while (automata[automata] != automata).any():
            automata, signs = automata[automata], signs * signs[automata]
        return Wires(automata, signs)

    def _resolved(self, wires: Wires) -> Wires:
        automata, signs = self._originals.at(wires.automata)
        return Wires(automata, np.asarray(signs * wires.signs))

    def _operands(self, automata: Indices) -> Wires:
        graph = self._graph
        ports = graph.port_starts[automata][..., None] + np.arange(graph.fan_ins[automata.flat[0]])
        return Wires(graph.writers, graph.signs).at(ports)

    def _groups(self, number: int) -> Iterator[_Group]:
        graph, bank, members = self._graph, self._graph.banks[number], self._graph.members(number)
        needed = members.start + np.flatnonzero(self._needed[members])
        for fan_in in sorted(set(graph.fan_ins[needed].tolist())):
            automata = needed[graph.fan_ins[needed] == fan_in]
            shape = bank.shape if len(automata) == prod(bank.shape) else automata.shape
            operands, products = self._operands(automata), []
            if bank.kind == Kind.SUMMATOR:
                plain = np.ones(fan_in, bool)
                for start, count in zip(*runs_of(graph.bank_numbers[operands.automata[0]]), strict=True):
                    run = slice(start, start + count)
                    if count > 1 and (product := self._product(Wires(*(part[:, run] for part in operands)))):
                        products.append(product)
                        plain[run] = self._needed[operands.automata[:, run]] = False
                operands = Wires(*(part[:, plain] for part in operands))
            yield _Group(automata, shape, operands, products)

    def _product(self, terms: Wires) -> _Product | None:
        sign = int(terms.signs[0, 0])
        if not self._is_lone_product[terms.automata].all() or (terms.signs != sign).any():
            return None
        factors, signs = self._resolved(self._operands(terms.automata))
        (left, left_rows), (right, right_rows) = (_distinct_rows(factors[..., side]) for side in (0, 1))
        if (signs < 0).any() or len(left) * len(right) > 2 * len(factors):
            return None
        # Products are laid out [left, right], and a single row on the left is the usual x @ W.
        if len(right) == 1:
            left, left_rows, right, right_rows = right, right_rows, left, left_rows
        return _Product(left, right, left_rows * len(right) + right_rows, sign)

    def _columns(self, group: _Group) -> list[Value]:
        automata, signs = (part.reshape(*group.shape, -1) for part in group.operands)
        return [self.read(Wires(automata[..., port], signs[..., port])) for port in range(automata.shape[-1])]

    def _sum(self, group: _Group) -> Value:
        out, (automata, signs) = self._out, group.operands
        terms = [(self._multiplied(product, group.shape), product.sign) for product in group.products]
        if automata.shape[1] > _WRITTEN_OUT or (signs != signs[0]).any():
            terms.append((out.summed(self.read(Wires(*(p.reshape(*group.shape, -1) for p in group.operands)))), 1))
        else:
            for column, sign in zip(automata.T, signs[0].tolist(), strict=True):
                terms.append((self.read(Wires.of(column.reshape(group.shape))), sign))
        (first, sign), *rest = terms
        start = first if sign > 0 else out.node("Neg", first)
        return reduce(lambda total, term: out.node("Add" if term[1] > 0 else "Sub", total, term[0]), rest, start)

    def _multiplied(self, product: _Product, shape: Shape) -> Value:
        right = self._gathered(product.right.T)
        left = self._gathered(product.left[0] if len(product.left) == 1 and not right.has_batch else product.left)
        every = self._out.node("MatMul", left, right, shape=(*left.shape[:-1], len(product.right)))
        return self._out.picked(every, product.places.reshape(shape))

    def _gathered(self, automata: Indices) -> Value:
        """The values of originals, in the shape of `automata`."""
        homes = self._homes[automata]
        if (homes == homes.flat[0]).all():
            return self._from_one_home(automata)
        distinct, places = np.unique(automata, return_inverse=True)
        order = np.argsort(self._homes[distinct], kind="stable")
        starts, _ = runs_of(self._homes[distinct[order]])
        parts = [self._from_one_home(part) for part in np.split(distinct[order], starts[1:])]
        return self._out.picked(self._out.joined(parts), np.argsort(order)[places].reshape(automata.shape))

    def _from_one_home(self, automata: Indices) -> Value:
        if (home := self._homes[automata.flat[0]]) == NONE:
            return self._out.constant(self._graph.values[automata])
        return self._out.picked(self._tensors[home], np.asarray(self._places[automata]))


def _distinct_rows(table: Indices) -> tuple[Indices, Indices]:
    """In the order in which they first come; and for each row, which of them it is."""
    numbers: dict[bytes, int] = {}
    which = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in table])
    return table[np.unique(which, return_index=True)[1]], which
