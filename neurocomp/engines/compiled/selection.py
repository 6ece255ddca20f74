"""Instructions for the automata that compute: multipliers, converters and summators."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Indices, Mask, ranges, runs_of, starts_of
from neurocomp.circuit.formula import Formula
from neurocomp.circuit.graph import NONE, Kind
from neurocomp.engines.compiled.dataflow import OPEN, Dataflow, Terms
from neurocomp.engines.compiled.kernels import Convert, Form, Multiply, Sum
from neurocomp.engines.compiled.native import register_lanes
from neurocomp.engines.compiled.program import NUMBER, READS, WRITES, Instructions

NEGATE = Formula.trace(lambda x: -x, 1)


class Elementwise(NamedTuple):
    """Automata that do the same thing, one to a row. With no `formulas` they multiply."""

    formulas: tuple[Formula, ...] | None
    operands: Indices
    results: Indices

    def at(self, chosen: Indices) -> "Elementwise":
        return Elementwise(self.formulas, self.operands[chosen], self.results[chosen])


def elementwise(flow: Dataflow) -> Iterator[Elementwise]:
    multipliers = flow.standing(Kind.MULTIPLIER)
    yield Elementwise(None, flow.operands_of(multipliers, 2), multipliers[:, None])
    yield Elementwise((NEGATE,), flow.carried[flow.negations][:, None], flow.negations[:, None])

    graph, converters, latches = flow.graph, flow.standing(Kind.CONVERTER), flow.standing(Kind.LATCH)
    numbers: dict[Formula, int] = {}
    kinds = dict.fromkeys(bank.converter for bank in graph.banks)
    number_of = {each: numbers.setdefault(each.formula, len(numbers)) if each else NONE for each in kinds}
    formulas, formula_numbers = list(numbers), graph.spread([number_of[bank.converter] for bank in graph.banks])

    # One row for each converter: itself, then its latches.
    latches = latches[np.argsort(graph.owners[latches], kind="stable")]
    starts, counts = runs_of(graph.owners[latches])
    results = np.full((len(converters), 1 + counts.max(initial=0)), NONE)
    results[:, 0] = converters
    results[np.searchsorted(converters, graph.owners[latches]), ranges(np.ones_like(starts), counts)] = latches
    for signature, rows in like_rows(np.where(results == NONE, NONE, formula_numbers[results])):
        chosen = tuple(formulas[number] for number in signature if number != NONE)
        yield Elementwise(chosen, flow.operands_of(converters[rows], chosen[0].arity), results[rows, : len(chosen)])


def elementwise_instructions(work: Elementwise, shared: Mask) -> Iterator[tuple[Instructions, Indices]]:
    """`shared` says which operands have one value for all lanes. Each batch comes with its rows of `work`."""
    for pattern, rows in like_rows(shared):
        flags = tuple(map(bool, pattern))
        kernel = Multiply(flags) if work.formulas is None else Convert(flags, work.formulas)
        _, operands, results = work.at(rows)
        yield Instructions.table(kernel, results[:, 0], (READS, operands), (WRITES, results), (NUMBER, results)), rows


def like_rows(table: Indices | Mask) -> Iterator[tuple[list[int], Indices]]:
    """Each distinct row of a narrow table, and where it stands."""
    order = np.lexsort(table.T)
    changes = np.flatnonzero((table[order[1:]] != table[order[:-1]]).any(axis=1)) + 1
    for rows in np.split(order, changes) if len(order) else []:
        yield table[rows[0]].tolist(), rows


class Sums(NamedTuple):
    """Summators and their terms, in which a shared factor comes first."""

    results: Indices
    """A row for each instruction, a column for each member of its group."""
    counts: Indices
    forms: Indices
    first: Indices
    second: Indices
    strides: Indices

    @staticmethod
    def of(summators: Indices, terms: Terms, first_shared: Mask, second_shared: Mask) -> "Sums":
        is_product = terms.second != NONE
        swap = is_product & second_shared & ~first_shared
        forms = np.where(is_product, int(Form.OWN_TIMES_OWN) + second_shared, int(Form.OWN)) + first_shared
        forms = np.where(terms.first < 0, int(Form.OPEN) + OPEN - terms.first, forms)
        first, second = np.where(swap, terms.second, terms.first), np.where(swap, terms.first, terms.second)
        return Sums(
            summators[:, None], terms.counts, (forms * terms.signs).astype(np.int8), first, second, np.zeros_like(first)
        )

    def at(self, chosen: Indices) -> "Sums":
        terms = ranges(starts_of(self.counts)[chosen], self.counts[chosen])
        return Sums(self.results[chosen], self.counts[chosen], *(column[terms] for column in self[2:]))

    def instructions(self) -> Instructions:
        group, term_starts = self.results.shape[1], starts_of(self.counts)[:-1]
        opens_sum = np.zeros(len(self.forms), bool)
        opens_sum[term_starts] = True
        opens_run = opens_sum.copy()
        opens_run[1:] |= (self.forms[1:] != self.forms[:-1]) | (self.strides[1:] != self.strides[:-1])
        runs, is_product = np.flatnonzero(opens_run), self.second != NONE

        # Each term's words end with its operands, and start with the headers of the sum and the run that it opens.
        ends = starts_of(opens_sum * (group + 1) + opens_run * 3 + 1 + is_product)
        words, roles = np.zeros(ends[-1], np.int32), np.full(ends[-1], NUMBER, np.int8)
        firsts, heads = ends[1:] - 1 - is_product, ends[term_starts][:, None] + np.arange(group)
        words[firsts], words[firsts[is_product] + 1], words[heads] = self.first, self.second[is_product], self.results
        roles[firsts], roles[firsts[is_product] + 1], roles[heads] = READS, READS, WRITES
        roles[firsts[self.first < 0]] = NUMBER
        words[ends[term_starts] + group] = np.diff(np.searchsorted(runs, term_starts), append=len(runs))
        run_header = (self.forms[runs], np.diff(runs, append=len(opens_run)), self.strides[runs])
        words[firsts[runs][:, None] + np.arange(-3, 0)] = np.column_stack(run_header)
        kernel = Sum(tuple(np.unique(self.forms[runs]).tolist()), group)
        return Instructions(kernel, self.results[:, 0], np.diff(ends[term_starts], append=ends[-1]), words, roles)


def group_dense_layers(sums: Sums, banks: Indices, cells: Indices) -> Iterator[Sums]:
    """Joins neighbours of one bank that weigh the same inputs, if their weights' `cells` are evenly spaced."""
    size = register_lanes()
    while size > 1:
        grouped, sums = _groups(sums, banks, cells, size)
        yield grouped
        size //= 2
    yield sums


