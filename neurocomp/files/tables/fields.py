"""How columns fill sources: a number or a choice of two takes one element, and other labels take one each."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import prod

import numpy as np

from neurocomp.arrays import Shape
from neurocomp.errors import DataError
from neurocomp.files.tables.column import Column
from neurocomp.files.tables.layout import Field, listed
from neurocomp.files.tables.table import Table


def own_field(column: Column, source: str = "", start: int = 0, *, as_labels: bool = False) -> Field:
    """The column as its own cells would have it."""
    labels = column.labels() if as_labels or column.is_yes_no or not column.is_numeric else ()
    return Field(column.header, source, start, labels, one_hot=len(labels) not in (0, 2))


def total_width(columns: Sequence[Column]) -> int:
    return sum(own_field(column).width for column in columns)


def class_field(column: Column, source: str, classes: int) -> Field:
    """One column for a whole vector: whole numbers index it, and text is sorted."""
    if column.is_numeric and not column.is_yes_no:
        numbers = column.numbers()
        if (wrong := ~np.isin(numbers, np.arange(classes))).any():
            row = int(np.argmax(wrong))
            raise column.fault(
                row,
                f"{numbers[row]:g} is not a class from 0 to {classes - 1}. One column for the {classes} elements of "
                f"'{source}' must hold classes; to feed numbers, give it {classes} columns.",
            )
        return Field(column.header, source, 0, tuple(map(str, range(classes))), one_hot=True)
    labels = column.labels()
    # With fewer labels than elements, nothing says which element belongs to which.
    if len(labels) != classes:
        raise DataError(
            f"The column '{column.header}' has {len(labels)} labels ({listed(labels)}), but '{source}' has {classes} "
            f"elements. Give every class a row, or write the classes as numbers from 0 to {classes - 1}."
        )
    return Field(column.header, source, 0, labels, one_hot=True)


def fill(
    columns: Sequence[Column],
    shapes: Mapping[str, Shape],
    table: Table | None = None,
    context: str = "",
    *,
    are_targets: bool = False,
) -> list[Field]:
    """The columns feed the sources in order, and must fill them exactly."""
    sizes = {name: prod(shape) for name, shape in shapes.items()}
    if are_targets and len(columns) == len(sizes):
        return [
            class_field(column, name, size) if size > 1 else fill([column], {name: shapes[name]}, table)[0]
            for column, (name, size) in zip(columns, sizes.items(), strict=True)
        ]
    unplaced = [own_field(column) for column in columns]
    fields = []
    remaining = iter(unplaced)
    for name, size in sizes.items():
        start = 0
        while start < size and (field := next(remaining, None)):
            fields.append(field._replace(source=name, start=start))
            start += field.width
        if start != size:
            raise _misfit(unplaced, shapes, table, context)
    if len(fields) < len(unplaced):
        raise _misfit(unplaced, shapes, table, context)
    return fields


def _misfit(fields: list[Field], shapes: Mapping[str, Shape], table: Table | None, context: str) -> DataError:
    needed, offered = sum(map(prod, shapes.values())), sum(field.width for field in fields)
    sources = listed(name + (str(list(shape)) if shape else "") for name, shape in shapes.items()) or "no source"
    texts = [
        f" '{f.header}' holds text, so it gives a value for each of its {f.width} labels." for f in fields if f.one_hot
    ]
    return DataError(
        f"The circuit needs {needed} value{'s' * (needed != 1)} a row for {sources}, but "
        f"{f'{table.name!r}' if table else 'the table'} gives {offered}"
        f"{f', from {listed(field.header for field in fields)}' if fields else ''}{context}.{''.join(texts[:3])} "
        "Choose the columns with --ignore, --target or --column SOURCE=HEADER."
    )
