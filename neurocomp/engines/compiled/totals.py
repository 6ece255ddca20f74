"""Running sums of terms and products, kept in registers.

A tree of summators is added up in one go. `open` sets the sum so far aside and starts a summator further down, `join`
ends that one and adds its result to the sum set aside, and `close` ends one whose result is the next one's first term.
"""

from collections.abc import Sequence

from neurocomp.circuit.wiring import DEEPEST_TREE
from neurocomp.engines.compiled.hope import Hopes
from neurocomp.engines.compiled.lanes import DOUBLE, LONG, Value
from neurocomp.engines.compiled.native import Stack, Variable
from neurocomp.engines.compiled.workbench import Workbench
from neurocomp.hardware.arithmetic import Outcome

# Odd, so that neighbouring stacks do not compete for the same sets of the cache.
_STACK_SIZE = DEEPEST_TREE + 1


class Total:
    """A summator at work, step by step as the arithmetic defines it."""

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._sum = Variable(bench.ops.lift(bench.arithmetic.open_sum().value), bench.element)
        self._exceeded = Variable(bench.ops.lift(0.0) > 0.0) if bench.style.observing else None
        self._aside = Stack(self._sum, _STACK_SIZE)

    def add(self, factors: Sequence[Value], sign: int, lane: Value) -> None:
        outcome = self._bench.arithmetic.add(self.so_far(), self._bench.term(factors, lane), sign)
        self._sum.value = outcome.value
        if self._exceeded:
            self._exceeded.value |= outcome.exceeded

    def so_far(self) -> Outcome:
        return Outcome(self._sum.value, self._sum.value, self._exceeded.value if self._exceeded else False)

    def open(self, depth: Value) -> None:
        self._aside[depth] = self._sum.value
        self._sum.value = self._bench.ops.lift(self._bench.arithmetic.open_sum().value)

    def close(self, lane: Value) -> None:
        self._sum.value = self._bench.closed(self.so_far(), lane)

    def join(self, depth: Value, lane: Value) -> None:
        result, self._sum.value = self._bench.closed(self.so_far(), lane), self._aside[depth]
        self.add([result], 1, lane)


class HopefulTotal:
    """The same in fixed point, if no product is out of range: the terms' codes are added as integers.

    The sum must stay below 2 ** 51 steps, as that of 2 ** 25 codes of 26 bits does.
    """

    def __init__(self, bench: Workbench, biases: Variable, biases_aside: Stack, is_last: bool) -> None:
        """Totals that take the same steps in turn share the sum of their `biases`, which the last of them keeps."""
        assert bench.hope
        self._bench, self._hope, self._biases, self._is_last = bench, bench.hope, biases, is_last
        self._codes = Variable(bench.ops.lift(0, LONG))
        self._aside, self._biases_aside = Stack(self._codes, _STACK_SIZE), biases_aside

    def add(self, factors: Sequence[Value], sign: int, lane: Value) -> None:
        code = self._hope.biased(factors).cast("bitcast", LONG)
        self._codes.value = self._codes.value + code if sign > 0 else self._codes.value - code
        if self._is_last:
            self._biases.value += self._hope.bias_code if sign > 0 else -self._hope.bias_code

    def so_far(self) -> Outcome:
        total = self._biased_once().cast("bitcast", DOUBLE) - self._hope.bias
        return Outcome(total, total, False)

    def open(self, depth: Value) -> None:
        self._aside[depth], self._biases_aside[depth] = self._codes.value, self._biases.value
        self._restart(self._bench.ops.lift(0, LONG), self._bench.code.integer(0))

    def close(self, lane: Value) -> None:
        self._restart(self._closed(lane), self._bench.code.integer(self._hope.bias_code))

    def join(self, depth: Value, lane: Value) -> None:
        self._restart(self._closed(lane) + self._aside[depth], self._biases_aside[depth] + self._hope.bias_code)

    def _closed(self, lane: Value) -> Value:
        if self._bench.style.hopes == Hopes.EVERYTHING:
            self._hope.expect_near(codes := self._biased_once())
            return codes
        return self._hope.biased([self._bench.closed(self.so_far(), lane)]).cast("bitcast", LONG)

    def _biased_once(self) -> Value:
        return self._codes.value - (self._biases.value - self._hope.bias_code).spread(self._bench.width)

    def _restart(self, codes: Value, biases: Value) -> None:
        self._codes.value = codes
        if self._is_last:
            self._biases.value = biases


def open_totals(bench: Workbench, count: int) -> list[Total | HopefulTotal]:
    """They must all take each step, in order, before any takes the next."""
    if not bench.hope:
        return [Total(bench) for _ in range(count)]
    biases = Variable(bench.code.integer(0))
    aside = Stack(biases, _STACK_SIZE)
    return [HopefulTotal(bench, biases, aside, member == count - 1) for member in range(count)]
