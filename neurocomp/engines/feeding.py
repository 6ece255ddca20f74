"""From the values that a caller gives to a page that an engine can run."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neurocomp.arrays import Floats
from neurocomp.circuit.circuit import Circuit, Role, fitted, named
from neurocomp.circuit.graph import Wires
from neurocomp.errors import DataError, suggestion


class Feed(NamedTuple):
    values: dict[str, Floats]
    varying: tuple[str, ...]
    rows: int | None
    """None if no value has an axis of rows."""
    absent_targets: tuple[str, ...]

    def at(self, rows: slice | int) -> "Feed":
        """Some of the rows, or one with no axis of rows."""
        part = {name: np.asarray(self.values[name][rows]) for name in self.varying}
        if part and isinstance(rows, slice):
            return self.changed(part)._replace(rows=len(part[self.varying[0]]))
        return self.changed(part)._replace(varying=(), rows=None)

    def changed(self, values: Mapping[str, Floats]) -> "Feed":
        return self._replace(values={**self.values, **values})


def feed(circuit: Circuit, given: Mapping[str, ArrayLike]) -> Feed:
    values = {name: circuit.fit(name, value, rows=True) for name, value in named(given, "Values").items()}
    varying = tuple(n for n, source in circuit.sources.items() if n in values and values[n].shape != source.shape)
    counts = {name: len(values[name]) for name in varying}
    if len(set(counts.values())) > 1:
        listed = ", ".join(f"'{name}' has {count}" for name, count in counts.items())
        raise DataError(f"The sources have different numbers of rows: {listed}.")
    if 0 in counts.values():
        raise DataError(f"'{varying[0]}' has no rows.")
    # A target's own value belongs to the circuit's own example, so it says nothing about a page of other inputs.
    new_examples = any(circuit.sources[name].role == Role.INPUT for name in varying)
    targets = circuit.names(Role.TARGET)
    lacks_targets = new_examples and not values.keys() & set(targets)
    absent = tuple(n for n in targets if n not in values and (lacks_targets or not circuit.sources[n].has_value))
    for name, source in circuit.sources.items():
        if not (source.has_value or name in values or name in absent):
            circuit.value(name)
    return Feed(values, varying, next(iter(counts.values()), None), absent)


def directions(wanted: Mapping[str, Wires], along: Mapping[str, ArrayLike], rows: int | None) -> dict[str, Floats]:
    """The vector that back-back is fed: `along`, and 0 for the names that it leaves out."""
    for name in named(along, "Directions"):
        if name not in wanted:
            raise DataError(
                f"'{name}' is given a direction, but no derivative is taken by it.{suggestion(name, wanted)}"
            )
    vector = {
        name: fitted(along.get(name, 0.0), wires.shape, f"The direction of '{name}'", rows=rows is not None)
        for name, wires in wanted.items()
    }
    for name, value in vector.items():
        if value.shape != wanted[name].shape and len(value) != rows:
            raise DataError(f"The direction of '{name}' has {len(value)} rows, but the page has {rows}.")
    return vector
