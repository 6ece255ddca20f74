"""``neurocomp check``"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from neurocomp.api.check import check
from neurocomp.cli import BAD_INPUT, DONE, FAILED, options
from neurocomp.cli.inputs import Inputs
from neurocomp.cli.output import emit
from neurocomp.views.check_report import check_report
from neurocomp.views.terminal import warn


def configure(parser: ArgumentParser) -> None:
    shared = (*options.CIRCUIT, *options.TABLE, *options.MACHINE, *options.DERIVATIVES, *options.ENGINE, "json")
    options.add(parser, *shared)
    parser.add_argument(
        "--expect",
        action="extend",
        nargs="+",
        type=Path,
        default=[],
        metavar="FILE",
        help="mark the working in these files, whose lines look like y1 = [0.835, 0.826] or grad(x) = 2*x",
    )
    parser.add_argument("--rate", type=options.finite, metavar="R", help="the learning rate, for lines with new(...)")


def execute(args: Namespace) -> int:
    given = Inputs(args)
    found = check(
        given.circuit,
        given.values,
        machine=given.machine,
        cycles=args.cycles,
        wrt=given.wrt,
        along=given.along,
        decay=given.decay,
        expect=args.expect,
        rate=args.rate,
        engine=args.engine,
        threads=args.threads,
        seed=given.seed,
    )
    emit(args, found.to_json, lambda: check_report(found))
    errors = [marking.error for marking in found.markings if marking.error]
    for error in errors:
        warn(error, label="error")
    return BAD_INPUT if errors else DONE if found.passed else FAILED
