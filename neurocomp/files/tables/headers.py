"""Headers that name sources: t, x[0], w[1, 2], x0, x_0."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from math import prod
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Shape
from neurocomp.errors import DataError

_BRACKETED = re.compile(r"(.+?) ?((?:\[ ?\d{1,9}(?: ?, ?\d{1,9})* ?\])+)")
_SUFFIX = re.compile(r"_?(\d{1,9})")


class Element(NamedTuple):
    source: str
    position: int | None
    """None for the whole source."""


def elements(headers: Iterable[str], shapes: Mapping[str, Shape], *, any_case: bool = False) -> dict[str, Element]:
    """What each header names, for those that name anything."""
    spellings = {name.casefold() if any_case else name: name for name in shapes}
    named: dict[str, Element] = {}
    counted: dict[str, dict[str, int]] = defaultdict(dict)
    for header in headers:
        text = header.casefold() if any_case else header
        if text in spellings:
            named[header] = Element(spellings[text], None)
        elif (found := _BRACKETED.fullmatch(text)) and found[1] in spellings:
            source = spellings[found[1]]
            named[header] = Element(source, _position(header, found[2], source, shapes[source]))
        elif stems := [stem for stem in spellings if text.startswith(stem) and _SUFFIX.fullmatch(text[len(stem) :])]:
            stem = max(stems, key=len)
            if shapes[spellings[stem]]:
                counted[spellings[stem]][header] = int(text[len(stem) :].lstrip("_"))
    for source, numbers in counted.items():
        origin = 0 if 0 in numbers.values() else 1
        for header, number in numbers.items():
            if number - origin >= prod(shapes[source]):
                raise DataError(
                    f"The column '{header}' names an element of '{source}', which has only {prod(shapes[source])}. "
                    "Leave it out with --ignore, or place it with --column or --target."
                )
            named[header] = Element(source, number - origin)
    return named


def _position(header: str, brackets: str, source: str, shape: Shape) -> int:
    try:
        return int(np.ravel_multi_index([int(index) for index in re.findall(r"\d+", brackets)], shape))
    except ValueError:
        raise DataError(f"'{header}' is not an element of '{source}', whose shape is {list(shape)}.") from None
