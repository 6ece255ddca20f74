"""Building circuits from Python."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from neurocomp.arrays import Indices, Shape
from neurocomp.circuit import converters
from neurocomp.circuit.assembly import Assembly, require_fitting
from neurocomp.circuit.circuit import Circuit, Role, Source, as_numbers
from neurocomp.circuit.converters import BUILT_IN, SHIFT
from neurocomp.circuit.draft import NO_WIRES
from neurocomp.circuit.graph import NONE, Bank, Kind, Wires
from neurocomp.circuit.naming import Naming
from neurocomp.circuit.reversal import reverse
from neurocomp.circuit.signal import Operand, Signal
from neurocomp.circuit.wiring import place_branch_points
from neurocomp.errors import CircuitError


class Builder:
    """Declare sources, combine them with NumPy's operators and the functions below, mark the results, then `build`."""

    sigmoid, tanh, relu, softplus = (BUILT_IN[name] for name in ("sigmoid", "tanh", "relu", "softplus"))
    exp, log, sqrt, sin, cos, atan = (BUILT_IN[name] for name in ("exp", "log", "sqrt", "sin", "cos", "atan"))
    abs, step, max, min = (BUILT_IN[name] for name in ("abs", "step", "max", "min"))
    converter = staticmethod(converters.define)

    def __init__(self, name: str = "circuit") -> None:
        self._name = name
        self._assembly = Assembly()
        self._naming = Naming(self._assembly.draft)
        self._sources: dict[str, Source] = {}
        self._outputs: list[str] = []
        self._loss: str | None = None

    def at_line(self, line: int) -> None:
        """Banks made from now on come from this line of a circuit file."""
        self._assembly.line = line

    def input(self, name: str, shape: int | Shape | None = None, value: ArrayLike | None = None) -> Signal:
        return self.source(Role.INPUT, name, shape, value)

    def target(self, name: str, shape: int | Shape | None = None, value: ArrayLike | None = None) -> Signal:
        return self.source(Role.TARGET, name, shape, value)

    def param(self, name: str, shape: int | Shape | None = None, value: ArrayLike | None = None) -> Signal:
        return self.source(Role.PARAM, name, shape, value)

    def source(self, role: Role, name: str, shape: int | Shape | None = None, value: Operand | None = None) -> Signal:
        """Named sources. Without a shape they take that of the value; a scalar value fills the shape."""
        if self._naming.versions.get(_checked(name)):
            raise CircuitError(f"The name '{name}' is already in use.")
        numbers = value.constant if isinstance(value, Signal) else 0.0 if value is None else value
        values = as_numbers(numbers, f"The value of '{name}'")  # type: ignore[arg-type]
        sizes = values.shape if shape is None else tuple(shape) if isinstance(shape, tuple | list) else (shape,)
        if not all(isinstance(size, int | np.integer) and size > 0 for size in sizes):
            raise CircuitError(f"The shape of '{name}' must be whole numbers above 0, not {list(sizes)}.")
        sizes = tuple(map(int, sizes))
        require_fitting(sizes)
        if values.shape not in ((), sizes):
            raise CircuitError(f"'{name}' has the shape {list(sizes)}, but its value has {list(values.shape)}.")
        values = np.full(sizes, values).ravel()
        bank = Bank(name, Kind.SOURCE, 0, sizes, values.size, self._assembly.line)
        automata = self._assembly.draft.add([bank], 0, NO_WIRES, values=values).reshape(sizes)
        if isinstance(value, Signal):
            self._assembly.hold(automata.ravel(), np.broadcast_to(value.cells, sizes).ravel())
        self._naming.record(name, automata, is_wire=True)
        self._sources[name] = Source(role, automata, value is not None)
        return Signal(self._assembly, automata)

    def signal(self, value: Operand) -> Signal:
        """A signal from numbers, or from nested lists of signals and numbers."""
        return self._assembly.signal(value)

    def name(self, name: str, value: Operand) -> Signal:
        """Names a value, which ends a sum. If the name is given again, its earlier values become ``name.0``, ..."""
        if _checked(name) in self._sources or name in self._outputs or name == self._loss:
            what = self._sources[name].role if name in self._sources else "loss" if name == self._loss else "output"
            raise CircuitError(f"The {what} '{name}' cannot be assigned again. Use another name.")
        signal = self.signal(value)
        self._naming.record(name, signal.cells, is_wire=True)
        return signal

    def label(self, label: str, value: Operand) -> Signal:
        """Like `name`, but only for the automata that compute the value: no wire can be looked up by it."""
        signal = self.signal(value)
        self._naming.record(_checked(label), signal.cells, is_wire=False)
        return signal

    def output(self, name: str, value: Operand | None = None) -> Signal:
        """Marks a value, or with no value an existing name, as an output."""
        signal = self._result(name, value)
        if name not in self._outputs:
            self._outputs.append(name)
        return signal

    def loss(self, name: str, value: Operand | None = None) -> Signal:
        """Marks a scalar, or with no value an existing name, as the loss."""
        if self._loss is not None:
            raise CircuitError(f"The circuit already has the loss '{self._loss}'. Add the two into one.")
        signal = self._result(name, value)
        if signal.size != 1:
            raise CircuitError(f"A loss is a scalar, but '{name}' has the shape {list(signal.shape)}. Use sum or mean.")
        self._loss = name
        return signal

    def sum(self, value: Operand, axis: int = -1) -> Signal:
        signal = self.signal(value)
        return self._assembly.total(signal.moved(axis, -1).cells) if signal.ndim or axis != -1 else signal

    def mean(self, value: Operand, axis: int = -1) -> Signal:
        signal = self._filled(value, axis, "mean")
        return self.sum(signal) / signal.shape[-1]

    def softmax(self, value: Operand, axis: int = -1) -> Signal:
        _, powers = self._shifted_powers(self._filled(value, axis, "softmax"))
        return (powers / self.sum(powers)[..., None]).moved(-1, axis)

    def logsumexp(self, value: Operand, axis: int = -1) -> Signal:
        shift, powers = self._shifted_powers(self._filled(value, axis, "logsumexp"))
        return shift + self.signal(self.log(self.sum(powers)))

    def concat(self, *parts: Operand, axis: int = 0) -> Signal:
        cells = [np.atleast_1d(self.signal(part).cells) for part in parts]
        require_fitting((int(np.sum([part.size for part in cells])),))
        try:
            return Signal(self._assembly, np.concatenate(cells, axis))
        except ValueError:
            shapes = ", ".join(str(list(part.shape)) for part in cells)
            raise CircuitError(f"Cannot join the shapes {shapes} along axis {axis}.") from None

    def grad(self, scalar: Operand, by: Signal) -> Signal:
        """The gradient as a signal: the dual is built into the forward cycle, so that any function of it can follow."""
        assembly, draft = self._assembly, self._assembly.draft
        entry, wanted = self.signal(scalar).cells, self.signal(by).cells
        if entry.size != 1:
            raise CircuitError(f"grad differentiates a scalar, but this has the shape {list(entry.shape)}.")
        if (wanted < 0).any():
            raise CircuitError("grad cannot differentiate by a constant. Make it an input or a param.")
        entries = Wires.of(assembly.automata(entry.ravel()))
        seed = assembly.automata(self.signal([1.0]).cells)
        known = draft.graph()
        graph, signals = reverse(known, entries, seed, wanted.ravel(), 0, "back")
        new, new_ports = slice(len(known), None), slice(len(known.writers), None)
        operands = Wires(graph.writers[new_ports], graph.signs[new_ports])
        draft.add(
            graph.banks[len(known.banks) :], graph.fan_ins[new], operands, graph.positions[new], graph.origins[new]
        )
        cells, signs = signals.at(wanted)
        gradient = Signal(assembly, np.where(cells == NONE, self.signal(0.0).cells, cells))
        return gradient.replaced(signs < 0, -gradient[signs < 0])

    def build(self) -> Circuit:
        if not self._outputs and self._loss is None:
            raise CircuitError("The circuit has no output and no loss. Mark one: output y = ...")
        wires = {name: Wires.of(self._named_automata(name, cells)) for name, cells in self._naming.wires().items()}
        graph = replace(self._assembly.draft.graph(), banks=self._naming.banks())
        circuit = Circuit(graph, self._sources, wires, tuple(self._outputs), self._loss, name=self._name)
        return replace(circuit, folded=self._assembly.folded()).renumbered(*place_branch_points(graph))

    def _named_automata(self, name: str, cells: Indices) -> Indices:
        """Named constants get sources too, so that every name can be read and shown."""
        if cells.size and cells.min() < 0:
            return self.label(name, Signal(self._assembly, self._assembly.automata(cells))).cells
        return cells

    def _result(self, name: str, value: Operand | None) -> Signal:
        if value is not None:
            return self.name(name, value)
        if not self._naming.versions.get(name):
            raise CircuitError(f"'{name}' has not been given a value.")
        return Signal(self._assembly, self._naming.versions[name][-1])

    def _filled(self, value: Operand, axis: int, function: str) -> Signal:
        """With the axis last."""
        signal = self.signal(value)
        if not signal.ndim or not signal.moved(axis, -1).shape[-1]:
            raise CircuitError(f"{function} needs an array with elements, but this has the shape {list(signal.shape)}.")
        return signal.moved(axis, -1)

    def _shifted_powers(self, signal: Signal) -> tuple[Signal, Signal]:
        """The maximum m over the last axis, found by a tree of neighbours, and exp(signal - m)."""
        largest = signal
        while (count := largest.shape[-1]) > 1:
            pairs = SHIFT(largest[..., 0 : count - 1 : 2], largest[..., 1::2])
            largest = self.concat(pairs, largest[..., count - count % 2 :], axis=-1)
        return largest[..., 0], self.exp(signal - largest)


def _checked(name: object) -> str:
    if not isinstance(name, str) or not name:
        raise CircuitError(f"A name must be text that is not empty, not {name!r}.")
    return name
