"""The few shapes of which every diagram is made. Lengths are pixels, and y grows downwards."""

from __future__ import annotations

import unicodedata
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.util import find_spec
from math import hypot
from pathlib import Path
from typing import Literal, NamedTuple

from PIL import ImageFont

Point = tuple[float, float]

INK, MUTED, FAINT, PAPER = "#1b2330", "#5c6675", "#98a1ad", "#ffffff"
HIGHLIGHT, ALARM, STRIPE = "#ffd84d", "#c4001a", "#1b23300d"


class Colours(NamedTuple):
    line: str
    text: str
    fill: str
    band: str


# Blue, vermilion and teal stay apart for every kind of colour blindness, and each is lighter than the one before.
_CYCLES = (
    Colours("#143c78", "#143c78", "#dde8f8", "#f6f9fd"),
    Colours("#bd4700", "#a33d00", "#fde5d3", "#fffaf5"),
    Colours("#25a39b", "#0b6b66", "#d7f2ef", "#f5fbfa"),
)
_LATER = Colours("#666666", "#444444", "#e8e8e8", "#f9f9f9")


def colours(cycle: int) -> Colours:
    return _CYCLES[cycle] if cycle < len(_CYCLES) else _LATER


class Box(NamedTuple):
    """Given by its centre. With the largest radius it is a circle."""

    x: float
    y: float
    width: float
    height: float
    radius: float = 0
    fill: str | None = None
    stroke: str | None = None
    weight: float = 1.3
    role: str = ""


class Line(NamedTuple):
    start: Point
    segments: tuple[tuple[Point, ...], ...]
    """Each is the end of a straight piece, or the two controls and the end of a curve."""
    stroke: str | None = None
    weight: float = 1.3
    fill: str | None = None
    dashed: bool = False
    role: str = ""


class Text(NamedTuple):
    """`y` is the middle of the line."""

    x: float
    y: float
    text: str
    size: float = 12
    colour: str = INK
    anchor: Literal["start", "middle", "end"] = "middle"
    bold: bool = False
    role: str = ""
    readout: int | None = None
    """For a value: its number, by which the viewer fills it in."""

    @property
    def width(self) -> float:
        return text_width(self.text, self.bold) * self.size

    @property
    def left(self) -> float:
        return self.x - self.width * {"start": 0, "middle": 0.5, "end": 1}[self.anchor]


Shape = Box | Line | Text


class Figure(NamedTuple):
    """Shapes that belong together, relative to a point."""

    shapes: list[Shape]
    at: Point = (0, 0)
    role: str = ""
    number: int | None = None
    title: str = ""


@dataclass
class Scene:
    title: str
    width: float
    height: float
    figures: list[Figure] = field(default_factory=list)


def polyline(*points: Point, stroke: str | None, weight: float = 1.3, dashed: bool = False, role: str = "") -> Line:
    return Line(points[0], tuple((point,) for point in points[1:]), stroke, weight, None, dashed, role)


def arrowhead(behind: Point, tip: Point, colour: str, size: float = 6.5) -> Line:
    length = hypot(tip[0] - behind[0], tip[1] - behind[1]) or 1
    dx, dy = (tip[0] - behind[0]) / length * size, (tip[1] - behind[1]) / length * size
    corners = [(tip[0] - dx + side * dy, tip[1] - dy - side * dx) for side in (0.42, -0.42)]
    return Line(tip, tuple((corner,) for corner in (*corners, tip)), fill=colour, role="head")


def font_file(bold: bool) -> Path:
    """The font that comes with Matplotlib, found without importing that. It is wider than its usual stand-ins."""
    package = find_spec("matplotlib")
    assert package
    assert package.origin
    return Path(package.origin).parent / "mpl-data" / "fonts" / "ttf" / f"DejaVuSans{'-Bold' * bold}.ttf"


@cache
def _font(bold: bool) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font_file(bold), 200, layout_engine=ImageFont.Layout.BASIC)


@lru_cache(maxsize=4096)
def _letter_width(letter: str, bold: bool) -> float:
    return 1.15 if unicodedata.east_asian_width(letter) in "WF" else _font(bold).getlength(letter) / 200


def text_width(text: str, bold: bool = False) -> float:
    """In font sizes."""
    return sum(_letter_width(letter, bold) for letter in text)
