"""What a person's expressions mean: which quantity a line is about, and the value of their answer."""

import operator
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from math import isfinite, prod
from typing import Any, NamedTuple

import numpy as np
from flint import arb

from neurocomp import limits
from neurocomp.arrays import Floats, Indices, Shape
from neurocomp.circuit.converters import BUILT_IN, Converter
from neurocomp.errors import DataError, NeurocompError, suggestion
from neurocomp.language.document import Document
from neurocomp.language.expectations import LEFT_SIDE
from neurocomp.language.expectations_spelling import RATE
from neurocomp.language.tree import Expression, Step, fold
from neurocomp.verify.evaluation import plain_formula
from neurocomp.verify.marking.working import Quantity, Working, shape_of
from neurocomp.verify.precise import SMOOTH, Reals, convert, floats, midpoints, reals

_MOST_UPDATES = 20
_MOST_ELEMENTS = 1_000_000
_ROUNDED_FROM_DIGITS = 3
_OPERATORS: dict[str, Callable[..., Reals]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": operator.pow,
    "negate": operator.neg,
}
_exp, _log = SMOOTH["exp"], SMOOTH["log"]
_FUNCTIONS: dict[str, Callable[[Reals], Reals]] = {
    "ln": _log,
    "tan": lambda x: SMOOTH["sin"](x) / SMOOTH["cos"](x),
    "arctan": SMOOTH["atan"],
    "σ": SMOOTH["sigmoid"],
    "sum": lambda x: np.atleast_1d(x).sum(axis=-1),
    "mean": lambda x: np.atleast_1d(x).mean(axis=-1),
    "softmax": lambda x: _exp(x) / np.atleast_1d(_exp(x)).sum(axis=-1, keepdims=True),
    "logsumexp": lambda x: _log(np.atleast_1d(_exp(x)).sum(axis=-1)),
}
_radii = np.frompyfunc(arb.rad, 1, 1)
_balls = np.frompyfunc(arb, 2, 1)


class Selection(NamedTuple):
    """Some elements of a quantity."""

    quantity: Quantity
    places: Indices

    def of(self, working: Working) -> Reals:
        return np.asarray(working.value(self.quantity).ravel()[self.places])


class Answer(NamedTuple):
    values: Reals
    """The radius of each is what its rounded decimals leave open."""
    mentions: list[Selection]
    is_rounded: bool


