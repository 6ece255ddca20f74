"""Converters as integer logic.

The emulator computes a converter in float64. Whole numbers give the same bits as long as float64 rounds no step. It may
round the divisions that end a formula, if too little to carry the result across a boundary of the format's rounding.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from neurocomp.circuit.formula import Formula
from neurocomp.files.verilog.codes import literal
from neurocomp.files.verilog.module import Module
from neurocomp.hardware.formats import FixedFormat

_EXACT_IN_FLOAT64 = 2**53
_WIDEST = 128


class InexactError(Exception):
    """Integer logic might differ from float64."""


class _Exact(NamedTuple):
    """expression · 2 ** -fraction, where the expression is at most `size` either side of 0."""

    expression: str
    fraction: int
    size: int
    may_be_minus_zero: bool = False
    constant: float | None = None


class _Ratio(NamedTuple):
    """top / bottom ** divisions"""

    top: _Exact
    bottom: _Exact
    divisions: int


def integer_logic(module: Module, formula: Formula, number_format: FixedFormat) -> str:
    """Adds the logic to the module, and returns the signal of the result."""
    # All steps have one width, which a rehearsal finds. Synthesis trims what is spare.
    rehearsal = _Logic(Module("", "rehearsal", []), number_format, _WIDEST)
    rehearsal.result(formula)
    return _Logic(module, number_format, max(rehearsal.largest.bit_length(), number_format.bits) + 1).result(formula)


class _Logic:
    def __init__(self, module: Module, number_format: FixedFormat, width: int) -> None:
        self._module, self._format, self._width = module, number_format, width
        self.largest = 1
        self._rules: dict[str, Callable[..., _Exact]] = {
            "add": lambda a, b: self._sum(a, "+", b),
            "subtract": lambda a, b: self._sum(a, "-", b),
            "multiply": self._product,
            "mask": self._product,
            "square": lambda x: self._product(x, x),
            "power": self._power,
            "negate": self._negative,
            "abs": self._absolute,
            "max": lambda a, b: self._choice("larger", a, ">", b),
            "min": lambda a, b: self._choice("smaller", a, "<", b),
            "above": self._above,
        }

    def result(self, formula: Formula) -> str:
        arguments: list[_Exact | _Ratio] = [self._argument(port) for port in "ab"[: formula.arity]]
        value = formula.fold(arguments, self._constant, self._apply)
        if isinstance(value, _Ratio):
            return self._quotient(value)
        settings = {"EXACT_BITS": self._width, "DROP": value.fraction - self._format.fraction_bits}
        return self._module.result("round", "result", self._format.bits, {"exact": value.expression}, settings)

    def _apply(self, primitive: str, operands: list[_Exact | _Ratio]) -> _Exact | _Ratio:
        match primitive, operands:
            case "divide", [_Exact() as top, _Exact() as bottom] if not bottom.may_be_minus_zero:
                return _Ratio(top, bottom, 1)
            case "divide", [_Ratio() as ratio, bottom] if bottom == ratio.bottom:
                return ratio._replace(divisions=ratio.divisions + 1)
            case "negate", [_Ratio() as ratio]:
                return ratio._replace(top=self._negative(ratio.top))
        if primitive not in self._rules or any(isinstance(operand, _Ratio) for operand in operands):
            raise InexactError
        value = self._rules[primitive](*operands)
        if value.size > _EXACT_IN_FLOAT64 or abs(value.fraction) > _WIDEST:
            raise InexactError
        return value

    def _quotient(self, ratio: _Ratio) -> str:
        top, bottom = ratio.top, ratio.bottom
        for _ in range(ratio.divisions - 1):
            bottom = self._product(bottom, ratio.bottom)
        shift = self._format.fraction_bits + bottom.fraction - top.fraction
        top, bottom = self._shifted(top, max(shift, 0)), self._shifted(bottom, max(-shift, 0))
        # A quotient that is not on a boundary is at least 1 / (2 bottom) from it, which float64 must resolve.
        if 4 * ratio.divisions * top.size > _EXACT_IN_FLOAT64:
            raise InexactError
        inputs, settings = {}, {}
        for port, part in (("top", top), ("bottom", bottom)):
            bits = settings[f"{port.upper()}_BITS"] = max(part.size, 1).bit_length() + 1
            inputs[port] = self._module.low_bits(port, bits, part.expression, self._width)
        return self._module.result("quotient", "result", self._format.bits, inputs, settings)

    def _argument(self, port: str) -> _Exact:
        bits = self._format.bits
        extended = f"{{{{{self._width - bits}{{{port}[{bits - 1}]}}}}, {port}}}"
        return self._step(f"{port}_wide", _Exact(extended, self._format.fraction_bits, 2 ** (bits - 1)))

    def _constant(self, number: float) -> _Exact | _Ratio:
        if not math.isfinite(number):
            raise InexactError
        whole, power_of_two = number.as_integer_ratio()
        is_minus_zero = number == 0 and math.copysign(1, number) < 0
        expression = f"({literal(whole, self._width)})" if whole < 0 else literal(whole, self._width)
        return self._noted(_Exact(expression, power_of_two.bit_length() - 1, abs(whole), is_minus_zero, number))

    def _sum(self, a: _Exact, sign: str, b: _Exact) -> _Exact:
        a, b = self._aligned(a, b)
        total = _Exact(f"{a.expression} {sign} {b.expression}", a.fraction, a.size + b.size, a.may_be_minus_zero)
        return self._step("sum", total)

    def _product(self, a: _Exact, b: _Exact) -> _Exact:
        product = _Exact(f"{a.expression} * {b.expression}", a.fraction + b.fraction, a.size * b.size, a != b)
        return self._step("product", product)

    def _power(self, base: _Exact, exponent: _Exact) -> _Exact:
        if exponent.constant not in range(2, 54):
            raise InexactError
        power = base
        for _ in range(int(exponent.constant or 0) - 1):
            power = self._product(power, base)
        return power

    def _negative(self, x: _Exact) -> _Exact:
        return self._step("negative", _Exact(f"-{x.expression}", x.fraction, x.size, may_be_minus_zero=True))

    def _absolute(self, x: _Exact) -> _Exact:
        unsigned = f"{x.expression} < 0 ? -{x.expression} : {x.expression}"
        return self._step("absolute", _Exact(unsigned, x.fraction, x.size))

    def _choice(self, name: str, a: _Exact, comparison: str, b: _Exact) -> _Exact:
        a, b = self._aligned(a, b)
        chosen = f"{b.expression} {comparison} {a.expression} ? {b.expression} : {a.expression}"
        minus_zero = a.may_be_minus_zero or b.may_be_minus_zero
        return self._step(name, _Exact(chosen, a.fraction, max(a.size, b.size), minus_zero))

    def _above(self, a: _Exact, b: _Exact) -> _Exact:
        a, b = self._aligned(a, b)
        return self._step("above", _Exact(f"{a.expression} > {b.expression} ? 1 : 0", 0, 1))

    def _aligned(self, a: _Exact, b: _Exact) -> tuple[_Exact, _Exact]:
        fraction = max(a.fraction, b.fraction)
        return self._shifted(a, fraction - a.fraction), self._shifted(b, fraction - b.fraction)

    def _shifted(self, x: _Exact, places: int) -> _Exact:
        expression = f"({x.expression} <<< {places})" if places and x.size else x.expression
        return self._noted(x._replace(expression=expression, fraction=x.fraction + places, size=x.size << places))

    def _step(self, name: str, value: _Exact) -> _Exact:
        return self._noted(value)._replace(
            expression=self._module.wire(name, self._width, value.expression, signed=True)
        )

    def _noted(self, value: _Exact) -> _Exact:
        if value.size.bit_length() >= _WIDEST:
            raise InexactError
        self.largest = max(self.largest, value.size)
        return value
