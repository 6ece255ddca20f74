"""What is checked: a scalar E of a circuit, at given values, differentiated by given names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import fsum
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats, Shape
from neurocomp.circuit.circuit import Circuit, Role
from neurocomp.verify.evaluation import Trace, by_row
from neurocomp.verify.precise import Reals, reals

Arrays = Mapping[str, Floats]
Figures = Sequence[Arrays]
"""By order: E under its name, then the gradient, then back-back."""

ORDER_WORDS = ("", "grad", "back_back")


@dataclass(frozen=True)
class Problem:
    circuit: Circuit
    """The forward cycle alone."""
    values: Arrays
    rows: int | None
    weights: Arrays
    """E is the sum of these wires, each element times its weight. For a loss, that is the loss times 1."""
    wrt: tuple[str, ...]
    order: int
    along: Arrays | None
    decay: float = 0.0
    notes: tuple[str, ...] = ()
    """What had to be chosen, for the report."""

    @property
    def objective(self) -> str:
        names = list(self.weights)
        is_plain = len(names) == 1 and self.weights[names[0]].tolist() in (1, [1])
        return names[0] if is_plain else "Σ μ·output"

    def shape(self, name: str) -> Shape:
        """Of a derivative by this name, which keeps its rows unless it is by a source that the page shares."""
        own = self.circuit.wires[name].shape
        is_shared = name in self.circuit.sources and (name not in self.values or self.values[name].shape == own)
        return own if self.rows is None or is_shared else (self.rows, *own)

    def has_rows(self, name: str) -> bool:
        return self.shape(name) != self.circuit.wires[name].shape

    def by_row(self, name: str, array: Floats, rows: slice) -> Floats:
        return by_row(array, self.circuit.wires[name].shape, rows)

    def total(self, trace: Trace, circuit: Circuit | None = None) -> Reals:
        """E for each variant of a trace (of another form of the `circuit`), summed over its rows, without the decay."""
        parts = (
            trace.read((circuit or self.circuit).wires[name]) * reals(self.by_row(name, weights, trace.rows))
            for name, weights in self.weights.items()
        )
        return np.asarray(sum(part.sum(axis=(0, 2)) for part in parts))

    def decay_figures(self, direction: Arrays) -> Figures:
        """What decay/2 · Σ α² adds."""
        if not self.decay:
            return [{}, {}, {}]
        held = {
            n: self.values[n] if n in self.values else self.circuit.value(n) for n in self.circuit.names(Role.PARAM)
        }
        return [
            {self.objective: np.asarray(self.decay / 2 * sum(np.sum(value**2) for value in held.values()))},
            {name: self.decay * value for name, value in held.items()},
            {name: self.decay * value for name, value in direction.items() if name in held},
        ]


class Probe(NamedTuple):
    """One number to compare: a weighted sum of the elements of one order. It may be a single element."""

    order: int
    label: str
    weights: Arrays

    @property
    def is_single(self) -> bool:
        return sum(map(np.count_nonzero, self.weights.values())) == 1

    def of(self, figures: Figures) -> float:
        terms = self._terms(figures)
        return fsum(terms) if np.isfinite(abs(terms).sum()) else float(terms.sum())

    def size(self, figures: Figures) -> float:
        """How large the sum typically is, even if its terms happen to cancel."""
        return float(np.hypot.reduce(abs(self._terms(figures)), initial=0.0))

    def _terms(self, figures: Figures) -> Floats:
        arrays = figures[self.order]
        terms = [arrays[n][w != 0] * w[w != 0] for n, w in self.weights.items() if n in arrays]
        return np.concatenate([[], *terms])