def _groups(sums: Sums, banks: Indices, cells: Indices, size: int) -> tuple[Sums, Sums]:
    """Those of one size, and the summators that are left."""
    starts, counts = runs_of(banks[sums.results[:, 0]])
    leaders = np.repeat(starts, counts // size) + size * ranges(np.zeros_like(starts), counts // size)
    members = leaders[:, None] + np.arange(size)
    members = members[(sums.counts[members] == sums.counts[members[:, :1]]).all(axis=1)]
    first, *others = (sums.at(column) for column in members.T)

    strides = (cells[others[0].first] - cells[first.first]).astype(np.int32)
    fits = np.isin(abs(first.forms), (Form.SHARED, Form.SHARED_TIMES_OWN)) | (first.first < 0)
    for distance, other in enumerate(others, start=1):
        fits &= (other.forms == first.forms) & (other.second == first.second)
        fits &= cells[other.first] == cells[first.first] + distance * strides
    dense = np.flatnonzero(all_within(fits, first.counts))
    alone = np.ones(len(sums.counts), bool)
    alone[members[dense]] = False
    grouped = first._replace(results=sums.results[members, 0], strides=strides).at(dense)
    return grouped, sums.at(np.flatnonzero(alone))


def all_within(holds: Mask, counts: Indices) -> Mask:
    """For each of consecutive runs: whether it holds throughout."""
    failures = np.concatenate([[0], np.cumsum(~holds)])
    return np.asarray(np.diff(failures[starts_of(counts)]) == 0)
