"""The options of ``neurocomp run`` for those who design the machine."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from neurocomp.cli import options
from neurocomp.errors import OptionError
from neurocomp.views.terminal import counted, safe, sections

if TYPE_CHECKING:
    from neurocomp.cli.inputs import Inputs
    from neurocomp.engines.result import Result


def configure(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("sizing a machine")
    group.add_argument(
        "--report", action="store_true", help="show utilisation, waits, the critical path, storage and the bottleneck"
    )
    group.add_argument(
        "--advise",
        nargs="?",
        type=options.finite,
        const=0.01,
        metavar="ERROR",
        help="show ranges and errors, and find the narrowest qM.N within this relative error (default: 0.01)",
    )
    group.add_argument("--vcd", metavar="FILE", help="write the waveforms, for a viewer such as GTKWave or Surfer")
    group.add_argument(
        "--vcd-only", action="append", default=[], metavar="NAME", help="keep this bank and its duals (repeatable)"
    )


class Extras:
    """Does what the options ask for after a run. Each part is imported only if it is wanted."""

    def __init__(self, args: Namespace, given: Inputs, result: Result) -> None:
        self._documents: dict[str, Any] = {}
        self._texts: list[object] = []
        if args.vcd_only and args.vcd is None:
            raise OptionError("--vcd-only picks the banks of a waveform, but there is no --vcd.")
        if args.report:
            from neurocomp.api.report import report

            self._add("report", report(result))
        if args.advise is not None:
            from neurocomp.api.advise import advise

            chosen = {"cycles": args.cycles, "engine": args.engine, "threads": args.threads}
            advice = advise(
                given.circuit,
                given.values,
                machine=given.machine,
                error=args.advise,
                wrt=given.wrt,
                along=given.along,
                decay=given.decay,
                seed=given.seed,
                **chosen,
            )
            self._add("advice", advice)
        if args.vcd is not None:
            from neurocomp.files.vcd.writing import waveforms

            tokens = waveforms(result, args.vcd, only=args.vcd_only)
            self._documents["vcd"] = {"path": args.vcd, "tokens": tokens}
            self._texts.append(f"Wrote {safe(args.vcd)}: {counted(tokens, 'token')}.")

    def document(self) -> dict[str, Any]:
        return self._documents

    def text(self) -> str:
        return sections(*map(str, self._texts))

    def _add(self, key: str, findings: Any) -> None:
        self._documents[key] = findings.to_json()
        self._texts.append(findings)