class Reading:
    """Works out expressions, with the names standing for their values in one working."""

    def __init__(self, document: Document, working: Working, has_rate: bool) -> None:
        self._document, self._working, self._has_rate = document, working, has_rate
        self._circuit = working.problem.circuit
        self._mentions: list[Selection] = []
        self._is_plain = self._is_rounded = False

    def subject(self, expression: Expression, position: int) -> Selection:
        if not isinstance(selection := self._fold(expression), Selection):
            raise self._document.error(LEFT_SIDE, position, DataError)
        return selection

    def answer(self, expression: Expression) -> Answer:
        self._mentions, self._is_rounded = [], False
        self._is_plain = all(step.op in ("number", "negate", "list", "tuple") for step in expression)
        values = self._numbers(self._fold(expression))
        return Answer(values, self._mentions, self._is_rounded)

    def _fold(self, expression: Expression) -> Any:
        def apply(step: Step, operands: list[Any]) -> Any:
            try:
                return self._apply(step, operands)
            except NeurocompError as error:
                raise self._document.error(str(error), step.position, DataError) from None

        return fold(expression, apply)

    def _apply(self, step: Step, operands: list[Any]) -> Any:
        match step.op:
            case "number":
                return self._number(step.text)
            case "name":
                return self._named(step.text)
            case "call" if step.text in ("grad", "back_back", "new"):
                return self._derived(step.text, operands)
            case "call":
                return np.asarray(self._call(step.text, [*map(self._numbers, operands)]))
            case "list" | "tuple":
                items = [*map(self._numbers, operands)]
                if len({item.shape for item in items}) != 1:
                    raise DataError("A list needs items, all of one length.")
                _require_fitting((len(items), *items[0].shape))
                return np.stack(items)
            case "index":
                return self._rearranged(operands[0], lambda array: _indexed(array, [*map(_index, operands[1:])]))
            case "attribute" if step.text == "T":
                return self._rearranged(operands[0], np.transpose)
            case "slice":
                return slice(*(None if bound is None else _whole(bound) for bound in operands))
            case "none":
                return None
            case "@":
                return _matrix_product(*map(self._numbers, operands))
            case sign if sign in _OPERATORS:
                return np.asarray(_OPERATORS[sign](*_broadcast([*map(self._numbers, operands)])))
        raise DataError(f"'{step.text}' cannot be used in an answer.")

    def _number(self, text: str) -> Reals:
        """In a formula, a short decimal such as 0.6 is a coefficient, and so is exact."""
        try:
            _, digits, exponent = Decimal(text).as_tuple()
        except InvalidOperation:
            digits, exponent = (), 1000
        if not isfinite(value := float(text)) or int(exponent) > 300:
            raise DataError("This number is too large.")
        if text.rstrip(".").isdigit() or not (self._is_plain or len(digits) >= _ROUNDED_FROM_DIGITS):
            return reals(value)
        self._is_rounded = True
        return np.asarray(arb(value, 10.0 ** max(int(exponent), -400)))

    def _named(self, name: str) -> Selection | Reals:
        circuit = self._circuit
        if name in circuit.wires:
            shape = shape_of(self._working.problem, name)
            return Selection(Quantity(name), np.arange(prod(shape)).reshape(shape))
        known: dict[str, Any] = {"pi": np.pi, "π": np.pi, "e": np.e, **circuit.constants}
        known |= {RATE: self._working.rate} if self._has_rate else {}
        if name in known:
            return reals(known[name])
        alike = [each for each in circuit.wires if each.lower() == name.lower()]
        fix = f" Did you mean '{alike[0]}'?" if alike else suggestion(name, circuit.wires)
        if (stem := name.rstrip("0123456789").rstrip("_")) in circuit.wires and circuit.wires[stem].shape:
            fix = f" Write an element as {stem}[0], counting from 0."
        raise DataError(f"The circuit has no value named '{name}'.{fix}")

    def _derived(self, word: str, arguments: list[Any]) -> Selection:
        circuit = self._circuit
        if not (1 <= len(arguments) <= 1 + (word == "grad") and all(isinstance(a, Selection) for a in arguments)):
            raise DataError(f"'{word}' takes the name of a value, as in {word}(w) or {word}(w[0]).")
        quantity, places = arguments[-1]
        if word != "new" and any(each.quantity != Quantity(each.quantity.name) for each in arguments):
            raise DataError(f"'{word}' takes a plain name. For second derivatives, write back_back(w).")
        if word != "new" and circuit.holds_constant(quantity.name):
            raise DataError(f"'{quantity.name}' holds a constant, which has no derivative.")
        if len(arguments) > 1:
            automata = circuit.wires[arguments[0].quantity.name].automata
            if arguments[0].places.size != 1 and automata.size != 1:
                raise DataError("A derivative is taken of a single number. Pick one, as in grad(y[0], w).")
            of = automata.flat[arguments[0].places.flat[0] % automata.size] if arguments[0].places.size else 0
            return Selection(Quantity(quantity.name, 1, int(of)), places)
        if circuit.objective is None:
            raise DataError("The circuit has no loss. Say what is differentiated, as in grad(y[0], w).")
        if word != "new":
            of = circuit.wires[circuit.objective].automata.item()
            return Selection(Quantity(quantity.name, 1 if word == "grad" else 2, of), places)
        if not self._has_rate:
            raise DataError("new(...) needs the learning rate. Give --rate, or add a line such as rate = 0.8.")
        limits.require_within(quantity.updates + 1, _MOST_UPDATES, "steps of learning")
        return Selection(quantity._replace(updates=quantity.updates + 1), places)

    def _call(self, name: str, arguments: list[Reals]) -> Reals:
        converters = BUILT_IN | {b.converter.name: b.converter for b in self._circuit.graph.banks if b.converter}
        if name not in (known := [*converters, *_FUNCTIONS, "outer"]):
            raise DataError(f"There is no function '{name}'.{suggestion(name, [*known, 'grad', 'new', 'back_back'])}")
        arity = converters[name].arity if name in converters else 1 + (name == "outer")
        if len(arguments) != arity or not all(argument.size for argument in arguments):
            raise DataError(f"'{name}' takes {arity} argument{'s' * (arity > 1)}, with elements.")
        if name in converters:
            return _converted(converters[name], _broadcast(arguments))
        return (
            _matrix_product(arguments[0].reshape(-1, 1), arguments[1].reshape(1, -1))
            if arity == 2
            else _FUNCTIONS[name](*arguments)
        )

    def _rearranged(self, value: Any, change: Callable[[Any], Any]) -> Selection | Reals:
        if isinstance(value, Selection):
            return Selection(value.quantity, np.asarray(change(value.places)))
        return np.asarray(change(self._numbers(value)))

    def _numbers(self, value: Any) -> Reals:
        if isinstance(value, Selection):
            self._mentions.append(value)
            return np.asarray(midpoints(value.of(self._working)))
        if not isinstance(value, np.ndarray):
            raise DataError("A colon belongs in an index, as in x[1:].")
        return value


