"""``neurocomp draw``"""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path
from typing import Any

from neurocomp.api.draw import draw
from neurocomp.circuit.graph import Kind
from neurocomp.cli import DONE, options
from neurocomp.cli.inputs import Inputs
from neurocomp.cli.output import emit
from neurocomp.views.diagram.sheet import Sheet
from neurocomp.views.terminal import counted, safe

_EXAMPLES_OF_NAMES = 3


def configure(parser: ArgumentParser) -> None:
    add_diagram_options(parser, "a file that ends in .svg, .png, .pdf or .dot (default: the circuit's name and .svg)")
    parser.add_argument("--values", action="store_true", help="run the circuit, and write each value by its automaton")
    parser.add_argument("--row", type=options.natural, metavar="N", help="whose values, counting from 0 (default: 0)")


def execute(args: Namespace) -> int:
    given = Inputs(args)
    path = output_path(args, given, ".svg")
    values = given.values if args.values or given.values else False
    picture = draw(given.circuit, path, values=values, row=args.row, **diagram_options(args, given))
    report_written(args, path, picture.sheet)
    return DONE


def add_diagram_options(parser: ArgumentParser, output: str) -> None:
    shared = (*options.CIRCUIT, *options.TABLE, *options.MACHINE, "cycles", "wrt", "along", "json")
    options.add(parser, *shared, output={"help": output})
    parser.add_argument("--only", metavar="CYCLE", help="show this one cycle: forward, backward or back-back")
    parser.add_argument("--feeding", metavar="NAME", help="show only what feeds this, such as y1[0] or grad(w1)")
    parser.add_argument("--critical-path", action="store_true", help="mark the chain of firings that sets the ticks")
    parser.add_argument("--open", **options.repeatable("NAME", "unfold this bank, value or box"))
    parser.add_argument("--fold", action=BooleanOptionalAction, help="fold everything, or nothing (default: by size)")


def diagram_options(args: Namespace, given: Inputs) -> dict[str, Any]:
    framing = {name: getattr(args, name) for name in ("cycles", "only", "feeding", "critical_path", "open", "fold")}
    return framing | {"machine": given.machine, "wrt": given.wrt, "along": given.along, "seed": given.seed}


def output_path(args: Namespace, given: Inputs, suffix: str) -> str:
    return args.output or Path(given.circuit.name).name + suffix


def report_written(args: Namespace, path: str, sheet: Sheet) -> None:
    symbols = sum(part.shown for part in sheet.parts)
    boxes = [part for part in sheet.parts if part.folded and not part.lane]
    # Those that are most worth opening come first: loops, then values that the user has named.
    boxes.sort(key=lambda part: (not part.group, part.kind == Kind.SOURCE or part.bank.name not in sheet.circuit.wires))
    folded = list(dict.fromkeys(map(sheet.name_of, boxes)))
    report = f"Wrote {safe(path)}: {counted(symbols, 'symbol')}."
    if folded:
        examples = ", ".join(map(safe, folded[:_EXAMPLES_OF_NAMES])) + ", ..." * (len(folded) > _EXAMPLES_OF_NAMES)
        report += f"\nFolded: {examples} (--open NAME unfolds one)."
    emit(args, lambda: {"path": path, "symbols": symbols, "folded": folded}, lambda: report)
