"""From a table to the values of a circuit's sources."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from neurocomp.api.loading import Loadable
from neurocomp.api.readers import opened
from neurocomp.arrays import Floats
from neurocomp.circuit.circuit import Circuit
from neurocomp.errors import DataError, suggestion
from neurocomp.files.model.model import Model
from neurocomp.files.tables.layout import Layout
from neurocomp.files.tables.matching import Names, match, require_fed_once
from neurocomp.files.tables.reading import as_table
from neurocomp.files.tables.table import Table


def read_data(
    data: Any,
    circuit: Loadable | Model,
    *,
    target: Names = (),
    ignore: Names = (),
    columns: Mapping[str, str] | None = None,
) -> dict[str, Floats]:
    """Each source's value for each row of a table, ready for `Emulator.run`.

    `data` is a table's file, a DataFrame or a mapping of columns. The keywords are the command line's options. For a
    trained model, the columns are found by the names that they had in training, and are scaled as they were then.
    """
    if not isinstance(columns, Mapping | None):
        raise DataError(f"columns takes a mapping such as {{'x[0]': 'height'}}, not {type(columns).__name__}.")
    return Intake(as_table(data), opened(circuit), target=target, ignore=ignore, columns=columns).values


class Intake:
    """A table as one circuit or model takes it. The sources in `given` get their values elsewhere."""

    def __init__(
        self,
        table: Table,
        reader: Circuit | Model,
        *,
        target: Names = (),
        ignore: Names = (),
        columns: Mapping[str, str] | None = None,
        given: Iterable[str] = (),
    ) -> None:
        self.table = table
        self._model = reader if isinstance(reader, Model) and reader.layout else None
        if not (self._model and self._model.layout):
            circuit = reader.circuit if isinstance(reader, Model) else reader
            self.layout = match(circuit, table, target, ignore, columns, given)
            return
        trained, inputs = self._model.layout, set(self._model.input_headers)
        targets = {field.header: field.source for field in trained.fields if field.header not in inputs}
        self.table = _as_in_training(table, trained, list(targets), target, ignore, columns or {})
        self.layout = trained.within(self.table, optional=targets.values())
        require_fed_once(self.layout.shapes, given, table)

    @cached_property
    def values(self) -> dict[str, Floats]:
        return (self._model or self.layout).values(self.table)


def _as_in_training(
    table: Table, trained: Layout, targets: list[str], target: Names, ignore: Names, columns: Mapping[str, str]
) -> Table:
    """The table with the headers that a model knows. `columns` maps those to the table's own."""
    known = [field.header for field in trained.fields]
    for header in columns.keys() - known:
        raise DataError(
            f"A model's --column takes a header that it was trained on, not '{header}'.{suggestion(header, known)}"
        )
    renamed = {table.column(own): header for header, own in columns.items()}
    if chosen := table.pick(target):
        if len(chosen) != len(targets):
            raise DataError(f"--target names {len(chosen)} columns, but the model was trained on {len(targets)}.")
        renamed |= dict(zip(chosen, targets, strict=True))
    displaced = {table.find(header) for header in renamed.values()} - renamed.keys()
    kept = table.without([*table.pick(ignore), *filter(None, displaced)])
    return kept.renamed(renamed.get(column, column.header) for column in kept.columns)
