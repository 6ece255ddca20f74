"""Converters as ONNX nodes: each primitive's counterpart."""

from collections.abc import Callable, Sequence

import numpy as np
from onnx import TensorProto, helper

from neurocomp.circuit.converters import BUILT_IN, Converter
from neurocomp.files.onnx.emitter import Emitter, Value

_OPERATORS = {
    **{
        name: name.title()
        for name in ("abs", "add", "cos", "exp", "log", "max", "min", "sigmoid", "sin", "sqrt", "tanh")
    },
    **{"subtract": "Sub", "multiply": "Mul", "divide": "Div", "negate": "Neg", "power": "Pow"},
}


def converted(out: Emitter, converter: Converter, operands: Sequence[Value]) -> Value:
    if converter is BUILT_IN["relu"]:
        return out.node("Relu", *operands)

    def apply(primitive: str, values: list[Value]) -> Value:
        return (
            out.node(_OPERATORS[primitive], *values) if primitive in _OPERATORS else _COMPOSED[primitive](out, *values)
        )

    result = converter.formula.undeclared().fold(operands, out.constant, apply)
    shape = operands[0].shape
    return result if result.shape == shape else out.node("Expand", result, out.constant(shape, np.int64), shape=shape)


def _truth(out: Emitter, comparison: str, a: Value, b: Value | float) -> Value:
    return out.node("Cast", out.node(comparison, a, b), to=helper.np_dtype_to_tensor_dtype(out.dtype))


def _in_float32(out: Emitter, op_type: str, x: Value) -> Value:
    """For an operator that onnxruntime lacks in float64."""
    if out.dtype == np.float32:
        return out.node(op_type, x)
    return out.node("Cast", out.node(op_type, out.node("Cast", x, to=TensorProto.FLOAT)), to=TensorProto.DOUBLE)


def _atan(out: Emitter, x: Value) -> Value:
    angle = _in_float32(out, "Atan", x)
    if out.dtype == np.float32:
        return angle
    # The tangent of the remaining angle, which is so small that it equals its tangent.
    sin, cos = out.node("Sin", angle), out.node("Cos", angle)
    rise, run = out.node("Sub", out.node("Mul", x, cos), sin), out.node("Add", out.node("Mul", x, sin), cos)
    return out.node("Add", angle, out.node("Div", rise, run))


def _softplus(out: Emitter, x: Value) -> Value:
    if out.dtype == np.float32:
        return out.node("Softplus", x)
    top = out.node("Relu", x)
    powers = (out.node("Exp", out.node("Sub", each, top)) for each in (x, 0.0))
    return out.node("Add", top, out.node("Log", out.node("Add", *powers)))


_COMPOSED: dict[str, Callable[..., Value]] = {
    "above": lambda out, a, b: _truth(out, "Greater", a, b),
    "atan": _atan,
    "bell": lambda out, x: out.node("Mul", out.node("Sigmoid", x), out.node("Sigmoid", out.node("Neg", x))),
    "erf": lambda out, x: _in_float32(out, "Erf", x),
    "jump": lambda out, a, b: out.constant(0.0),
    "log_of_base": lambda out, x: out.node("Log", out.node("Add", x, _truth(out, "Equal", x, 0.0))),
    "mask": lambda out, a, b: out.node("Where", out.node("Equal", a, 0.0), 0.0, out.node("Mul", a, b)),
    "softplus": _softplus,
    "square": lambda out, x: out.node("Mul", x, x),
    "tilt": lambda out, x: out.node("Tanh", out.node("Mul", x, 0.5)),
}
