"""A model's nodes, one after another, become automata."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from neurocomp.circuit.builder import Builder
from neurocomp.circuit.signal import Signal
from neurocomp.errors import CircuitError, NeurocompError
from neurocomp.files.onnx.model import Model, Node
from neurocomp.files.onnx.network import Choice, Network, Tensor
from neurocomp.files.onnx.operators import OPERATORS
from neurocomp.files.onnx.operators.classes import KEEP_A_CHOICE, labelled
from neurocomp.files.onnx.operators.constants import FLOAT_TYPES


class Weight(NamedTuple):
    """An initialiser, which becomes a parameter when an operator first computes with it."""

    name: str


class Translation:
    """Each node's result is a named wire. With `has_batch`, names leave out a first axis of one row."""

    def __init__(self, model: Model, builder: Builder, inputs: Mapping[str, Tensor], has_batch: bool) -> None:
        names = {*inputs, *model.initialisers, *(name for node in model.nodes for name in node.outputs)}
        self.network = Network(builder, model.opset, names)
        self.outputs: dict[str, Signal] = {}
        """Those that a loss is attached to."""
        self._model, self._builder, self._has_batch = model, builder, has_batch
        self._parameters: dict[str, Signal] = {}
        self._values: dict[str, Tensor | Weight | Choice] = {**model.initialisers, **inputs}
        self._values |= {name: Weight(name) for name in model.weights if model.initialisers[name].size}
        self._wires = {name for name, tensor in inputs.items() if isinstance(tensor, Signal)}
        for node in model.nodes:
            try:
                self._translate(node)
            except NeurocompError as error:
                raise type(error)(f"Node {node.label} ({node.op_type}): {error}") from None
            except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
                reason = str(error).rpartition("() ")[2]
                raise CircuitError(
                    f"Node {node.label} ({node.op_type}): Its inputs or attributes do not fit: {reason}."
                ) from None
        self._mark_outputs()

    def _translate(self, node: Node) -> None:
        results = self._passed_on(node) or self._computed(node)
        if any(node.outputs[len(results) :]):
            raise CircuitError(f"Its output number {len(results) + 1} is not supported.")
        for name, result in zip(node.outputs, results, strict=False):
            if name in self._values:
                raise CircuitError(f"The name '{name}' is already in use.")
            if isinstance(result, Signal) and result.constant is not None:
                # Whole numbers stay whole, or a later division would keep its fraction.
                first = self._values[node.inputs[0]]
                is_whole = isinstance(first, np.ndarray) and first.dtype.kind in "iu"
                result = result.constant.astype(np.int64) if is_whole else result.constant
            if name:
                self._values[name] = result
            if name and isinstance(result, Signal):
                self._name(name, result)

    def _passed_on(self, node: Node) -> tuple[Weight | Choice, ...]:
        """A copy of a weight may yet turn out to be a setting, and a choice has no shape or type to change."""
        first = self._values.get(node.inputs[0]) if node.inputs else None
        copies = node.op_type == "Identity" or (node.op_type == "Cast" and node.attributes["to"] in FLOAT_TYPES)
        if (isinstance(first, Weight) and copies) or (isinstance(first, Choice) and node.op_type in KEEP_A_CHOICE):
            return (first,)
        return ()

    def _computed(self, node: Node) -> tuple[Any, ...]:
        apply, settings = OPERATORS[node.op_type]
        operands = [self._read(name, place in settings) if name else None for place, name in enumerate(node.inputs)]
        while operands and operands[-1] is None:
            operands.pop()
        if any(isinstance(operand, Choice) for operand in operands):
            return (labelled(node.op_type, *operands),)
        self.network.output_count = len(node.outputs)
        with np.errstate(all="ignore"):
            results = apply(self.network, *operands, **node.attributes)
        return results if type(results) is tuple else (results,)

    def _read(self, name: str, is_setting: bool = False) -> Tensor | Choice:
        if name not in self._values:
            raise CircuitError(f"No input, initialiser or earlier node gives '{name}'.")
        if not isinstance(value := self._values[name], Weight):
            return value
        array = self._model.initialisers[value.name]
        if is_setting:
            return array
        if value.name not in self._parameters:
            self._parameters[value.name] = self._builder.param(value.name, value=array)
            self._wires.add(value.name)
        return self._parameters[value.name]

    def _name(self, name: str, signal: Signal) -> None:
        has_batch = self._has_batch and signal.shape[:1] == (1,)
        self._builder.name(name, signal[0] if has_batch else signal)
        self._wires.add(name)

    def _mark_outputs(self) -> None:
        results = {name: self._read(name) for name in self._model.outputs}
        choices = {name: result for name, result in results.items() if isinstance(result, Choice)}
        tensors = {name: result for name, result in results.items() if not isinstance(result, Choice)}
        ranking = next(iter(tensors.values()), None)
        if choices:
            choice = next(iter(choices.values()))
            # A class is read from a circuit's first output, so that must rank the classes as the scores do.
            if not (self.network.labels or self._ranks_alike(ranking, choice.scores)):
                name = self.network.unused("scores")
                ranking = self._output(name, choice.scores)
                tensors = tensors or {name: ranking}
            self.network.labels = choice.labels
        self.outputs = {name: self._output(name, tensor) for name, tensor in tensors.items()}
        if ranking is None or len(self.network.labels) != ranking.size:
            self.network.labels = ()

    def _ranks_alike(self, output: Tensor | None, scores: Signal) -> bool:
        if not isinstance(output, Signal):
            return False
        pair = {output.cells.tobytes(), scores.cells.tobytes()}
        squashed = ({each.cells.tobytes(), each.logits.cells.tobytes()} for each in self.network.probabilities)
        return len(pair) == 1 or pair in squashed

    def _output(self, name: str, tensor: Tensor) -> Signal:
        if name not in self._wires:
            self._name(name, self.network.signal(tensor))
        return self._builder.output(name)
