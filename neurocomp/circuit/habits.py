"""What signals and terms have in common with NumPy's arrays, and a plain answer where they cannot follow."""

import operator
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from neurocomp.errors import CircuitError

_CONVERTER_NAMES = {"arctan": "atan", "absolute": "abs", "maximum": "max", "minimum": "min", "expit": "sigmoid"}
_OPERATORS: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "power": operator.pow,
    "matmul": operator.matmul,
    "negative": operator.neg,
    "square": lambda x: x**2,
}


class Symbolic:
    """Something that will have a value only when the circuit runs."""

    __slots__ = ()

    def like(self, value: Any) -> Any:
        """Numbers as one of this kind."""
        raise NotImplementedError

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        """Lets ``array @ signal`` and ``np.tanh(signal)`` build automata."""
        # Imported here because the converters are themselves written in terms.
        from neurocomp.circuit.converters import BUILT_IN

        name = _CONVERTER_NAMES.get(ufunc.__name__, ufunc.__name__)
        function = BUILT_IN.get(name) or _OPERATORS.get(name)
        if function is None or method != "__call__" or options:
            raise CircuitError(
                f"No automaton computes numpy.{ufunc.__name__} in this way; use the builder's functions."
            )
        return function(*map(self.like, operands))

    def __bool__(self, *_: object) -> NoReturn:
        raise CircuitError("A circuit cannot branch on a value or compare it; use step, max or min.")

    __lt__ = __le__ = __gt__ = __ge__ = __bool__

    def __float__(self) -> NoReturn:
        raise CircuitError("This value is not a number until the circuit runs; use the builder's functions or NumPy's.")

    def __xor__(self, _: object) -> NoReturn:
        raise CircuitError("In Python, a power is written **, not ^.")
