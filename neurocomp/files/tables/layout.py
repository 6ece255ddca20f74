"""Which column feeds which source, and how its cells become numbers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import groupby
from math import prod
from typing import Any, NamedTuple

import numpy as np

from neurocomp import limits
from neurocomp.arrays import Floats, Shape, subscript
from neurocomp.errors import DataError, suggestion
from neurocomp.files.tables.column import Column
from neurocomp.files.tables.table import Table, numbered

_MOST_LINES = 12


class Field(NamedTuple):
    header: str
    source: str
    start: int
    """The flat position in the source of the first element that it feeds."""
    labels: tuple[str, ...] = ()
    """None for numbers. Unless they are one-hot, the first is 0 and the second is 1."""
    one_hot: bool = False

    @property
    def width(self) -> int:
        return len(self.labels) if self.one_hot else 1

    def encode(self, column: Column, into: Floats) -> None:
        if self.one_hot:
            into[np.arange(len(column)), self.start + column.codes(self.labels)] = 1
        else:
            into[:, self.start] = column.codes(self.labels) if self.labels else column.numbers()


@dataclass(frozen=True)
class Layout:
    fields: tuple[Field, ...]
    shapes: Mapping[str, Shape]
    headers: tuple[str, ...] = ()
    """Of the table for which it was made, those that are left out too."""
    notes: tuple[str, ...] = ()

    def values(self, table: Table, optional: Iterable[str] = ()) -> dict[str, Floats]:
        """Each source's value for each row. An optional source is left out if the table has none of its columns."""
        layout = self.within(table, optional)
        size = table.rows * sum(map(prod, layout.shapes.values()))
        limits.require_within(size, limits.TABLE_VALUES, f"values for '{table.name}'")
        flat = {source: np.zeros((table.rows, prod(shape))) for source, shape in layout.shapes.items()}
        for field in layout.fields:
            field.encode(table.column(field.header), flat[field.source])
        return {source: flat[source].reshape(table.rows, *shape) for source, shape in layout.shapes.items()}

    def within(self, table: Table, optional: Iterable[str] = ()) -> Layout:
        """This layout as it applies to another table, with that table's headers."""
        optional = set(optional)
        named = self._named(table, optional)
        headers = dict(zip(named.columns, table.headers, strict=True))
        found = {field: named.find(field.header) for field in self.fields}
        absent = optional - {field.source for field, column in found.items() if column is not None}
        fields = []
        for field, column in found.items():
            if column is not None:
                fields.append(field._replace(header=headers[column]))
            elif field.source not in absent:
                others = [header for header in table.headers if header not in self.headers]
                raise DataError(f"'{table.name}' has no column '{field.header}'.{suggestion(field.header, others)}")
        shapes = {source: shape for source, shape in self.shapes.items() if source not in absent}
        return Layout(tuple(fields), shapes, table.headers, (table.summary,))

    def labels_of(self, source: str) -> tuple[str, ...]:
        """The classes, if one column of labels feeds this source."""
        fields = [field for field in self.fields if field.source == source]
        return fields[0].labels if len(fields) == 1 else ()

    def describe(self) -> str:
        runs = groupby(self.fields, lambda field: (field.source, field.labels and field.header))
        pairs = [self._describe_run(list(run)) for _, run in runs]
        width = max((len(fed) for fed, _ in pairs), default=0)
        lines = [f"  {fed.ljust(width)} <- {columns}" for fed, columns in pairs]
        if len(lines) > _MOST_LINES:
            lines[_MOST_LINES - 2 : -1] = [f"  ... {len(lines) - _MOST_LINES + 1} more"]
        used = {field.header for field in self.fields}
        unused = [header for header in self.headers if header not in used]
        return "\n".join([*self.notes, *lines, *([f"  not used: {listed(unused)}"] if unused else [])])

    def to_json(self) -> dict[str, Any]:
        return {
            "fields": [field._asdict() | {"labels": list(field.labels)} for field in self.fields],
            "shapes": {name: list(shape) for name, shape in self.shapes.items()},
            "headers": list(self.headers),
        }

    @staticmethod
    def from_json(stored: Mapping[str, Any]) -> Layout:
        return Layout(
            tuple(Field(**field | {"labels": tuple(field["labels"])}) for field in stored["fields"]),
            {name: tuple(shape) for name, shape in stored["shapes"].items()},
            tuple(stored["headers"]),
        )

    def _named(self, table: Table, optional: set[str]) -> Table:
        """Where either table has no header, the columns go by their order."""
        if not (_is_nameless(table.headers) or _is_nameless(self.headers)) or table.headers == self.headers:
            return table
        spare = {field.header for field in self.fields if field.source in optional}
        without_spare = [header for header in self.headers if header not in spare]
        # If columns were left out too, a shorter table might lack those and not the optional ones.
        all_are_used = len({field.header for field in self.fields}) == len(self.headers)
        if len(table.columns) == len(self.headers):
            return table.renamed(self.headers)
        if len(table.columns) == len(without_spare) and all_are_used:
            return table.renamed(without_spare)
        raise DataError(
            f"With no header to go by, '{table.name}' needs the {len(self.headers)} columns of the original table, "
            f"in order ({listed(self.headers)}), but it has {len(table.columns)}."
        )

    def _describe_run(self, run: list[Field]) -> tuple[str, str]:
        first, shape = run[0], self.shapes[run[0].source]
        end = run[-1].start + run[-1].width
        fed = first.source
        if end - first.start < prod(shape):
            fed += subscript(first.start, shape) + (f"..{subscript(end - 1, shape)}" if end - first.start > 1 else "")
        if first.one_hot:
            return fed, f"{first.header} (one-hot: {listed(first.labels)})"
        if first.labels:
            return fed, f"{first.header} ({', '.join(f'{label} = {code}' for code, label in enumerate(first.labels))})"
        return fed, listed([field.header for field in run])


def listed(names: Iterable[str]) -> str:
    all_names = list(names)
    return ", ".join(all_names if len(all_names) <= 8 else [*all_names[:3], "...", all_names[-1]])


def _is_nameless(headers: tuple[str, ...]) -> bool:
    return bool(headers) and all(header == numbered(place) for place, header in enumerate(headers))
