"""Unrolling loops within the limits."""

from collections.abc import Iterator, Sequence

from neurocomp import limits as core_limits
from neurocomp.circuit.draft import Draft
from neurocomp.circuit.signal import Signal
from neurocomp.errors import LimitError
from neurocomp.language import limits
from neurocomp.language.tree import Loop, Statement
from neurocomp.language.values import Value

_STEADY_STEPS = 3


class Unrolling:
    """Gives a file's statements in the order in which they run. Its owner calls `enter` for each loop among them."""

    def __init__(self, statements: Sequence[Statement], names: dict[str, Value], draft: Draft) -> None:
        self._names, self._draft = names, draft
        self._blocks: list[Iterator[Statement]] = [iter(statements)]
        self._repeats = [1]
        self._steps = 0
        self.loops: dict[str, Loop] = {}
        """The loops that are running, outermost first, by their variables."""

    def __iter__(self) -> Iterator[Statement]:
        while self._blocks:
            if statement := next(self._blocks[-1], None):
                yield statement
            else:
                del self._blocks[-1], self._repeats[-1]

    def enter(self, loop: Loop, over: range | Signal) -> None:
        self._steps += len(over)
        # An inner loop will come round again with each step of the outer ones, so there is no need to wait for that.
        repeats = self._repeats[-1] * len(over)
        core_limits.require_within(max(self._steps, repeats), limits.LOOP_STEPS, "loop steps")
        self._repeats.append(repeats)
        self._blocks.append(self._unrolled(loop, over))

    def _unrolled(self, loop: Loop, over: range | Signal) -> Iterator[Statement]:
        self.loops[loop.name] = loop
        draft, previous, steady = self._draft, (0, 0), 0
        for done, item in enumerate(over, 1):
            self._names[loop.name] = float(item) if isinstance(item, int) else item
            automata, banks = draft.size, len(draft.banks)
            yield from loop.body
            growth = (draft.size - automata, len(draft.banks) - banks)
            previous, steady = growth, steady + 1 if growth == previous else 1
            if steady == _STEADY_STEPS:
                left = len(over) - done
                _foresee(draft.size + left * growth[0], core_limits.AUTOMATA, "automata")
                _foresee(len(draft.banks) + left * growth[1], core_limits.BANKS, "banks")
        self._names.pop(loop.name, None)
        del self.loops[loop.name]


def _foresee(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise LimitError(f"At the rate of its steps so far, this loop needs {count:,} {what}; the limit is {limit:,}.")
