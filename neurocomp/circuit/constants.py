"""The constants of a circuit, and how those that were not written were worked out.

The machine holds 1/3 or 0.1 * 3 as a rounded float. A proof needs the number that was meant, so it replays the folds.
"""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from neurocomp import limits
from neurocomp.arrays import Floats, Indices
from neurocomp.circuit.converters import Converter
from neurocomp.circuit.formula import Formula
from neurocomp.circuit.terms import Term, as_term
from neurocomp.errors import CircuitError


class Fold(NamedTuple):
    """Consecutive constants that were worked out from earlier ones."""

    first: int
    operands: Indices
    """For each of them: the numbers of its operands."""
    how: Converter | Indices
    """A function of the operands, or the signs with which they were added."""


class Constants:
    """Numbered as they are made. The cell of constant number k is ~k."""

    def __init__(self) -> None:
        self.values = np.empty(64)
        self.is_folded = np.zeros(64, bool)
        self.count = 0
        self.folds: list[Fold] = []

    def written(self, values: Floats) -> Indices:
        """Cells for numbers that stand for themselves."""
        start, end = self.count, self.count + values.size
        limits.require_within(end, limits.WIRES, "constants")
        if not np.isfinite(values).all():
            raise CircuitError(f"A constant is {values[~np.isfinite(values)].flat[0]}, but constants must be finite.")
        if end > len(self.values):
            self.values, self.is_folded = np.resize(self.values, 2 * end), np.resize(self.is_folded, 2 * end)
        self.values[start:end], self.is_folded[start:end], self.count = values.ravel(), False, end
        return ~np.arange(start, end).reshape(values.shape)

    def folded(self, how: Converter | Indices, operands: Indices) -> Indices:
        """Cells for a function, or a signed sum, of each row of cells."""
        values, first = self.values[~operands], self.count
        with np.errstate(all="ignore"):
            cells = self.written(how(*values.T) if isinstance(how, Converter) else np.cumsum(values * how, 1)[:, -1])
        if not isinstance(how, Converter) and not self.is_folded[~operands].any():
            are_small_wholes = (values % 1 == 0).all() and np.abs(values).max(initial=0) < 1e15 / len(how)
            if len(how) == 1 or are_small_wholes:
                return cells
        self.folds.append(Fold(first, ~operands, how))
        self.is_folded[first : self.count] = True
        return cells

    def term(self, cell: int) -> Term:
        """A constant as an expression of written numbers, for use inside a converter. It has the same float value."""
        terms: dict[int, Term] = {}
        pending = [~cell]
        while pending:
            if not self.is_folded[number := pending[-1]]:
                terms[pending.pop()] = as_term(self.values[number])
                continue
            first, operands, how = self.folds[bisect_right(self.folds, number, key=lambda fold: fold.first) - 1]
            needed = operands[number - first].tolist()
            if missing := [operand for operand in needed if operand not in terms]:
                pending += missing
                continue
            parts = [terms[operand] for operand in needed]
            if isinstance(how, Converter):
                terms[pending.pop()] = how(*parts)
            else:
                head, *rest = (part if sign > 0 else -part for part, sign in zip(parts, how, strict=True))
                terms[pending.pop()] = sum(rest, head)
        return terms[~cell]

    def formula(self, cell: int) -> Formula | None:
        """The same as a formula of no arguments, if the constant was worked out."""
        return Formula.trace(lambda: self.term(cell), 0) if self.is_folded[~cell] else None


class Folded(NamedTuple):
    """The sources whose values were worked out while building."""

    constants: Constants
    automata: Indices
    numbers: Indices
    """For each of them: which constant it holds."""
