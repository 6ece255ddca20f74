"""The words on a diagram: what each value is called by the person who wrote the circuit."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats, Indices, Shape, subscript
from neurocomp.circuit.circuit import Circuit
from neurocomp.circuit.converters import Converter
from neurocomp.circuit.graph import NONE, Kind, Wires
from neurocomp.views.numbers import number
from neurocomp.views.terminal import safe

_LONGEST_NAME = 32
_MOST_IN_A_LABEL = 3
_DIGITS = 4


class Named(NamedTuple):
    text: str
    wires: Wires


def figure(value: float, digits: int = _DIGITS) -> str:
    """Short: 60543 and 7e−5, for 6.054e+04 and 7e-05."""
    text = str(round(value)) if 10 ** (digits - 1) <= abs(value) < 1e6 else number(value, digits)
    return re.sub(r"e\+?(-?)0?", r"e\1", text).replace("-", "−")


def figures(values: Floats) -> str:
    """One value, or the range of several."""
    low, high = float(values.min()), float(values.max())
    if figure(low) == figure(high):
        return figure(low)
    digits = 2 if figure(low, 2) != figure(high, 2) else _DIGITS
    return f"{figure(low, digits)} … {figure(high, digits)}"


def shortened(name: str) -> str:
    line = safe(name)
    return line if len(line) <= _LONGEST_NAME else f"{line[: _LONGEST_NAME // 2]}…{line[1 - _LONGEST_NAME // 2 :]}"


def shape_text(shape: Shape) -> str:
    return "×".join(map(str, shape)) or "1"


def converter_text(converter: Converter) -> str:
    stem = converter.name.partition("'")[0]
    marks = converter.name[len(stem) :]
    if stem.startswith("^"):
        power = f"power {stem[1:]}"
        stem = {"^2": "square", "^3": "cube"}.get(stem, f"({power})" if marks else power)
    return shortened(stem + marks)


class Captions:
    """`objectives` says what each dual cycle differentiates."""

    def __init__(self, circuit: Circuit, objectives: Sequence[str]) -> None:
        self._circuit, self._graph, self.objectives = circuit, circuit.graph, objectives
        self._results = (*circuit.outputs, *filter(None, [circuit.loss]))
        # Where a value has several names, the later one here wins.
        self._names = [*reversed(list(circuit.wires)), *self._results, *circuit.forward.sources]
        self._name_numbers, self._positions = np.full((2, len(self._graph)), NONE, np.int32)
        for index, name in enumerate(self._names):
            automata = circuit.wires[name].automata.ravel()
            self._name_numbers[automata], self._positions[automata] = index, np.arange(len(automata))
        self._subjects = np.full(len(self._graph), NONE, np.int32)
        """For an automaton that gives the μ of a named value: that value's automaton."""
        named = self._named = np.flatnonzero(self._name_numbers != NONE)
        for each in circuit.duals:
            subjects = named[named < len(each.signals.automata)]
            signals = each.signals.at(subjects)
            plain = (signals.automata != NONE) & (signals.signs > 0)
            plain &= ~np.isin(self._graph.kinds[signals.automata], (Kind.BRANCH, Kind.SOURCE))
            self._subjects[signals.automata[plain]] = subjects[plain]

    def name(self, automata: Indices) -> str | None:
        """The name of what these automata give, if it has one."""
        first = int(automata[0])
        if self._name_numbers[first] != NONE and (self._name_numbers[automata] == self._name_numbers[first]).all():
            name = self._names[self._name_numbers[first]]
            return self._element(name, int(self._positions[first]) if len(automata) == 1 else None)
        if (self._subjects[automata] != NONE).all() and (subject := self.name(self._subjects[automata])):
            return self._derivative(int(self._graph.cycles[first]), subject)
        return None

    def passed_on(self, automata: Indices) -> str | None:
        """What a branch point of the backward cycle holds, if it gives the μ of just one named value."""
        branch = automata[0]
        if len(automata) > 1 or self._graph.kinds[branch] != Kind.BRANCH or self._graph.cycles[branch] != 1:
            return None
        signals = self._circuit.duals[0].signals
        subjects = self._named[signals.automata[self._named] == branch]
        if len(subjects) != 1 or not (name := self.name(subjects)):
            return None
        return "−" * bool(signals.signs[subjects[0]] < 0) + self._derivative(1, name)

    def results(self, part_of: Indices) -> dict[int, list[Named]]:
        """For each part: the outputs, the loss and the derivatives that leave the circuit there."""
        circuit = self._circuit
        wanted = [(0, name, circuit.wires[name]) for name in dict.fromkeys(self._results)]
        for cycle, each in enumerate(circuit.duals, 1):
            wanted += ((cycle, name, wires) for name, wires in each.derivatives.items())
        found: dict[int, list[Named]] = {}
        for cycle, name, wires in wanted:
            flat = Wires(wires.automata.ravel(), wires.signs.ravel())
            parts = part_of[flat.automata]
            for part in np.unique(parts[parts != NONE]).tolist():
                positions = np.flatnonzero(parts == part)
                text = self._element(name, int(positions[0]) if len(positions) == 1 else None)
                text = self._derivative(cycle, text) if cycle else text
                found.setdefault(part, []).append(Named(text, flat.at(positions)))
        return found

    def latched(self, automata: Indices) -> list[Named]:
        """What these automata read from latches."""
        graph = self._graph
        ports = graph.ports_of(automata)
        ports = ports[~graph.carries_tokens[ports]]
        banks = graph.bank_numbers[graph.writers[ports]]
        bundles = [ports[banks == bank] for bank in np.unique(banks)[: _MOST_IN_A_LABEL + 1]]
        read = [Wires(graph.writers[bundle], graph.signs[bundle]) for bundle in bundles]
        tags = [Named("−" * bool((wires.signs < 0).all()) + self.operand(wires.automata), wires) for wires in read]
        if len(tags) <= _MOST_IN_A_LABEL:
            return tags
        return [Named(f"{tags[0].text}, {tags[1].text}, …", Wires(graph.writers[ports], graph.signs[ports]))]

    def operand(self, automata: Indices) -> str:
        """What to call the values of some automata of one bank where they are used."""
        graph, automata = self._graph, self.behind_branches(automata)
        bank = graph.bank_of(int(automata[0]))
        if self.is_constant(int(automata[0])):
            return figures(graph.values[automata])
        if name := self.name(automata):
            return name
        if bank.kind == Kind.LATCH and bank.converter:
            return converter_text(bank.converter)
        if bank.cycle:
            return "μ"
        return shortened(bank.name) + (_index(int(graph.positions[automata[0]]), bank.shape) * (len(automata) == 1))

    def behind_branches(self, automata: Indices) -> Indices:
        """The automata whose values these pass on."""
        graph = self._graph
        automata = automata[:1] if (automata == automata[0]).all() else automata
        while graph.kinds[automata[0]] == Kind.BRANCH and not self.name(automata):
            automata = graph.writers[graph.port_starts[automata]]
            automata = automata[graph.bank_numbers[automata] == graph.bank_numbers[automata[0]]]
        return automata

    def is_constant(self, automaton: int) -> bool:
        bank = self._graph.bank_of(automaton)
        return bank.kind == Kind.SOURCE and not bank.cycle and bank.name not in self._circuit.sources

    def signal(self, automata: Indices) -> str:
        """What a source of a dual cycle feeds in."""
        first = int(automata[0])
        bank = self._graph.bank_of(first)
        word, _, name = bank.name.rstrip("'").removesuffix(")").partition("(")
        if word.startswith("zero"):
            return "0"
        if bank.cycle == 1 and bank.name not in self._circuit.sources:
            return "μ = 1"
        element = shortened(name) + _index(int(self._graph.positions[first]), bank.shape) * (len(automata) == 1)
        if bank.cycle > 1 and self.objectives[bank.cycle - 1].startswith("H"):
            return self._derivative(bank.cycle - 1, element)
        return f"{'μ' if bank.cycle == 1 else 'v'}({element})"

    def _element(self, name: str, position: int | None) -> str:
        return shortened(name) + ("" if position is None else _index(position, self._circuit.wires[name].shape))

    def _derivative(self, cycle: int, subject: str) -> str:
        return f"∂{self.objectives[cycle - 1]}/∂{subject}"


def objectives_of(circuit: Circuit, by_gradient: bool | None = None) -> list[str]:
    """`by_gradient` says whether back-back is fed the gradient or another vector, if the circuit does not tell."""
    words = []
    for cycle, each in enumerate(circuit.duals, 1):
        if cycle == 1:
            words.append("(μ·y)" if each.feeds else shortened(circuit.objective or "E"))
        else:
            plain = by_gradient if cycle == 2 and by_gradient is not None else not each.feeds
            words.append("H" + str(cycle).translate(_SUBSCRIPTS) if plain else "(g·v)")
    return words


_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def _index(position: int, shape: Shape) -> str:
    return subscript(position, shape).replace(" ", "")
