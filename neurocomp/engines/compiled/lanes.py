"""Vectors of lanes. Ordinary Python arithmetic on them is recorded as machine instructions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from llvmlite import ir

from neurocomp.circuit.operations import Number

DOUBLE, FLOAT, WORD, LONG, BIT = ir.DoubleType(), ir.FloatType(), ir.IntType(32), ir.IntType(64), ir.IntType(1)
_EXPONENT_BITS = 0x7FF << 52


def _operator(on_floats: str, on_integers: str, *, swapped: bool = False) -> Callable[[Value, Any], Value]:
    def apply(self: Value, other: Any) -> Value:
        operands = (self.raw, self.like(other).raw)
        instruction = getattr(self.builder, on_floats if self.is_float else on_integers)
        return Value(self.builder, instruction(*(operands[::-1] if swapped else operands)))

    return apply


def _comparison(symbol: str) -> Callable[[Value, Any], Any]:
    def apply(self: Value, other: Any) -> Value:
        builder = self.builder
        on_floats = builder.fcmp_unordered if symbol == "!=" else builder.fcmp_ordered
        return Value(
            builder, (on_floats if self.is_float else builder.icmp_signed)(symbol, self.raw, self.like(other).raw)
        )

    return apply


class Value:
    """An integer, or a vector of floats, integers or truth values, in the function that is being compiled."""

    def __init__(self, builder: Any, raw: Any) -> None:
        self.builder, self.raw = builder, raw

    @property
    def is_float(self) -> bool:
        return isinstance(getattr(self.raw.type, "element", None), ir.DoubleType | ir.FloatType)

    @property
    def width(self) -> int:
        return int(self.raw.type.count)

    def like(self, other: Any) -> Value:
        """A Python number as a constant of this type."""
        return other if isinstance(other, Value) else constant(self.builder, self.raw.type, other)

    def cast(self, instruction: str, element: Any) -> Value:
        kind = ir.VectorType(element, self.raw.type.count) if isinstance(self.raw.type, ir.VectorType) else element
        return (
            self if kind == self.raw.type else Value(self.builder, getattr(self.builder, instruction)(self.raw, kind))
        )

    def lane(self, index: int | Value) -> Value:
        """One lane, as a vector of one."""
        element = self.builder.extract_element(self.raw, index.raw if isinstance(index, Value) else WORD(index))
        return Value(self.builder, element).spread(1)

    def spread(self, width: int) -> Value:
        """A single number in every lane."""
        one = self.raw
        if not isinstance(one.type, ir.VectorType):
            one = self.builder.insert_element(ir.VectorType(one.type, 1)(ir.Undefined), one, WORD(0))
        return Value(self.builder, self.builder.shuffle_vector(one, one, ir.VectorType(WORD, width)([0] * width)))

    def parts(self, width: int) -> list[Value]:
        """The vector cut into narrower ones."""
        picks = (ir.VectorType(WORD, width)(list(range(at, at + width))) for at in range(0, self.raw.type.count, width))
        return [Value(self.builder, self.builder.shuffle_vector(self.raw, self.raw, pick)) for pick in picks]

    def first(self, count: int) -> Value:
        """The first lanes."""
        pick = ir.VectorType(WORD, count)(list(range(count)))
        return Value(self.builder, self.builder.shuffle_vector(self.raw, self.raw, pick))

    def unzipped(self, other: Value) -> tuple[Value, Value]:
        """The even lanes of this vector and then of the other; and their odd lanes."""
        picks = (ir.VectorType(WORD, self.width)(list(range(first, 2 * self.width, 2))) for first in (0, 1))
        evens, odds = (Value(self.builder, self.builder.shuffle_vector(self.raw, other.raw, pick)) for pick in picks)
        return evens, odds

    def any(self) -> Value:
        """Whether any lane of truth values is true."""
        bits = self.builder.bitcast(self.raw, ir.IntType(self.raw.type.count))
        return Value(self.builder, self.builder.icmp_unsigned("!=", bits, bits.type(0)))

    def intrinsic(self, name: str, *others: Value) -> Value:
        kind = self.raw.type
        function = declare(self.builder, f"llvm.{name}.v{kind.count}f64", kind, 1 + len(others))
        return Value(self.builder, self.builder.call(function, [self.raw, *(other.raw for other in others)]))

    __add__, __radd__ = _operator("fadd", "add"), _operator("fadd", "add", swapped=True)
    __sub__, __rsub__ = _operator("fsub", "sub"), _operator("fsub", "sub", swapped=True)
    __mul__, __rmul__ = _operator("fmul", "mul"), _operator("fmul", "mul", swapped=True)
    __truediv__, __floordiv__ = _operator("fdiv", ""), _operator("", "sdiv")
    __and__ = __rand__ = _operator("", "and_")
    __or__ = __ror__ = _operator("", "or_")
    __xor__, __lshift__, __rshift__ = _operator("", "xor"), _operator("", "shl"), _operator("", "lshr")
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("<", "<=", ">", ">="))
    __eq__, __ne__ = map(_comparison, ("==", "!="))

    def __neg__(self) -> Value:
        return Value(self.builder, self.builder.fneg(self.raw))

    def __abs__(self) -> Value:
        return self.intrinsic("fabs")

    def __bool__(self) -> bool:
        raise TypeError("a compiled value is not known while compiling")


def constant(builder: Any, kind: Any, number: float) -> Value:
    if isinstance(kind, ir.VectorType):
        one = ir.VectorType(kind.element, 1)([kind.element(number)])
        return Value(builder, one).spread(kind.count)
    return Value(builder, kind(number))


def declare(builder: Any, name: str, kind: Any, arity: int) -> Any:
    if name not in builder.module.globals:
        function = ir.Function(builder.module, ir.FunctionType(kind, [kind] * arity), name)
        if not name.startswith("llvm."):
            # Equal calls may be shared, but none may be replaced by something that rounds differently.
            for attribute in ("nobuiltin", "readnone", "nounwind"):
                function.attributes.add(attribute)
    return builder.module.globals[name]


class LaneOperations:
    """`Operations` on vectors of one width."""

    def __init__(self, builder: Any, width: int) -> None:
        self._builder, self.width = builder, width

    def lift(self, x: Number, element: Any = DOUBLE) -> Value:
        return x if isinstance(x, Value) else constant(self._builder, ir.VectorType(element, self.width), x)

    def ordinals(self) -> Value:
        """0, 1, 2, ..."""
        return Value(self._builder, ir.VectorType(LONG, self.width)(list(range(self.width))))

    def gather(self, lane: Callable[[int], Value]) -> Value:
        """The vector whose lanes are the given vectors of one."""
        vector = ir.VectorType(DOUBLE, self.width)(ir.Undefined)
        for index in range(self.width):
            vector = self._builder.insert_element(
                vector, self._builder.extract_element(lane(index).raw, WORD(0)), WORD(index)
            )
        return Value(self._builder, vector)

    def divide(self, a: Number, b: Number) -> Value:
        return self.lift(a) / self.lift(b)

    def sqrt(self, x: Number) -> Value:
        return self.lift(x).intrinsic("sqrt")

    def floor(self, x: Number) -> Value:
        return self.lift(x).intrinsic("floor")

    def nearest(self, x: Number) -> Value:
        return self.lift(x).intrinsic("rint")

    def copysign(self, magnitude: Number, sign: Number) -> Value:
        return self.lift(magnitude).intrinsic("copysign", self.lift(sign))

    def where(self, condition: Number, then: Number, otherwise: Number) -> Value:
        chosen = self._builder.select(self.lift(condition, BIT).raw, self.lift(then).raw, self.lift(otherwise).raw)
        return Value(self._builder, chosen)

    def power_of_two(self, exponent: Number) -> Value:
        biased = self.lift(exponent) + (2.0**52 + 1023)
        return (biased.cast("bitcast", LONG) << 52).cast("bitcast", DOUBLE)

    def binade(self, x: Number) -> Value:
        return (self.lift(x).cast("bitcast", LONG) & _EXPONENT_BITS).cast("bitcast", DOUBLE)

    def single(self, x: Number) -> Value:
        return self.lift(x).cast("fptrunc", FLOAT).cast("fpext", DOUBLE)

    def real(self, whole: Number) -> Value:
        return self.lift(whole, LONG).cast("trunc", WORD).cast("uitofp", DOUBLE)

    def library(self, name: str, *operands: Number) -> Value:
        builder, vectors = self._builder, [self.lift(operand).raw for operand in operands]
        function = declare(builder, name, DOUBLE, len(operands))

        def call(index: int) -> Value:
            scalars = [builder.extract_element(vector, WORD(index)) for vector in vectors]
            return Value(builder, builder.call(function, scalars)).spread(1)

        return self.gather(call)
