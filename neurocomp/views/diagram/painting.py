"""A scene as PNG or PDF, through Matplotlib and the font that comes with it."""

import warnings
from io import BytesIO
from math import sqrt
from typing import Literal

import matplotlib
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyBboxPatch, PathPatch
from matplotlib.path import Path
from matplotlib.text import Text as Label
from matplotlib.transforms import Affine2D

from neurocomp.views.diagram.scene import PAPER, Box, Line, Scene, Shape, font_file
from neurocomp.views.diagram.svg import BASELINE

_SHARPNESS = 2
_MOST_PIXELS = 40e6
_LONGEST_SIDE = 30_000
_ALIGNMENTS: dict[str, Literal["left", "center", "right"]] = {"start": "left", "middle": "center", "end": "right"}


def painted(scene: Scene, form: str) -> bytes:
    """One unit of the scene is a point."""
    scale = min(
        _SHARPNESS, sqrt(_MOST_PIXELS / scene.width / scene.height), _LONGEST_SIDE / max(scene.width, scene.height)
    )
    out = BytesIO()
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update({"pdf.fonttype": 42, "text.hinting": "no_hinting", "path.snap": False})
        # A letter that the font lacks is drawn as a placeholder, which says as much.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        page = Figure((scene.width / 72, scene.height / 72), facecolor=PAPER)
        upright = Affine2D().translate(0, -scene.height).scale(1 / 72, -1 / 72) + page.dpi_scale_trans
        for figure in scene.figures:
            transform = Affine2D().translate(*figure.at) + upright
            for artist in map(_artist, figure.shapes):
                artist.set(transform=transform, zorder=1)
                page.add_artist(artist)
        metadata = {"Title": scene.title} | ({"CreationDate": None} if form == "pdf" else {})
        page.savefig(out, format=form, dpi=72 * scale, metadata=metadata)
    return out.getvalue()


def _artist(shape: Shape) -> Artist:
    if isinstance(shape, Box | Line):
        if isinstance(shape, Box):
            corner = (shape.x - shape.width / 2, shape.y - shape.height / 2)
            patch: FancyBboxPatch | PathPatch = (
                PathPatch(Path.circle((shape.x, shape.y), shape.radius))
                if shape.width == shape.height == 2 * shape.radius
                else FancyBboxPatch(corner, shape.width, shape.height, f"round,pad=0,rounding_size={shape.radius}")
            )
        else:
            points = [shape.start, *(point for segment in shape.segments for point in segment)]
            codes = [Path.CURVE4 if len(each) > 1 else Path.LINETO for each in shape.segments for _ in each]
            patch = PathPatch(Path(points, [Path.MOVETO, *codes]), linestyle=(0, (1.8, 1.8)) if shape.dashed else "-")
        patch.set(facecolor=shape.fill or "none", edgecolor=shape.stroke or "none")
        patch.set(linewidth=shape.weight, joinstyle="round")
        return patch
    return Label(
        shape.x,
        shape.y + BASELINE * shape.size,
        shape.text,
        color=shape.colour,
        horizontalalignment=_ALIGNMENTS[shape.anchor],
        fontproperties=FontProperties(fname=font_file(shape.bold), size=shape.size),
        parse_math=False,
    )
