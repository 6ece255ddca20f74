"""How columns fill sources: a number or a choice of two takes one element, and other labels take one each."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Shape
from neurocomp.errors import DataError
from neurocomp.files.tables.column import Column
from neurocomp.files.tables.layout import Field, listed

Shapes = Mapping[str, Shape]


def own_field(column: Column, source: str = "", start: int = 0, *, as_labels: bool = False) -> Field:
    """The column as its own cells would have it."""
    labels = column.labels() if as_labels or column.is_yes_no or not column.is_numeric else ()
    return Field(column.header, source, start, labels, one_hot=len(labels) not in (0, 2))


def total_width(columns: Sequence[Column]) -> int:
    return sum(own_field(column).width for column in columns)


class Filler(NamedTuple):
    table_name: str
    classes: tuple[str, ...]
    """The labels of the circuit's answers, if it knows them."""

    def in_order(self, columns: Sequence[Column], shapes: Shapes, context: str = "") -> list[Field]:
        """The columns feed the sources in order, and must fill them exactly."""
        unplaced = [own_field(column) for column in columns]
        remaining, fields = iter(unplaced), []
        for name, shape in shapes.items():
            start = 0
            while start < prod(shape) and (field := next(remaining, None)):
                fields.append(field._replace(source=name, start=start))
                start += field.width
            if start != prod(shape):
                raise self._misfit(unplaced, shapes, context)
        if len(fields) < len(unplaced):
            raise self._misfit(unplaced, shapes, context)
        return fields

    def targets(self, columns: Sequence[Column], shapes: Shapes) -> list[Field]:
        """As `in_order`, but one column for a whole vector holds classes."""
        if len(columns) != len(shapes):
            return self.in_order(columns, shapes)
        fields = []
        for column, (name, shape) in zip(columns, shapes.items(), strict=True):
            if prod(shape) > 1:
                fields.append(Field(column.header, name, 0, self._labels(column, name, prod(shape)), one_hot=True))
            else:
                fields += self.in_order([column], {name: shape})
        return fields

    def _labels(self, column: Column, source: str, count: int) -> tuple[str, ...]:
        """Whole numbers index the vector, and text is sorted."""
        if len(self.classes) == count:
            return self.classes
        if column.is_numeric and not column.is_yes_no:
            numbers = column.numbers()
            if (wrong := ~np.isin(numbers, np.arange(count))).any():
                row = int(np.argmax(wrong))
                raise column.fault(
                    row,
                    f"{numbers[row]:g} is not a class from 0 to {count - 1}. One column for the {count} elements of "
                    f"'{source}' must hold classes; to feed numbers, give it {count} columns.",
                )
            return tuple(map(str, range(count)))
        labels = column.labels()
        # With fewer labels than elements, nothing says which element belongs to which.
        if len(labels) != count:
            raise DataError(
                f"The column '{column.header}' has {len(labels)} labels ({listed(labels)}), but '{source}' has {count} "
                f"elements. Give every class a row, or write the classes as numbers from 0 to {count - 1}."
            )
        return labels

    def _misfit(self, fields: list[Field], shapes: Shapes, context: str) -> DataError:
        needed, offered = sum(map(prod, shapes.values())), sum(field.width for field in fields)
        sources = listed(name + (str(list(shape)) if shape else "") for name, shape in shapes.items()) or "no source"
        origin = f", from {listed(field.header for field in fields)}" if fields else ""
        texts = [
            f" '{field.header}' holds text, so it gives a value for each of its {field.width} labels."
            for field in fields
            if field.one_hot
        ]
        return DataError(
            f"The circuit needs {needed} value{'s' * (needed != 1)} a row for {sources}, but '{self.table_name}' gives "
            f"{offered}{origin}{context}.{''.join(texts[:3])} "
            "Choose the columns with --ignore, --target or --column SOURCE=HEADER."
        )