def leeway(values: Reals) -> Floats:
    return floats(np.asarray(_radii(values)))


def _converted(converter: Converter, operands: list[Reals]) -> Reals:
    """The operands' radii are carried through by trying both ends."""
    ends = [(operand + sign * _radii(operand) for sign in (0, -1, 1)) for operand in operands]
    columns = [np.stack([np.ravel(end) for end in each], axis=1)[:, None] for each in ends]
    values = convert(plain_formula(converter.formula), columns).values[:, 0]
    spread = np.nan_to_num(abs(floats(np.asarray(values - values[:, :1])))).max(axis=1)
    return np.asarray(_balls(midpoints(values[:, 0]), spread.astype(object))).reshape(operands[0].shape)


def _require_fitting(shape: Shape) -> None:
    limits.require_within(prod(shape), _MOST_ELEMENTS, "elements in one answer")
    limits.require_within(len(shape), limits.AXES, "axes in one array")


def _broadcast(operands: list[Reals]) -> list[Reals]:
    try:
        _require_fitting(np.broadcast_shapes(*(operand.shape for operand in operands)))
    except ValueError:
        raise DataError(f"Shapes {' and '.join(str(list(each.shape)) for each in operands)} do not fit.") from None
    return list(np.broadcast_arrays(*operands))


def _matrix_product(a: Reals, b: Reals) -> Reals:
    if not (a.ndim in (1, 2) and b.ndim in (1, 2) and a.shape[-1] == len(b) > 0):
        raise DataError(f"Shapes {list(a.shape)} and {list(b.shape)} do not fit '@'.")
    _require_fitting((*a.shape, *b.shape[1:]))
    return np.asarray(a @ b)


def _whole(value: Any) -> int:
    if not (isinstance(value, np.ndarray) and value.ndim == 0 and float(value.item()).is_integer()):
        raise DataError("An index must be a whole number.")
    return int(float(value.item()))


def _index(value: Any) -> int | slice:
    return value if isinstance(value, slice) else _whole(value)


def _indexed(array: Reals, index: list[int | slice]) -> Any:
    try:
        return array[tuple(index)]
    except (IndexError, ValueError, OverflowError):
        raise DataError(f"This index does not fit the shape {list(array.shape)}. Indices count from 0.") from None
