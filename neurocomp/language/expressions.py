"""Expressions become automata, or the steps of a converter, or just numbers."""

import operator
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from math import prod

import numpy as np

from neurocomp.circuit.assembly import require_fitting
from neurocomp.circuit.builder import Builder
from neurocomp.circuit.converters import BUILT_IN, Converter, define
from neurocomp.circuit.signal import Signal
from neurocomp.circuit.terms import Term, exactly, is_plain
from neurocomp.errors import CircuitError, NeurocompError
from neurocomp.language import hints
from neurocomp.language.functions import Functions
from neurocomp.language.tree import Expression, Step, fold
from neurocomp.language.values import Keyword, Value, Values, finite

_OPERATORS: dict[str, Callable[..., Value]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": operator.pow,
    "@": operator.matmul,
    "//": operator.floordiv,
    "%": operator.mod,
    "negate": operator.neg,
}
_JUMP = define("jump", lambda a, b: Term("jump", a, b))
_PRIMITIVES = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "negate": "negate"}


class Located(Exception):
    """Carries an error and its position past the handlers that would give it a vaguer one."""

    def __init__(self, error: NeurocompError, position: int) -> None:
        self.error, self.position = error, position


@contextmanager
def at(position: int) -> Iterator[None]:
    """An error in this block is about this place, unless it has found a closer one."""
    try:
        yield
    except NeurocompError as error:
        raise Located(error, position) from None


class Evaluator:
    """Works out expressions with a builder. Errors leave it as `Located`."""

    def __init__(self, builder: Builder, converters: Mapping[str, Converter]) -> None:
        self.values = Values(builder)
        self._functions = Functions(builder, self.values)
        self._converters = converters

    def evaluate(self, expression: Expression, names: Mapping[str, Value]) -> Value:
        def apply(step: Step, operands: list[Value]) -> Value:
            try:
                return self._named(step.text, names) if step.op == "name" else self._apply(step, operands, names)
            except NeurocompError as error:
                raise Located(error, step.position) from None

        return fold(expression, apply)

    def _apply(self, step: Step, operands: list[Value], names: Mapping[str, Value]) -> Value:
        values = self.values
        match step.op:
            case "number":
                return finite(float(step.text))
            case "numbers":
                return values.signal(np.array(step.text[1:-1].rstrip().rstrip(",").split(","), np.float64))
            case "list" | "tuple":
                items = [values.signal(item) if isinstance(item, list | tuple) else item for item in operands]
                return items if step.op == "list" else tuple(items)
            case "call":
                return self._call(step.text, operands, names)
            case "keyword":
                return Keyword(step.text, operands[0])
            case "index":
                return indexed(values.signal(operands[0]), values.index(operands[1:]))
            case "slice":
                return slice(*(None if bound is None else values.whole(bound, "A bound") for bound in operands))
            case "none":
                return None
            case "ellipsis":
                return ...
            case "attribute" if step.text == "T":
                return values.signal(operands[0]).T
            case "attribute":
                raise CircuitError("Only .T can follow a value. Write a function as f(x).")
        return self._operate(step.op, operands)

    def _operate(self, sign: str, operands: list[Value]) -> Value:
        values, function = self.values, _OPERATORS[sign]
        if any(isinstance(operand, tuple) for operand in operands):
            raise CircuitError("Write a list in square brackets ([1, 2]), and a decimal with a point (0.5).")
        if sign in ("/", "//", "%") and isinstance(operands[1], float) and not operands[1]:
            raise CircuitError("Division by the constant 0.")
        if sign not in ("**", "@") and all(isinstance(operand, float) for operand in operands):
            result = finite(function(*operands))
            # What may have been rounded goes through the builder, which remembers for proofs how it came about.
            if sign in _PRIMITIVES and exactly(_PRIMITIVES[sign], *operands) is not None:
                return result
            if sign not in _PRIMITIVES and all(map(is_plain, operands)):
                return result
        if sign in ("//", "%"):
            return self._divide_whole(sign, operands)
        if sign != "@" and any(isinstance(operand, Term) for operand in operands):
            return function(*map(values.term, operands))
        return function(*map(values.signal, operands))

    def _divide_whole(self, sign: str, operands: list[Value]) -> Signal:
        values = self.values
        left, right = (values.constant(operand, f"Each side of '{sign}'") for operand in operands)
        require_fitting((values.signal(left) + right).shape)
        with np.errstate(all="ignore"):
            result = values.signal(_OPERATORS[sign](left, right))
        a, b = map(values.signal, operands)
        if all(np.all(is_plain(x.constant) & ~x.assembly.known.is_folded[~x.cells]) for x in (a, b)):
            return result
        # Rounding may have decided the quotient, as in 0.3 // 0.1. The jumps add 0, but a proof sees the doubt.
        with np.errstate(all="ignore"):
            rest = a - b * (left // right)
        return values.signal((result if sign == "//" else rest) + _JUMP(rest, 0.0) + _JUMP(rest, b))

    def _call(self, name: str, arguments: list[Value], names: Mapping[str, Value]) -> Value:
        if name in self._converters:
            if any(isinstance(argument, Keyword) for argument in arguments):
                raise CircuitError(f"'{name}' works element by element, and takes no named argument.")
            if name in ("max", "min") and len(arguments) != 2:
                raise CircuitError(f"'{name}' compares two values, element by element: {name}(a, {name}(b, c))")
            in_converter = any(isinstance(argument, Term) for argument in arguments)
            return self._converters[name](*map(self.values.term if in_converter else self.values.signal, arguments))
        if name in self._functions.table:
            return self._functions.call(name, arguments)
        if name in names:
            raise CircuitError(f"'{name}' is a value, not a function. Index it as {name}[...], or multiply with *.")
        raise CircuitError(hints.for_function(name, [*self._converters, *self._functions.table]))

    def _named(self, name: str, names: Mapping[str, Value]) -> Value:
        if name in names:
            return names[name]
        if name in ("pi", "π"):
            return 4 * BUILT_IN["atan"](self.values.signal(1.0))
        if name in self._converters or name in self._functions.table:
            raise CircuitError(f"'{name}' is a function. Give it its argument: {name}(...)")
        raise CircuitError(hints.for_name(name, names))


def indexed(signal: Signal, index: tuple[Value, ...]) -> Signal:
    """NumPy's indexing, refused beforehand if the result would be too large."""
    for axis, (part, size) in enumerate(zip(index, signal.shape, strict=False)):
        if not isinstance(part, int | slice):
            break
        if isinstance(part, int) and not -size <= part < size:
            where = f"Axis {axis} of the shape {list(signal.shape)}" if signal.ndim > 1 else "This array"
            raise CircuitError(f"The index {part} is out of range. {where} has {size} elements, counted from 0.")
    if arrays := [part for part in index if isinstance(part, np.ndarray) and part.size]:
        try:
            picks = np.broadcast_shapes(*(array.shape for array in arrays))
        except ValueError:
            raise CircuitError("These lists of indices cannot be broadcast together.") from None
        one_pick = signal[tuple(part.flat[:1] if isinstance(part, np.ndarray) else part for part in index)]
        require_fitting((prod(picks), one_pick.size))
    result = signal[index]
    require_fitting(result.shape)
    return result
