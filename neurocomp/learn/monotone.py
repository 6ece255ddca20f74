"""Whether raising an input or a parameter can ever lower an output and, if it can, which automaton does it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from neurocomp.arrays import Indices
from neurocomp.circuit.circuit import Circuit
from neurocomp.circuit.converters import Converter
from neurocomp.circuit.graph import Kind
from neurocomp.learn.trends import Trend, through

Ranges = Mapping[str, tuple[ArrayLike, ArrayLike]]
_SAMPLES = 4097


@dataclass(frozen=True)
class Monotony:
    """True if the circuit is monotone."""

    automaton: str | None = None
    """The one at which a rise first turns into a fall."""
    line: int = 0
    reason: str = ""
    sampled: tuple[str, ...] = ()
    """Converters that no rule shows to rise, but which do so on a fine grid."""

    def __bool__(self) -> bool:
        return self.automaton is None

    def __str__(self) -> str:
        if self.automaton is None:
            return "monotone" + (f" (by sampling {', '.join(self.sampled)})" if self.sampled else "")
        return f"not monotone: '{self.automaton}'{f' (line {self.line})' if self.line else ''} {self.reason}"


class Trends:
    """Of every automaton, when the sources in `rising` rise. Sources with no range lie between 0 and 1."""

    def __init__(self, circuit: Circuit, rising: Iterable[str], ranges: Ranges) -> None:
        self._circuit, graph = circuit, circuit.graph
        self._all = Trend(graph.values.copy(), graph.values.copy(), *np.zeros((2, len(graph)), bool))
        self._sampled: dict[str, None] = {}
        for name, source in circuit.sources.items():
            held = graph.values[source.automata]
            ends = ranges.get(name, (np.minimum(held, 0), np.maximum(held, 1)))
            self._all.low[source.automata], self._all.high[source.automata] = ends
        for name in rising:
            self._all.rises[circuit.source(name).automata] = True
        with np.errstate(all="ignore"):
            for members in (graph.members(n) for n, bank in enumerate(graph.banks) if bank.kind != Kind.SOURCE):
                for column, values in zip(self._all, self._fired(members), strict=True):
                    column[members] = values

    def monotony(self, outputs: Iterable[str], *, may_inhibit: bool = False) -> Monotony:
        """With `may_inhibit`, an element of an output may also fall, so long as it then never rises."""
        for name in outputs:
            automata = self._circuit.wire(name).automata.ravel()
            wayward = self._all.falls[automata] & (self._all.rises[automata] | (not may_inhibit))
            if wayward.any():
                return self._blame(int(automata[np.argmax(wayward)]))
        return Monotony(sampled=tuple(self._sampled))

    def _at(self, ports: slice | Indices) -> Trend:
        graph = self._circuit.graph
        return Trend._make(column[graph.writers[ports]] for column in self._all).negated(graph.signs[ports] < 0)

    def _fired(self, members: slice) -> Trend:
        graph = self._circuit.graph
        bank, starts = graph.bank_of(members.start), graph.port_starts[members]
        if bank.kind == Kind.MULTIPLIER:
            return self._at(starts).times(self._at(starts + 1))
        if bank.converter:
            return self._converted(bank.converter, [self._at(starts + port) for port in range(bank.converter.arity)])
        ports = slice(int(starts[0]), int(graph.port_starts[members.stop]))
        low, high, rises, falls = (np.add.reduceat(column, starts - ports.start) for column in self._at(ports))
        return Trend(low, high, rises > 0, falls > 0)

    def _converted(self, converter: Converter, operands: list[Trend]) -> Trend:
        trend, given = through(converter.formula, operands), operands[0]
        if converter.arity == 1 and np.any(trend.rises & trend.falls & ~(given.rises & given.falls)):
            values = converter(np.linspace(given.low.min(), given.high.max(), _SAMPLES))
            if np.all(np.diff(values) >= 0):
                self._sampled[converter.name] = None
                return given._replace(low=converter(given.low), high=converter(given.high))
        return trend

    def _blame(self, automaton: int) -> Monotony:
        graph = self._circuit.graph
        while True:
            writers = graph.writers[graph.ports(automaton)]
            if not self._all.falls[writers].any():
                break
            automaton = int(writers[np.argmax(self._all.falls[writers])])
        bank = graph.bank_of(automaton)
        if bank.converter:
            reason = f"applies {bank.converter.name}, which may fall within the range of its operand"
        elif bank.kind == Kind.MULTIPLIER:
            reason = "multiplies by a value that can be negative"
        else:
            reason = "subtracts a value that rises"
        return Monotony(graph.name_of(automaton), bank.line, reason)
