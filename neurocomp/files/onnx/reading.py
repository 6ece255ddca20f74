"""From an ONNX file to a circuit for one row."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from neurocomp.arrays import Floats, Shape
from neurocomp.circuit.builder import Builder
from neurocomp.circuit.circuit import Circuit, as_numbers
from neurocomp.errors import CircuitError, NeurocompError, OptionError, suggestion
from neurocomp.files.onnx.losses import LOSSES, attach_loss
from neurocomp.files.onnx.model import Input, Model, read_model
from neurocomp.files.onnx.network import Tensor
from neurocomp.files.onnx.translation import Translation


def read_onnx(path: str | os.PathLike[str], settings: Mapping[str, ArrayLike], loss: str | None = None) -> Circuit:
    """Settings that name a free size, or an input that is not floating point, become the circuit's constants."""
    if loss is not None and loss not in LOSSES:
        raise OptionError(f"There is no loss '{loss}'.{suggestion(loss, LOSSES)}")
    try:
        return _Import(read_model(path), settings).circuit(Path(path).stem, loss)
    except NeurocompError as error:
        raise type(error)(f"{os.fspath(path)}: {error}") from None


class _Import:
    def __init__(self, model: Model, settings: Mapping[str, ArrayLike]) -> None:
        self._model, self._settings = model, settings
        self._constants: dict[str, Floats] = {}
        self._bound = {each.name: self._bind(each.name) for each in model.inputs if not each.is_floating}
        fed = [each for each in model.inputs if each.is_floating]
        self._shapes = {each.name: self._shape(each) for each in fed}
        self._free = [name for name, shape in self._shapes.items() if shape[:1] == (-1,)]
        one_row = [name for name, shape in self._shapes.items() if len(shape) > 1 and shape[0] == 1]
        self._batched = self._free or (one_row if len(one_row) == len(fed) else [])

    def circuit(self, name: str, loss: str | None) -> Circuit:
        if self._free:
            self._require_independent_rows()
        builder = Builder(name)
        translation = Translation(self._model, builder, self._inputs(builder, None), has_batch=bool(self._batched))
        if loss is not None:
            attach_loss(translation, loss)
        return replace(builder.build(), labels=translation.network.labels, constants=self._constants)

    def _bind(self, name: str) -> Tensor:
        if name not in self._settings:
            raise CircuitError(
                f"The input '{name}' is not floating point, so no wire can carry it. Fix its value: --set {name}=..."
            )
        numbers = self._constants[name] = as_numbers(self._settings[name], f"The value given for '{name}'")
        if not np.isfinite(numbers).all() or (numbers % 1).any():
            raise OptionError(f"'{name}' takes whole numbers.")
        return np.asarray(numbers.clip(-(2.0**62), 2.0**62), np.int64)

    def _shape(self, source: Input) -> Shape:
        """A free first axis is the batch, and has the size -1."""
        if source.shape is None:
            raise CircuitError(f"The input '{source.name}' has no shape. Export the model with one.")
        shape = []
        for axis, size in enumerate(source.shape):
            if size in self._settings and isinstance(size, str):
                given = np.asarray(self._bind(size))
                if given.ndim or given < 1:
                    raise OptionError(f"The size '{size}' must be a single number above 0.")
                size = int(given)
            elif isinstance(size, str) and axis:
                fix = f"Give it: --set {size}=N" if size else "Export the model with a fixed size there."
                raise CircuitError(f"Axis {axis} of the input '{source.name}' has no fixed size. {fix}")
            shape.append(-1 if isinstance(size, str) else size)
        return tuple(shape)

    def _inputs(self, builder: Builder, rows: int | None) -> dict[str, Tensor]:
        """With no count of `rows`, the sources lack the batch axis, as those of any circuit do."""
        inputs = dict(self._bound)
        for name, shape in self._shapes.items():
            if 0 in shape:
                inputs[name] = np.zeros([abs(size) for size in shape])
            elif name not in self._batched:
                inputs[name] = builder.input(name, shape)
            else:
                inputs[name] = builder.input(name, (rows, *shape[1:])) if rows else builder.input(name, shape[1:])[None]
        return inputs

    def _require_independent_rows(self) -> None:
        """The machine takes rows one by one, which would give other numbers if the model mixed those of a batch."""
        builder = Builder()
        try:
            inputs = self._inputs(builder, 2)
            outputs = Translation(self._model, builder, inputs, has_batch=False).outputs
        except NeurocompError:
            # Either it takes only one row at a time, or the fault will show again.
            return
        pairs = np.concatenate([builder.signal(inputs[name]).cells.reshape(2, -1) for name in self._free], axis=1)
        graph = builder.signal(0).assembly.draft.graph()
        # One more entry stands for all constants, which no row reaches.
        first, second = (np.append(graph.reach(row), False) for row in pairs)
        for name, output in outputs.items():
            cells = np.maximum(output.cells, -1)
            are_swapped = cells.shape[:1] == (2,) and (second[cells[0]].any() or first[cells[1]].any())
            if are_swapped or (first & second)[cells].any():
                raise CircuitError(
                    f"The output '{name}' mixes the rows of a batch, but the machine takes rows one by one. "
                    "Give the batch a size, with --set or when exporting, to make a whole batch one row."
                )
