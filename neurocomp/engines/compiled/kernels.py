"""The kernels. Each carries out one kind of instruction on every lane, and is compiled when first needed.

An instruction is a run of words: the kernel's number, then what the kernel's docstring lists. Operands and results are
named by their first cell.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from itertools import product

from neurocomp.circuit.formula import Formula
from neurocomp.circuit.operations import Number
from neurocomp.engines.compiled.lanes import DOUBLE, Value
from neurocomp.engines.compiled.lookahead import fetch_some
from neurocomp.engines.compiled.native import Code, Memory, Variable, compile_function, register_lanes
from neurocomp.engines.compiled.totals import HopefulTotal, Total, open_totals
from neurocomp.engines.compiled.workbench import WORD_BYTES, Frame, Style, Workbench
from neurocomp.engines.job import TURNS


@dataclass(frozen=True)
class Kernel(ABC):
    @property
    def is_dense(self) -> bool:
        """Whether it uses an operand in several products."""
        return False

    def width(self, style: Style) -> int:
        """The lanes in one vector: enough to keep the processor busy, few enough to stay in its registers."""
        return 4 * register_lanes()

    @abstractmethod
    def execute(self, bench: Workbench, lanes: Value) -> None: ...


@cache
def address_of(kernel: Kernel, style: Style) -> int:
    def write(code: Code) -> Value:
        bench = Workbench(code, style, kernel.width(style))
        own_number = bench.peek()
        for _ in code.repeat(lambda: bench.peek() == own_number, at_least_once=True):
            header = bench.take(2 if style.packed else 1)
            if style.packed:
                bench.lane_count = header[1]
            kernel.execute(bench, bench.lane_count)
        bench.close(own_number)
        return bench.cursor.value

    return compile_function(write)


@dataclass(frozen=True)
class Multiply(Kernel):
    """operand, operand, result, automaton"""

    shared: tuple[bool, ...]

    def execute(self, bench: Workbench, lanes: Value) -> None:
        *operands, result, automaton = bench.take(4)
        for lane in bench.lanes(lanes):
            a, b = (bench.read(cell, lane, shared=shared) for cell, shared in zip(operands, self.shared, strict=True))
            bench.write(result, lane, bench.arithmetic.multiply(a, b, bench.noise(automaton, lane)))


@dataclass(frozen=True)
class Convert(Kernel):
    """The operands, a result for each formula, then an automaton for each. A converter and its latches share work."""

    shared: tuple[bool, ...]
    formulas: tuple[Formula, ...]

    def execute(self, bench: Workbench, lanes: Value) -> None:
        cells, results, automata = (bench.take(len(each)) for each in (self.shared, self.formulas, self.formulas))
        for lane in bench.lanes(lanes):
            operands = [bench.read(cell, lane, shared=shared) for cell, shared in zip(cells, self.shared, strict=True)]
            outcomes = [
                bench.arithmetic.convert(formula, operands, bench.noise(automaton, lane))
                for formula, automaton in zip(self.formulas, automata, strict=True)
            ]
            # Sums and products pass on whatever is not finite; only a converter can hide it.
            for value in [outcome.exact for outcome in outcomes] if bench.arithmetic.is_fixed else operands:
                bench.watch(value, lane)
            for result, outcome in zip(results, outcomes, strict=True):
                bench.write(result, lane, outcome)


class Form(IntEnum):
    """The shape of a term in a sum. A negative term has the negative of its form."""

    OWN = 1
    SHARED = 2
    OWN_TIMES_OWN = 3
    SHARED_TIMES_OWN = 4
    SHARED_TIMES_SHARED = 5
    APART = 6
    """Its own lanes lie a stride apart, as a row of weights does when the lanes run along a column."""
    SHARED_TIMES_APART = 7
    OPEN = 8
    """This and the next two are no terms, but the steps through a tree that `totals` describes."""
    CLOSE = 9
    JOIN = 10

    @property
    def shared(self) -> tuple[bool, ...]:
        return tuple(factor == "SHARED" for factor in self.name.split("_TIMES_"))


@dataclass(frozen=True)
class Sum(Kernel):
    """Summators together with the multipliers that feed only them.

    A result for each member of the group, the number of runs, and for each run of like terms: form, count, stride, and
    the first member's operands. The members differ only in their shared operands, which lie a stride apart: they are
    neighbouring neurons of a dense layer, and each input is loaded once for them all.
    """

    forms: tuple[int, ...]
    group: int = 1

    @property
    def is_dense(self) -> bool:
        return self.group > 1

    def width(self, style: Style) -> int:
        registers = 8 if self.group == 1 else 2 * register_lanes()
        return min(registers // self.group, 8) * register_lanes() * (2 if style.narrow_cells and self.group > 1 else 1)

    def execute(self, bench: Workbench, lanes: Value) -> None:
        *results, run_count = bench.take(self.group + 1)
        first_run = bench.cursor.value
        for lane in bench.lanes(lanes):
            bench.cursor.value = first_run
            totals, depth = open_totals(bench, self.group), Variable(bench.code.integer(0))
            for _ in bench.code.range(0, run_count, at_least_once=True):
                form, count, stride = bench.take(3)
                for known in self.forms:
                    with bench.code.when(form == known):
                        if known >= Form.OPEN:
                            _step_through_tree(bench, known, count, depth, lane, totals)
                        else:
                            _add_run(bench, known, count, stride, lane, totals)
            for result, total in zip(results, totals, strict=True):
                bench.write(result, lane, bench.arithmetic.close_sum(total.so_far()))
            if self.group > 1:
                fetch_some(bench.code, bench.frame)


def _step_through_tree(
    bench: Workbench, form: int, count: Value, depth: Variable, lane: Value, totals: list[Total | HopefulTotal]
) -> None:
    bench.cursor.value += count * WORD_BYTES
    for _ in bench.code.range(0, count, at_least_once=True):
        for total in totals:
            if form == Form.OPEN:
                total.open(depth.value)
            elif form == Form.CLOSE:
                total.close(lane)
            else:
                total.join(depth.value - 1, lane)
        depth.value += (form == Form.OPEN) - (form == Form.JOIN)


def _add_run(
    bench: Workbench, form: int, count: Value, stride: Value, lane: Value, totals: list[Total | HopefulTotal]
) -> None:
    shared = Form(abs(form)).shared
    end = bench.cursor.value + count * (len(shared) * WORD_BYTES)
    for _ in bench.code.repeat(lambda: bench.cursor.value < end, at_least_once=True):
        cells = bench.take(len(shared))
        own = [
            bench.read_apart(cell, lane, stride) if abs(form) >= Form.APART else bench.read(cell, lane)
            for cell in cells[sum(shared) :]
        ]
        for member, total in enumerate(totals):
            weights = [bench.read(cell + stride * member, lane, shared=True) for cell in cells[: sum(shared)]]
            total.add([*weights, *own], form, lane)


@dataclass(frozen=True)
class Accumulate(Kernel):
    """Adds a tile of values to the page's accumulators: the first accumulator, then each term's operands.

    With no `terms`, each value is an operand. Otherwise value [i, j] is a sum of products left[i] · right[j], as in the
    gradient of a dense layer, and a term lists its lefts and then its rights.
    """

    terms: int = 0
    height: int = 1
    length: int = 1

    @property
    def is_dense(self) -> bool:
        return self.terms > 0 and self.height > 1

    def width(self, style: Style) -> int:
        return TURNS

    def execute(self, bench: Workbench, lanes: Value) -> None:
        (first,) = bench.take(1)
        if self.height > 1:
            fetch_some(bench.code, bench.frame)
        sides = (self.height, self.length) if self.terms else (self.height, 0)
        operands = [[bench.take(side) for side in sides] for _ in range(max(self.terms, 1))]
        accumulators, add = Memory(bench.frame[Frame.ACCUMULATORS], DOUBLE), bench.arithmetic.accumulate
        for index, vector in enumerate(_joined(add, self._turns(bench, operands, lanes))):
            place = first + index * TURNS
            accumulators[place] = add(accumulators.load(place, vector.width), vector)

    def _turns(self, bench: Workbench, operands: list[list[list[Value]]], stop: Value) -> list[Value]:
        """For each value: its sums over the block, with a lane for each turn."""
        members = list(product(range(self.height), range(self.length)))

        def terms_at(lane: Value) -> list[list[list[Value]]]:
            read = [[[bench.read(cell, lane) for cell in side] for side in term] for term in operands]
            return [[[left[i], *right[j : j + 1]] for left, right in read] for i, j in members]

        whole, add = stop & -TURNS, bench.arithmetic.accumulate
        if bench.hope and self.terms == 1:
            totals = open_totals(bench, len(members))
            for lane in bench.code.range(0, whole, TURNS):
                for total, (factors,) in zip(totals, terms_at(lane), strict=True):
                    total.add(factors, 1, lane)
            sums = [Variable(total.so_far().value) for total in totals]
        else:
            sums = [Variable(bench.ops.lift(0.0)) for _ in members]
            for lane in bench.code.range(0, whole, TURNS):
                for each, terms in zip(sums, terms_at(lane), strict=True):
                    each.value = add(each.value, _sum_of(bench, terms, lane))
        with bench.code.when(whole < stop):
            holds_row = bench.ops.ordinals() < (stop - whole).spread(TURNS)
            for each, terms in zip(sums, terms_at(whole), strict=True):
                each.value = add(each.value, bench.ops.where(holds_row, _sum_of(bench, terms, whole), 0.0))
        return [each.value for each in sums]


def _joined(add: Callable[[Value, Value], Value], vectors: list[Value]) -> list[Value]:
    """Adds each vector's lanes as a tree of neighbours, and gives the results side by side in vectors."""
    count = len(vectors)
    for _ in range(TURNS.bit_length() - 1):
        partners = [*vectors[1::2], vectors[-1]]
        vectors = [add(*a.unzipped(b)) for a, b in zip(vectors[::2], partners, strict=False)]
    return [vector.first(min(count - index * TURNS, TURNS)) for index, vector in enumerate(vectors)]


def _sum_of(bench: Workbench, terms: list[list[Value]], lane: Value) -> Number:
    if len(terms) == 1:
        return bench.term(terms[0], lane)
    (total,) = open_totals(bench, 1)
    for factors in terms:
        total.add(factors, 1, lane)
    return bench.closed(total.so_far(), lane)
