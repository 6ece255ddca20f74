"""The options that commands share. Each is defined once, so it means the same everywhere."""

from __future__ import annotations

import json
from argparse import ArgumentParser, ArgumentTypeError
from math import isfinite
from typing import Any


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name.strip() and equals and value.strip()):
        raise ArgumentTypeError(f"expected NAME=VALUE, not '{text}'")
    return name.strip(), value.strip()


def json_assignment(text: str) -> tuple[str, Any]:
    name, value = assignment(text)
    try:
        return name, json.loads(value)
    except (ValueError, RecursionError):
        pass
    try:
        # People also write .5 and +1, which JSON lacks.
        return name, float(value)
    except ValueError:
        raise ArgumentTypeError(
            f"the value of '{name}' must be a number or a list such as [0.1, 2], not '{value[:60]}'"
        ) from None


def finite(text: str) -> float:
    try:
        if isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise ArgumentTypeError(f"expected a finite number, not '{text}'")


def not_negative(text: str) -> float:
    if (value := finite(text)) < 0:
        raise ArgumentTypeError(f"expected a number from 0 up, not '{text}'")
    return value


def word(text: str) -> str:
    """An unset shell variable must not pass for the default."""
    if not text:
        raise ArgumentTypeError("it is empty")
    return text


def natural(text: str) -> int:
    if not (text.isdecimal() and len(text) < 19):
        raise ArgumentTypeError(f"expected a whole number from 0 up, of 18 digits at most, not '{text}'")
    return int(text)


def positive(text: str) -> int:
    if not text.isdecimal() or natural(text) == 0:
        raise ArgumentTypeError(f"expected a whole number above 0, not '{text}'")
    return int(text)


def repeatable(metavar: str, help: str, **more: Any) -> dict[str, Any]:
    return {"action": "append", "default": [], "metavar": metavar, "help": f"{help} (repeatable)", **more}


_SHARED: dict[str, dict[str, Any]] = {
    "circuit": {
        "metavar": "CIRCUIT",
        "help": "a .circuit file, an .onnx file, a folder written by train, or the name of an example",
    },
    "set": repeatable("NAME=JSON", "give a const, a source or one element another value", type=json_assignment),
    "weights": {"metavar": "FILE.npz", "help": "take the parameters' values from this file"},
    "loss": {"metavar": "KIND", "help": "add a target and a loss to an ONNX network"},
    "seed": {"type": natural, "metavar": "N", "help": "for random parameters and all other chance (default: 0)"},
    "data": {"type": word, "metavar": "TABLE", "help": "a table with one row for each example"},
    "target": repeatable("COLUMN", "a column that holds targets; by default the last"),
    "ignore": repeatable("COLUMN", "a column to leave out"),
    "column": repeatable("SOURCE=HEADER", "feed this source from this column", type=assignment),
    "machine": {"type": word, "metavar": "FILE.toml", "help": "the machine's description, or the name of a preset"},
    "format": {
        "type": word,
        "metavar": "F",
        "help": "the number format, such as float32, bfloat16 or q4.12 (default: float64)",
    },
    "cycles": {
        "metavar": "CYCLE",
        "help": "stop after forward, backward or back-back (default: all that the circuit allows)",
    },
    "wrt": repeatable("NAME", "differentiate by this, in place of the parameters"),
    "along": repeatable("NAME=JSON", "feed back-back this vector in place of the gradient", type=json_assignment),
    "decay": {
        "type": not_negative,
        "default": 0.0,
        "metavar": "L",
        "help": "add L/2 times the sum of squared parameters",
    },
    "engine": {"metavar": "ENGINE", "help": "tokens or compiled (default: by the size of the job)"},
    "threads": {"type": positive, "metavar": "N", "help": "for the compiled engine (default: all cores)"},
    "output": {"type": word, "metavar": "PATH", "help": "where to write the result"},
    "json": {"action": "store_true", "help": "print the result as JSON"},
}
CIRCUIT = ("circuit", "set", "weights", "loss", "seed")
TABLE = ("data", "target", "ignore", "column")
MACHINE = ("machine", "format")
DERIVATIVES = ("cycles", "wrt", "along", "decay")
ENGINE = ("engine", "threads")
_GROUPS = {"circuit": CIRCUIT, "table": TABLE, "machine": MACHINE + ENGINE, "derivatives": DERIVATIVES}


def add(parser: ArgumentParser, *names: str, **changes: dict[str, Any]) -> None:
    """Adds shared options by name. A keyword adds one with changes: ``output={"required": True}``."""
    for name in dict.fromkeys((*names, *changes)):
        flags = {"circuit": ["circuit"], "output": ["-o", "--output"]}.get(name, [f"--{name}"])
        title = next((title for title, members in _GROUPS.items() if name in members), None)
        group = next((group for group in parser._action_groups if group.title == title), None)
        home = parser if title is None else group or parser.add_argument_group(title)
        home.add_argument(*flags, **_SHARED[name] | changes.get(name, {}))
