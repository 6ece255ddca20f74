"""A finished diagram, in whichever form it is wanted."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from neurocomp.circuit.circuit import Circuit, as_names
from neurocomp.circuit.graph import FIRING_KINDS
from neurocomp.errors import OptionError
from neurocomp.files.atomic import replacing
from neurocomp.hardware.machine import Machine
from neurocomp.views.diagram.captions import Captions, objectives_of
from neurocomp.views.diagram.scene import Scene
from neurocomp.views.diagram.schematic import Marks, Schematic
from neurocomp.views.diagram.selection import selected
from neurocomp.views.diagram.sheet import sheet_of
from neurocomp.views.diagram.svg import svg
from neurocomp.views.diagram.symbols import Symbols
from neurocomp.views.readings import Excerpt, Readings
from neurocomp.views.terminal import counted, safe

FORMS = ("svg", "png", "pdf", "dot")


def suffix_of(path: object) -> str:
    if not isinstance(path, str | os.PathLike):
        raise OptionError(f"Expected a path to save to, not {type(path).__name__}. Values go after values=.")
    return Path(path).suffix.lower()


def form_of(path: str | os.PathLike[str]) -> str:
    form = suffix_of(path).removeprefix(".").replace("gv", "dot")
    if form not in FORMS:
        raise OptionError(f"Cannot tell what to draw from the name '{path}'. End it in .svg, .png, .pdf or .dot.")
    return form


class Framing(NamedTuple):
    """What to show of a circuit. The fields are options of `nc.draw`."""

    only: str | None = None
    feeding: str | None = None
    critical_path: bool = False
    open: str | Iterable[str] = ()
    fold: bool | None = None


class Picture:
    """`svg` and `dot` are text, and `png` and `pdf` bytes. Each is made when first read."""

    def __init__(
        self,
        circuit: Circuit,
        machine: Machine,
        framing: Framing,
        by_gradient: bool | None = None,
        rows: Sequence[Readings] = (),
        notes: Sequence[str] = (),
    ) -> None:
        """`circuit` is fitted to the machine. There is room for the values of each of `rows`."""
        shown = selected(circuit, framing.only, framing.feeding)
        self.sheet = sheet_of(circuit, shown, as_names(framing.open, "open"), framing.fold)
        self.captions = Captions(circuit, objectives_of(circuit, by_gradient))
        self.symbols = Symbols(self.sheet, self.captions, rows)

        firing = int(np.isin(circuit.graph.kinds[shown], FIRING_KINDS).sum())
        self.notes = [counted(firing, "automaton", "automata"), *notes]
        if framing.feeding is not None:
            self.notes.append(f"only what feeds {framing.feeding}")
        nothing = np.empty(0, np.int64)
        self._marks = Marks(nothing, rows[0].flagged.automata if len(rows) == 1 else nothing)
        if framing.critical_path:
            from neurocomp.engines.critical_path import critical_path

            steps = critical_path(circuit, machine)
            self._marks = self._marks._replace(path=np.array([step.automaton for step in steps], np.int64))
            self.notes.append(f"the critical path takes {counted(steps[-1].arrival if steps else 0, 'tick')}")

    @staticmethod
    def of(excerpt: Excerpt, framing: Framing) -> Picture:
        """With values."""
        return Picture(excerpt.circuit, excerpt.machine, framing, excerpt.by_gradient, excerpt.readings, excerpt.notes)

    def __repr__(self) -> str:
        return f"<Picture of {self.sheet.circuit.name!r}: {sum(part.shown for part in self.sheet.parts):,} symbols>"

    @cached_property
    def scene(self) -> Scene:
        return Schematic(self.sheet, self.symbols, self.captions.objectives, self._marks).scene(
            safe(" · ".join(self.notes))
        )

    @cached_property
    def svg(self) -> str:
        return svg(self.scene)

    @cached_property
    def dot(self) -> str:
        from neurocomp.views.diagram.dot import dot

        return dot(self.sheet, self.symbols, self._marks)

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
