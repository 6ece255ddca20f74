"""Operators that work element by element. Each activation is one converter."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, reduce
from math import pi, sqrt
from typing import Any

import numpy as np

from neurocomp.circuit.builder import Builder as B
from neurocomp.circuit.converters import Converter, define
from neurocomp.circuit.signal import Signal
from neurocomp.circuit.terms import Term
from neurocomp.errors import CircuitError
from neurocomp.files.onnx.network import Array, Network, Probabilities, Tensor, require_broadcastable
from neurocomp.files.onnx.operators.table import operator


def _elu(x: Term, alpha: float = 1.0) -> Any:
    return B.relu(x) + alpha * (B.exp(B.min(x, 0)) - 1)


def _celu(x: Term, alpha: float = 1.0) -> Any:
    return alpha * _elu(x / alpha)


def _selu(x: Term, alpha: float = 1.67326319217681884765625, gamma: float = 1.05070102214813232421875) -> Any:
    return gamma * _elu(x, alpha)


def _leaky_relu(x: Term, alpha: Term | float = 0.01) -> Any:
    return B.relu(x) + alpha * B.min(x, 0)


def _thresholded_relu(x: Term, alpha: float = 1.0) -> Any:
    return x * B.step(x - alpha)


def _swish(x: Term, alpha: float = 1.0) -> Any:
    return x * B.sigmoid(alpha * x)


def _gelu(x: Term, approximate: str = "none") -> Any:
    if approximate == "tanh":
        return x * B.sigmoid(sqrt(8 / pi) * (x + 0.044715 * x**3))
    return 0.5 * x * (1 + Term("erf", sqrt(0.5) * x))


def _hard_sigmoid(x: Term, alpha: float = 0.2, beta: float = 0.5) -> Any:
    return B.min(1, B.relu(alpha * x + beta))


_FORMULAS: dict[str, Callable[..., Any]] = {
    "Celu": _celu,
    "Cosh": lambda x: (B.exp(x) + B.exp(-x)) / 2,
    "Elu": _elu,
    "Erf": lambda x: Term("erf", x),
    "Gelu": _gelu,
    "HardSigmoid": _hard_sigmoid,
    "HardSwish": lambda x: x * _hard_sigmoid(x, 1 / 6),
    "LeakyRelu": _leaky_relu,
    "Mish": lambda x: x * B.tanh(B.softplus(x)),
    "Reciprocal": lambda x: 1 / x,
    "Selu": _selu,
    "Sign": lambda x: B.step(x) - B.step(-x),
    "Sinh": lambda x: B.tanh(x) * (B.exp(x) + B.exp(-x)) / 2,
    "Softsign": lambda x: x / (1 + abs(x)),
    "Swish": _swish,
    "Tan": lambda x: B.sin(x) / B.cos(x),
    "ThresholdedRelu": _thresholded_relu,
}
_PRELU = define("prelu", _leaky_relu)
_GREATER = define("greater", lambda a, b: Term("above", a, b))
_AT_LEAST = define("at_least", lambda a, b: 1 - _GREATER(b, a))
_EQUAL = define("equal", lambda a, b: _AT_LEAST(a, b) * _AT_LEAST(b, a))
_GATE = define(
    "gate", lambda truth, x: Term("mask", _GREATER(truth, 0.5), x), lambda truth, x: (0, _GREATER(truth, 0.5))
)
_INFINITE_IF = replace(define("infinite_if", lambda truth, sign: truth * sign / (1 - truth * abs(sign))), opaque=True)


def _quotient(a: Array, b: Array) -> Array:
    """Rounded towards zero."""
    if not b.all():
        raise CircuitError("Division by the constant 0.")
    return np.asarray((a - np.fmod(a, b)) // b)


# For each operator: what it does to whole numbers and truth values, and to signals, where truth is 1 or 0.
_ON_WHOLES_AND_SIGNALS: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
    "Abs": (np.abs, B.abs),
    "Add": (np.add, np.add),
    "And": (np.logical_and, B.min),
    "Div": (_quotient, np.divide),
    "Equal": (np.equal, _EQUAL),
    "Greater": (np.greater, _GREATER),
    "GreaterOrEqual": (np.greater_equal, _AT_LEAST),
    "Less": (np.less, lambda a, b: _GREATER(b, a)),
    "LessOrEqual": (np.less_equal, lambda a, b: _AT_LEAST(b, a)),
    "Max": (lambda *all: reduce(np.maximum, all), lambda *all: reduce(B.max, all)),
    "Min": (lambda *all: reduce(np.minimum, all), lambda *all: reduce(B.min, all)),
    "Mul": (np.multiply, np.multiply),
    "Neg": (np.negative, np.negative),
    "Not": (np.logical_not, lambda x: 1 - x),
    "Or": (np.logical_or, B.max),
    "Sub": (np.subtract, np.subtract),
}


@lru_cache(maxsize=256)
def _activation(name: str, **attributes: float | str) -> Converter:
    """Converters that differ in their attributes differ in their names."""
    listed = ", ".join(value if isinstance(value, str) else str(np.float32(value)) for value in attributes.values())
    return define(name.lower() + (listed and f"({listed})"), lambda x: _FORMULAS[name](x, **attributes))


def _enter_activation(name: str) -> None:
    operator(name)(lambda net, x, **attributes: _activation(name, **attributes)(net.signal(x)))


def _enter_converter(name: str, converter: Converter) -> None:
    operator(name)(lambda net, *operands: converter(*map(net.signal, operands)))


def _enter_arithmetic(name: str, on_wholes: Callable[..., Any], on_signals: Callable[..., Any]) -> None:
    @operator(name)
    def apply(net: Network, *operands: Tensor) -> Any:
        require_broadcastable(*operands)
        if all(isinstance(operand, np.ndarray) and operand.dtype.kind != "f" for operand in operands):
            return np.asarray(on_wholes(*operands))
        return on_signals(*map(net.signal, operands))


for _name in _FORMULAS:
    _enter_activation(_name)
for _name in ("Atan", "Cos", "Exp", "Log", "Relu", "Sin", "Softplus", "Sqrt", "Tanh"):
    _enter_converter(_name, getattr(B, _name.lower()))
for _name, _both in _ON_WHOLES_AND_SIGNALS.items():
    _enter_arithmetic(_name, *_both)


@operator("Sigmoid")
def sigmoid(net: Network, x: Tensor) -> Signal:
    result: Signal = B.sigmoid(logits := net.signal(x))
    net.probabilities.append(Probabilities(result.cells, logits, "Sigmoid"))
    return result


@operator("PRelu")
def prelu(net: Network, x: Tensor, slope: Tensor) -> Any:
    if net.opset < 7 and slope.size > 1:
        raise CircuitError("Before opset 7 its slopes were broadcast in another way. Export the model again.")
    return _PRELU(net.signal(x), net.signal(slope))


@operator("Pow", settings=[1])
def power(net: Network, base: Tensor, exponent: Tensor) -> Tensor:
    return net.signal(base) ** net.signal(exponent)


@operator("Sum")
def total(net: Network, *addends: Tensor) -> Signal:
    return reduce(Signal.__add__, map(net.signal, addends))


@operator("Mean")
def mean(net: Network, *addends: Tensor) -> Signal:
    return total(net, *addends) / len(addends)


@operator("Clip", settings=[1, 2])
def clip(net: Network, x: Tensor, min: Tensor | float | None = None, max: Tensor | float | None = None) -> Tensor:
    for bound, nearer in ((min, B.max), (max, B.min)):
        if isinstance(bound, Signal) or (bound is not None and np.isfinite(bound)):
            x = nearer(net.signal(x), net.signal(bound))
    return x


@operator("Where")
def where(net: Network, condition: Tensor, then: Tensor, otherwise: Tensor) -> Tensor:
    require_broadcastable(condition, then, otherwise)
    if isinstance(condition, Signal):
        return _let_through(net, condition, then) + _let_through(net, 1 - condition, otherwise)
    return net.rearranged(lambda a, b: np.where(condition, a, b), then, otherwise)


def _let_through(net: Network, truth: Signal, x: Tensor) -> Signal:
    """x or 0. A product would not do, since 0 times a value that is not finite is NaN."""
    if isinstance(x, Signal) or not np.isinf(x).any():
        passed: Signal = _GATE(truth, net.signal(x))
        return passed
    # A source cannot hold the infinity with which a mask is filled.
    infinite: Signal = _INFINITE_IF(truth, net.signal(np.where(np.isinf(x), np.sign(x), 0.0)))
    return infinite if np.isinf(x).all() else infinite + _let_through(net, truth, np.where(np.isinf(x), 0.0, x))
