"""``neurocomp solve``, and all that ``neurocomp minimize`` shares with it."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING

import neurocomp
from neurocomp.cli import DONE, FAILED, options
from neurocomp.cli.inputs import Inputs
from neurocomp.cli.output import emit
from neurocomp.errors import OptionError
from neurocomp.views.search_progress import search_progress

if TYPE_CHECKING:
    from neurocomp.ball.answer import Answer


def configure(parser: ArgumentParser) -> None:
    proof = parser.add_argument_group("where to look (default: from the parameters' values)")
    proof.add_argument(
        "--within",
        type=_side,
        action="append",
        metavar="NAME=LOW:HIGH",
        help="search this whole box; NAME is an array or an element (repeatable)",
    )
    proof.add_argument(
        "--ball", type=options.finite, metavar="RADIUS", help="run the pure ball method around the start"
    )
    proof.add_argument("--operator", metavar="KIND", help="for --ball: refreshed (the default) or fixed")
    proof.add_argument("--budget", type=options.positive, metavar="N", help="the most cells of a box, or steps")
    options.add(
        parser,
        *options.CIRCUIT,
        *options.TABLE,
        "decay",
        "json",
        wrt={"help": "take this source as an unknown, in place of the parameters (repeatable)"},
        output={"help": "draw the balls or the box into this .svg, .png or .pdf file"},
    )


def execute(args: Namespace) -> int:
    return prove(args, neurocomp.solve)


def prove(args: Namespace, function: Callable[..., Answer]) -> int:
    given = Inputs(args)
    names = [name for name, _ in args.within or ()]
    if twice := [name for name in names if names.count(name) > 1]:
        raise OptionError(f"--within gives '{twice[0]}' twice.")
    with search_progress() as watcher:
        answer = function(
            given.circuit,
            given.values,
            within=args.within and dict(args.within),
            ball=args.ball,
            operator=args.operator,
            wrt=given.wrt,
            decay=given.decay,
            budget=args.budget,
            picture=args.output,
            on_progress=watcher,
        )
    emit(args, answer.to_json, lambda: str(answer))
    return DONE if answer.proved else FAILED


def _side(text: str) -> tuple[str, tuple[float, float]]:
    name, _, ends = text.rpartition("=")
    if not name.strip() or ends.count(":") != 1:
        raise ArgumentTypeError(f"expected NAME=LOW:HIGH, such as x=-5:5, not '{text}'")
    low, high = map(options.finite, ends.split(":"))
    return name.strip(), (low, high)
