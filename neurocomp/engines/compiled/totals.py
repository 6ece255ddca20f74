"""Running sums of terms and products, kept in registers."""

from collections.abc import Sequence

from neurocomp.engines.compiled.lanes import DOUBLE, LONG, Value
from neurocomp.engines.compiled.native import Variable
from neurocomp.engines.compiled.workbench import Workbench
from neurocomp.hardware.arithmetic import Outcome


class Total:
    """A summator at work, step by step as the arithmetic defines it."""

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._sum = Variable(bench.ops.lift(bench.arithmetic.open_sum().value), bench.element)
        self._exceeded = Variable(bench.ops.lift(0.0) > 0.0) if bench.style.observing else None

    def add(self, factors: Sequence[Value], sign: int, lane: Value) -> None:
        outcome = self._bench.arithmetic.add(self.so_far(), self._bench.term(factors, lane), sign)
        self._sum.value = outcome.value
        if self._exceeded:
            self._exceeded.value |= outcome.exceeded

    def so_far(self) -> Outcome:
        return Outcome(self._sum.value, self._sum.value, self._exceeded.value if self._exceeded else False)


class HopefulTotal:
    """The same in fixed point, if no product is out of range: the terms' codes are added as integers."""

    def __init__(self, bench: Workbench) -> None:
        assert bench.hope
        self._hope, self._lift = bench.hope, bench.ops.lift
        self._codes, self._count = Variable(bench.ops.lift(0, LONG)), Variable(bench.code.integer(0))

    def add(self, factors: Sequence[Value], sign: int, lane: Value) -> None:
        code = self._hope.biased(factors).cast("bitcast", LONG)
        self._codes.value = self._codes.value + code if sign > 0 else self._codes.value - code
        self._count.value += 1 if sign > 0 else -1

    def so_far(self) -> Outcome:
        """The sum must stay below 2 ** 51 steps, as that of 2 ** 25 codes of 26 bits does."""
        bias = self._lift(self._hope.bias).cast("bitcast", LONG)
        biased = self._codes.value - bias * (self._count.value - 1).spread(bias.width)
        total = biased.cast("bitcast", DOUBLE) - self._hope.bias
        return Outcome(total, total, False)


def open_total(bench: Workbench) -> Total | HopefulTotal:
    return HopefulTotal(bench) if bench.hope else Total(bench)
