"""Users' names as Verilog identifiers and comments."""

import re
import unicodedata
from collections.abc import Iterable

LONGEST_STEM = 80


def stem(text: str) -> str:
    """Only letters, digits and single underscores. Behind a prefix such as ``in_``, no stem makes a keyword."""
    spelled = text if text.isascii() else "".join(map(_spelled, text))
    return "_".join(re.findall("[A-Za-z0-9]+", spelled))[:LONGEST_STEM].rstrip("_") or "unnamed"


def quoted(text: str) -> str:
    """For a comment. Between quotes, no name can end the line, continue it, or be taken for a directive."""
    return ascii(text[:LONGEST_STEM]).replace("*/", "* /")


def _spelled(letter: str) -> str:
    description = unicodedata.name(letter, "")
    if description.startswith("GREEK"):
        return description.split()[-1].lower()
    return unicodedata.normalize("NFKD", letter).encode("ascii", "ignore").decode()


class Names:
    """Gives out each identifier once."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._repeats = dict.fromkeys(reserved, 1)

    def claim(self, wanted: str) -> str:
        name = wanted
        while name in self._repeats:
            self._repeats[wanted] += 1
            name = f"{wanted}_v{self._repeats[wanted]}"
        self._repeats[name] = 1
        return name
