"""Rows that are given as arrays become tables, so that all data takes one way into a model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurocomp.circuit.circuit import Circuit, Role
from neurocomp.errors import DataError
from neurocomp.files.tables.layout import listed
from neurocomp.files.tables.reading import as_table
from neurocomp.files.tables.table import Table
from neurocomp.files.tables.writing import flat_columns


def table_for_training(data: Any, circuit: Circuit | None) -> tuple[Table, list[str]]:
    """Also gives the headers of the targets, if the data tells them: in (X, y), or as a network's t."""
    if isinstance(data, tuple) and len(data) == 2:
        inputs, targets = (circuit.names(role) if circuit else () for role in (Role.INPUT, Role.TARGET))
        features = _columns(inputs[0] if len(inputs) == 1 else "x", data[0])
        answers = _columns(targets[0] if len(targets) == 1 else _target_name(data[1], features), data[1])
        for header in features.keys() & answers.keys():
            raise DataError(f"'{header}' is both a column of X and the name of the target. Drop or rename it in X.")
        return as_table(features | answers), list(answers)
    if isinstance(data, np.ndarray | list):
        return as_table(_columns("x", data)), []
    has_targets = circuit is None and isinstance(data, Mapping) and data.keys() == {"x", "t"}
    return _table(data), list(_columns("t", data["t"])) if has_targets else []


def table_for_model(data: Any, headers: Sequence[str]) -> Table:
    """An array holds the columns of `headers`, in order. A row may also be a mapping from them to its cells."""
    if hasattr(data, "keys") and not any(np.ndim(data[key]) for key in headers if key in data) and headers[0] in data:
        data = [data]
    if isinstance(data, list) and data and all(hasattr(row, "keys") for row in data):
        data = {header: [dict(row).get(header) for row in data] for header in dict(data[0])}
    if not isinstance(data, np.ndarray | list | tuple):
        return _table(data)
    rows = _array("x", data)
    if rows.ndim == 1:
        rows = rows[:, None] if len(headers) == 1 else rows[None, :]
    columns = list(flat_columns("x", rows).values())
    if len(columns) != len(headers):
        raise DataError(f"The model reads {len(headers)} columns ({listed(headers)}), but a row has {len(columns)}.")
    return as_table({header: _typed(column) for header, column in zip(headers, columns, strict=True)})


def _target_name(rows: Any, features: Mapping[str, Any]) -> str:
    """A pandas Series has one."""
    name = getattr(rows, "name", None)
    return name if isinstance(name, str) else "target" if "t" in features else "t"


def _table(data: Any) -> Table:
    if isinstance(data, Mapping):
        data = {header: column for name, rows in data.items() for header, column in _columns(str(name), rows).items()}
    return as_table(data)


def _columns(name: str, rows: Any) -> dict[str, Any]:
    if hasattr(rows, "columns"):
        return {str(header): rows[header] for header in rows.columns}
    return {header: _typed(column) for header, column in flat_columns(name, _array(name, rows)).items()}


def _array(name: str, rows: Any) -> NDArray[Any]:
    try:
        array = np.asarray(rows)
    except ValueError:
        raise DataError(f"The rows of '{name}' differ in length.") from None
    if not array.ndim:
        raise DataError(f"'{name}' must hold a value for each row, not {rows!r}.")
    return array


def _typed(column: NDArray[Any]) -> NDArray[Any]:
    """An array of mixed columns holds objects, even in the columns that are numbers."""
    return np.array(column.tolist()) if column.dtype.kind == "O" else column
