"""A circuit seen as values alone: branch points vanish, and multipliers merge into the summators that they feed."""

from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Indices, Mask, ranges, starts_of
from neurocomp.circuit.circuit import Circuit
from neurocomp.circuit.graph import NONE, Kind, Wires
from neurocomp.circuit.wiring import tree_level

OPEN, CLOSE, JOIN = -1, -2, -3
"""In place of a term's `first`: a step through a tree of summators."""


class Terms(NamedTuple):
    """The terms of some summators, one after another. A term is `first`, or `first` times `second`."""

    counts: Indices
    signs: Indices
    first: Indices
    second: Indices


class Dataflow:
    """A value is known by the automaton that works it out. That of a branch point is its token's negative."""

    def __init__(self, circuit: Circuit, wanted: Wires, *, merge: bool) -> None:
        self.graph = graph = circuit.graph
        self.copies: Mask = (graph.kinds == Kind.BRANCH) | ((graph.kinds == Kind.SOURCE) & (graph.fan_ins > 0))
        self.negations = np.flatnonzero(circuit.negating)
        self.sources = np.flatnonzero(graph.fan_ins == 0)
        self.carried = self._carried_values()
        """For each automaton: the value on its plain output."""

        negated = (graph.signs < 0) & (graph.kinds != Kind.SUMMATOR)[graph.readers]
        self.operands: Indices = np.where(negated, graph.writers, self.carried[graph.writers])
        """For each port: the value that it reads."""
        is_use = ~self.copies[graph.readers] & (graph.kinds != Kind.LATCH)[graph.readers]
        read = np.concatenate([self.operands[is_use], self.carried[self.negations], self.values_on(wanted)])
        self.uses = np.bincount(read, minlength=len(graph))

        self.merged = np.zeros(len(graph), bool)
        """For each automaton: whether it is worked out within another's instruction."""
        if merge:
            added = self.operands[(graph.kinds == Kind.SUMMATOR)[graph.readers]]
            self.merged[added] = (graph.kinds[added] == Kind.MULTIPLIER) & (self.uses[added] == 1)

    def merge_trees(self) -> None:
        """Leaves only the root of each tree of summators an instruction of its own."""
        graph, levels = self.graph, self.graph.spread([tree_level(bank) for bank in self.graph.banks])
        ports = np.flatnonzero((graph.kinds == Kind.SUMMATOR)[graph.readers] & (graph.signs > 0))
        lower = self.operands[ports[levels[self.operands[ports]] < levels[graph.readers[ports]]]]
        self.merged[lower[(graph.kinds[lower] == Kind.SUMMATOR) & (self.uses[lower] == 1)]] = True

    def values_on(self, wires: Wires) -> Indices:
        return np.where(wires.signs < 0, wires.automata, self.carried[wires.automata])

    def standing(self, kind: Kind) -> Indices:
        """The automata of a kind that have an instruction of their own."""
        return np.flatnonzero((self.graph.kinds == kind) & ~self.merged)

    def operands_of(self, automata: Indices, count: int) -> Indices:
        return np.take(self.operands, self.graph.port_starts[automata][:, None] + np.arange(count))

    def terms(self, summators: Indices) -> Terms:
        ports = self.graph.ports_of(summators)
        first, second = self.operands[ports], np.full(len(ports), NONE, np.int32)
        products = self.merged[first] & (self.graph.kinds[first] == Kind.MULTIPLIER)
        first[products], second[products] = self.operands_of(first[products], 2).T
        return Terms(self.graph.fan_ins[summators], self.graph.signs[ports], first, second)

    def tree_terms(self, roots: Indices) -> Terms:
        """The same, with each merged summator replaced by its own terms between marks."""
        terms = self.terms(roots)
        while len(nodes := np.flatnonzero(self._are_merged_summators(terms.first))):
            inner = self.terms(terms.first[nodes])
            # A summator's first term needs nothing set aside. It follows the start of a sum, or an OPEN.
            leads = np.isin(nodes, starts_of(terms.counts)) | (terms.first[nodes - 1] == OPEN)
            lengths = np.ones(len(terms.first), np.int64)
            lengths[nodes] = ~leads + inner.counts + 1
            places = starts_of(lengths)
            signs, first, second = (np.repeat(column, lengths) for column in terms[1:])
            first[places[nodes]], first[places[nodes + 1] - 1] = OPEN, np.where(leads, CLOSE, JOIN)
            within = ranges(places[nodes] + ~leads, inner.counts)
            signs[within], first[within], second[within] = inner[1:]
            terms = Terms(np.diff(places[starts_of(terms.counts)]), signs, first, second)
        return terms

    def _are_merged_summators(self, values: Indices) -> Mask:
        known = np.maximum(values, 0)
        return np.asarray(self.merged[known] & (self.graph.kinds[known] == Kind.SUMMATOR))

    def _carried_values(self) -> Indices:
        graph, copies = self.graph, np.flatnonzero(self.copies)
        ports = graph.port_starts[copies]
        carried = np.arange(len(graph), dtype=np.int32)
        carried[copies] = graph.writers[ports]
        # A copy of a copy carries what that one does, unless it reads a negating port. Each round doubles the reach.
        unsettled = np.zeros(len(graph), bool)
        unsettled[copies] = self.copies[graph.writers[ports]] & (graph.signs[ports] > 0)
        while len(copies := copies[unsettled[copies]]):
            earlier = carried[copies]
            carried[copies], unsettled[copies] = carried[earlier], unsettled[earlier]
        return carried
