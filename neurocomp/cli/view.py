"""``neurocomp view``"""

from argparse import ArgumentParser, Namespace

from neurocomp.api.view import view
from neurocomp.cli import DONE, options
from neurocomp.cli.draw import add_diagram_options, diagram_options, output_path, report_written
from neurocomp.cli.inputs import Inputs


def configure(parser: ArgumentParser) -> None:
    add_diagram_options(parser, "a file that ends in .html (default: the circuit's name and .html)")
    parser.add_argument(
        "--row", type=options.natural, default=0, metavar="N", help="the first row to play (default: 0)"
    )
    parser.add_argument("--rows", type=options.positive, metavar="N", help="how many rows to play (default: up to 8)")


def execute(args: Namespace) -> int:
    given = Inputs(args)
    path = output_path(args, given, ".html")
    viewer = view(
        given.circuit, path, values=given.values, row=args.row, rows=args.rows, **diagram_options(args, given)
    )
    report_written(args, path, viewer.picture.sheet)
    return DONE
