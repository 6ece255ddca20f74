"""``neurocomp check``"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from neurocomp.api.check import check
from neurocomp.cli import BAD_INPUT, DONE, FAILED, options
from neurocomp.cli.inputs import Inputs
from neurocomp.cli.output import emit
from neurocomp.errors import DataError, OptionError
from neurocomp.views.check_report import check_report, mark_sheet
from neurocomp.views.terminal import warn


def configure(parser: ArgumentParser) -> None:
    shared = (*options.CIRCUIT, *options.TABLE, *options.MACHINE, *options.DERIVATIVES, *options.ENGINE, "json")
    options.add(parser, *shared, output={"metavar": "FILE.csv", "help": "write a line for each file that is marked"})
    parser.add_argument(
        "--expect",
        action="extend",
        nargs="+",
        type=Path,
        default=[],
        metavar="FILE",
        help="mark the working in these files or folders, with lines like y1 = [0.835, 0.826] or grad(x) = 2*x",
    )
    parser.add_argument("--rate", type=options.finite, metavar="R", help="the learning rate, for lines with new(...)")


def execute(args: Namespace) -> int:
    papers = [paper for path in args.expect for paper in _papers_in(path)]
    if args.output is not None and not (papers and args.output.lower().endswith(".csv")):
        raise OptionError("-o writes the marks of --expect, to a file that ends in .csv.")
    given = Inputs(args, also_read=papers)
    found = check(
        given.circuit,
        given.values,
        machine=given.machine,
        cycles=args.cycles,
        wrt=given.wrt,
        along=given.along,
        decay=given.decay,
        expect=papers,
        rate=args.rate,
        engine=args.engine,
        threads=args.threads,
        seed=given.seed,
    )
    if args.output is not None:
        from neurocomp.files.tables.writing import write_csv

        write_csv(args.output, mark_sheet(found))
        warn(f"Wrote {args.output}.", label="")
    emit(args, found.to_json, lambda: check_report(found))
    errors = [marking.error for marking in found.markings if marking.error]
    for error in errors:
        warn(error, label="error")
    return BAD_INPUT if errors else DONE if found.passed else FAILED


def _papers_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if papers := sorted(each for each in path.iterdir() if each.is_file() and not each.name.startswith(".")):
        return papers
    raise DataError(f"The folder '{path}' has no files to mark.")
