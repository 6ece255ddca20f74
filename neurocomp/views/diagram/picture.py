"""A finished diagram, in whichever form it is wanted."""

from __future__ import annotations

import os
from functools import cached_property
from pathlib import Path

from neurocomp.arrays import Indices
from neurocomp.errors import OptionError
from neurocomp.files.atomic import replacing
from neurocomp.views.diagram.captions import Captions, Reading
from neurocomp.views.diagram.scene import Scene
from neurocomp.views.diagram.schematic import Schematic
from neurocomp.views.diagram.sheet import Sheet
from neurocomp.views.diagram.svg import svg
from neurocomp.views.diagram.symbols import Symbols

FORMS = ("svg", "png", "pdf", "dot")


def form_of(path: str | os.PathLike[str]) -> str:
    form = Path(path).suffix.lower().removeprefix(".").replace("gv", "dot")
    if form not in FORMS:
        raise OptionError(f"Cannot tell what to draw from the name '{path}'. End it in .svg, .png, .pdf or .dot.")
    return form


class Picture:
    """`svg` and `dot` are text, and `png` and `pdf` bytes. Each is made when first read."""

    def __init__(
        self, sheet: Sheet, objectives: list[str], note: str, reading: Reading | None, path: Indices | None
    ) -> None:
        self.sheet = sheet
        self._objectives, self._note, self._path = objectives, note, path
        self._symbols = Symbols(sheet, Captions(sheet.circuit, objectives), reading)

    def __repr__(self) -> str:
        return f"<Picture of {self.sheet.circuit.name!r}: {sum(part.shown for part in self.sheet.parts):,} symbols>"

    @cached_property
    def scene(self) -> Scene:
        return Schematic(self.sheet, self._symbols, self._objectives, self._path).scene(self._note)

    @cached_property
    def svg(self) -> str:
        return svg(self.scene)

    @cached_property
    def dot(self) -> str:
        from neurocomp.views.diagram.dot import dot

        return dot(self.sheet, self._symbols, self._path)

    @cached_property
    def png(self) -> bytes:
        return self._painted("png")

    @cached_property
    def pdf(self) -> bytes:
        return self._painted("pdf")

    def save(self, path: str | os.PathLike[str]) -> None:
        """The suffix picks the form."""
        content: str | bytes = getattr(self, form_of(path))
        with replacing(path) as draft:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)

    def _painted(self, form: str) -> bytes:
        from neurocomp.views.diagram.painting import painted

        return painted(self.scene, form)

    def _repr_svg_(self) -> str:
        return self.svg
