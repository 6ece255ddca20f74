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
from neurocomp.language.expressions import Located, at
from neurocomp.language.loops import Unrolling
from neurocomp.language.reductions import DECLARATIONS
from neurocomp.language.scope import Scope
from neurocomp.language.syntax import parse_statements
from neurocomp.language.tree import (
    Assignment,
    Bare,
    Declaration,
    Definition,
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
        self._constants: dict[str, Floats] = {}
        self._converters = Converters(self._builder, program.statements, self._names)
        self._values = self._converters.evaluator.values
        self._unrolling = Unrolling(program.statements, self._names, self._builder.signal(0).assembly.draft)
        self._scope = Scope(self._document, self._builder, self._names, self._converters.evaluator, self._unrolling)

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
            self._scope.close()
            return replace(self._builder.build(), text=self._document.text, constants=self._constants)

    def _execute(self, statement: Declaration | Definition | Assignment | Loop | Bare) -> None:
        match statement:
            case Assignment():
                self._scope.assign(statement)
            case Loop():
                self._loop(statement)
            case Bare(value):
                if value[-1].text in DECLARATIONS:
                    raise CircuitError(f"A name must follow: {value[-1].text} x")
                if value[-1].text == "print":
                    raise CircuitError("Mark a result as: output y. To see any other value, run with --show NAME.")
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

    def _loop(self, loop: Loop) -> None:
        if loop.name in self._names:
            raise CircuitError(f"The name '{loop.name}' is already in use. Give the loop another.")
        over: range | Signal
        with at((last := loop.over[-1]).position):
            if (last.op, last.text) == ("call", "range"):
                parts = operands(loop.over)
                if not 1 <= len(parts) <= 3 or any(part[-1].op == "keyword" for part in parts):
                    raise CircuitError("Write range(stop) or range(start, stop, step).")
                bounds = [self._values.whole(self._scope.evaluate(part), "A bound of range") for part in parts]
                if bounds[2:] == [0]:
                    raise CircuitError("The step of range cannot be 0.")
                over = range(*bounds)
            elif not (over := self._scope.own(self._scope.evaluate(loop.over))).ndim:
                raise CircuitError("A loop goes over range(n), or over the rows of an array.")
            self._unrolling.enter(loop, over)

    def _declare(self, statement: Declaration) -> None:
        word, name = statement.word, statement.name
        if name in self._names:
            where = f" on line {self._scope.line_of(name)}" if name in self._scope.declared else ""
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
        self._scope.declared[name] = statement

    def _shape(self, statement: Declaration) -> Shape | None:
        if statement.shape is None:
            return None
        shape = []
        for expression in statement.shape:
            with at(start_of(expression)):
                if (size := expression[-1]).op == "name" and size.text not in self._names:
                    raise CircuitError(f"'{size.text}' has no value here. Give it one above: const {size.text} = 3")
                shape.append(self._values.whole(self._scope.evaluate(expression), "A size"))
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
                value = self._scope.evaluate(statement.value)
                self._values.constant(value, f"The value of a {statement.word}")
                return self._values.signal(value)
            last, parts = statement.value[-1], operands(statement.value)
            known = last.op == "call" and last.text in ("uniform", "normal")
            if not known or len(parts) != 2 or any(part[-1].op == "keyword" for part in parts):
                raise CircuitError(draws.USAGE)
            first, second = (self._values.constant(self._scope.evaluate(part), "Each argument") for part in parts)
            return draws.draw(last.text, first, second, shape or (), statement.name, self._seed)

    def _mark(self, statement: Declaration) -> None:
        word, name = statement.word, statement.name
        if statement.is_drawn:
            raise CircuitError(f"Only a source can be drawn with ~. Write {word} {name} = ...")
        mark = self._builder.output if word == "output" else self._builder.loss
        if statement.value is not None:
            self._scope.require_assignable(name)
            value = self._scope.own(self._scope.evaluate(statement.value))
            self._scope.end_editing(name)
            signal = mark(name, value)
        else:
            value = self._scope.evaluate([Step("name", 0, name, statement.position)])
            self._scope.end_editing(name)
            signal = mark(name, value if name in self._constants or name not in self._names else None)
        if (shape := self._shape(statement)) not in (None, signal.shape):
            raise CircuitError(f"'{name}' has the shape {list(signal.shape)}, not {list(shape or ())}.")
        if not signal.size:
            raise CircuitError(f"'{name}' has no elements: its shape is {list(signal.shape)}.")
        self._names[name] = signal
        self._scope.declared.setdefault(name, statement)
