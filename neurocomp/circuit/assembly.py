"""How operators on signals become banks of automata."""

from math import prod

import numpy as np

from neurocomp import limits
from neurocomp.arrays import Floats, Indices, Mask, Shape
from neurocomp.circuit.circuit import as_numbers
from neurocomp.circuit.constants import Constants, Folded
from neurocomp.circuit.converters import DIVIDE, MULTIPLY, POWER, Converter, constant_power
from neurocomp.circuit.draft import NO_WIRES, Draft
from neurocomp.circuit.graph import Bank, Kind, Wires
from neurocomp.circuit.signal import Addends, Operand, Signal
from neurocomp.errors import CircuitError


class Assembly:
    """The banks made so far. Arithmetic on constants alone is done at once, and makes none."""

    def __init__(self) -> None:
        self.draft = Draft()
        self.line = 0
        self.known = Constants()
        self._folded_sources = [np.empty((2, 0), np.int64)]

    def signal(self, value: Operand) -> Signal:
        """A signal from a signal, numbers, or nested lists of both."""
        if isinstance(value, Signal):
            if value.assembly is not self:
                raise CircuitError("This signal belongs to another builder.")
            return value
        if isinstance(value, list | tuple) and not all(isinstance(item, int | float) for item in value):
            items = [self.signal(item).cells for item in value]
            if len({item.shape for item in items}) > 1:
                shapes = " and ".join(dict.fromkeys(str(list(item.shape)) for item in items))
                raise CircuitError(f"The items of a list must have one shape, but these have {shapes}.")
            require_fitting((len(items), *items[0].shape))
            return Signal(self, np.stack(items))
        return Signal(self, self.known.written(as_numbers(value, "A constant")))

    def constants(self, cells: Indices) -> Floats:
        return np.asarray(self.known.values[~cells])

    def hold(self, automata: Indices, cells: Indices) -> None:
        """Notes that these sources hold these constants."""
        if (is_folded := self.known.is_folded[~cells]).any():
            self._folded_sources.append(np.stack([automata[is_folded], ~cells[is_folded]]))

    def folded(self) -> Folded | None:
        automata, numbers = np.concatenate(self._folded_sources, axis=1)
        return Folded(self.known, automata, numbers) if len(automata) else None

    def automata(self, cells: Indices) -> Indices:
        """The cells with a new source in place of each constant."""
        constant = cells < 0
        if count := int(np.count_nonzero(constant)):
            bank = Bank("const", Kind.SOURCE, 0, (count,) if count > 1 else (), count, self.line)
            held, cells = cells[constant], cells.copy()
            cells[constant] = self.draft.add([bank], 0, NO_WIRES, values=self.constants(held))
            self.hold(cells[constant], held)
        return cells

    def add(self, left: Operand, right: Operand, sign: int = 1) -> Signal:
        a, b = self.signal(left), self.signal(right)
        shape = _common_shape(a.shape, b.shape)
        if a.addends is None and b.addends is None and (a.cells < 0).all() and (b.cells < 0).all():
            pairs = self._side_by_side(a, b).reshape(-1, 2)
            return Signal(self, self.known.folded(np.array([1, sign]), pairs).reshape(shape))
        # A written sum on the right is in brackets, which ask for it to be added up first.
        last = self._addends(b, shape, keep_open=b.addends is not None and b.addends.earlier is None)
        return Signal(self, Addends(last.cells, sign * last.sign, self._addends(a, shape, keep_open=True)))

    def subtract(self, left: Operand, right: Operand) -> Signal:
        return self.add(left, right, -1)

    def negative(self, operand: Operand) -> Signal:
        signal = self.signal(operand)
        if signal.addends is None and (signal.cells < 0).all():
            return Signal(self, self.known.folded(np.array([-1]), signal.cells.reshape(-1, 1)).reshape(signal.shape))
        flipped = None
        for part in self._addends(signal, signal.shape, keep_open=True).in_order():
            flipped = Addends(part.cells, -part.sign, flipped)
        assert flipped
        return Signal(self, flipped)

    def total(self, cells: Indices) -> Signal:
        """The open sum over the last axis."""
        return Signal(self, Addends(cells, 1)) if cells.shape[-1] else self.signal(np.zeros(cells.shape[:-1]))

    def summators(self, addends: Addends) -> Indices:
        parts = addends.in_order()
        widths = [part.cells.shape[-1] for part in parts]
        self.draft.reserve(0, prod(addends.cells.shape[:-1]) * sum(widths))
        signs = np.repeat(np.array([part.sign for part in parts], np.int8), widths)
        operands = np.concatenate([part.cells for part in parts], axis=-1)
        return self._bank("sum", Kind.SUMMATOR, operands, signs)

    def multiply(self, left: Operand, right: Operand) -> Signal:
        return Signal(self, self._multipliers(self._side_by_side(left, right)))

    def matmul(self, left: Operand, right: Operand) -> Signal:
        a, b = self.signal(left).cells, self.signal(right).cells
        if not (a.ndim and b.ndim) or a.shape[-1] != b.shape[-min(b.ndim, 2)]:
            hint = "Use * for a scalar." if not (a.ndim and b.ndim) else "The inner sizes must be equal."
            raise CircuitError(f"Shapes {list(a.shape)} and {list(b.shape)} do not fit '@'. {hint}")
        if b.ndim > 1:
            b = b.swapaxes(-1, -2)
            if a.ndim > 1:
                a, b = a[..., :, None, :], b[..., None, :, :]
        return self.total(self.multiply(Signal(self, a), Signal(self, b)).cells)

    def divide(self, left: Operand, right: Operand) -> Signal:
        operands = self._side_by_side(left, right)
        by_constant = (operands[..., 1] < 0) & (operands[..., 0] >= 0)
        cells = self._converters(DIVIDE, operands, ~by_constant)
        if by_constant.any():
            reciprocals = operands[by_constant]
            if not self.constants(reciprocals[:, 1]).all():
                raise CircuitError("Division by the constant 0.")
            reciprocals[:, 0] = self.signal(1.0).cells
            operands[..., 1][by_constant] = self.known.folded(DIVIDE, reciprocals)
            cells = np.where(by_constant, self._multipliers(operands, by_constant), cells)
        return Signal(self, cells)

    def power(self, left: Operand, right: Operand) -> Signal:
        operands = self._side_by_side(left, right)
        fixed = (operands[..., 1] < 0) & (operands[..., 0] >= 0)
        cells = self._converters(POWER, operands, ~fixed)
        exponents = np.zeros(fixed.shape, np.intp)
        powers: dict[Converter, int] = {}
        distinct, places = np.unique(operands[fixed][:, 1], return_inverse=True)
        # Cells count downwards, so this is the order in which the exponents were made.
        numbers = [powers.setdefault(self._power(cell), len(powers)) for cell in distinct[::-1].tolist()]
        exponents[fixed] = np.array(numbers[::-1], np.intp)[places]
        for power, number in powers.items():
            chosen = fixed & (exponents == number)
            cells = np.where(chosen, self._converters(power, operands[..., :1], chosen), cells)
        return Signal(self, cells)

    def convert(self, converter: Converter, *operands: Operand) -> Signal:
        return Signal(self, self._converters(converter, self._side_by_side(*operands)))

    def _power(self, exponent: int) -> Converter:
        return constant_power(float(self.known.values[~exponent]), self.known.formula(exponent))

    def _multipliers(self, operands: Indices, where: Mask | None = None) -> Indices:
        return self._bank("mul", Kind.MULTIPLIER, operands, MULTIPLY, where)

    def _converters(self, converter: Converter, operands: Indices, where: Mask | None = None) -> Indices:
        word = "power" if converter.name.startswith("^") else converter.name
        return self._bank(word, Kind.CONVERTER, operands, converter, where)

    def _bank(
        self, word: str, kind: Kind, operands: Indices, how: Converter | Indices, where: Mask | None = None
    ) -> Indices:
        """Cells for the chosen elements, whose operands lie along the last axis: automata, or folded constants."""
        shape, fan_in = operands.shape[:-1], operands.shape[-1]
        operands = operands.reshape(-1, fan_in)
        cells = np.zeros(len(operands), np.int64)
        variable = operands.max(axis=1) >= 0 if fan_in > 2 else (operands[:, 0] >= 0) | (operands[:, -1] >= 0)
        built, folded = (
            (variable, ~variable) if where is None else (variable & where.ravel(), ~variable & where.ravel())
        )
        if np.count_nonzero(folded):
            cells[folded] = self.known.folded(how, operands[folded])
        if len(positions := built.nonzero()[0]):
            wires = Wires.of(self.automata(operands if len(positions) == len(cells) else operands[positions]))
            converter = None
            if not isinstance(how, Converter):
                wires.signs[:] = how
            elif kind == Kind.CONVERTER:
                converter = how
            bank = Bank(word, kind, 0, shape, len(positions), self.line, converter)
            cells[positions] = self.draft.add([bank], fan_in, wires, positions)
        return cells.reshape(shape)

    def _side_by_side(self, *operands: Operand) -> Indices:
        """The operands' cells, broadcast, along a new last axis."""
        signals = [self.signal(operand) for operand in operands]
        shape = _common_shape(signals[0].shape, signals[-1].shape)
        cells = np.empty((*shape, len(signals)), np.int32)
        for port, signal in enumerate(signals):
            cells[..., port] = signal.cells
        return cells

    def _addends(self, signal: Signal, shape: Shape, *, keep_open: bool) -> Addends:
        if keep_open and signal.addends is not None and signal.shape == shape:
            return signal.addends
        cells = signal.cells if signal.shape == shape else np.broadcast_to(signal.cells, shape)
        return Addends(cells[..., None], 1)


def require_fitting(shape: Shape) -> None:
    """Refuses an array that no circuit could hold."""
    limits.require_within(prod(shape), limits.AUTOMATA, f"elements in an array of shape {list(shape)}")
    limits.require_within(len(shape), limits.AXES, "axes in one array")


def _common_shape(a: Shape, b: Shape) -> Shape:
    if a == b or not b:
        return a
    try:
        shape = np.broadcast_shapes(a, b)
    except ValueError:
        raise CircuitError(f"Shapes {list(a)} and {list(b)} cannot be broadcast together.") from None
    require_fitting(shape)
    return shape
