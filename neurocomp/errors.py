"""The errors that bad input raises."""

from collections.abc import Iterable
from difflib import get_close_matches


class NeurocompError(Exception):
    """Bad input. The message names the cause and the place."""


class CircuitError(NeurocompError):
    """A circuit cannot be built or dualised as written."""


class DataError(NeurocompError):
    """Values or files do not fit the circuit."""


class MachineError(NeurocompError):
    """A machine is described wrongly."""


class OptionError(NeurocompError):
    """An option has a value that makes no sense."""


class LimitError(NeurocompError):
    """The input is past a stated limit."""


def suggestion(wrong: str, choices: Iterable[str]) -> str:
    """The sentence to append to an error about an unknown name, with its leading space."""
    known = list(choices)
    if close := get_close_matches(str(wrong), known, n=1):
        return f" Did you mean '{close[0]}'?"
    if not known:
        return ""
    return f" Choose from: {', '.join(known[:12])}{', ...' if len(known) > 12 else '.'}"
