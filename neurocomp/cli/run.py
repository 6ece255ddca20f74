"""``neurocomp run``"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

from neurocomp.api.answers import Answers
from neurocomp.circuit.circuit import Circuit, Role
from neurocomp.cli import DONE, FAILED, hardware, options
from neurocomp.cli.inputs import Inputs
from neurocomp.cli.output import emit
from neurocomp.cli.showing import Probe
from neurocomp.cli.tracing import Tracer
from neurocomp.engines.result import Result
from neurocomp.errors import OptionError
from neurocomp.files.atomic import replacing
from neurocomp.files.strict_json import dumps
from neurocomp.views import run_report
from neurocomp.views.terminal import sections, warn

MOST_LISTED_OVERFLOWS = 1000


def configure(parser: ArgumentParser) -> None:
    options.add(
        parser,
        *options.CIRCUIT,
        *options.TABLE,
        *options.MACHINE,
        *options.DERIVATIVES,
        *options.ENGINE,
        "json",
        output={"help": "write each row's outputs (.csv), the whole result (.json) or the updated weights (.npz)"},
    )
    parser.add_argument("--rate", type=options.finite, metavar="R", help="run the update cycle in place of back-back")
    parser.add_argument("--trace", action="store_true", help="list every firing")
    parser.add_argument("--show", **options.repeatable("NAME", "give the value and μ of a wire, or of one element"))
    hardware.configure(parser)


def execute(args: Namespace) -> int:
    _check_output(args)
    given = Inputs(args)
    emulator = given.emulator()
    probes = {name: Probe(given, name) for name in args.show}
    tracer = Tracer(emulator.circuit, given.rows, prints=not args.json) if args.trace else None
    result = emulator.run(given.values, along=given.along, decay=given.decay, rate=args.rate, observer=tracer)
    if args.cycles is None and not result.gradient:
        warn(_why_only_forward(given.circuit), label="")
    shown = {name: probe.read(has_mu=bool(result.gradient)) for name, probe in probes.items()}
    answers = Answers(result.outputs, given.values, given.model or given.circuit, given.intake)
    extras = hardware.Extras(args, given, result)

    def document() -> dict[str, Any]:
        asked = ({"show": shown} if shown else {}) | ({"trace": tracer.records} if tracer else {})
        return {"outputs": answers.outputs, **answers.facts} | _document(result) | asked | extras.document()

    def report() -> str:
        return ("\n" if tracer else "") + sections(
            run_report.title(result),
            _answers_text(answers, result.rows),
            run_report.loss(result),
            run_report.derivatives(result, along=given.along is not None),
            *(run_report.wire(name, **wire) for name, wire in shown.items()),
            run_report.cost(result),
            extras.text(),
        )

    if args.output is not None:
        _write(args.output, result, answers, document)
    emit(args, document, report)
    for paragraph in run_report.mishaps(result):
        warn(paragraph)
    return DONE if result.finite else FAILED


def _document(result: Result) -> dict[str, Any]:
    return {
        "loss": result.loss,
        "gradient": result.gradient,
        "back_back": result.back_back,
        **({"updated": result.updated} if result.updated else {}),
        "ticks": result.ticks,
        "automata": result.automata,
        "overflows": result.overflows,
        "overflow_incidents": list(islice(result.overflow_incidents(), MOST_LISTED_OVERFLOWS)),
        "first_not_finite": result.first_not_finite,
        "rows": result.rows or 1,
        "format": result.stages[0].task.machine.format,
        "engine": result.engine,
    }


def _answers_text(answers: Answers, rows: int | None) -> str:
    """A few columns are shown as a table, and so are classes, whatever else there is."""
    width = sum(values.size for values in answers.outputs.values()) // (rows or 1)
    if "classes" in answers.facts or (rows and 0 < width <= run_report.MOST_COLUMNS):
        return sections(run_report.first_rows(answers.columns()), run_report.score(answers.facts, rows or 1))
    return sections(run_report.arrays("outputs", answers.outputs), run_report.score(answers.facts, rows or 1))


def _why_only_forward(circuit: Circuit) -> str:
    if circuit.objective is None:
        return "With no loss and no single scalar output, only the forward cycle runs."
    if not circuit.names(Role.PARAM) and not circuit.names(Role.INPUT):
        return "With no param and no input to differentiate by, only the forward cycle runs."
    return "With no targets, only the forward cycle runs."


def _check_output(args: Namespace) -> None:
    if args.output is None:
        return
    suffix = Path(args.output).suffix.lower()
    if suffix not in (".csv", ".json", ".npz"):
        raise OptionError(f"-o takes a file that ends in .csv, .json or .npz, not '{args.output}'.")
    if suffix == ".npz" and args.rate is None:
        raise OptionError("An .npz file is for the weights after the update cycle, so it needs --rate.")


def _write(path: str, result: Result, answers: Answers, document: Callable[[], object]) -> None:
    match Path(path).suffix.lower():
        case ".csv":
            from neurocomp.files.tables.writing import write_csv

            if not answers.outputs:
                raise OptionError("A .csv file is for the outputs, and this run has none. Use a .json file.")
            write_csv(path, answers.columns())
        case ".npz":
            from neurocomp.files.weights import write_weights

            write_weights(path, result.stages[0].task.circuit.parameters | dict(result.updated))
        case _:
            with replacing(path) as draft:
                draft.write_text(dumps(document()) + "\n")
    warn(f"Wrote {path}.", label="")
