"""Operators whose results are known while building, and changes of type."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper

from neurocomp.circuit.assembly import require_fitting
from neurocomp.circuit.builder import Builder
from neurocomp.circuit.converters import define
from neurocomp.circuit.signal import Signal
from neurocomp.errors import CircuitError
from neurocomp.files.onnx.network import Array, Network, Tensor, known, require_broadcastable, wholes
from neurocomp.files.onnx.operators.table import operator

FLOAT_TYPES = (TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16, TensorProto.BFLOAT16)
_NOT_ZERO = define("not_zero", lambda x: Builder.step(abs(x)))


@operator("Constant")
def constant(net: Network, **given: Any) -> Array:
    (value,) = given.values()
    if "sparse_value" in given:
        raise CircuitError("Sparse tensors are not supported.")
    return np.asarray(value)


@operator("ConstantOfShape")
def constant_of_shape(net: Network, shape: Tensor, value: Array | float = 0.0) -> Array:
    require_fitting(tuple(wholes(shape)))
    return np.full(wholes(shape), np.ravel(value)[0])


@operator("Range", settings=[0, 1, 2])
def arange(net: Network, start: Tensor, limit: Tensor, delta: Tensor, stash_type: int = 1) -> Array:
    first, end, step = (known(bound).item() for bound in (start, limit, delta))
    require_fitting((int((end - first) / step),))
    return np.arange(first, end, step)


@operator("Shape", settings=[0])
def shape_of(net: Network, x: Tensor, start: int = 0, end: int | None = None) -> Array:
    return np.array(x.shape[start:end], np.int64)


@operator("Size", settings=[0])
def size_of(net: Network, x: Tensor) -> Array:
    return np.array(x.size, np.int64)


@operator("Mod", settings=[0, 1])
def remainder(net: Network, a: Tensor, b: Tensor, fmod: int = 0) -> Array:
    require_broadcastable(a, b)
    return np.asarray((np.fmod if fmod else np.mod)(known(a), known(b)))


@operator("Identity")
def identity(net: Network, x: Tensor) -> Tensor:
    return x


@operator("Dropout", settings=[1])
def dropout(
    net: Network, x: Tensor, ratio: Tensor | float = 0.5, training_mode: Tensor | bool = False, seed: int = 0
) -> tuple[Tensor, Array]:
    if known(training_mode):
        raise CircuitError("It is in training mode. Call model.eval() before exporting.")
    return x, np.ones(x.shape, bool)


@operator("Cast")
def cast(net: Network, x: Tensor, to: int, saturate: int = 1, round_mode: str = "up") -> Tensor:
    """Between floating types nothing changes, since the machine's format decides how values are rounded."""
    if to in FLOAT_TYPES:
        return x if isinstance(x, Signal) else x.astype(np.float64)
    if to == TensorProto.BOOL and isinstance(x, Signal):
        return net.signal(_NOT_ZERO(x))
    dtype = helper.tensor_dtype_to_np_dtype(to)
    if isinstance(x, Signal) or dtype.kind not in "biu":
        raise CircuitError(f"A wire cannot carry {TensorProto.DataType.Name(to)}.")
    return x.astype(dtype)


@operator("CastLike", settings=[1])
def cast_like(net: Network, x: Tensor, model: Tensor, saturate: int = 1, round_mode: str = "up") -> Tensor:
    return cast(
        net, x, TensorProto.DOUBLE if isinstance(model, Signal) else helper.np_dtype_to_tensor_dtype(model.dtype)
    )
