"""The viewer: a diagram, a recording, a script and a style in one HTML file."""

import gzip
import json
import os
from base64 import b64encode
from html import escape
from importlib.resources import files
from string import Template

import numpy as np

from neurocomp import limits
from neurocomp.engines.result import Result
from neurocomp.errors import OptionError
from neurocomp.files.atomic import replacing
from neurocomp.views.diagram.picture import Framing, Picture, suffix_of
from neurocomp.views.readings import Excerpt
from neurocomp.views.terminal import safe
from neurocomp.views.viewer.recording import Recorder

_SCRIPTS = ("elements", "replay", "camera", "stage", "timeline", "inspector", "search", "player", "main")
_USUAL_ROWS = 8
_USUAL_FIRINGS = 1_000_000


def require_html(path: str | os.PathLike[str]) -> None:
    if suffix_of(path) not in (".html", ".htm"):
        raise OptionError(f"The viewer is an HTML file, so '{path}' must end in .html. For a picture, use draw.")


def rows_to_play(result: Result, asked: int | None) -> int:
    task, page, _ = result.stages[-1]
    size = len(task.circuit.graph)
    if asked is None:
        return min(max(_USUAL_FIRINGS // size, 1), _USUAL_ROWS)
    if not (isinstance(asked, int | np.integer) and asked > 0):
        raise OptionError(f"The number of rows to play must be a whole number above 0, not {asked!r}.")
    rows = min(int(asked), page.rows)
    limits.require_within(rows, limits.PLAYED_ROWS, "rows in the viewer")
    if rows > 1:
        limits.require_within(rows * size, limits.TRACED_EVENTS, "firings in the viewer")
    return rows


class Viewer:
    """`html` is the whole page, and `picture` its diagram."""

    def __init__(self, excerpt: Excerpt, framing: Framing) -> None:
        self.picture = Picture.of(excerpt, framing)
        recording = json.dumps(Recorder(excerpt, self.picture).recording(), separators=(",", ":"))
        notes = [*self.picture.notes, *["second pass"] * (len(excerpt.result.stages) > 1)]
        self.html = Template(_asset("page.html")).substitute(
            name=escape(safe(excerpt.circuit.name)),
            notes=escape(safe(" · ".join(notes))),
            style=_asset("style.css"),
            diagram=self.picture.svg,
            recording=b64encode(gzip.compress(recording.encode(), compresslevel=5, mtime=0)).decode(),
            script="\n".join(_asset(f"scripts/{name}.js") for name in _SCRIPTS),
        )

    def __repr__(self) -> str:
        return f"<Viewer of {self.picture.sheet.circuit.name!r}: {len(self.html) / 1000:,.0f} kB>"

    def save(self, path: str | os.PathLike[str]) -> None:
        require_html(path)
        with replacing(path) as draft:
            draft.write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        """A frame of its own keeps the page's keys and styles apart from the notebook's."""
        looks = "width: 100%; height: 720px; border: 1px solid #d5dae1; border-radius: 6px"
        frame = f'title="neurocomp viewer" sandbox="allow-scripts" style="{looks}"'
        return f'<iframe {frame} srcdoc="{escape(self.html)}"></iframe>'


def _asset(name: str) -> str:
    return files("neurocomp.views.viewer").joinpath(name).read_text(encoding="utf-8")
