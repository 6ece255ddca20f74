"""The built-in functions that work on whole arrays."""

from collections.abc import Callable
from functools import partial
from math import ceil, inf
from typing import NamedTuple

import numpy as np

from neurocomp import limits
from neurocomp.circuit.assembly import require_fitting
from neurocomp.circuit.builder import Builder
from neurocomp.circuit.signal import Signal
from neurocomp.errors import CircuitError
from neurocomp.language.values import Keyword, Value, Values, finite


class _Function(NamedTuple):
    apply: Callable[..., Value]
    usage: str
    fewest: int = 1
    most: float = 1
    has_axis: bool = False


class Functions:
    def __init__(self, builder: Builder, values: Values) -> None:
        self._builder, self._values = builder, values
        self.table = {
            **{
                name: _Function(partial(self._over_axis, name), f"{name}(x) or {name}(x, axis=0)", has_axis=True)
                for name in ("sum", "mean", "softmax", "logsumexp")
            },
            "zeros": _Function(partial(self._filled, 0.0), "zeros(3) or zeros(2, 3)", most=inf),
            "ones": _Function(partial(self._filled, 1.0), "ones(3) or ones(2, 3)", most=inf),
            "arange": _Function(self._arange, "arange(stop) or arange(start, stop, step)", most=3),
            "concat": _Function(self._concat, "concat(a, b, ...) or concat(a, b, axis=1)", most=inf, has_axis=True),
            "reshape": _Function(self._reshape, "reshape(x, 2, 3)", 2, inf),
            "len": _Function(self._length, "len(x)"),
            "grad": _Function(self._grad, "grad(E, w)", 2, 2),
        }

    def call(self, name: str, arguments: list[Value]) -> Value:
        function = self.table[name]
        plain = [argument for argument in arguments if not isinstance(argument, Keyword)]
        keywords = [argument for argument in arguments if isinstance(argument, Keyword)]
        allowed = [[], ["axis"]] if function.has_axis else [[]]
        if not function.fewest <= len(plain) <= function.most or [each.name for each in keywords] not in allowed:
            raise CircuitError(f"These arguments do not fit '{name}'. Write {function.usage}.")
        return function.apply(*plain, **{each.name: self._axis(each.value) for each in keywords})

    def _axis(self, value: Value) -> int:
        if abs(axis := self._values.whole(value, "An axis")) > limits.AXES:
            raise CircuitError(f"No array has an axis {axis}.")
        return axis

    def _over_axis(self, name: str, value: Value, axis: int = -1) -> Signal:
        result: Signal = getattr(self._builder, name)(self._values.signal(value), axis)
        return result

    def _filled(self, number: float, *sizes: Value) -> Signal:
        shape = self._values.shape(list(sizes))
        if min(shape, default=0) < 0:
            raise CircuitError(f"A shape cannot have a size below 0, as {list(shape)} has.")
        require_fitting(tuple(max(size, 1) for size in shape))
        return self._builder.signal(np.full(shape, number))

    def _arange(self, *arguments: Value) -> Signal:
        bounds = [self._values.constant(argument, "A bound of arange") for argument in arguments]
        if any(bound.ndim for bound in bounds):
            raise CircuitError("The bounds of arange must be single numbers.")
        numbers = [float(bound) for bound in bounds]
        start, stop, step = [0.0, *numbers, 1.0] if len(numbers) == 1 else [*numbers, 1.0][:3]
        if not step:
            raise CircuitError("The step of arange cannot be 0.")
        count = max(ceil(finite((stop - start) / step)), 0)
        require_fitting((count,))
        counts = self._builder.signal(np.arange(float(count)))
        scaled = counts * arguments[2] if len(arguments) == 3 else counts
        return scaled + arguments[0] if len(arguments) > 1 else scaled

    def _concat(self, *parts: Value, axis: int = 0) -> Signal:
        listed = parts[0] if len(parts) == 1 and isinstance(parts[0], list | tuple) else parts
        signals = [self._values.signal(part) for part in listed]
        if not signals or not -(count := max(signals[0].ndim, 1)) <= axis < count:
            raise CircuitError(f"These values have no axis {axis} to be joined along.")
        return self._builder.concat(*signals, axis=axis)

    def _reshape(self, value: Value, *sizes: Value) -> Signal:
        shape = self._values.shape(list(sizes))
        require_fitting(tuple(max(size, 1) for size in shape))
        return self._values.signal(value).reshape(shape)

    def _length(self, value: Value) -> float:
        if not (signal := self._values.signal(value)).ndim:
            raise CircuitError("A single number has no length.")
        return float(len(signal))

    def _grad(self, scalar: Value, by: Value) -> Signal:
        return self._builder.grad(self._values.signal(scalar), self._values.signal(by))
