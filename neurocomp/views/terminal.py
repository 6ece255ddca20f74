"""Text for the terminal. Whatever a user wrote is shown, never obeyed: control characters are spelled out."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from typing import Literal, TextIO

Style = Literal["bold", "dim", "red", "green", "yellow", "cyan"]
_CODES: dict[Style, int] = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}


class Painted(str):
    """Text that is already safe, and may hold colour codes."""

    width: int


def safe(text: object) -> str:
    """One line of text with nothing in it that a terminal would act on."""
    line = text if isinstance(text, str) else str(text)
    if line.isprintable() or isinstance(line, Painted):
        return line
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line)


def paint(text: object, style: Style, stream: TextIO | None = None) -> Painted:
    """Safe text, in colour if the stream (by default standard output) is a terminal that wants it."""
    line = safe(text)
    in_colour = (stream or sys.stdout).isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    painted = Painted(f"\x1b[{_CODES[style]}m{line}\x1b[0m" if in_colour and line else line)
    painted.width = width(line)
    return painted


def width(line: str) -> int:
    if isinstance(line, Painted):
        return line.width
    if line.isascii() or max(line) < "\u0300":
        return len(line)
    from rich.cells import cell_len

    return cell_len(line)


def table(rows: Iterable[Iterable[object]], header: Sequence[object] = (), *, align: str = "", indent: int = 0) -> str:
    """Aligned columns, never cut or wrapped. `align` has '<' or '>' for each column; those it leaves out go left."""
    lines = [[safe(cell) for cell in row] for row in rows]
    if header:
        lines.insert(0, [paint(title, "dim") for title in header])
    columns = max(map(len, lines), default=0)
    widths = [max(width(line[column]) for line in lines if column < len(line)) for column in range(columns)]
    sides = align.ljust(columns, "<")

    def padded(column: int, cell: str) -> str:
        gap = " " * (widths[column] - width(cell))
        return gap + cell if sides[column] == ">" else cell + gap

    return "\n".join((" " * indent + "  ".join(padded(*each) for each in enumerate(line))).rstrip() for line in lines)


def heading(text: object) -> Painted:
    return paint(text, "bold")


def sections(*blocks: str | None) -> str:
    """The blocks that are not empty, with a blank line between them."""
    return "\n\n".join(filter(None, blocks))


def counted(count: int, singular: str, plural: str = "") -> str:
    """``1 row``, ``1,797 rows``"""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def warn(message: str, label: str = "warning") -> None:
    """Writes to standard error. With an empty label it is a plain note."""
    prefix = paint(f"{label}: ", "red" if label == "error" else "yellow", sys.stderr) if label else ""
    print(prefix + "\n".join(safe(line.replace("\t", " ")) for line in message.split("\n")), file=sys.stderr)
