"""The key to a diagram, with only the entries that it needs."""

from collections.abc import Collection, Iterator

from neurocomp.circuit.graph import Kind
from neurocomp.views.diagram import symbols
from neurocomp.views.diagram.scene import ALARM, HIGHLIGHT, MUTED, PAPER, STRIPE, Box, Colours, Figure, Text, polyline
from neurocomp.views.diagram.sheet import Sheet
from neurocomp.views.diagram.symbols import Symbol, minus
from neurocomp.views.diagram.wires import THICK

_GREY = Colours(MUTED, MUTED, "#e9ecf0", PAPER)
_ROW = 36


def legend(sheet: Sheet, left: float, top: float, width: float, marks: Collection[str]) -> tuple[list[Figure], float]:
    """`marks` holds the roles of the figures that are drawn. Also returns the height."""
    figures, x, y = [], 0.0, _ROW / 2
    for symbol, words in _entries(sheet, marks):
        label = Text(symbol.right + 6, 0, words, 12, MUTED, "start")
        needed = symbol.left + label.x + label.width
        if x and x + needed > width:
            x, y = 0, y + _ROW
        figures.append(Figure([*symbol.shapes, label], (left + x + symbol.left, top + y), "legend"))
        x += needed + 22
    return figures, y + _ROW / 2


def _entries(sheet: Sheet, marks: Collection[str]) -> Iterator[tuple[Symbol, str]]:
    parts = [part for part in sheet.parts if part.shown]
    links = [link for link in sheet.links if sheet.shows(link)]
    kinds = {part.kind for part in parts}
    if Kind.SOURCE in kinds:
        yield symbols.pill("x", None, _GREY, filled=True), "source"
    words = {Kind.MULTIPLIER: "multiplier", Kind.SUMMATOR: "summator", Kind.BRANCH: "branch point"}
    for kind, word in (words | {Kind.CONVERTER: "converter"}).items():
        if kind in kinds:
            yield symbols.automaton(kind, _GREY, "f"), word
    if any(part.lane and part.kind == Kind.MULTIPLIER for part in parts):
        tag = _blank(14).add(Text(0, -6, "f'", 11, MUTED), polyline((0, 2), (0, 12), stroke=MUTED, dashed=True))
        yield tag, "latched in an earlier cycle"
    if any(link.sign < 0 for link in links):
        yield _blank(28).add(polyline((-14, 0), (14, 0), stroke=MUTED), *minus((0, 0), MUTED)), "negated"
    if any(part.folded for part in parts):
        yield symbols.stack([Text(0, 0, "[n]", 11)], _GREY), "folded: its shape and count"
    if any(len(link.ports) > 1 for link in links):
        yield _blank(28).add(polyline((-14, 0), (14, 0), stroke=MUTED, weight=THICK)), "many wires"
    if "guide" in marks:
        yield _blank(16).add(Box(0, 0, 16, 28, 8, STRIPE), Box(0, 0, 16, 28, 8, STRIPE)), "duals of each other"
    if "mishap" in marks:
        yield _blank(24).add(Box(0, 0, 22, 22, 11, None, ALARM, 3)), "overflowed, or not finite"
    if "critical" in marks:
        lines = (polyline((-12, 0), (12, 0), stroke=colour, weight=w) for colour, w in ((HIGHLIGHT, 9), (MUTED, 2.6)))
        yield _blank(32).add(*lines), "critical path"


def _blank(width: float) -> Symbol:
    return Symbol(Box(0, 0, width, 0), left=width / 2, right=width / 2)
