"""The names of a file that is being built, and assignments to them."""

import numpy as np

from neurocomp.circuit.builder import Builder
from neurocomp.circuit.signal import Signal
from neurocomp.errors import CircuitError
from neurocomp.language.document import Document
from neurocomp.language.expressions import Evaluator, at, indexed
from neurocomp.language.loops import Unrolling
from neurocomp.language.tree import Assignment, Declaration, Expression, Step, operands, start_of
from neurocomp.language.values import Value


class Scope:
    def __init__(
        self, document: Document, builder: Builder, names: dict[str, Value], evaluator: Evaluator, unrolling: Unrolling
    ) -> None:
        self._document, self._builder, self._names, self._unrolling = document, builder, names, unrolling
        self._evaluator, self._values = evaluator, evaluator.values
        self.declared: dict[str, Declaration] = {}
        self._edited: dict[str, Signal] = {}
        """Arrays whose elements are being assigned in place, which the builder has yet to be told of."""

    def evaluate(self, expression: Expression) -> Value:
        return self._evaluator.evaluate(expression, self._names)

    def close(self) -> None:
        for name in list(self._edited):
            self.end_editing(name)

    def assign(self, statement: Assignment) -> None:
        target, expression = statement.target, statement.value
        if statement.operator != "=":
            expression = [*target, *expression, Step(statement.operator[0], 2, "", statement.position)]
        indices: list[list[Expression]] = []
        while target[-1].op == "index":
            target, *index = operands(target)
            indices.insert(0, index)
        name = target[-1].text
        with at(start_of(statement.target)):
            if target[-1].op != "name" or "." in name:
                is_call = target[-1].op == "call"
                fix = f"Define a function as: converter {name}(s) = ..." if is_call else "Put a name before the =."
                raise CircuitError(f"Only a name or elements of one can be assigned. {fix}")
            if name in ("loss", "output") and name not in self._names:
                raise CircuitError(f"The {name} needs a name: {name} {'E' if name == 'loss' else 'y'} = ...")
            self.require_assignable(name)
            if indices:
                self._assign_elements(target, indices, expression)
                return
        value = self.evaluate(expression)
        signal = self._builder.label(name, self.own(value)) if name in self._edited else self.own(value)
        self.end_editing(name)
        self._unrolling.count_named(self._builder.name(name, signal))
        self._names[name] = value if isinstance(value, float) else signal

    def _assign_elements(self, target: Expression, indices: list[list[Expression]], expression: Expression) -> None:
        name = target[-1].text
        if name not in self._names:
            raise CircuitError(f"'{name}' has no elements yet. Make the array first: {name} = zeros(n)")
        value = self._values.signal(self.evaluate(expression))
        if name not in self._edited:
            self._names[name] = self._edited[name] = self.own(self._names[name])
        *outer, last = (self._values.index([*map(self.evaluate, index)]) for index in indices)
        array = self._edited[name]
        for index in outer:
            array = indexed(array, index)
        if outer and array.size and not np.may_share_memory(array.cells, self._edited[name].cells):
            raise CircuitError(f"These indices pick a copy. Put them in one pair of brackets: {name}[i, j] = ...")
        place = indexed(array, last).shape
        try:
            array.cells[last] = value.cells
        except ValueError:
            raise CircuitError(f"A value of shape {list(value.shape)} does not fit into {list(place)}.") from None
        self._builder.label(name + "".join(map(_subscript, (*outer, last))), value)

    def end_editing(self, name: str) -> None:
        """A run of assignments to elements makes one new value of the name."""
        if name in self._edited:
            self._unrolling.count_named(self._builder.name(name, self._edited.pop(name)))

    def own(self, value: Value) -> Signal:
        """A signal that no later assignment to elements can change."""
        signal = self._values.signal(value)
        return Signal(signal.assembly, signal.cells.copy())

    def require_assignable(self, name: str) -> None:
        if name in self._unrolling.loops:
            raise CircuitError(f"'{name}' counts the steps of a loop, so it cannot be assigned. Use another name.")
        if name in self.declared:
            raise CircuitError(
                f"'{name}' is the {self.declared[name].word} of line {self.line_of(name)}, "
                "so it cannot be assigned. Use another name."
            )

    def line_of(self, name: str) -> int:
        return self._document.line_of(self.declared[name].position)


def _subscript(index: tuple[Value, ...]) -> str:
    def written(part: Value) -> str:
        if isinstance(part, slice):
            bounds = (part.start, part.stop, part.step)
            return ":".join("" if bound is None else str(bound) for bound in bounds).removesuffix(":")
        return "..." if part is ... or np.ndim(part) else str(part)

    return f"[{', '.join(map(written, index))}]"
