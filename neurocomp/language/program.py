"""Running a file's statements on a builder."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from neurocomp.arrays import Floats, Shape
from neurocomp.circuit.assembly import require_fitting
from neurocomp.circuit.builder import Builder
from neurocomp.circuit.circuit import Circuit, Role, as_numbers, fitted
from neurocomp.circuit.signal import Signal
from neurocomp.errors import CircuitError, NeurocompError, OptionError, suggestion
from neurocomp.language import draws
from neurocomp.language.definitions import Converters
from neurocomp.language.document import Document
from neurocomp.language.expressions import Located, at, indexed
from neurocomp.language.loops import Unrolling
from neurocomp.language.reductions import DECLARATIONS
from neurocomp.language.syntax import parse_statements
from neurocomp.language.tree import (
    Assignment,
    Bare,
    Declaration,
    Definition,
    Expression,
    Loop,
    Step,
    operands,
    start_of,
)
from neurocomp.language.values import Value


class Program:
    """A parsed circuit file."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.statements = parse_statements(document)
        self.constant_names = [
            each.name for each in self.statements if isinstance(each, Declaration) and each.word == "const"
        ]

    def build(self, name: str, seed: int, constants: Mapping[str, ArrayLike]) -> Circuit:
        for given in constants:
            if given not in self.constant_names:
                raise OptionError(f"The circuit has no const '{given}'.{suggestion(given, self.constant_names)}")
        try:
            return _Interpreter(self, name, seed, constants).run()
        except Located as located:
            raise self.document.locate(located.error, located.position) from None


