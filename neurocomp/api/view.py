"""``nc.view``: a run as one HTML file that plays it."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from neurocomp.api.draw import emulator_for
from neurocomp.api.loading import Loadable
from neurocomp.api.readers import subject_of
from neurocomp.engines.emulator import Values
from neurocomp.hardware.machine_files import MachineLike
from neurocomp.views.diagram.picture import Framing
from neurocomp.views.readings import Excerpt
from neurocomp.views.viewer.page import Viewer, require_html, rows_to_play

if TYPE_CHECKING:
    from neurocomp.files.model.model import Model


def view(
    circuit: Loadable | Model,
    path: str | os.PathLike[str] | None = None,
    *,
    values: Values | None = None,
    row: int = 0,
    rows: int | None = None,
    cycles: str | None = None,
    only: str | None = None,
    feeding: str | None = None,
    critical_path: bool = False,
    open: str | Iterable[str] = (),
    fold: bool | None = None,
    machine: MachineLike = None,
    wrt: str | Iterable[str] | None = None,
    along: Values | None = None,
    seed: int | None = None,
) -> Viewer:
    """Runs the circuit and makes a page that replays the run. It is saved if there is a `path`, and plays in Jupyter.

    `values` is as for `Emulator.run`. Of a page of examples, `rows` rows are played, from `row` on; by default a few.
    The other options are those of `draw`.
    """
    if path is not None:
        require_html(path)
    subject = subject_of(circuit, values, machine, seed)
    result = emulator_for(subject, cycles, only, wrt).run(subject.values, along=along)
    excerpt = Excerpt(result, row, rows_to_play(result, rows), by_gradient=along is None)
    viewer = Viewer(excerpt, Framing(only, feeding, critical_path, open, fold))
    if path is not None:
        viewer.save(path)
    return viewer
