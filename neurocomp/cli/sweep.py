"""``neurocomp sweep``"""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from neurocomp.api.sweep import sweep
from neurocomp.api.sweeping.outcome import require_plot_suffix
from neurocomp.api.sweeping.progress import table_path
from neurocomp.cli import DONE, FAILED, options
from neurocomp.cli.inputs import Inputs
from neurocomp.cli.output import emit
from neurocomp.cli.train import add_training_options, training_settings
from neurocomp.views.terminal import counted, safe, sections, warn

EXAMPLES = """\
examples:
  neurocomp sweep --data iris.csv --hidden 2,4,8 --format float32,q4.12,q3.5 --seeds 5 -o iris
  neurocomp sweep model --data test.csv --format q4.12,q4.8,q4.4
  neurocomp sweep digits --vary multiplier.units=8,32,128"""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    grid = parser.add_argument_group("grid (each takes a list with commas, and may be repeated)")
    several: dict[str, Any] = {"action": "extend", "type": _words}
    grid.add_argument("--machine", **several, metavar="FILE.toml", help="machine files or presets")
    grid.add_argument("--format", **several, metavar="F", help="number formats (default: each machine's own)")
    grid.add_argument("--hidden", **several, dest="sizes", metavar="N", help="sizes of perceptrons, such as 4,8,16x8")
    seeds = grid.add_mutually_exclusive_group()
    seeds.add_argument("--seed", action="extend", type=_seeds, dest="seed_list", metavar="N", help="seeds (default: 0)")
    seeds.add_argument("--seeds", type=options.positive, metavar="COUNT", help="the seeds from 0 to COUNT - 1")
    grid.add_argument(
        "--vary",
        action="append",
        default=[],
        type=options.assignment,
        metavar="KEY=VALUES",
        help="a const, a machine's key or a training option, as in multiplier.units=1,4,16",
    )
    options.add(
        parser,
        *(name for name in options.CIRCUIT if name != "seed"),
        *options.TABLE,
        "engine",
        "json",
        circuit={"nargs": "?"},
        cycles={"help": "for a sweep of runs: stop after forward, backward or back-back"},
        threads={"help": "for each point (default: 1)"},
        output={"help": "a folder or a .csv file, for the table, the plot and the finished points"},
    )
    parser.add_argument("--job", help="train or run (default: train, if there is a table and no trained weights)")
    parser.add_argument("--against", metavar="COST", help="ticks, forward-ticks, bits or parameters")
    parser.add_argument("--plot", metavar="FILE", help="write the plot here: .svg, .png or .pdf")
    parser.add_argument("--processes", type=options.positive, metavar="N", help="how many at once (default: all cores)")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="work on this Dask cluster, as in tcp://host:8786")
    add_training_options(parser, "hidden")


def execute(args: Namespace) -> int:
    given = Inputs(args)
    if args.plot is not None:
        require_plot_suffix(args.plot)
    varied: dict[str, list[Any]] = {}
    for key, words in args.vary:
        varied.setdefault(key.replace("-", "_"), []).extend(map(_value, _words(words)))
    with _explaining_an_interruption(args), _progress_bar() as advance:
        result = sweep(
            args.circuit,
            given.table,
            machines=args.machine,
            formats=args.format,
            hidden=args.sizes,
            seeds=args.seeds or args.seed_list,
            vary=varied,
            against=args.against and args.against.replace("-", "_"),
            values=given.settings,
            on_layout=lambda layout: warn(layout.describe(), label=""),
            on_point=advance,
            on_note=warn,
            **{name: getattr(args, name) for name in ("job", "output", "processes", "scheduler", "weights", "loss")},
            **{name: getattr(args, name) for name in ("cycles", "engine", "threads")},
            **given.table_options,
            **training_settings(args),
        )
    paths = [] if args.output is None else [table_path(args.output), table_path(args.output).with_suffix(".svg")]
    if args.plot is not None:
        result.plot(args.plot)
        paths.append(args.plot)
    notes = [f"{counted(result.reused, 'point')} came from an earlier sweep."] if result.reused else []
    notes += [f"Wrote {safe(', '.join(map(str, paths)))}."] if paths else []
    emit(args, lambda: result.to_json() | {"paths": paths}, lambda: sections(str(result), " ".join(notes)))
    return FAILED if any(point["status"] in ("failed", "not finite") for point in result.points) else DONE


@contextmanager
def _explaining_an_interruption(args: Namespace) -> Iterator[None]:
    """A sweep that is cut short leaves the table of its finished points as a note on the exception."""
    try:
        yield
    except BaseException as interruption:
        for finished in getattr(interruption, "__notes__", ()):
            print(finished, file=sys.stderr if args.json else sys.stdout)
            if args.output is None:
                warn("With -o FOLDER, a sweep keeps its finished points and can go on from them.", label="")
            else:
                warn(f"The finished points are kept in {args.output}. The same command goes on from there.", label="")
        raise


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = (BarColumn(24), MofNCompleteColumn(), "points", TimeElapsedColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    task = bar.add_task("")

    def advance(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        bar.start()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()


def _words(text: str) -> list[str]:
    return [text] if os.path.isfile(text) else [word.strip() for word in text.split(",")]


def _seeds(text: str) -> list[int]:
    return [options.natural(word.strip()) for word in text.split(",")]


def _value(word: str) -> Any:
    """A number if it is one. 'none' lifts a limit."""
    for kind in (int, float):
        with suppress(ValueError):
            return kind(word)
    return None if word.lower() == "none" else word
