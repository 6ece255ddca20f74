"""The loops around the kernels: over a program's instructions, over blocks of rows, and over stretches."""

from functools import cache

from neurocomp.engines.compiled.lanes import DOUBLE, LONG, WORD, LaneOperations, Value
from neurocomp.engines.compiled.lookahead import aim_past
from neurocomp.engines.compiled.native import Code, Memory, Native, Variable, compile_callable
from neurocomp.engines.compiled.workbench import MOST_LANES, TALLY, Frame, Style, Workbench
from neurocomp.engines.job import STRETCH, TURNS
from neurocomp.hardware.arithmetic import Arithmetic

END = -1
"""The word after a program's last instruction."""


@cache
def row_driver() -> Native:
    """(frame, cells, program): runs the program on each block of LANES rows from START to STOP."""

    def write(code: Code) -> Value:
        frame = Memory(code.arguments[0], LONG)
        for row in code.range(frame[Frame.START], frame[Frame.STOP], frame[Frame.LANES]):
            _run_block(code, frame, row)
        return code.integer(0)

    return compile_callable(write)


@cache
def page_driver(style: Style) -> Native:
    """The same in stretches. Each one's sums go to the next row of ACCUMULATORS, and their last is its tally."""

    def write(code: Code) -> Value:
        bench = Workbench(code, style, 1)
        frame, count = bench.frame, bench.frame[Frame.ACCUMULATOR_COUNT]
        for start in code.range(frame[Frame.START], frame[Frame.STOP], STRETCH):
            accumulators = Memory(frame[Frame.ACCUMULATORS], DOUBLE)
            for index in code.range(0, count, TURNS):
                accumulators[index] = LaneOperations(code.builder, TURNS).lift(0.0)
            bench.cells[TALLY] = LaneOperations(code.builder, MOST_LANES).lift(0.0)
            for row in code.range(start, code.least(start + STRETCH, frame[Frame.STOP]), frame[Frame.LANES]):
                aim_past(code, frame, row)
                _run_block(code, frame, row)
            tally = bench.cells.load(TALLY, MOST_LANES)
            while tally.width > 1:
                lower, upper = tally.parts(tally.width // 2)
                tally = lower + upper
            accumulators[count - 1] = tally
            frame[Frame.ACCUMULATORS] += count * 8
        return code.integer(0)

    return compile_callable(write)


@cache
def stretch_adder(style: Style) -> Native:
    """(totals, sums, their length, count): adds that many stretches' sums to the totals, in order."""

    def write(code: Code) -> Value:
        (totals, sums), (length, count) = (Memory(each, DOUBLE) for each in code.arguments[:2]), code.arguments[2:]
        add = Arithmetic(style.format, LaneOperations(code.builder, TURNS)).accumulate
        for stretch in code.range(0, count):
            for index in code.range(0, length, TURNS):
                totals[index] = add(totals.load(index, TURNS), sums.load(stretch * length + index, TURNS))
        return code.integer(0)

    return compile_callable(write)


def _run_block(code: Code, frame: Memory, row: Value) -> None:
    frame[Frame.ROW], frame[Frame.ROWS] = row, code.least(frame[Frame.STOP] - row, frame[Frame.LANES])
    kernels, cursor = Memory(frame[Frame.KERNELS], LONG), Variable(code.arguments[2])
    for _ in code.repeat(lambda: Memory(cursor.value, WORD)[0] != END):
        cursor.value = code.call(
            kernels[Memory(cursor.value, WORD)[0]], [*code.arguments[:2], cursor.value, code.integer(0)]
        )
