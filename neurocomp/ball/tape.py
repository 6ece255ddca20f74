"""A circuit and its duals as a flat list of primitive operations, for arithmetics that enclose.

The tape means what the user wrote, not what the machine rounds it to: declared derivatives are ignored, and constants
that were worked out while building are worked out again.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats, Indices
from neurocomp.circuit.circuit import Circuit
from neurocomp.circuit.constants import Constants
from neurocomp.circuit.converters import SHIFT, Converter
from neurocomp.circuit.formula import Formula
from neurocomp.circuit.graph import Kind, Wires
from neurocomp.errors import CircuitError


class Stage(IntEnum):
    """How often an operation has to be done."""

    CONSTANT = 0
    VALUE = 1
    """For each box and row."""
    LATCH = 2
    """Likewise, but only if slopes are wanted."""
    SLOPE = 3
    """For each direction as well."""


class Tape(NamedTuple):
    """Its slots hold the unknowns, a row's columns, a direction, the constants, and then each operation's result."""

    primitives: list[str]
    operands: Indices
    """For each operation: two slots. One with a single operand has it twice."""
    stages: Indices
    """Where each stage's operations begin, and where the last one's end."""
    constants: Floats
    values: Indices
    """The slots of the results that need no direction."""
    slopes: Indices
    directions: int
    """How many numbers a direction has."""
    size: int


class Recorder:
    """Writes a tape. Equal operations are recorded once, so that a product of a value with itself is a square."""

    def __init__(self, variables: int, directions: int) -> None:
        self._variables, self._directions = variables, directions
        self._stages = [Stage.VALUE] * variables + [Stage.SLOPE] * directions
        self._constants: dict[float, int] = {}
        self._operations: dict[tuple[str, int, int], int] = {}
        self._negated: dict[int, int] = {}
        self._one = self.constant(1.0)

    def constant(self, number: float) -> int:
        if number not in self._constants:
            self._constants[number] = len(self._stages)
            self._stages.append(Stage.CONSTANT)
        return self._constants[number]

    def apply(self, primitive: str, operands: Sequence[int]) -> int:
        a, b = operands[0], operands[-1]
        # No proof may look past a value that does not exist.
        primitive = "multiply" if primitive == "mask" else primitive
        if primitive == "multiply" and self._one in (a, b):
            return b if a == self._one else a
        if primitive == "multiply" and a == b:
            primitive = "square"
        elif primitive == "add" and b in self._negated:
            primitive, b = "subtract", self._negated[b]
        slot = self._operations.setdefault((primitive, a, b), len(self._stages))
        if slot == len(self._stages):
            self._stages.append(max(self._stages[a], self._stages[b]))
            if primitive == "negate":
                self._negated[slot] = a
        return slot

    def signed(self, slots: Sequence[int], signs: Sequence[int]) -> list[int]:
        return [slot if sign > 0 else self.apply("negate", [slot]) for slot, sign in zip(slots, signs, strict=True)]

    def total(self, slots: list[int]) -> int:
        """Neighbours are added in pairs, which keeps the rounding errors of a long sum small."""
        while len(slots) > 1:
            pairs = [self.apply("add", slots[at : at + 2]) for at in range(0, len(slots) - 1, 2)]
            slots = pairs + slots[2 * len(pairs) :]
        return slots[0]

    def formula(self, formula: Formula, arguments: Sequence[int]) -> int:
        return formula.fold(arguments, self.constant, self.apply)

    def converter(self, converter: Converter, arguments: Sequence[int]) -> int:
        if converter.opaque:
            if converter.formula != SHIFT.formula:
                raise CircuitError(
                    f"No derivative passes through '{converter.name}', so nothing can be proved with it."
                )
            return self.apply("shift", arguments)
        return self.formula(converter.undeclared.formula, arguments)

    def guarded(self, converter: Converter, arguments: Sequence[int]) -> int:
        """Poison also where an ignored argument is or, for a slope that ``grad`` made, where its function is."""
        read = {int(step.number) for step in converter.undeclared.formula.steps if step.primitive == "argument"}
        guards = [argument for port, argument in enumerate(arguments) if port not in read]
        slot = self.converter(converter, arguments)
        while converter.parent:
            converter = converter.parent[0]
            guards.append(self.converter(converter, arguments))
        return self.total([slot, *(self.apply("multiply", [self.constant(0.0), guard]) for guard in guards)])

    def tape(self, values: Sequence[int], slopes: Sequence[int] = ()) -> Tape:
        """The operations that these slots need, in stages."""
        stages = np.array(self._stages, np.int64)
        for_values, for_slopes = self._needed(values), self._needed(slopes)
        stages[(stages == Stage.VALUE) & ~np.array(for_values)] = Stage.LATCH
        kept = [(*key, slot) for key, slot in self._operations.items() if for_values[slot] or for_slopes[slot]]
        kept.sort(key=lambda operation: int(stages[operation[-1]]))
        constants = {number: slot for number, slot in self._constants.items() if for_values[slot] or for_slopes[slot]}
        slots = np.array([operation[1:] for operation in kept], np.int64).reshape(-1, 3)
        order = [*range(self._variables + self._directions), *constants.values(), *slots[:, 2].tolist()]
        places = np.zeros(len(stages), np.int64)
        places[order] = np.arange(len(order))
        return Tape(
            [operation[0] for operation in kept],
            places[slots[:, :2]],
            np.searchsorted(stages[slots[:, 2]], np.arange(len(Stage) + 1)),
            np.array(list(constants), np.float64),
            places[list(values)],
            places[list(slopes)],
            self._directions,
            len(order),
        )

    def _needed(self, results: Sequence[int]) -> list[bool]:
        needed = [False] * len(self._stages)
        for slot in results:
            needed[slot] = True
        for (_, a, b), slot in reversed(self._operations.items()):
            if needed[slot]:
                needed[a] = needed[b] = True
        return needed


def record(circuit: Circuit, variables: Indices, directions: Indices, values: Wires, slopes: Wires) -> Tape:
    """The tape of some wires. `variables` are the sources of the unknowns and the columns; the others are constant."""
    graph, recorder = circuit.graph, Recorder(len(variables), len(directions))
    slots = _folded_sources(circuit, recorder)
    slots.update((automaton, slot) for slot, automaton in enumerate([*variables.tolist(), *directions.tolist()]))
    live = np.flatnonzero(graph.reach(np.concatenate([values.automata, slopes.automata]), upstream=True))
    writers, signs, starts = graph.writers.tolist(), graph.signs.tolist(), graph.port_starts.tolist()
    for automaton, number in zip(live.tolist(), graph.bank_numbers[live].tolist(), strict=True):
        if automaton in slots:
            continue
        bank, ports = graph.banks[number], slice(starts[automaton], starts[automaton + 1])
        operands = recorder.signed([slots[writer] for writer in writers[ports]], signs[ports])
        if not operands:
            slots[automaton] = recorder.constant(float(graph.values[automaton]))
        elif bank.converter and bank.kind == Kind.CONVERTER:
            slots[automaton] = recorder.guarded(bank.converter, operands)
        elif bank.converter:
            slots[automaton] = recorder.converter(bank.converter, operands)
        elif bank.kind == Kind.MULTIPLIER:
            slots[automaton] = recorder.apply("multiply", operands)
        else:
            slots[automaton] = recorder.total(operands)

    def read(wires: Wires) -> list[int]:
        return recorder.signed([slots[automaton] for automaton in wires.automata.tolist()], wires.signs.tolist())

    return recorder.tape(read(values), read(slopes))


def _folded_sources(circuit: Circuit, recorder: Recorder) -> dict[int, int]:
    """The slot of each source that still holds a constant that was worked out."""
    if circuit.folded is None:
        return {}
    constants, automata, numbers = circuit.folded
    replayed = _replayed(constants, recorder)
    unchanged = circuit.graph.values[automata] == constants.values[numbers]
    pairs = zip(automata[unchanged].tolist(), numbers[unchanged].tolist(), strict=True)
    return {automaton: replayed[number] for automaton, number in pairs}


def _replayed(constants: Constants, recorder: Recorder) -> dict[int, int]:
    slots: dict[int, int] = {}
    for first, rows, how in constants.folds:
        for number, row in enumerate(rows.tolist(), first):
            operands = [slots[each] if each in slots else recorder.constant(constants.values[each]) for each in row]
            if isinstance(how, Converter):
                slots[number] = recorder.converter(how, operands)
            else:
                slots[number] = recorder.total(recorder.signed(operands, how.tolist()))
    return slots
