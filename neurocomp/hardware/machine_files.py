"""Machine files, and the presets that ship as such files."""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from neurocomp.errors import MachineError, suggestion
from neurocomp.hardware.machine import VERSION, Machine

LARGEST_FILE = 1_000_000
_PRESETS = Path(__file__).with_name("presets")

MachineLike = Machine | Mapping[str, Any] | str | os.PathLike[str] | None


def presets() -> dict[str, Path]:
    """The shipped machines' files, by name. The first line of each says what it is."""
    return {path.stem: path for path in sorted(_PRESETS.glob("*.toml"))}


def as_machine(machine: MachineLike = None, format: str | None = None) -> Machine:
    """A machine from itself, its settings, its file or a preset's name; with `format` in place of its own."""
    if isinstance(machine, str | os.PathLike):
        machine = load_machine(machine)
    elif not isinstance(machine, Machine):
        machine = Machine.from_dict({} if machine is None else machine)
    return machine if format is None else machine.changed(format=format)


def load_machine(source: str | os.PathLike[str]) -> Machine:
    """A file goes before a preset of the same name."""
    if not isinstance(source, str | os.PathLike):
        raise MachineError(f"A machine is loaded from a path or a preset's name, not from {type(source).__name__}.")
    name = os.fspath(source)
    path = presets()[name] if name in presets() and not os.path.isfile(name) else Path(name)
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(LARGEST_FILE + 1)
    except FileNotFoundError:
        raise MachineError(f"There is no machine file or preset '{name}'.{suggestion(name, presets())}") from None
    except UnicodeError:
        raise MachineError(f"The machine file '{name}' is not UTF-8 text. Save it again as UTF-8.") from None
    except (OSError, ValueError) as error:
        raise MachineError(f"Cannot read the machine file '{name}': {getattr(error, 'strerror', error)}.") from None
    if len(text) > LARGEST_FILE:
        raise MachineError(f"The machine file '{name}' is longer than the limit of {LARGEST_FILE:,} characters.")
    return parse_machine(text, name)


def parse_machine(text: str, name: str = "machine") -> Machine:
    try:
        # Text copied from a web page or a PDF often has no-break spaces.
        if not (settings := tomllib.loads(text.replace("\xa0", " "))):
            raise MachineError("The file has no settings. For the default machine, write: version = 1")
        return Machine.from_dict(settings)
    except MachineError as error:
        raise MachineError(f"{name}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise MachineError(f"{name} is not valid TOML: {error}.{_faulty_line(text, str(error))}") from None


def machine_text(machine: Machine) -> str:
    """The machine as a file, with the settings that are not the default."""
    settings = {"version": VERSION, **machine.changes}
    lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items() if not isinstance(value, dict)]
    for kind, table in settings.items():
        if isinstance(table, dict):
            lines += ["", f"[{kind}]", *(f"{key} = {value}" for key, value in table.items())]
    return "\n".join(lines) + "\n"


def _faulty_line(text: str, complaint: str) -> str:
    place = re.search(r"at line (\d+)", complaint)
    line = text.split("\n")[int(place[1]) - 1 if place else -1].strip()
    advice = ""
    if bare := re.fullmatch(r"(\w+)\s*[=:]\s*[“”‘’]?([A-Za-z][\w.]*)[“”‘’]?\s*(#.*)?", line):
        advice = f' Write: {bare[1]} = "{bare[2]}"'
    return f" The line is {line[:120]!r}.{advice}" if line else ""