class _Interpreter:
    def __init__(self, program: Program, name: str, seed: int, overrides: Mapping[str, ArrayLike]) -> None:
        self._document, self._seed, self._overrides = program.document, seed, overrides
        self._builder = Builder(name)
        self._names: dict[str, Value] = {}
        self._declared: dict[str, Declaration] = {}
        self._constants: dict[str, Floats] = {}
        self._edited: dict[str, Signal] = {}
        """Arrays whose elements are being assigned in place, which the builder has yet to be told of."""
        self._converters = Converters(self._builder, program.statements, self._names)
        self._evaluator = self._converters.evaluator
        self._values = self._evaluator.values
        self._unrolling = Unrolling(program.statements, self._names, self._builder.signal(0).assembly.draft)

    def run(self) -> Circuit:
        try:
            for statement in self._unrolling:
                self._builder.at_line(self._document.line_of(statement.position))
                with at(statement.position):
                    self._execute(statement)
        except NeurocompError as error:
            raise Located(error, self._unrolling.loops.popitem()[1].position) from None
        except Located as located:
            if step := self._unrolling.step():
                located.error = type(located.error)(f"{located.error} (Here {step}.)")
            raise
        with at(len(self._document.text.rstrip())):
            for name in list(self._edited):
                self._end_editing(name)
            return replace(self._builder.build(), text=self._document.text, constants=self._constants)

    def _execute(self, statement: Declaration | Definition | Assignment | Loop | Bare) -> None:
        match statement:
            case Assignment():
                self._assign(statement)
            case Loop():
                self._loop(statement)
            case Bare(value):
                if value[-1].text in DECLARATIONS:
                    raise CircuitError(f"A name must follow: {value[-1].text} x")
                raise CircuitError(
                    "This value is not used. Name it (y = ...) or, if it continues the line above, put both in ( )."
                )
            case _ if self._unrolling.loops:
                raise CircuitError(f"Move this {statement.word} out of the loop. An array can hold a value per step.")
            case Definition():
                self._converters.run(statement)
            case Declaration("output" | "loss"):
                self._mark(statement)
            case _:
                self._declare(statement)

    def _evaluate(self, expression: Expression) -> Value:
        return self._evaluator.evaluate(expression, self._names)

    def _loop(self, loop: Loop) -> None:
        if loop.name in self._names:
            raise CircuitError(f"The name '{loop.name}' is already in use. Give the loop another.")
        over: range | Signal
        with at((last := loop.over[-1]).position):
            if (last.op, last.text) == ("call", "range"):
                parts = operands(loop.over)
                if not 1 <= len(parts) <= 3 or any(part[-1].op == "keyword" for part in parts):
                    raise CircuitError("Write range(stop) or range(start, stop, step).")
                bounds = [self._values.whole(self._evaluate(part), "A bound of range") for part in parts]
                if bounds[2:] == [0]:
                    raise CircuitError("The step of range cannot be 0.")
                over = range(*bounds)
            elif not (over := self._own(self._evaluate(loop.over))).ndim:
                raise CircuitError("A loop goes over range(n), or over the rows of an array.")
            self._unrolling.enter(loop, over)

    def _declare(self, statement: Declaration) -> None:
        word, name = statement.word, statement.name
        if name in self._names:
            where = f" on line {self._line_of(name)}" if name in self._declared else ""
            raise CircuitError(f"The name '{name}' is already in use{where}. Use another.")
        shape = self._shape(statement)
        value = self._overridden(name, shape) if name in self._overrides else self._starting_value(statement, shape)
        if word != "const":
            self._names[name] = self._builder.source(Role(word), name, shape, value)
        elif value is None:
            raise CircuitError(f"A const needs its value: const {name} = ...")
        else:
            signal = self._builder.signal(value)
            numbers = self._values.constant(signal, "The value of a const")
            self._constants[name] = numbers if shape is None else fitted(numbers, shape, f"The value of '{name}'")
            cells = np.broadcast_to(signal.cells, self._constants[name].shape).copy()
            is_written_number = not cells.ndim and not signal.assembly.known.is_folded[~cells]
            self._names[name] = float(numbers) if is_written_number else Signal(signal.assembly, cells)
        self._declared[name] = statement

    def _shape(self, statement: Declaration) -> Shape | None:
        if statement.shape is None:
            return None
        shape = []
        for expression in statement.shape:
            with at(start_of(expression)):
                if (size := expression[-1]).op == "name" and size.text not in self._names:
                    raise CircuitError(f"'{size.text}' has no value here. Give it one above: const {size.text} = 3")
                shape.append(self._values.whole(self._evaluate(expression), "A size"))
                if shape[-1] < 1:
                    raise CircuitError(f"A size must be at least 1, not {shape[-1]}.")
        require_fitting(tuple(shape))
        return tuple(shape)

    def _overridden(self, name: str, shape: Shape | None) -> Floats:
        value = as_numbers(self._overrides[name], f"The value given for '{name}'")
        if not np.isfinite(value).all():
            raise CircuitError(f"The value given for '{name}' must be finite.")
        return value.copy()

    def _starting_value(self, statement: Declaration, shape: Shape | None) -> Floats | Signal | None:
        if statement.value is None:
            return None
        with at(start_of(statement.value)):
            if not statement.is_drawn:
                value = self._evaluate(statement.value)
                self._values.constant(value, f"The value of a {statement.word}")
                return self._values.signal(value)
            last, parts = statement.value[-1], operands(statement.value)
            known = last.op == "call" and last.text in ("uniform", "normal")
            if not known or len(parts) != 2 or any(part[-1].op == "keyword" for part in parts):
                raise CircuitError(draws.USAGE)
            first, second = (self._values.constant(self._evaluate(part), "Each argument") for part in parts)
            return draws.draw(last.text, first, second, shape or (), statement.name, self._seed)

    def _mark(self, statement: Declaration) -> None:
        word, name = statement.word, statement.name
        if statement.is_drawn:
            raise CircuitError(f"Only a source can be drawn with ~. Write {word} {name} = ...")
        mark = self._builder.output if word == "output" else self._builder.loss
        if statement.value is not None:
            self._require_assignable(name)
            value = self._own(self._evaluate(statement.value))
            self._end_editing(name)
            signal = mark(name, value)
        else:
            value = self._evaluate([Step("name", 0, name, statement.position)])
            self._end_editing(name)
            signal = mark(name, value if name in self._constants or name not in self._names else None)
        if (shape := self._shape(statement)) not in (None, signal.shape):
            raise CircuitError(f"'{name}' has the shape {list(signal.shape)}, not {list(shape or ())}.")
        if not signal.size:
            raise CircuitError(f"'{name}' has no elements: its shape is {list(signal.shape)}.")
        self._names[name] = signal
        self._declared.setdefault(name, statement)

    def _assign(self, statement: Assignment) -> None:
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
            self._require_assignable(name)
            if indices:
                self._assign_elements(target, indices, expression)
                return
        value = self._evaluate(expression)
        signal = self._builder.label(name, self._own(value)) if name in self._edited else self._own(value)
        self._end_editing(name)
        self._unrolling.count_named(self._builder.name(name, signal))
        self._names[name] = value if isinstance(value, float) else signal

    def _assign_elements(self, target: Expression, indices: list[list[Expression]], expression: Expression) -> None:
        name = target[-1].text
        if name not in self._names:
            raise CircuitError(f"'{name}' has no elements yet. Make the array first: {name} = zeros(n)")
        value = self._values.signal(self._evaluate(expression))
        if name not in self._edited:
            self._names[name] = self._edited[name] = self._own(self._names[name])
        *outer, last = (self._values.index([*map(self._evaluate, index)]) for index in indices)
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

    def _end_editing(self, name: str) -> None:
        """A run of assignments to elements makes one new value of the name."""
        if name in self._edited:
            self._unrolling.count_named(self._builder.name(name, self._edited.pop(name)))

    def _own(self, value: Value) -> Signal:
        """A signal that no later assignment to elements can change."""
        signal = self._values.signal(value)
        return Signal(signal.assembly, signal.cells.copy())

    def _require_assignable(self, name: str) -> None:
        if name in self._unrolling.loops:
            raise CircuitError(f"'{name}' counts the steps of a loop, so it cannot be assigned. Use another name.")
        if name in self._declared:
            raise CircuitError(
                f"'{name}' is the {self._declared[name].word} of line {self._line_of(name)}, "
                "so it cannot be assigned. Use another name."
            )

    def _line_of(self, name: str) -> int:
        return self._document.line_of(self._declared[name].position)


def _subscript(index: tuple[Value, ...]) -> str:
    def written(part: Value) -> str:
        if isinstance(part, slice):
            bounds = (part.start, part.stop, part.step)
            return ":".join("" if bound is None else str(bound) for bound in bounds).removesuffix(":")
        return "..." if part is ... or np.ndim(part) else str(part)

    return f"[{', '.join(map(written, index))}]"
