"""``nc.draw``: a circuit as a schematic."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from neurocomp.api.loading import Loadable
from neurocomp.api.readers import Subject, subject_of
from neurocomp.engines.emulator import CYCLES, Emulator, Values
from neurocomp.hardware.machine_files import MachineLike
from neurocomp.views.diagram.picture import Framing, Picture, form_of
from neurocomp.views.readings import Excerpt

if TYPE_CHECKING:
    from neurocomp.files.model.model import Model


def draw(
    circuit: Loadable | Model,
    path: str | os.PathLike[str] | None = None,
    *,
    values: Values | bool | None = False,
    row: int | None = None,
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
) -> Picture:
    """Draws the cycles up to and including `cycles`, or `only` one, and saves the picture if there is a `path`.

    `values` runs the circuit and writes each value beside its automaton: True for the circuit's own example, or a
    mapping as for `Emulator.run`, of which `row` is shown. `feeding` keeps only what feeds one wire, such as ``y1[0]``
    or ``grad(w1)``. Large circuits fold; `open` names what to unfold, and `fold` overrides the choice by size.
    """
    if path is not None:
        form_of(path)
    subject = subject_of(circuit, None if isinstance(values, bool) else values, machine, seed)
    emulator = emulator_for(subject, cycles, only, wrt)
    framing = Framing(only, feeding, critical_path, open, fold)
    if (values is False or values is None) and row is None:
        picture = Picture(emulator.circuit, emulator.machine, framing, by_gradient=None if along is None else False)
    else:
        result = emulator.run(subject.values, along=along)
        picture = Picture.of(Excerpt(result, 0 if row is None else row, 1, by_gradient=along is None), framing)
    if path is not None:
        picture.save(path)
    return picture


def emulator_for(subject: Subject, cycles: str | None, only: str | None, wrt: str | Iterable[str] | None) -> Emulator:
    """The cycles after the `only` one that is shown need not be built."""
    if cycles is None and str(only).replace("_", "-") in CYCLES:
        cycles = only
    return Emulator(subject.circuit, subject.machine, cycles=cycles, wrt=wrt, seed=subject.seed)
