"""A sheet as DOT, for those who want Graphviz or another graph tool to lay it out."""

from itertools import groupby

import graphviz

from neurocomp.circuit.graph import Kind
from neurocomp.views.diagram.scene import HIGHLIGHT, PAPER, Text, colours
from neurocomp.views.diagram.schematic import Marks, cycle_title
from neurocomp.views.diagram.sheet import Part, Sheet
from neurocomp.views.diagram.symbols import Symbols
from neurocomp.views.terminal import safe


def dot(sheet: Sheet, symbols: Symbols, marks: Marks) -> str:
    font = {"fontname": "DejaVu Sans", "fontsize": "11"}
    whole = {"rankdir": "LR", "label": _label(sheet.circuit.name), "labelloc": "t", **font}
    graph = graphviz.Digraph("circuit", graph_attr=whole, node_attr={"margin": "0.05", **font}, edge_attr=font)
    shown = sorted((part for part in sheet.parts if part.shown), key=lambda part: part.bank.cycle)
    for cycle, parts in groupby(shown, lambda part: part.bank.cycle):
        with graph.subgraph(name=f"cluster_{cycle}") as band:
            band.attr(label=cycle_title(cycle), color=colours(cycle).line)
            for part in parts:
                band.node(f"n{part.number}", tooltip=_label(sheet.name_of(part)), **_looks(part, symbols))
    critical = marks.critical_links(sheet)
    for number, link in enumerate(sheet.links):
        if sheet.shows(link):
            colour = colours(sheet.parts[link.head].bank.cycle).line
            graph.edge(
                f"n{link.tail}",
                f"n{link.head}",
                color=f"{HIGHLIGHT}:{colour}:{HIGHLIGHT}" if number in critical else colour,
                penwidth="2.5" if len(link.ports) > 1 else None,
                headlabel=f"{sheet.operand(link) or ''}{'−' * (link.sign < 0)}" or None,
            )
    return str(graph.source)


def _looks(part: Part, symbols: Symbols) -> dict[str, str]:
    paint, symbol = colours(part.bank.cycle), symbols.of[part.number]
    texts = (shape for shape in symbol.shapes if isinstance(shape, Text))
    words = [" ".join(text.text for text in line) for _, line in groupby(texts, lambda text: text.y)]
    looks = {"color": paint.line, "fillcolor": paint.fill, "style": "filled"}
    if part.kind not in (Kind.MULTIPLIER, Kind.SUMMATOR, Kind.BRANCH):
        looks |= {"shape": "box3d" if part.folded else "box", "label": _label(*words)}
        return looks | ({"style": "filled,rounded", "fillcolor": PAPER} if part.kind == Kind.SOURCE else {})
    if part.folded:
        return looks | {"shape": "box3d", "label": _label(part.bank.kind.symbol, *words)}
    if part.kind == Kind.BRANCH:
        return looks | {"shape": "point", "width": "0.1", "fillcolor": paint.line, "xlabel": _label(*words)}
    return looks | {"shape": "circle", "width": "0.35", "label": part.bank.kind.symbol, "xlabel": _label(*words)}


def _label(*lines: str) -> str:
    """Graphviz would act on a backslash, an entity, or angle brackets at both ends."""
    label: str = graphviz.nohtml("\\n".join(graphviz.escape(safe(line).replace("&", "&amp;")) for line in lines))
    return label
