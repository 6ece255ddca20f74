"""Circuits to draw, and what can be measured on a drawing."""

from itertools import combinations
from xml.etree import ElementTree

import numpy as np

import neurocomp as nc
from neurocomp.api.loading import examples
from neurocomp.views.diagram.scene import Box, Text

SHIPPED = list(examples())
ODD_NAMES = ["input:0", "a\\", "<b>", '"', "</script>", "=1+1", "&amp;", "$x$", "\\N"]
SVG = "{http://www.w3.org/2000/svg}"


def oddly_named():
    b = nc.Builder("</title><b>$name")
    total = b.signal(0.0)
    for index, name in enumerate(ODD_NAMES):
        total = total + b.param(name, value=index + 1.0)
    b.loss("<i>", total**2)
    return b.build()


def perceptron(*widths):
    rng = np.random.default_rng(0)
    b = nc.Builder("perceptron")
    h = b.input("x", value=rng.uniform(0, 1, widths[0]))
    for layer, shape in enumerate(zip(widths[1:], widths, strict=False), 1):
        w = b.param(f"w{layer}", value=rng.normal(0, shape[1] ** -0.5, shape))
        h = b.name(f"h{layer}", b.tanh(w @ h + b.param(f"b{layer}", shape[0], 0.0)))
    b.loss("E", b.sum((h - b.target("t", widths[-1], 0.5)) ** 2))
    return b.build()


def groups(picture, role):
    return [group for group in ElementTree.fromstring(picture.svg).iter(f"{SVG}g") if group.get("class") == role]


def parts(picture):
    """The name of each symbol -> the words at it."""
    return {g.find(f"{SVG}title").text: [text.text for text in g.iter(f"{SVG}text")] for g in groups(picture, "part")}


def words(svg):
    return [text.text for text in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def clutter(picture):
    """Each label or symbol that overlaps another, has a wire through it, or is cut off."""
    scene = picture.scene
    solids = list(_solids(scene))
    faults = [
        f"{s.name} is cut off" for s in solids if min(s.box) < 0 or s.box[2] > scene.width or s.box[3] > scene.height
    ]
    boxes = np.array([solid.box for solid in solids]) + np.array([0.6, 0.6, -0.6, -0.6])
    for (a, first), (b, second) in combinations(zip(boxes.tolist(), solids, strict=True), 2):
        is_inside_its_body = first.figure is second.figure and first.is_body != second.is_body
        if a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3] and not is_inside_its_body:
            faults.append(f"{first.name} overlaps {second.name}")
    for figure in (figure for figure in scene.figures if figure.role == "wire"):
        link, (x, y) = picture.sheet.links[figure.number], _points(figure.shapes[0]).T[:, :, None]
        for index in np.flatnonzero(
            ((x > boxes[:, 0]) & (x < boxes[:, 2]) & (y > boxes[:, 1]) & (y < boxes[:, 3])).any(0)
        ):
            solid = solids[index]
            if not (solid.is_body and solid.figure.number in (link.tail, link.head)):
                faults.append(f"wire {figure.number} crosses {solid.name}")
    return faults


class _Solid:
    def __init__(self, figure, shape):
        self.figure, self.is_body = figure, isinstance(shape, Box)
        self.name = f"{figure.title or figure.role}{'' if self.is_body else f' {shape.text!r}'}"
        left, height = (shape.x - shape.width / 2, shape.height) if self.is_body else (shape.left, shape.size)
        x, y = figure.at[0] + left, figure.at[1] + shape.y - height / 2
        self.box = (x, y, x + shape.width, y + height)


def _solids(scene):
    for figure in scene.figures:
        yield from (_Solid(figure, s) for s in figure.shapes if isinstance(s, Text) or s.role == "body")


def _points(line):
    """Along a line, every few pixels."""
    here, pieces = np.array(line.start), []
    for segment in line.segments:
        end = np.array(segment[-1])
        controls = np.array(segment[:2]) if len(segment) > 1 else (here, end)
        t = np.linspace(0, 1, int(np.abs(end - here).sum() / 2) + 2)[:, None]
        pieces.append((1 - t) ** 3 * here + 3 * t * (1 - t) * ((1 - t) * controls[0] + t * controls[1]) + t**3 * end)
        here = end
    return np.concatenate(pieces)
