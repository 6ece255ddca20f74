"""The kernels that move values between the caller's tables and the cells."""

from dataclasses import dataclass

from neurocomp.engines.compiled.kernels import Kernel
from neurocomp.engines.compiled.lanes import DOUBLE, Value
from neurocomp.engines.compiled.native import Memory, register_lanes
from neurocomp.engines.compiled.workbench import Frame, Style, Workbench


@dataclass(frozen=True)
class Load(Kernel):
    """Sources from neighbouring columns of a table: table, column, the table's width, the results, the automata."""

    columns: int = 1
    """One, or as many as a vector has lanes, which are then read row by row and transposed."""

    def width(self, style: Style) -> int:
        return register_lanes()

    def execute(self, bench: Workbench, lanes: Value) -> None:
        table, start, stride = _column(bench)
        results, automata = bench.take(self.columns), bench.take(self.columns)
        stride = bench.code.integer(1) if bench.style.packed else stride

        def load(lane: Value, source_lanes: list[Value]) -> None:
            places = [start + each * stride for each in source_lanes]
            if self.columns > 1:
                values = _transposed([table.load(place, bench.width) for place in places])
            else:
                values = [bench.ops.gather(lambda index: table[places[index]])]
            for value, result, automaton in zip(values, results, automata, strict=True):
                if bench.arithmetic.is_fixed:
                    bench.watch(value, lane)
                bench.write(result, lane, bench.arithmetic.hold(value, bench.noise(automaton, lane)))

        whole = lanes & -bench.width
        for lane in bench.code.range(0, whole, bench.width):
            load(lane, [lane + index for index in range(bench.width)])
        filled = (lanes + (bench.style.widest - 1)) & -bench.style.widest if bench.hope else lanes
        for lane in bench.code.range(whole, filled, bench.width):
            # Lanes past the last row repeat it, so that they cannot go wrong in a way of their own.
            load(lane, [bench.code.least(lane + index, lanes - 1) for index in range(bench.width)])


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


def _transposed(vectors: list[Value]) -> list[Value]:
    for _ in range(len(vectors).bit_length() - 1):
        halves = [a.unzipped(b) for a, b in zip(vectors[::2], vectors[1::2], strict=True)]
        vectors = [evens for evens, _ in halves] + [odds for _, odds in halves]
    return vectors
