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
from neurocomp.engines.compiled.native import Code, Memory, Variable, compile_function, register_lanes
from neurocomp.engines.compiled.workbench import WORD_BYTES, Frame, Style, Workbench
from neurocomp.engines.job import ACCUMULATORS
from neurocomp.hardware.arithmetic import Outcome


@dataclass(frozen=True)
class Kernel(ABC):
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
        bench.close()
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
    """The operands, then a result for each formula, then an automaton for each. A converter and its latches share work."""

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

    def width(self, style: Style) -> int:
        return 8 * register_lanes() // self.group * (2 if style.narrow_cells and self.group > 1 else 1)

    def execute(self, bench: Workbench, lanes: Value) -> None:
        *results, run_count = bench.take(self.group + 1)
        first_run, arithmetic = bench.cursor.value, bench.arithmetic
        for lane in bench.lanes(lanes):
            bench.cursor.value = first_run
            totals = [Variable(bench.ops.lift(arithmetic.open_sum().value), bench.element) for _ in results]
            exceeded = Variable(bench.ops.lift(0.0) > 0.0) if bench.style.observing else None
            for _ in bench.code.range(0, run_count, at_least_once=True):
                form, count, stride = bench.take(3)
                for known in self.forms:
                    with bench.code.when(form == known):
                        self._add_run(bench, known, count, stride, lane, totals, exceeded)
            for result, total in zip(results, totals, strict=True):
                outcome = Outcome(total.value, total.value, exceeded.value if exceeded else False)
                bench.write(result, lane, arithmetic.close_sum(outcome))

    def _add_run(
        self,
        bench: Workbench,
        form: int,
        count: Value,
        stride: Value,
        lane: Value,
        totals: list[Variable],
        exceeded: Variable | None,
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
                apart = [bench.read(cell + stride * member, lane, shared=True) for cell in cells[: sum(shared)]]
                term = bench.term([*apart, *own], lane)
                outcome = bench.arithmetic.add(Outcome(total.value, total.value, False), term, form)
                total.value = outcome.value
                if exceeded:
                    exceeded.value |= outcome.exceeded


@dataclass(frozen=True)
class Accumulate(Kernel):
    """Adds a tile of values to the page's accumulators: the first accumulator, then each term's operands.

    With no `terms`, the one operand is the value. Otherwise value [i, j] is a sum of products left[i] · right[j], as in
    the gradient of a dense layer, and a term lists its lefts and then its rights.
    """

    terms: int = 0
    height: int = 1
    length: int = 1

    def width(self, style: Style) -> int:
        return ACCUMULATORS

    def execute(self, bench: Workbench, lanes: Value) -> None:
        (first,) = bench.take(1)
        operands = [(bench.take(self.height), bench.take(self.length)) for _ in range(self.terms)] or [
            (bench.take(1), [])
        ]
        memory = Memory(bench.frame[Frame.ACCUMULATORS], DOUBLE)
        places = [(first + index) * ACCUMULATORS for index in range(self.height * self.length)]
        totals = [Variable(memory.load(place, ACCUMULATORS)) for place in places]

        def add_rows(lane: Value, holds_row: Value | None = None) -> None:
            factors = [[[bench.read(cell, lane) for cell in side] for side in term] for term in operands]
            for (i, j), total in zip(product(range(self.height), range(self.length)), totals, strict=True):
                value = _sum_of(bench, [[left[i], *right[j : j + 1]] for left, right in factors], lane)
                kept = value if holds_row is None else bench.ops.where(holds_row, value, 0.0)
                total.value = bench.arithmetic.accumulate(total.value, kept)

        step = ACCUMULATORS * max(1, 4 // len(totals))
        whole = lanes & -step
        for lane in bench.code.range(0, whole, step):
            for offset in range(0, step, ACCUMULATORS):
                add_rows(lane + offset)
        for lane in bench.code.range(whole, lanes, ACCUMULATORS):
            add_rows(lane, bench.ops.ordinals() < (lanes - lane).spread(ACCUMULATORS))
        for place, total in zip(places, totals, strict=True):
            memory[place] = total.value


@dataclass(frozen=True)
class Load(Kernel):
    """Sources from a column of a table: table, column, the table's width, result, automaton."""

    def width(self, style: Style) -> int:
        return register_lanes()

    def execute(self, bench: Workbench, lanes: Value) -> None:
        table, start, stride = _column(bench)
        result, automaton = bench.take(2)
        # Lanes past the last row repeat it, so that they cannot go wrong in a way of their own.
        stride, last = bench.code.integer(1) if bench.style.packed else stride, lanes - 1

        def gathered(lane_of: Callable[[int], Value]) -> Value:
            return bench.ops.gather(lambda index: table[start + lane_of(index) * stride])

        def load(lane: Value, value: Value) -> None:
            if bench.arithmetic.is_fixed:
                bench.watch(value, lane)
            bench.write(result, lane, bench.arithmetic.hold(value, bench.noise(automaton, lane)))

        whole = lanes & -bench.width
        for lane in bench.code.range(0, whole, bench.width):
            load(lane, table.load(start + lane, bench.width) if bench.style.packed else gathered(lane.__add__))
        with bench.code.when(whole < lanes):
            load(whole, gathered(lambda index: bench.code.least(whole + index, last)))


@dataclass(frozen=True)
class Store(Kernel):
    """A value into a column of a table: table, column, the table's width, operand."""

    def width(self, style: Style) -> int:
        return 1

    def execute(self, bench: Workbench, lanes: Value) -> None:
        table, start, stride = _column(bench)
        (operand,) = bench.take(1)
        for lane in bench.lanes(lanes):
            table[start + lane * stride] = bench.read(operand, lane)


def _column(bench: Workbench) -> tuple[Memory, Value, Value]:
    table, column, stride = bench.take(3)
    return Memory(bench.frame[table + int(Frame.TABLES)], DOUBLE), bench.frame[Frame.ROW] * stride + column, stride


def _sum_of(bench: Workbench, terms: list[list[Value]], lane: Value) -> Number:
    if len(terms) == 1:
        return bench.term(terms[0], lane)
    total = bench.arithmetic.open_sum()
    for factors in terms:
        total = bench.arithmetic.add(total, bench.term(factors, lane), 1)
    total = bench.arithmetic.close_sum(total)
    bench.count(total, lane)
    return total.value
