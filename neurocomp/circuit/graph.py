"""The immutable graph of automata, kept as banks and flat index arrays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats, Indices, Mask, Shape, ranges, starts_of, subscript
from neurocomp.circuit.converters import Converter

NONE = -1
"""In an array of automata: there is no such automaton."""
_PORTS_WORTH_A_CALL = 20
"""In smaller banks than this, a Python loop is faster than NumPy."""


class Kind(IntEnum):
    SOURCE = 0
    """Holds a token when its cycle begins: a given value or, if it has a port, a result of an earlier cycle."""
    MULTIPLIER = 1
    SUMMATOR = 2
    BRANCH = 3
    CONVERTER = 4
    LATCH = 5
    """A partial derivative that a converter stores as it fires. It takes no unit and no tick."""

    @property
    def word(self) -> str:
        return self.name.lower()

    @property
    def symbol(self) -> str:
        return "○×Σ•□▫"[self]


FIRING_KINDS = (Kind.MULTIPLIER, Kind.SUMMATOR, Kind.BRANCH, Kind.CONVERTER)


class Bank(NamedTuple):
    """Like automata, numbered consecutively, none of which reads another."""

    name: str
    kind: Kind
    cycle: int
    """0 is forward; each dual adds the next."""
    shape: Shape
    size: int
    """Less than the shape holds if some elements need no automaton."""
    line: int = 0
    converter: Converter | None = None


class Wires(NamedTuple):
    """An array of places at which to read a value: the automata that write them, and a sign for each."""

    automata: Indices
    signs: Indices

    @staticmethod
    def of(automata: Indices) -> Wires:
        return Wires(automata, np.ones(automata.shape, np.int8))

    @property
    def shape(self) -> Shape:
        return self.automata.shape

    def at(self, index: Indices | Mask) -> Wires:
        return Wires(np.asarray(self.automata[index]), np.asarray(self.signs[index]))

    def renumbered(self, new_numbers: Indices) -> Wires:
        return Wires(np.where(self.automata == NONE, NONE, new_numbers[self.automata]), self.signs)


@dataclass(frozen=True, eq=False)
class Graph:
    """Automata, numbered so that each comes after those it reads, and their input ports.

    A port names the automaton that it reads. Within a cycle it is a wire that carries tokens, and only a branch point
    has more than one such reader. A port that names an earlier cycle reads a latch instead. A negative sign makes a
    summator subtract; at any other reader it belongs to the branch point that writes the wire.
    """

    banks: tuple[Bank, ...]
    fan_ins: Indices
    """For each automaton: how many ports it has."""
    positions: Indices
    """For each automaton: its flat position in its bank's shape."""
    origins: Indices
    """For each automaton: the one of which it is the dual or the partial derivative, or NONE."""
    values: Floats
    """For each automaton: what it holds unless it is fed, if it is a source."""
    writers: Indices
    """For each port: the automaton that it reads."""
    signs: Indices
    """For each port: 1 or -1."""

    def __post_init__(self) -> None:
        for array in (self.fan_ins, self.positions, self.origins, self.values, self.writers, self.signs):
            array.flags.writeable = False

    def __len__(self) -> int:
        return len(self.fan_ins)

    @cached_property
    def bank_starts(self) -> Indices:
        return starts_of(np.array([bank.size for bank in self.banks], np.int64))

    @cached_property
    def port_starts(self) -> Indices:
        return starts_of(self.fan_ins)

    def spread(self, per_bank: Sequence[int] | Indices, dtype: type = np.int32) -> Indices:
        """A value for each automaton from one for each bank."""
        return np.repeat(np.asarray(per_bank, dtype), np.diff(self.bank_starts))

    @cached_property
    def bank_numbers(self) -> Indices:
        return self.spread(np.arange(len(self.banks)))

    @cached_property
    def kinds(self) -> Indices:
        return self.spread([bank.kind for bank in self.banks], np.int8)

    @cached_property
    def cycles(self) -> Indices:
        return self.spread([bank.cycle for bank in self.banks], np.int8)

    @cached_property
    def readers(self) -> Indices:
        """For each port: the automaton that it belongs to."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.fan_ins)

    @cached_property
    def carries_tokens(self) -> Mask:
        """For each port: whether it is a wire, as against the reading of a latch."""
        same_cycle = self.cycles[self.writers] == self.cycles[self.readers]
        return np.asarray(same_cycle & (self.kinds != Kind.LATCH)[self.readers])

    @cached_property
    def owners(self) -> Indices:
        """For each automaton: itself or, for a latch, the converter that fills it."""
        owners = np.arange(len(self), dtype=np.int32)
        latches = np.flatnonzero(self.kinds == Kind.LATCH)
        while len(latches):
            owners[latches] = self.origins[owners[latches]]
            latches = latches[self.kinds[owners[latches]] == Kind.LATCH]
        return owners

    def bank_of(self, automaton: int) -> Bank:
        return self.banks[int(self.bank_numbers[automaton])]

    def members(self, bank: int) -> slice:
        return slice(int(self.bank_starts[bank]), int(self.bank_starts[bank + 1]))

    def ports(self, automaton: int) -> slice:
        return slice(int(self.port_starts[automaton]), int(self.port_starts[automaton + 1]))

    def ports_of(self, automata: Indices) -> Indices:
        return ranges(self.port_starts[automata], self.fan_ins[automata])

    def name_of(self, automaton: int) -> str:
        bank = self.bank_of(automaton)
        return bank.name + subscript(int(self.positions[automaton]), bank.shape)

    def reach(self, starts: Indices, *, upstream: bool = False, through: Mask | None = None) -> Mask:
        """The starts and all that they feed (or all that feeds them), through the given ports or through all."""
        marks = np.zeros(len(self), np.int8)
        marks[starts] = 1
        return self._spread_maximum(marks, np.zeros_like(marks), through, upstream) > 0

    def longest_paths(self, lengths: Indices, *, remaining: bool = False) -> Indices:
        """For each automaton, the longest path in its cycle that ends (or starts) with it, counting itself."""
        return self._spread_maximum(lengths.astype(np.int64), lengths, self.carries_tokens, remaining)

    def _spread_maximum(self, values: Indices, gains: Indices, through: Mask | None, upstream: bool) -> Indices:
        """Raises each automaton's value to that of any that feeds it (or that it feeds) plus its own gain."""
        ports = np.arange(len(self.writers)) if through is None else np.flatnonzero(through)
        tails, heads = self.writers[ports], self.readers[ports]
        ends = np.searchsorted(ports, self.port_starts[self.bank_starts])
        if upstream:
            tails, heads, ends = heads[::-1], tails[::-1], len(ports) - ends[::-1]
        if len(ports) > _PORTS_WORTH_A_CALL * len(self.banks):
            for start, end in pairwise(ends.tolist()):
                np.maximum.at(values, heads[start:end], values[tails[start:end]] + gains[heads[start:end]])
            return values
        raised = values.tolist()
        for tail, head, gain in zip(tails.tolist(), heads.tolist(), gains[heads].tolist(), strict=True):
            if raised[tail] + gain > raised[head]:
                raised[head] = raised[tail] + gain
        return np.array(raised, values.dtype)
