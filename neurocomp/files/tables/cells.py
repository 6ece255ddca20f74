"""What the text of one cell means."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

TRUTHS = {"no": 0, "yes": 1, "false": 0, "true": 1, "n": 0, "y": 1}
_NEVER_A_LABEL = re.compile(r"|n/a|nan|null|#[a-z/0]+[!?]|#n/a", re.IGNORECASE)
_SOMETIMES_A_LABEL = {"na", "none", "missing", "?", "-", "--", "–", "—", "."}


def _number_pattern(mark: str, separators: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{separators} \xa0\u202f'’]\d{{3}})+"
    return re.compile(rf"[-+−]?(?:(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eEdD][-+−]?\d+)?")


_NUMBERS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_TO_PYTHON = {
    mark: str.maketrans(f"{mark}−dD", ".-ee", f"{other} \xa0\u202f'’") for mark, other in ((".", ","), (",", "."))
}
_QUANTITY = re.compile(r"([-+(]?[$€£¥₽₹]? ?)[-+−]?\d[\d.,]*(\s*[^\d\s.,][^\d]{0,12}[23]?)?")


def tidy(cell: str) -> str:
    """One spelling for accents and white space. Fixed-width exports pad with NUL."""
    return " ".join(unicodedata.normalize("NFC", cell).replace("\0", " ").split())


def number(cell: str, mark: str) -> float | None:
    """The cell's value if `mark` is the decimal mark. The other mark, or a space, may group thousands."""
    return float(cell.translate(_TO_PYTHON[mark])) if _NUMBERS[mark].fullmatch(cell) else None


def is_number(cell: str) -> bool:
    return bool(_NUMBERS["."].fullmatch(cell) or _NUMBERS[","].fullmatch(cell))


def is_infinite(cell: str) -> bool:
    return cell.lstrip("-+−").lower() in ("inf", "infinity", "∞")


def is_value(cell: str) -> bool:
    """Whether the cell cannot be a column's name. A lone y or n can."""
    return is_number(cell) or (len(cell) > 1 and cell.lower() in TRUTHS)


def is_missing(cell: str, *, among_labels: bool = False) -> bool:
    return bool(_NEVER_A_LABEL.fullmatch(cell)) or (not among_labels and cell.lower() in _SOMETIMES_A_LABEL)


def telling_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark of the first cell that can be read in only one way: 1,5 tells, 1,500 does not."""
    for cell in cells:
        if "," in cell or "." in cell:
            marks = [mark for mark, pattern in _NUMBERS.items() if pattern.fullmatch(cell)]
            if len(marks) == 1:
                return marks[0]
    return None


def unit_of(cell: str) -> str | None:
    """What stands beside the number in 12 kg, 5% or $3."""
    found = _QUANTITY.fullmatch(cell)
    return (found[1].lstrip("-+") + (found[2] or "")).strip() or None if found else None


def label_of(value: float) -> str:
    return repr(value + 0.0).removesuffix(".0")
