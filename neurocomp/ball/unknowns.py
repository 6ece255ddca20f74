"""The unknowns of a problem: named arrays on the outside, one flat vector on the inside."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from math import prod

import numpy as np
from numpy.typing import ArrayLike

from neurocomp import limits
from neurocomp.arrays import Floats, Shape, subscript
from neurocomp.circuit.circuit import Circuit, fitted
from neurocomp.circuit.dual import wanted_names
from neurocomp.errors import CircuitError, OptionError, suggestion

Within = Mapping[str, tuple[ArrayLike, ArrayLike]]


class Unknowns:
    """The sources that `wrt` names or, by default, the parameters; in a circuit with none, the inputs."""

    def __init__(self, circuit: Circuit, wrt: str | Iterable[str] | None = None) -> None:
        self.shapes: dict[str, Shape] = {name: circuit.source(name).shape for name in wanted_names(circuit, wrt)}
        if not self.shapes:
            raise CircuitError("The circuit has no unknowns. Declare one: param x = 1")
        self.size = sum(map(prod, self.shapes.values()))
        limits.require_within(self.size, limits.UNKNOWNS, "unknowns")

    def named(self, vector: Floats) -> dict[str, Floats]:
        named, start = {}, 0
        for name, shape in self.shapes.items():
            named[name] = vector[start : start + prod(shape)].reshape(shape)
            start += prod(shape)
        return named

    def flat(self, named: Mapping[str, Floats]) -> Floats:
        return np.concatenate([np.ravel(named[name]) for name in self.shapes])

    def labels(self) -> list[str]:
        return [name + subscript(at, shape) for name, shape in self.shapes.items() for at in range(prod(shape))]

    def bounds(self, within: Within) -> tuple[Floats, Floats]:
        """The ends of a box, from those of whole arrays (``x``) and, overriding them, of elements (``x[0]``)."""
        if not isinstance(within, Mapping):
            raise OptionError('A box is a mapping from names to pairs, such as {"x": (-5, 5)}.')
        labels, ends = self.labels(), np.full((2, self.size), np.nan)
        arrays = self.named(np.arange(self.size))  # type: ignore[arg-type]
        elements = {label.replace(" ", ""): np.array(at) for at, label in enumerate(labels)}
        for name in sorted(within, key=lambda name: name not in arrays):
            places = arrays.get(name, elements.get(str(name).replace(" ", "")))
            if places is None:
                raise OptionError(f"The box names '{name}', which is no unknown.{suggestion(name, [*arrays, *labels])}")
            ends[:, places.astype(np.intp)] = _ends(name, within[name], places.shape)
        if len(missing := np.flatnonzero(np.isnan(ends[0]))):
            whole = next((name for name, places in arrays.items() if np.isin(places, missing).all()), None)
            name = whole or labels[missing[0]]
            raise OptionError(f"The box leaves out '{name}'. Every unknown needs its ends: --within {name}=LOW:HIGH")
        return ends[0], ends[1]


def _ends(name: str, pair: tuple[ArrayLike, ArrayLike], shape: Shape) -> tuple[Floats, Floats]:
    try:
        first, second = pair
    except (TypeError, ValueError):
        raise OptionError(f"The box needs a pair (low, high) for '{name}'.") from None
    low, high = (fitted(end, shape, f"An end of the box for '{name}'") for end in (first, second))
    if not ((abs(low) <= 1e300) & (abs(high) <= 1e300)).all():
        raise OptionError(f"The ends of the box for '{name}' must be finite, and no larger than 1e300.")
    if not (np.nextafter(low, np.inf) < np.nextafter(high, -np.inf)).all():
        raise OptionError(f"The low end of the box for '{name}' must be below its high end, by more than rounding.")
    return low, high
