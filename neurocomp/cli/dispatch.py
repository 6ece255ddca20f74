"""From the words on the command line to one command's module."""

from __future__ import annotations

import argparse
import io
import re
import sys
from difflib import get_close_matches
from importlib import import_module
from typing import NoReturn

from neurocomp.errors import OptionError, suggestion
from neurocomp.views.terminal import table

COMMANDS = {
    "run": "simulate a circuit: outputs, loss, gradient, back-back and ticks",
    "check": "verify the first and second derivatives, or mark your own working",
    "draw": "draw a circuit as SVG, PNG, PDF or DOT",
    "view": "write one HTML file that plays a run tick by tick",
    "train": "learn from a table and save the model",
    "solve": "find zeros of the outputs or of the gradient, with proof",
    "minimize": "find the minimum of the loss, with proof",
    "export": "write a circuit as ONNX or Verilog",
    "sweep": "do the same job over many machines, formats and seeds",
    "examples": "list or copy the shipped circuits",
}
_SYNONYMS = {"lr": "rate", "learning-rate": "rate", "batch": "page", "batch-size": "page", "input": "set"}


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str) -> None:
        super().__init__(
            prog=f"neurocomp {command}",
            description=f"{COMMANDS[command][0].upper()}{COMMANDS[command][1:]}.",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        # Before Python 3.14, argparse takes -1e-3 for an option.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        if message.endswith("required: CIRCUIT"):
            message = f"name a circuit right after the command, as in '{self.prog} textbook'"
        raise OptionError(f"{message[0].upper()}{message[1:].rstrip('.')}. See '{self.prog} --help'.")

    def read(self, words: list[str]) -> argparse.Namespace:
        for word in words[: words.index("--") if "--" in words else None]:
            option = word.partition("=")[0]
            if option.startswith("--") and option not in self._option_string_actions:
                raise OptionError(f"'{self.prog}' has no option '{option}'. {self._instead_of(option)}")
        return self.parse_intermixed_args(words)

    def _instead_of(self, option: str) -> str:
        # The dashes are left out, since they would make any two short options look alike.
        known = [each[2:] for each in self._option_string_actions if each.startswith("--")]
        close = get_close_matches(_SYNONYMS.get(option[2:], option[2:]), known, n=1)
        return f"Did you mean '--{close[0]}'?" if close else f"See '{self.prog} --help'."


def parser_for(command: str) -> Parser:
    parser = Parser(command)
    import_module(f"neurocomp.cli.{command}").configure(parser)
    # The usual summary would list every option twice.
    arguments = [f"[{each.metavar}]" if each.nargs else str(each.metavar) for each in parser._get_positional_actions()]
    parser.usage = " ".join([parser.prog, *arguments, "[options]"])
    return parser


def dispatch(words: list[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal that lacks μ or Σ still gets its report.
        sys.stdout.reconfigure(errors="backslashreplace")
    command, *rest = words or ["--help"]
    if command == "help" and rest:
        command, rest = rest[0], ["--help"]
    if command in ("-h", "--help", "help"):
        print(overview())
        return 0
    if command == "--version":
        from importlib.metadata import version

        print(f"neurocomp {version('neurocomp')}")
        return 0
    if command not in COMMANDS:
        is_circuit = command.endswith((".circuit", ".onnx"))
        fix = f" The command comes first: neurocomp run {command}" if is_circuit else suggestion(command, COMMANDS)
        raise OptionError(f"There is no command '{command}'.{fix}")
    try:
        args = parser_for(command).read(rest)
    except SystemExit:
        # Only --help gets here, once it has printed.
        return 0
    return int(import_module(f"neurocomp.cli.{command}").execute(args))


def overview() -> str:
    return f"""\
usage: neurocomp COMMAND CIRCUIT [options]

An exact emulator of a dataflow neurocomputer.

{table(COMMANDS.items(), indent=2)}

CIRCUIT is a .circuit file, an .onnx file, a folder written by train, or the name of an example.
Start with 'neurocomp run textbook'. 'neurocomp COMMAND --help' lists a command's options."""
