"""What a kernel works with: the words of its instruction, the cells, and the format's arithmetic on lanes."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from neurocomp.circuit.elementary import ROUNDER
from neurocomp.circuit.operations import Number
from neurocomp.engines.compiled.lanes import DOUBLE, FLOAT, LONG, WORD, LaneOperations, Value
from neurocomp.engines.compiled.native import Code, Memory, Variable, register_lanes
from neurocomp.hardware.arithmetic import Arithmetic, Outcome
from neurocomp.hardware.formats import FixedFormat, Format

MOST_LANES = 128
TALLY = 0
"""The first `MOST_LANES` cells keep a tally for each lane: its overflows in fixed point, or something not finite if the
row needs a closer look."""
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
    ACCUMULATOR_COUNT = 6
    SUMS = 7
    KERNELS = 8
    LANES = 9
    START = 10
    STOP = 11
    TABLES = 12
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
    hopeful: bool = False
    """Fixed-point products are taken to be in range. If one is not, the tally says that the work must be redone."""
    packed: bool = False
    """Lanes hold neighbouring automata of one row, and each instruction says how many."""
    seed_offset: int = 0


def can_hope(number_format: Format) -> bool:
    return (
        isinstance(number_format, FixedFormat)
        and 2 <= number_format.bits <= 26
        and number_format.rounding != "stochastic"
    )


class Workbench:
    def __init__(self, code: Code, style: Style, width: int) -> None:
        frame, cells, instruction = code.arguments
        self.code, self.style, self.width = code, style, min(width, style.widest)
        self.element = FLOAT if style.narrow_cells else DOUBLE
        self.frame, self.cells = Memory(frame, LONG), Memory(cells, self.element)
        self.cursor = Variable(instruction)
        self.ops = LaneOperations(code.builder, self.width)
        self.arithmetic = Arithmetic(style.format, self.ops)
        self.rows = self.frame[Frame.ROWS]
        self._hope_width = min(self.width, 2 * register_lanes())
        self._high_bits = Variable(code.integer(0).spread(self._hope_width))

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
        return self.cells[cell].spread(self.width) if shared else self.cells.load(cell + lane, self.width)

    def write(self, cell: Value, lane: Value, outcome: Outcome) -> None:
        self.cells[cell + lane] = self.ops.lift(outcome.value)
        if self.style.observing:
            self.cells[cell + lane + self.frame[Frame.MISHAPS]] = self.ops.lift(self.arithmetic.mishaps(outcome))
        else:
            self.count(outcome, lane)

    def count(self, outcome: Outcome, lane: Value) -> None:
        """Tallies a fixed-point overflow. In floats it leaves a value that is not finite, which `watch` will see."""
        if self.arithmetic.is_fixed and outcome.exceeded is not False:
            self._tally(self.ops.where(outcome.exceeded, 1.0, 0.0), lane)

    def watch(self, value: Number, lane: Value) -> None:
        """Spoils the tally of the lanes where a float is not finite, or where a fixed-point result would be NaN."""
        self._tally(self.ops.where(value != value, math.nan, 0.0) if self.arithmetic.is_fixed else value * 0.0, lane)

    def noise(self, automaton: Value, lane: Value) -> Number:
        if not self.arithmetic.is_stochastic:
            return 0.0
        row = (self.frame[Frame.FIRST_ROW] + self.frame[Frame.ROW] + lane).spread(self.width) + self.ops.ordinals()
        seed = self.frame[Frame.SEED] + self.style.seed_offset
        return self.arithmetic.noise(seed.spread(self.width), row, automaton.spread(self.width))

    def product(self, a: Value, b: Value, lane: Value) -> Number:
        """A product that goes straight into a sum."""
        if self.style.hopeful:
            return self._hopeful_product(a, b)
        outcome = self.arithmetic.multiply(a, b)
        self.count(outcome, lane)
        return outcome.value

    def check_hopes(self) -> None:
        if self.style.hopeful:
            rounder = LaneOperations(self.code.builder, self._hope_width).lift(self._rounder()).cast("bitcast", LONG)
            strays = (self._high_bits.value | rounder) >> self.style.format.bits
            with self.code.when((strays != rounder >> self.style.format.bits).any()):
                self.cells[TALLY] = LaneOperations(self.code.builder, 1).lift(math.inf)

    def _hopeful_product(self, a: Value, b: Value) -> Value:
        """Adding a large constant rounds the product, and leaves its code in the low bits if it is in range.

        The product is exact, so it does not matter whether the processor fuses the multiplication with the addition.
        """
        fixed = self.style.format
        assert isinstance(fixed, FixedFormat)
        rounder = self._rounder() - fixed.lowest
        if fixed.rounding == "even":
            shifted = a.intrinsic("fmuladd", b, a.like(rounder))
        else:
            shifted = a.intrinsic("fmuladd", b, a.like((fixed.step - 1) * fixed.step / 2)) + rounder
        for part in shifted.cast("bitcast", LONG).parts(self._hope_width):
            self._high_bits.value |= part
        return shifted - rounder

    def _rounder(self) -> float:
        assert isinstance(self.style.format, FixedFormat)
        return ROUNDER * self.style.format.step

    def _tally(self, amounts: Number, lane: Value) -> None:
        place = TALLY if self.style.packed else lane + TALLY
        self.cells[place] = self.cells.load(place, self.width) + amounts
