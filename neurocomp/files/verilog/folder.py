"""A chip as a folder: its design, its testbench, and chip.json, which describes both."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from neurocomp.arrays import Floats
from neurocomp.engines.emulator import Emulator
from neurocomp.errors import DataError
from neurocomp.files import strict_json
from neurocomp.files.model.journal import current, replacing_files
from neurocomp.files.verilog.chip import Chip
from neurocomp.files.verilog.codes import hex_lines, steps
from neurocomp.files.verilog.converters import Converters
from neurocomp.files.verilog.library import parts_for
from neurocomp.files.verilog.plan import Plan
from neurocomp.files.verilog.ports import ports_of
from neurocomp.files.verilog.script import Script
from neurocomp.files.verilog.testbench import testbench
from neurocomp.files.verilog.trial import Page
from neurocomp.learn.coding import Coding

DESCRIPTION, VERSION = "chip.json", 1


@dataclass(frozen=True)
class ExportedChip:
    path: Path
    top: str
    """The name of the top module."""
    format: str
    automata: Mapping[str, Mapping[str, int]]
    """cycle -> kind -> count"""
    ticks: Mapping[str, int]
    """Each cycle's ticks for one row alone, and the ``total`` for the testbench."""
    converters: Mapping[str, str]
    """How each is built."""
    rows: int
    """That the testbench feeds, counted in every epoch."""
    pages: int
    values: int
    """That the testbench compares."""
    overflows: int
    """That the emulator met in those rows."""
    is_scaled: bool
    """The chip takes and gives a model's scaled numbers."""
    losses: tuple[float, ...] = field(repr=False)
    """If the chip learns: the sum of the rows' losses in each epoch."""
    weights: Mapping[str, Floats] = field(repr=False)
    """What the chip holds when the testbench ends."""
    files: tuple[str, ...] = field(repr=False)


def write_chip(
    plan: Plan,
    emulator: Emulator,
    epochs: Iterable[Iterable[Page]],
    path: str | os.PathLike[str],
    coding: Coding | None,
) -> ExportedChip:
    folder = Path(path)
    earlier = _earlier_files(folder)
    converters = Converters(plan.format, plan.machine.converter.latency, plan.name)
    chip = Chip(plan, converters)
    modules = [chip.module, *converters.modules.values()]
    parts = {part: None for module in modules for part in module.parts if part not in converters.modules}
    files = {f"{module.name}.v": module.text() for module in modules} | parts_for(plan, parts) | converters.tables

    script = Script(plan, emulator)
    for pages in epochs:
        script.add_epoch(pages)
    files |= {"tb.v": testbench(plan), "rows.txt": script.row_text(), "expected.txt": script.expected_text()}
    if plan.weights:
        weights = np.concatenate([value.ravel() for value in plan.weights.values()])
        files["weights.hex"] = hex_lines(steps(weights, plan.weight_format), plan.weight_format.bits)
    scalings = {"sources": coding.scalings, "outputs": coding.output_scalings} if coding else {}
    names = tuple(sorted([*files, DESCRIPTION]))
    files[DESCRIPTION] = strict_json.dumps(_description(plan, names) | {"scaling": scalings}, indent=1) + "\n"
    _replace(folder, files, earlier)

    automata = plan.circuit.counts | ({"update": plan.update.circuit.counts["forward"]} if plan.learns else {})
    return ExportedChip(
        path=folder,
        top=plan.top,
        format=plan.format.name,
        automata=automata,
        ticks={**plan.ticks, "total": script.ticks},
        converters=converters.methods,
        rows=script.rows,
        pages=script.pages,
        values=script.values,
        overflows=script.overflows,
        is_scaled=any(scalings.values()),
        losses=tuple(script.losses),
        weights=script.weights,
        files=names,
    )


def _description(plan: Plan, files: tuple[str, ...]) -> dict[str, Any]:
    return {
        "version": VERSION,
        "top": plan.top,
        "machine": plan.machine.to_dict(),
        "page": plan.page,
        "ticks": plan.ticks,
        "ports": {port.name: {"direction": port.direction, "bits": port.bits or 1} for port in ports_of(plan)},
        "inputs": plan.inputs,
        "outputs": {result.name: result.port for result in plan.row_results if result.cycle == 0},
        "weights": {name: {"address": each.min(), "shape": each.shape} for name, each in plan.addresses.items()},
        "files": files,
    }


def _earlier_files(folder: Path) -> set[str]:
    """Those of an earlier export, which may be replaced or removed."""
    if folder.exists() and not folder.is_dir():
        raise DataError(f"Cannot write the folder '{folder}': there is a file of that name.")
    try:
        return set(json.loads(current(folder, DESCRIPTION).read_bytes())["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return set()


def _replace(folder: Path, files: Mapping[str, str], earlier: set[str]) -> None:
    with replacing_files(folder) as drafts:
        present = set(os.listdir(folder))
        if foreign := sorted(present & files.keys() - earlier):
            raise DataError(
                f"'{folder / foreign[0]}' is in the way, and is not from an earlier export. Choose another folder."
            )
        for name, text in files.items():
            (drafts / name).write_text(text, encoding="utf-8", newline="\n")
    # A module left over from an earlier chip would be compiled with this one.
    for name in present & earlier - files.keys():
        (folder / name).unlink()
