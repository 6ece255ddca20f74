"""``neurocomp draw``"""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path

from neurocomp.api.draw import draw
from neurocomp.cli import DONE, options
from neurocomp.cli.inputs import Inputs
from neurocomp.cli.output import emit
from neurocomp.views.diagram.sheet import Sheet
from neurocomp.views.terminal import counted, safe


def configure(parser: ArgumentParser) -> None:
    add_diagram_options(parser, "a file that ends in .svg, .png, .pdf or .dot (default: the circuit's name and .svg)")
    parser.add_argument("--values", action="store_true", help="run the circuit, and write each value by its automaton")
    parser.add_argument("--row", type=options.natural, metavar="N", help="whose values, counting from 0 (default: 0)")
    parser.add_argument("--only", metavar="CYCLE", help="draw this one cycle: forward, backward or back-back")
    parser.add_argument("--critical-path", action="store_true", help="mark the chain of firings that sets the ticks")


def add_diagram_options(parser: ArgumentParser, output: str) -> None:
    shared = (*options.CIRCUIT, *options.TABLE, *options.MACHINE, "cycles", "wrt", "along", "json")
    options.add(parser, *shared, output={"help": output})
    parser.add_argument("--feeding", metavar="NAME", help="show only what feeds this, such as y1[0] or grad(w1)")
    parser.add_argument(
        "--open", action="append", default=[], metavar="NAME", help="unfold this bank, value or box (repeatable)"
    )
    parser.add_argument("--fold", action=BooleanOptionalAction, help="fold everything, or nothing (default: by size)")


def execute(args: Namespace) -> int:
    given = Inputs(args)
    path = args.output or default_path(given, ".svg")
    picture = draw(
        given.circuit,
        path,
        values=given.values if args.values or args.data or args.row is not None else False,
        row=args.row or 0,
        cycles=args.cycles,
        only=args.only,
        feeding=args.feeding,
        critical_path=args.critical_path,
        open=args.open,
        fold=args.fold,
        machine=given.machine,
        wrt=given.wrt,
        along=given.along,
        seed=given.seed,
    )
    report_written(args, path, picture.sheet)
    return DONE


def default_path(given: Inputs, suffix: str) -> str:
    return Path(given.circuit.name).name + suffix


def report_written(args: Namespace, path: str, sheet: Sheet) -> None:
    shown = [part for part in sheet.parts if part.shown]
    folded = [sheet.name_of(part) for part in sheet.parts if part.folded and not part.lane]
    hint = f" {len(folded):,} in the forward cycle hold many automata; --open NAME unfolds one." if folded else ""
    emit(
        args,
        lambda: {"path": path, "symbols": len(shown), "folded": folded},
        lambda: f"Wrote {safe(path)}: {counted(len(shown), 'symbol')}.{hint}",
    )
