"""Signals: arrays of wires in a circuit that is being built, with NumPy's operators."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neurocomp.arrays import Floats, Indices, Shape
from neurocomp.circuit.converters import BUILT_IN, Converter
from neurocomp.circuit.habits import Symbolic
from neurocomp.errors import CircuitError

if TYPE_CHECKING:
    from neurocomp.circuit.assembly import Assembly


class Addends(NamedTuple):
    """A sum that may yet grow: cells along a last axis, all with one sign, after the earlier addends."""

    cells: Indices
    sign: int
    earlier: Addends | None = None

    def in_order(self) -> list[Addends]:
        parts, part = [], self
        while part.earlier is not None:
            parts.append(part)
            part = part.earlier
        return [part, *reversed(parts)]


class Signal(Symbolic):
    """An array of cells. A cell is the number of an automaton or, if negative, stands for a constant.

    A sum stays open until something other than a sum reads it, so that ``a + b - c`` is one summator.
    """

    __slots__ = ("_cells", "addends", "assembly", "shape")

    def __init__(self, assembly: Assembly, content: Indices | Addends) -> None:
        self.assembly = assembly
        self.addends = content if isinstance(content, Addends) else None
        self._cells = np.asarray(content.cells[..., 0] if isinstance(content, Addends) else content)
        self.shape: Shape = self._cells.shape

    @property
    def cells(self) -> Indices:
        """Reading them ends an open sum."""
        if self.addends is not None:
            self._cells, self.addends = self.assembly.summators(self.addends), None
        return self._cells

    @property
    def constant(self) -> Floats | None:
        """The values, if they depend on no source."""
        return self.assembly.constants(self.cells) if np.all(self.cells < 0) else None

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def T(self) -> Signal:
        return self.transpose()

    def transpose(self, axes: Shape | None = None) -> Signal:
        try:
            return Signal(self.assembly, self.cells.transpose(axes))
        except (ValueError, TypeError):
            raise CircuitError(f"The axes {axes} are not an order of those of {list(self.shape)}.") from None

    def reshape(self, *shape: int | Shape) -> Signal:
        sizes = np.ravel(shape).tolist()
        try:
            return Signal(self.assembly, self.cells.reshape(sizes))
        except (ValueError, TypeError):
            raise CircuitError(f"Cannot reshape {list(self.shape)} into {sizes}.") from None

    def replaced(self, index: Any, value: Operand) -> Signal:
        """A copy in which the elements at `index` are `value`."""
        cells, new = self.cells.copy(), self.assembly.signal(value).cells
        place = self[index].shape
        try:
            cells[index] = new
        except ValueError:
            raise CircuitError(f"A value of shape {list(new.shape)} does not fit into {list(place)}.") from None
        return Signal(self.assembly, cells)

    def moved(self, axis: int | list[int], to: int | list[int]) -> Signal:
        """With an axis, or several, in another place."""
        try:
            return Signal(self.assembly, np.moveaxis(self.cells, axis, to))
        except (ValueError, TypeError, OverflowError):
            raise CircuitError(f"A value of shape {list(self.shape)} has no axis {axis}.") from None

    def like(self, value: Operand) -> Signal:
        return self.assembly.signal(value)

    def convert(self, converter: Converter, *operands: Operand) -> Signal:
        return self.assembly.convert(converter, *operands)

    def __repr__(self) -> str:
        return f"<Signal of shape {list(self.shape)}>"

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a scalar signal has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Signal]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: Any) -> Signal:
        try:
            return Signal(self.assembly, self.cells[index])
        except (IndexError, TypeError, ValueError) as error:
            raise CircuitError(f"Bad index into a value of shape {list(self.shape)}: {error}.") from None

    def __add__(self, other: Operand) -> Signal:
        return self.assembly.add(self, other)

    def __radd__(self, other: Operand) -> Signal:
        return self.assembly.add(other, self)

    def __sub__(self, other: Operand) -> Signal:
        return self.assembly.subtract(self, other)

    def __rsub__(self, other: Operand) -> Signal:
        return self.assembly.subtract(other, self)

    def __mul__(self, other: Operand) -> Signal:
        return self.assembly.multiply(self, other)

    def __rmul__(self, other: Operand) -> Signal:
        return self.assembly.multiply(other, self)

    def __truediv__(self, other: Operand) -> Signal:
        return self.assembly.divide(self, other)

    def __rtruediv__(self, other: Operand) -> Signal:
        return self.assembly.divide(other, self)

    def __pow__(self, other: Operand) -> Signal:
        return self.assembly.power(self, other)

    def __rpow__(self, other: Operand) -> Signal:
        return self.assembly.power(other, self)

    def __matmul__(self, other: Operand) -> Signal:
        return self.assembly.matmul(self, other)

    def __rmatmul__(self, other: Operand) -> Signal:
        return self.assembly.matmul(other, self)

    def __neg__(self) -> Signal:
        return self.assembly.negative(self)

    def __pos__(self) -> Signal:
        return self

    def __abs__(self) -> Signal:
        return self.convert(BUILT_IN["abs"], self)


Operand = Signal | ArrayLike | list[Any] | tuple[Any, ...]
