"""From a table to the values of a circuit's sources."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from neurocomp.api.loading import load
from neurocomp.arrays import Floats
from neurocomp.circuit.circuit import Circuit, Role
from neurocomp.files.tables.layout import Layout
from neurocomp.files.tables.matching import Names, match
from neurocomp.files.tables.reading import as_table
from neurocomp.files.tables.table import Table


def read_data(
    data: Any, circuit: Any, *, target: Names = (), ignore: Names = (), columns: Mapping[str, str] | None = None
) -> dict[str, Floats]:
    """Each source's value for each row of a table, ready for `Emulator.run`."""
    table = as_table(data)
    return layout_for(table, load(circuit), target=target, ignore=ignore, columns=columns).values(table)


def layout_for(
    table: Table,
    reader: Any,
    *,
    target: Names = (),
    ignore: Names = (),
    columns: Mapping[str, str] | None = None,
    given: Iterable[str] = (),
) -> Layout:
    if isinstance(reader, Circuit) or reader.layout is None:
        return match(getattr(reader, "circuit", reader), table, target, ignore, columns, given)
    return reader.layout.adapted(table, reader.circuit.names(Role.TARGET), target, ignore, columns, given)
