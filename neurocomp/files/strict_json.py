"""JSON that every parser accepts: numbers that are not finite become the strings "nan", "inf" and "-inf"."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from math import isfinite
from os import PathLike

import numpy as np


def dumps(document: object, indent: int | None = None) -> str:
    return json.dumps(plain(document), indent=indent, allow_nan=False)


def plain(value: object) -> object:
    """Arrays become nested lists; named tuples and dataclasses become mappings."""
    if isinstance(value, (str, int)):
        return value
    if isinstance(value, np.ndarray | np.generic):
        needs_strings = value.dtype.kind == "O" or (value.dtype.kind == "f" and not np.isfinite(value).all())
        return plain(value.tolist()) if needs_strings else value.tolist()
    if isinstance(value, float):
        return value if isfinite(value) else str(value)
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    return str(value) if isinstance(value, PathLike) else value
