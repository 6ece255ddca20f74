"""The rows on which the testbench tries a chip."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neurocomp.arrays import Floats, Shape
from neurocomp.circuit.circuit import Circuit, Role
from neurocomp.engines.feeding import directions, feed
from neurocomp.errors import DataError

ROWS_WITHOUT_DATA = 16

Rows = Mapping[str, Floats]
"""Arrays by name, each with a leading axis of rows."""


class Page(NamedTuple):
    rows: int
    values: Rows
    """For every source but the params."""
    along: Rows | None = None


class Trial(NamedTuple):
    whole: Page
    is_random: bool = False
    """No rows were given, so the circuit's own row is followed by random ones."""
    absent_targets: tuple[str, ...] = ()

    def directed(self, circuit: Circuit, wrt: tuple[str, ...], along: Mapping[str, ArrayLike]) -> "Trial":
        wires = {name: circuit.wire(name) for name in wrt}
        vector = directions(wires, along, None if self.is_random else self.whole.rows)
        spread = {name: _spread(value, self.whole.rows, wires[name].shape) for name, value in vector.items()}
        return self._replace(whole=self.whole._replace(along=spread))

    def pages(self, size: int, rows: int, *, first_alone: bool) -> Iterator[Page]:
        """The first `rows`, cut into pages."""
        _, values, along = self.whole
        starts = [0, *range(1, rows, size)] if first_alone else [*range(0, rows, size)]
        for start, stop in zip(starts, [*starts[1:], rows], strict=True):
            yield Page(stop - start, _cut(values, start, stop), along and _cut(along, start, stop))


def trial_for(circuit: Circuit, values: Mapping[str, ArrayLike], rows: int | None, seed: int) -> Trial:
    """`values` are for sources other than params. `rows` is how many to make up, if they have none."""
    sources = {name: source for name, source in circuit.sources.items() if source.role != Role.PARAM}
    given = {name: circuit.fit(name, value, rows=True) for name, value in values.items()}
    if any(value.shape != sources[name].shape for name, value in given.items()):
        fed = feed(circuit, given)
        assert fed.rows
        if rows and rows > fed.rows:
            raise DataError(f"The testbench is to have {rows:,} rows, but there are only {fed.rows:,}.")
        held = {name: given.get(name, circuit.graph.values[source.automata]) for name, source in sources.items()}
        table = {name: _spread(value, fed.rows, sources[name].shape) for name, value in held.items()}
        return Trial(Page(fed.rows, table), absent_targets=fed.absent_targets)

    count, random = rows or (ROWS_WITHOUT_DATA if sources else 1), np.random.default_rng(seed)
    table = {name: random.uniform(-1, 1, (count, *source.shape)) for name, source in sources.items()}
    for name, source in sources.items():
        if name in given or source.has_value:
            table[name][0] = given[name] if name in given else circuit.value(name)
    return Trial(Page(count, table), is_random=True)


def _spread(value: Floats, rows: int, shape: Shape) -> Floats:
    return np.broadcast_to(value, (rows, *shape))


def _cut(arrays: Rows, start: int, stop: int) -> Rows:
    return {name: array[start:stop] for name, array in arrays.items()}
