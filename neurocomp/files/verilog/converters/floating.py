"""Converters as float64 logic: large, but it repeats each of the emulator's steps with that step's own rounding."""

import struct

from neurocomp.circuit.formula import Formula
from neurocomp.files.verilog.module import Module
from neurocomp.hardware.formats import FixedFormat

_OPERATORS = {"add": "+", "multiply": "*", "divide": "/", "above": ">"}
_PRIMITIVES = {*_OPERATORS, "subtract", "square", "negate", "abs", "max", "min", "argument", "constant"}


def has_float_logic(formula: Formula) -> bool:
    return all(step.primitive in _PRIMITIVES for step in formula.steps)


def float_logic(module: Module, formula: Formula, number_format: FixedFormat) -> str:
    """Adds the logic to the module, and returns the signal of the result."""

    def apply(primitive: str, operands: list[str]) -> str:
        a, b = operands[0], operands[-1]
        match primitive:
            case "subtract":
                return apply("add", [a, apply("negate", [b])])
            case "square":
                return apply("multiply", [a, a])
            case "negate":
                return module.wire("step_negate", 64, f"{a} ^ {_bits(-0.0)}")
            case "abs":
                return module.wire("step_abs", 64, f"{a} & ~{_bits(-0.0)}")
            case "max" | "min":
                wins = apply("above", [b, a] if primitive == "max" else [a, b])
                is_nan = f"{apply('abs', [b])} > {_bits(float('inf'))}"
                return module.wire(f"step_{primitive}", 64, f"{wins} == {_bits(1.0)} || {is_nan} ? {b} : {a}")
        return module.result("float", f"step_{primitive}", 64, {"a": a, "b": b}, {"STEP": f'"{_OPERATORS[primitive]}"'})

    arguments = [module.result("to_float", f"{port}_float", 64, {"a": port}) for port in "ab"[: formula.arity]]
    return module.result("from_float", "result", number_format.bits, {"a": formula.fold(arguments, _bits, apply)})


def _bits(number: float) -> str:
    return f"64'h{struct.pack('>d', number).hex()}"
