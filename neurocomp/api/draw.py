"""``nc.draw``: a circuit as a schematic."""

from __future__ import annotations

import os
from collections.abc import Iterable

import numpy as np

from neurocomp.api.loading import load
from neurocomp.circuit.circuit import Circuit
from neurocomp.circuit.graph import FIRING_KINDS
from neurocomp.engines.emulator import Emulator, Values
from neurocomp.engines.result import Result, Stage
from neurocomp.errors import OptionError
from neurocomp.hardware.machine_files import MachineLike, as_machine
from neurocomp.views.diagram.captions import figures, objectives_of
from neurocomp.views.diagram.picture import Picture, form_of
from neurocomp.views.diagram.selection import selected
from neurocomp.views.diagram.sheet import sheet_of
from neurocomp.views.readings import readings
from neurocomp.views.terminal import counted


def draw(
    circuit: Circuit | str | os.PathLike[str],
    path: str | os.PathLike[str] | None = None,
    *,
    values: Values | bool = False,
    row: int = 0,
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
    if cycles is None and str(only).replace("_", "-") in ("forward", "backward", "back-back"):
        cycles = only
    emulator = Emulator(load(circuit, seed=seed), as_machine(machine), cycles=cycles, wrt=wrt, seed=seed)
    notes, reading = [], None
    if values is False or values is None:
        fitted = emulator.circuit
        objectives = objectives_of(fitted, by_gradient=False)
        objectives[1:2] = ["(g·v)"] if along is not None and len(objectives) > 1 else objectives[1:2]
    else:
        result = emulator.run({} if values is True else values, along=along)
        stage = last_pass(result)
        if not (isinstance(row, int | np.integer) and 0 <= row < stage.page.rows):
            raise OptionError(f"There is no row {row!r}: the rows count from 0 to {stage.page.rows - 1:,}.")
        fitted, (held,) = stage.task.circuit, readings(stage, range(row, row + 1))
        objectives = objectives_of(fitted, by_gradient=along is None and result.rows is not None)
        notes.append(f"values in {emulator.machine.format}")
        notes += [f"row {row:,} of {counted(stage.page.rows, 'row')}, counting from 0"] * (stage.page.rows > 1)
        reading = lambda wires: figures(held.read(wires))  # noqa: E731
    shown, marked = selected(fitted, only, feeding), None
    notes += [f"only what feeds {feeding}"] * (feeding is not None)
    if critical_path:
        from neurocomp.engines.critical_path import critical_path as longest_chain

        steps = longest_chain(fitted, emulator.machine)
        marked = np.array([step.automaton for step in steps], np.int64)
        notes.append(f"the critical path takes {counted(steps[-1].arrival if steps else 0, 'tick')}")
    firing = np.isin(fitted.graph.kinds[shown], FIRING_KINDS).sum()
    note = " · ".join([counted(int(firing), "automaton", "automata"), *notes])
    picture = Picture(sheet_of(fitted, shown, names_of(open), fold), objectives, note, reading, marked)
    if path is not None:
        picture.save(path)
    return picture


def last_pass(result: Result) -> Stage:
    """The pass that goes through every cycle. A page's back-back has another before it."""
    return [stage for stage in result.stages if not stage.task.is_update][-1]


def names_of(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else [str(name) for name in names]
