"""A scene as SVG. Text stays text, and every part and wire is a group that can be styled."""

from math import ceil
from xml.etree.ElementTree import Element, SubElement, tostring

from neurocomp.views.diagram.scene import PAPER, Box, Line, Scene, Shape
from neurocomp.views.terminal import safe

BASELINE = 0.35
"""How far below its middle a line of text stands, in font sizes."""


def svg(scene: Scene) -> str:
    width, height = ceil(scene.width), ceil(scene.height)
    root = Element("svg", xmlns="http://www.w3.org/2000/svg", width=str(width), height=str(height), role="img")
    root.attrib |= {
        "viewBox": f"0 0 {width} {height}",
        "font-family": "'DejaVu Sans', Verdana, 'Segoe UI', sans-serif",
        "stroke-linejoin": "round",
    }
    SubElement(root, "title").text = scene.title
    SubElement(root, "rect", {"class": "paper"}, width=str(width), height=str(height), rx="8", fill=PAPER)
    for figure in scene.figures:
        group = SubElement(root, "g", {"class": figure.role})
        group.tail = "\n"
        if figure.at != (0, 0):
            group.set("transform", f"translate({_lengths(*figure.at)})")
        if figure.number is not None:
            group.set("data-number", str(figure.number))
        if figure.title:
            SubElement(group, "title").text = safe(figure.title)
        group.extend(map(_element, figure.shapes))
    return tostring(root, encoding="unicode") + "\n"


def _element(shape: Shape) -> Element:
    attributes: dict[str, str | float | None]
    if isinstance(shape, Box):
        tag = "rect"
        attributes = {"x": shape.x - shape.width / 2, "y": shape.y - shape.height / 2, "rx": shape.radius}
        attributes |= {"width": shape.width, "height": shape.height, **_paint(shape)}
    elif isinstance(shape, Line):
        tag = "path"
        pieces = (f"{'C' if len(each) > 1 else 'L'}{_lengths(*sum(each, ()))}" for each in shape.segments)
        attributes = {"d": f"M{_lengths(*shape.start)}{''.join(pieces)}", **_paint(shape)}
        attributes["stroke-dasharray"] = "2 2" if shape.dashed else None
    else:
        tag = "text"
        attributes = {"x": shape.x, "y": shape.y + BASELINE * shape.size, "font-size": shape.size, "fill": shape.colour}
        attributes |= {"text-anchor": shape.anchor, "font-weight": "bold" if shape.bold else None}
        attributes["data-readout"] = shape.readout
    attributes["class"] = shape.role or None
    given = {key: value for key, value in attributes.items() if value is not None}
    element = Element(tag, {key: value if isinstance(value, str) else _lengths(value) for key, value in given.items()})
    if not isinstance(shape, Box | Line):
        element.text = shape.text
    return element


def _paint(shape: Box | Line) -> dict[str, str | float | None]:
    fill = shape.fill or "none"
    # Printers' and editors' SVG readers predate colours with an alpha.
    opacity = f"{int(fill[7:], 16) / 255:.3f}" if len(fill) > 7 else None
    weight = shape.weight if shape.stroke else None
    return {"fill": fill[:7], "fill-opacity": opacity, "stroke": shape.stroke, "stroke-width": weight}


def _lengths(*values: float) -> str:
    return " ".join(f"{value:.1f}".removesuffix(".0") for value in values)
