"""An ONNX graph that is being written."""

from collections import Counter
from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from neurocomp.arrays import Indices, Shape

BATCH = "batch"


class Value(NamedTuple):
    name: str
    shape: Shape
    """For one row."""
    has_batch: bool


class Emitter:
    """What depends on no input has no batch axis, so that a runtime can work it out once."""

    def __init__(self, dtype: str) -> None:
        self.dtype = np.dtype(dtype)
        self.nodes: list[NodeProto] = []
        self.inputs: list[ValueInfoProto] = []
        self.initialisers: list[TensorProto] = []
        self.outputs: list[ValueInfoProto] = []
        self.scope = ""
        """New values are named after this."""
        self._uses: Counter[str] = Counter()
        self._first_input: Value | None = None

    def unique(self, wanted: str) -> str:
        name = wanted
        while self._uses[name]:
            self._uses[wanted] += 1
            name = f"{wanted}_{self._uses[wanted]}"
        self._uses[name] += 1
        return name

    def input(self, name: str, shape: Shape) -> Value:
        value = Value(name, shape, has_batch=True)
        self.inputs.append(_described(value, self.dtype))
        self._first_input = self._first_input or value
        return value

    def parameter(self, name: str, numbers: ArrayLike) -> Value:
        self.initialisers.append(numpy_helper.from_array(np.asarray(numbers, self.dtype), name))
        return Value(name, np.shape(numbers), has_batch=False)

    def output(self, name: str, value: Value, dtype: np.dtype[Any] | None = None) -> None:
        value = self.with_batch(value)
        self.nodes.append(helper.make_node("Identity", [value.name], [name], name=name))
        self.outputs.append(_described(value._replace(name=name), dtype or self.dtype))

    def constant(self, numbers: ArrayLike, dtype: Any = None) -> Value:
        array = np.asarray(numbers, dtype or self.dtype)
        return self.node("Constant", shape=array.shape, value=numpy_helper.from_array(array))

    def node(self, op_type: str, *operands: Value | float, shape: Shape | None = None, **attributes: Any) -> Value:
        """With no `shape`, it works element by element."""
        values = [each if isinstance(each, Value) else self.constant(each) for each in operands]
        name = self.unique(f"{self.scope}/{op_type}")
        self.nodes.append(helper.make_node(op_type, [each.name for each in values], [name], name=name, **attributes))
        shape = max((each.shape for each in values), key=len) if shape is None else shape
        return Value(name, shape, any(each.has_batch for each in values))

    def reshaped(self, value: Value, shape: Shape) -> Value:
        if value.shape == shape:
            return value
        return self.node("Reshape", value, self.constant([0] * value.has_batch + list(shape), np.int64), shape=shape)

    def picked(self, value: Value, places: Indices) -> Value:
        """The elements at these flat places. A table of them is written only if nothing simpler will do."""
        if places.size == prod(value.shape):
            if np.array_equal(places.ravel(), np.arange(places.size)):
                return self.reshaped(value, places.shape)
            if places.ndim == 2 and np.array_equal(places.T.ravel(), np.arange(places.size)):
                order = [0, 2, 1] if value.has_batch else [1, 0]
                return self.node("Transpose", self.reshaped(value, places.T.shape), shape=places.shape, perm=order)
        flat = self.reshaped(value, (prod(value.shape),))
        return self.node("Gather", flat, self.constant(places, np.int32), shape=places.shape, axis=-1)

    def joined(self, vectors: Sequence[Value]) -> Value:
        if any(each.has_batch for each in vectors):
            vectors = [self.with_batch(each) for each in vectors]
        return self.node("Concat", *vectors, shape=(sum(each.shape[0] for each in vectors),), axis=-1)

    def summed(self, value: Value) -> Value:
        """Over the last axis."""
        if value.shape[-1] == 1:
            return self.reshaped(value, value.shape[:-1])
        return self.node("ReduceSum", value, self.constant([-1], np.int64), shape=value.shape[:-1], keepdims=0)

    def with_batch(self, value: Value) -> Value:
        if value.has_batch or self._first_input is None:
            return value
        rows = self.node("Shape", self._first_input, end=1)
        sizes = self.node("Concat", rows, self.constant(value.shape, np.int64), axis=0) if value.shape else rows
        return self.node("Expand", value, sizes, shape=value.shape)


def _described(value: Value, dtype: np.dtype[Any]) -> ValueInfoProto:
    shape: list[str | int] = [*[BATCH] * value.has_batch, *value.shape]
    return helper.make_tensor_value_info(value.name, helper.np_dtype_to_tensor_dtype(dtype), shape)
