"""What operators work with: tensors, and the builder that they add automata to."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurocomp.arrays import Indices
from neurocomp.circuit.assembly import require_fitting
from neurocomp.circuit.builder import Builder
from neurocomp.circuit.converters import DIVIDE
from neurocomp.circuit.signal import Signal
from neurocomp.errors import CircuitError

Array = NDArray[Any]
Tensor = Signal | Array
"""An array is known while building: a shape, an index or a constant."""


class Choice(NamedTuple):
    """The class with the largest score. No wire carries a label, so the circuit keeps the scores."""

    scores: Signal
    labels: tuple[str | int, ...]


class Probabilities(NamedTuple):
    """The result of a sigmoid or a softmax, and its operand, from which a cross-entropy is taken without overflow."""

    cells: Indices
    logits: Signal
    kind: str
    """Sigmoid, Softmax or LogSoftmax."""


class Network:
    def __init__(self, builder: Builder, opset: int, names: set[str]) -> None:
        self.builder = builder
        self.opset = opset
        self._names = names
        self.output_count = 1
        """How many outputs the present node has."""
        self.probabilities: list[Probabilities] = []
        self.labels: tuple[str | int, ...] = ()

    def unused(self, name: str) -> str:
        """A name for something that the model does not name itself."""
        while name in self._names:
            name += "_"
        self._names.add(name)
        return name

    def signal(self, tensor: Tensor | float) -> Signal:
        if isinstance(tensor, Signal) or np.isfinite(tensor).all():
            return self.builder.signal(tensor)
        # A constant must be finite, so the machine works the others out as ±1 / 0 and 0 / 0, and reports them.
        numbers = np.asarray(tensor, np.float64)
        wild = ~np.isfinite(numbers)
        signal = self.builder.signal(np.nan_to_num(numbers, posinf=1, neginf=-1))
        held = Signal(signal.assembly, signal.assembly.automata(signal[wild].cells))
        return signal.replaced(wild, DIVIDE(held, 0.0))

    def rearranged(self, arrange: Callable[..., Any], *tensors: Tensor) -> Tensor:
        """What a NumPy function that only moves elements makes of these tensors. It takes no automata."""
        if not any(isinstance(tensor, Signal) for tensor in tensors):
            return np.asarray(arrange(*tensors))
        signals = [self.signal(tensor) for tensor in tensors]
        return Signal(signals[0].assembly, np.asarray(arrange(*(signal.cells for signal in signals))))


def known(tensor: Any) -> Array:
    """A tensor that decides the circuit's wiring, which cannot wait for a row."""
    if isinstance(tensor, Signal):
        raise CircuitError("A shape, an index or a setting depends on the input, but a circuit's wiring is fixed.")
    return np.asarray(tensor)


def wholes(tensor: Any) -> list[int]:
    return [int(number) for number in known(tensor).ravel()]


def require_broadcastable(*tensors: Tensor) -> None:
    require_fitting(np.broadcast_shapes(*(tensor.shape for tensor in tensors)))
