"""``neurocomp export``"""

from __future__ import annotations

import shlex
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neurocomp.api.export import export
from neurocomp.circuit.graph import FIRING_KINDS
from neurocomp.cli import DONE, options
from neurocomp.cli.inputs import Inputs
from neurocomp.cli.output import emit
from neurocomp.errors import OptionError
from neurocomp.views.numbers import number
from neurocomp.views.terminal import counted, safe, sections, table, warn

if TYPE_CHECKING:
    from neurocomp.files.verilog.folder import ExportedChip

_PASSED_ON = ("cycles", "rate", "momentum", "decay", "page", "epochs", "rows")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--verilog", action="store_true", help="write a chip and its testbench into a folder")
    options.add(
        parser,
        *options.CIRCUIT,
        *options.TABLE,
        *options.MACHINE,
        *options.DERIVATIVES,
        "json",
        output={"help": "FILE.onnx or, with --verilog, a folder (default: after the circuit's name)"},
        format={"help": "fixed point, such as q4.12, for Verilog; float32 (the default) or float64 for ONNX"},
        data={"help": "the rows for the testbench (default: the circuit's own row, then random ones)"},
        decay={"default": None, "help": "for a chip that learns: add L times each weight to its mean gradient"},
    )
    chip = parser.add_argument_group("Verilog")
    chip.add_argument("--rate", type=options.finite, metavar="R", help="add the update cycle: a chip that learns")
    chip.add_argument("--momentum", type=options.finite, metavar="M", help="keep this share of the previous step")
    chip.add_argument(
        "--page", type=options.positive, metavar="N", help="the most rows in a page (default: 1 to learn, else 65535)"
    )
    chip.add_argument("--epochs", type=options.positive, metavar="N", help="how often the testbench teaches its rows")
    chip.add_argument("--rows", type=options.positive, metavar="N", help="for the testbench (default: all, or 16)")


def execute(args: Namespace) -> int:
    given = Inputs(args)
    source = replace(given.model, circuit=given.circuit) if given.model else given.circuit
    name = Path(given.circuit.name).name
    if not args.verilog:
        for option in (*_PASSED_ON, "data", "machine", "wrt", "along"):
            if getattr(args, option) not in (None, []):
                raise OptionError(f"--{option} is for --verilog. An ONNX file has the forward cycle only.")
        path = export(source, _onnx_path(args, name), format=args.format)
        emit(args, lambda: {"path": path}, lambda: f"Wrote {safe(path)}.")
        return DONE

    chosen: dict[str, Any] = {
        option: getattr(args, option) for option in _PASSED_ON if getattr(args, option) is not None
    }
    chosen |= {"machine": given.machine, "wrt": given.wrt, "along": given.along, "seed": given.seed}
    folder = f"{name}-verilog" if args.output is None else args.output
    chip = export(source, folder, verilog=True, values=given.values, **chosen)
    if chip.overflows:
        warn(
            f"{counted(chip.overflows, 'overflow')} in the testbench's rows. The chip overflows just as the emulator "
            "does, but has no signal for it; 'neurocomp run' shows where."
        )
    emit(args, lambda: chip, lambda: _report(chip))
    return DONE


def _onnx_path(args: Namespace, name: str) -> str:
    path: str = f"{name}.onnx" if args.output is None else args.output
    if Path(path).resolve() == Path(args.circuit).resolve():
        raise OptionError(f"'{path}' is the file that is being read. Choose another with -o.")
    if Path(path).suffix.lower() != ".onnx":
        raise OptionError(f"'{path}' does not end in .onnx. For a chip in a folder, add --verilog.")
    return path


def _learning(losses: tuple[float, ...]) -> str:
    return f"In {len(losses):,} epochs the loss goes from {number(losses[0])} to {number(losses[-1])}."


def _report(chip: ExportedChip) -> str:
    kinds = [kind.word for kind in FIRING_KINDS]
    cycles = [
        [cycle.replace("_", "-"), f"{chip.ticks[cycle]:,}", *(f"{counts[kind]:,}" for kind in kinds)]
        for cycle, counts in chip.automata.items()
    ]
    trial = f"{counted(chip.rows, 'row')} in {counted(chip.pages, 'page')}, {counted(chip.ticks['total'], 'tick')}"
    return sections(
        f"Wrote {chip.top}, in {chip.format}, to {safe(chip.path)}.",
        table(cycles, ["cycle", "ticks", *kinds], align="<>>>>>"),
        table(chip.converters.items(), ["converter", "built as"]) if chip.converters else None,
        "The chip takes and gives scaled numbers: see 'scaling' in chip.json." if chip.is_scaled else None,
        _learning(chip.losses) if len(chip.losses) > 1 else None,
        f"The testbench has {trial} and {counted(chip.values, 'value')} to compare. To run it:\n"
        f"  cd {safe(shlex.quote(str(chip.path)))} && iverilog -g2012 -s tb *.v && vvp a.out",
    )
