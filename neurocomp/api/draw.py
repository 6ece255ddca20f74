"""``nc.draw``: a circuit as a schematic."""

from __future__ import annotations

import os
from collections.abc import Iterable

from neurocomp.api.loading import Loadable, load
from neurocomp.engines.emulator import CYCLES, Emulator, Values
from neurocomp.hardware.machine_files import MachineLike, as_machine
from neurocomp.views.diagram.picture import Framing, Picture, form_of
from neurocomp.views.readings import Excerpt


def draw(
    circuit: Loadable,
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
    seed: int = 0,
) -> Picture:
    """Draws the cycles up to and including `cycles`, or `only` one, and saves the picture if there is a `path`.

    `values` runs the circuit and writes each value beside its automaton: True for the circuit's own example, or a
    mapping as for `Emulator.run`, of which `row` is shown. `feeding` keeps only what feeds one wire, such as ``y1[0]``
    or ``grad(w1)``. Large circuits fold; `open` names what to unfold, and `fold` overrides the choice by size.
    """
    if path is not None:
        form_of(path)
    emulator = emulator_for(circuit, machine, cycles, only, wrt, seed)
    framing = Framing(only, feeding, critical_path, open, fold)
    if (values is False or values is None) and row is None:
        picture = Picture(emulator.circuit, emulator.machine, framing, by_gradient=None if along is None else False)
    else:
        result = emulator.run(None if isinstance(values, bool) else values, along=along)
        picture = Picture.of(Excerpt(result, 0 if row is None else row, 1, by_gradient=along is None), framing)
    if path is not None:
        picture.save(path)
    return picture


def emulator_for(
    circuit: Loadable,
    machine: MachineLike,
    cycles: str | None,
    only: str | None,
    wrt: str | Iterable[str] | None,
    seed: int,
) -> Emulator:
    """The cycles after the `only` one that is shown need not be built."""
    if cycles is None and str(only).replace("_", "-") in CYCLES:
        cycles = only
    return Emulator(load(circuit, seed=seed), as_machine(machine), cycles=cycles, wrt=wrt, seed=seed)
