"""Unrolling loops within the limits."""

from collections.abc import Iterator, Sequence

from neurocomp import limits
from neurocomp.circuit.draft import Draft
from neurocomp.circuit.signal import Signal
from neurocomp.errors import LimitError
from neurocomp.language.tree import Loop, Statement
from neurocomp.language.values import Value

_STEADY_STEPS = 3
_GROWING = {"automata": limits.AUTOMATA, "banks": limits.BANKS, "named values": limits.NAMED_VALUES}


class Unrolling:
    """Gives a file's statements in the order in which they run. Its owner calls `enter` for each loop among them."""

    def __init__(self, statements: Sequence[Statement], names: dict[str, Value], draft: Draft) -> None:
        self._names, self._draft = names, draft
        self._blocks: list[Iterator[Statement]] = [iter(statements)]
        self._repeats = [1]
        self._lines = 0
        self._named_values = 0
        self.loops: dict[str, Loop] = {}
        """The loops that are running, outermost first, by their variables."""

    def __iter__(self) -> Iterator[Statement]:
        while self._blocks:
            if statement := next(self._blocks[-1], None):
                yield statement
            else:
                del self._blocks[-1], self._repeats[-1]

    def enter(self, loop: Loop, over: range | Signal) -> None:
        lines = len(over) * max(len(loop.body), 1)
        self._lines += lines
        # An inner loop will come round again with each step of the outer ones, so there is no need to wait for that.
        limits.require_within(max(self._lines, self._repeats[-1] * lines), limits.UNROLLED_LINES, "unrolled lines")
        self._repeats.append(self._repeats[-1] * len(over))
        self._blocks.append(self._unrolled(loop, over))

    def step(self) -> str:
        """Where the running loops have got to: ``i = 0, k = 2``."""
        counters = [(name, self._names[name]) for name in list(self.loops)[-3:]]
        return ", ".join(f"{name} = {count:.0f}" for name, count in counters if isinstance(count, float))

    def count_named(self, signal: Signal) -> None:
        """Every value that a name has had is kept, which takes memory even where it takes no automata."""
        self._named_values += signal.size
        limits.require_within(self._named_values, limits.NAMED_VALUES, "named values")

    def _sizes(self) -> tuple[int, int, int]:
        return self._draft.size, len(self._draft.banks), self._named_values

    def _unrolled(self, loop: Loop, over: range | Signal) -> Iterator[Statement]:
        self.loops[loop.name] = loop
        previous, steady = [0, 0, 0], 0
        for done, item in enumerate(over, 1):
            self._names[loop.name] = float(item) if isinstance(item, int) else item
            before = self._sizes()
            yield from loop.body
            growth = [now - then for now, then in zip(self._sizes(), before, strict=True)]
            previous, steady = growth, steady + 1 if growth == previous else 1
            if steady == _STEADY_STEPS:
                self._foresee(growth, len(over) - done)
        self._names.pop(loop.name, None)
        del self.loops[loop.name]

    def _foresee(self, growth: list[int], steps: int) -> None:
        for (what, limit), size, added in zip(_GROWING.items(), self._sizes(), growth, strict=True):
            if (count := size + steps * added) > limit:
                raise LimitError(f"At its rate so far, this loop needs {count:,} {what}; the limit is {limit:,}.")
