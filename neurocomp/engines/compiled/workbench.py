"""What a kernel works with: the words of its instruction, the cells, and the format's arithmetic on lanes."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from enum import IntEnum

from neurocomp.circuit.operations import Number
from neurocomp.engines.compiled.hope import Hope, HopefulArithmetic, Hopes
from neurocomp.engines.compiled.lanes import DOUBLE, FLOAT, LONG, WORD, LaneOperations, Value
from neurocomp.engines.compiled.native import Code, Memory, Variable
from neurocomp.engines.job import BLOCK
from neurocomp.hardware.arithmetic import Arithmetic, Outcome
from neurocomp.hardware.formats import FixedFormat, Format

MOST_LANES = BLOCK
TALLY = 0
"""The first `MOST_LANES` cells add up to the tally: the overflows in fixed point, or something not finite if the rows
need a closer look."""
WORD_BYTES = 4


class Frame(IntEnum):
    """The places in the array of integers that every kernel is given."""

    ROWS = 0
    """How many lanes hold rows."""
    ROW = 1
    """The page's row in the first lane."""
    FIRST_ROW = 2
    SEED = 3
    MISHAPS = 4
    """How far behind a value's cell its flags are kept."""
    ACCUMULATORS = 5
    """The address of this stretch's sums."""
    ACCUMULATOR_COUNT = 6
    KERNELS = 7
    LANES = 8
    START = 9
    STOP = 10
    DASHED = 11
    """The number of the first kernel whose hope was in vain, or -1."""
    WIDEST_TABLE = 12
    """The number of the table that `lookahead` fetches."""
    ROW_BYTES = 13
    FETCHED = 14
    FETCH_END = 15
    TABLES = 16
    """From here on, the addresses of the tables that are read and written."""


@dataclass(frozen=True)
class Style:
    format: Format
    widest: int = MOST_LANES
    """No vector has more lanes."""
    narrow_cells: bool = False
    """Cells are float32."""
    observing: bool = False
    """Each value's mishaps are stored with it."""
    hopes: Hopes = Hopes.NOTHING
    small_factors: bool = False
    """Products need no check, since their factors get one."""
    packed: bool = False
    """Lanes hold neighbouring automata of one row, and each instruction says how many."""
    seed_offset: int = 0


class Workbench:
    def __init__(self, code: Code, style: Style, width: int) -> None:
        frame, cells, instruction, _ = code.arguments
        self.code, self.style, self.width = code, style, min(width, style.widest)
        self.element = FLOAT if style.narrow_cells else DOUBLE
        self.frame, self.cells = Memory(frame, LONG), Memory(cells, self.element)
        self.cursor = Variable(instruction)
        self.ops = LaneOperations(code.builder, self.width)
        self.arithmetic = Arithmetic(style.format, self.ops)
        self.lane_count = self.frame[Frame.ROWS]
        self._tallied, self._tallies = Variable(self.ops.lift(0.0)), list[Number]()
        self.hope = None
        if style.hopes:
            assert isinstance(style.format, FixedFormat)
            self.hope = Hope(code, style.format, self.width, small_factors=style.small_factors)
            if style.hopes == Hopes.EVERYTHING:
                self.arithmetic = HopefulArithmetic(self.hope, self.ops)

    def in_format(self, number_format: Format) -> Workbench:
        """The same bench, with another format's arithmetic."""
        other = copy(self)
        other.arithmetic = Arithmetic(number_format, self.ops)
        return other

    def peek(self) -> Value:
        return Memory(self.cursor.value, WORD)[0]

    def take(self, count: int) -> list[Value]:
        """The instruction's next words."""
        words = Memory(self.cursor.value, WORD)
        self.cursor.value += count * WORD_BYTES
        return [words[index] for index in range(count)]

    def lanes(self, count: Value) -> Iterator[Value]:
        """The first lane of each vector."""
        return self.code.range(0, count, self.width, at_least_once=True)

    def read(self, cell: Value, lane: Value, *, shared: bool = False) -> Value:
        """A vector of an operand's lanes. A `shared` operand has one value for them all."""
        return self.cells.spread(cell, self.width) if shared else self.cells.load(cell + lane, self.width)

    def read_apart(self, cell: Value, lane: Value, stride: Value) -> Value:
        """A vector of an operand whose lanes lie `stride` cells apart."""
        first = cell + lane * stride
        return self.ops.gather(lambda index: self.cells[first + stride * index])

    def write(self, cell: Value, lane: Value, outcome: Outcome) -> None:
        self.cells[cell + lane] = self.ops.lift(outcome.value)
        if self.style.observing:
            self.cells[cell + lane + self.frame[Frame.MISHAPS]] = self.ops.lift(self.arithmetic.mishaps(outcome))
        else:
            self.count(outcome, lane)

    def count(self, outcome: Outcome, lane: Value) -> None:
        """Tallies a fixed-point overflow. In floats it leaves a value that is not finite, which `watch` will see."""
        if self.arithmetic.is_fixed and outcome.exceeded is not False:
            self._tally(1.0, lane, outcome.exceeded)

    def watch(self, value: Number, lane: Value) -> None:
        """Spoils the tally of the lanes where a float is not finite, or where a fixed-point result would be NaN."""
        if self.style.packed or self.style.hopes == Hopes.EVERYTHING:
            return
        if self.arithmetic.is_fixed:
            self._tally(math.nan, lane, value != value)
        else:
            self._tally(value * 0.0, lane)

    def noise(self, automaton: Value, lane: Value) -> Number:
        if not self.arithmetic.is_stochastic:
            return 0.0
        first_row, seed = self.frame[Frame.FIRST_ROW] + self.frame[Frame.ROW], self.frame[Frame.SEED]
        seeds, rows, automata = (
            each.spread(self.width) for each in (seed + self.style.seed_offset, first_row, automaton)
        )
        lanes = lane.spread(self.width) + self.ops.ordinals()
        return self.arithmetic.noise(
            seeds, *((rows, automata + lanes) if self.style.packed else (rows + lanes, automata))
        )

    def term(self, factors: Sequence[Value], lane: Value) -> Number:
        """One factor, or the product of two that goes straight into a sum."""
        if len(factors) == 1:
            return factors[0]
        if self.hope:
            return self.hope.biased(factors) - self.hope.bias
        outcome = self.arithmetic.multiply(*factors)
        self.count(outcome, lane)
        return outcome.value

    def closed(self, total: Outcome, lane: Value) -> Value:
        """The result of a summator that goes straight into another sum."""
        outcome = self.arithmetic.close_sum(total)
        self.count(outcome, lane)
        return self.ops.lift(outcome.value)

    def close(self, kernel_number: Value) -> None:
        """Leaves in the tally what the kernel has kept in registers."""
        if self._tallies:
            self.cells[TALLY] = self.cells.load(TALLY, self.width) + self._tallied.value
        if self.hope:
            with self.code.when(self.hope.is_dashed()):
                self.cells[TALLY] = LaneOperations(self.code.builder, 1).lift(math.inf)
                with self.code.when(self.frame[Frame.DASHED] < 0):
                    self.frame[Frame.DASHED] = kernel_number

    def _tally(self, amounts: Number, lane: Value, where: Number = True) -> None:
        # Lanes past the last row or automaton work on whatever lies there.
        is_real = self.ops.ordinals() < (self.lane_count - lane).spread(self.width)
        tallied = self._tallied.value
        self._tallied.value = self.ops.where(is_real & where, tallied + amounts, tallied)
        self._tallies.append(amounts)
