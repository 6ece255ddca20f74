"""Instructions, and their assembly into one array of words."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Indices, ranges, starts_of
from neurocomp.engines.compiled.driver import END
from neurocomp.engines.compiled.kernels import Kernel, address_of
from neurocomp.engines.compiled.lanes import LONG, Value
from neurocomp.engines.compiled.native import Code, Memory, Native, Variable, compile_callable
from neurocomp.engines.compiled.workbench import Style
from neurocomp.engines.compiled.workspace import address

NUMBER, READS, WRITES = range(3)
"""What a word is: a plain number, or a value whose cell is yet to be chosen."""


class Instructions(NamedTuple):
    """Instructions for one kernel, with their words joined."""

    kernel: Kernel
    times: Indices
    """Instructions run in the order of these, which are numbers of automata."""
    lengths: Indices
    words: Indices
    roles: Indices
    style: Style | None = None
    """In place of the program's."""

    @staticmethod
    def table(kernel: Kernel, times: Indices, *columns: tuple[int, Indices | int]) -> Instructions:
        """Instructions of one length, from (role, words) for each column or block of columns."""
        blocks = [
            np.broadcast_to(words, times.shape) if np.ndim(words) == 0 else np.asarray(words) for _, words in columns
        ]
        words = np.column_stack(blocks).astype(np.int32)
        widths = [1 if block.ndim == 1 else block.shape[1] for block in blocks]
        roles = np.repeat(np.array([role for role, _ in columns], np.int8), widths)
        return Instructions(kernel, times, np.full(len(times), len(roles)), words.ravel(), np.tile(roles, len(times)))

    def preceded_by(self, numbers: Indices | int) -> Instructions:
        """With one more word at the start of each instruction."""
        starts = starts_of(self.lengths)[:-1]
        words, roles = np.insert(self.words, starts, numbers), np.insert(self.roles, starts, NUMBER)
        return self._replace(lengths=self.lengths + 1, words=words, roles=roles)


class Listing:
    """Instructions in the order in which they run."""

    def __init__(self, batches: Sequence[Instructions]) -> None:
        batches = [batch for batch in batches if len(batch.times)]
        self.kernels = list(dict.fromkeys((batch.kernel, batch.style) for batch in batches))
        numbers = {kernel: number for number, kernel in enumerate(self.kernels)}
        numbered = [batch.preceded_by(numbers[batch.kernel, batch.style])[1:5] for batch in batches]
        nothing = (np.empty(0, np.int8),) * 4
        times, lengths, words, roles = map(np.concatenate, zip(nothing, *numbered, strict=True))
        order = np.argsort(times, kind="stable")
        in_order = ranges(starts_of(lengths)[order], lengths[order])
        self.lengths, self.words, self.roles = lengths[order], words[in_order], roles[in_order]

    def reuse_slots(self, value_count: int) -> tuple[Indices, int]:
        """A slot for each value that is written, and how many there are. A slot is free once its value is last read."""
        instructions = np.repeat(np.arange(len(self.lengths)), self.lengths)
        written, births = self.words[self.roles == WRITES], instructions[self.roles == WRITES]
        # An instruction reads each lane before it writes it, so a result may take the place of its operand.
        deaths = np.zeros(value_count, np.int64)
        deaths[written] = births + 1
        np.maximum.at(deaths, self.words[self.roles == READS], instructions[self.roles == READS])
        events = np.concatenate([~np.arange(len(written)), np.arange(len(written))])
        events = events[np.argsort(np.concatenate([deaths[written], births]), kind="stable")]
        taken, free = np.zeros((2, len(written) + 1), np.int64)
        count = _slot_dealer()(address(events), len(events), address(taken), address(free))
        slots = np.zeros(value_count, np.int64)
        slots[written] = taken[:-1]
        return slots, count

    def assemble(self, cells: Indices) -> Indices:
        """The words, given each value's first cell."""
        words = np.append(self.words, END).astype(np.int32)
        values = np.flatnonzero(self.roles != NUMBER)
        words[values] = cells[words[values]]
        return words

    def addresses(self, style: Style) -> Indices:
        """The compiled kernels, by their numbers."""
        return np.array([address_of(kernel, own or style) for kernel, own in self.kernels], np.int64)


@cache
def _slot_dealer() -> Native:
    """(events, their count, taken, a stack for free slots) -> the number of slots.

    Event n gives value n the slot that was freed last, or else a new one. Event ~n frees it.
    """

    def write(code: Code) -> Value:
        events, taken, free = (Memory(code.arguments[index], LONG) for index in (0, 2, 3))
        depth, count = Variable(code.integer(0)), Variable(code.integer(0))
        for index in code.range(0, code.arguments[1]):
            with code.when(events[index] < 0):
                free[depth.value] = taken[-1 - events[index]]
                depth.value += 1
            with code.when(events[index] >= 0):
                with code.when(depth.value == 0):
                    free[0] = count.value
                    depth.value, count.value = code.integer(1), count.value + 1
                depth.value -= 1
                taken[events[index]] = free[depth.value]
        return count.value

    return compile_callable(write)
