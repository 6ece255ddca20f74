"""An exact emulator of a dataflow neurocomputer.

Names are imported when first used, so that a command loads only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from neurocomp.circuit.builder import Builder as Builder
    from neurocomp.circuit.circuit import Circuit as Circuit
    from neurocomp.circuit.dual import dual as dual
    from neurocomp.engines.emulator import Emulator as Emulator
    from neurocomp.engines.result import Result as Result
    from neurocomp.errors import NeurocompError as NeurocompError
    from neurocomp.hardware.machine import Machine as Machine

_HOMES = {
    "Builder": "circuit.builder",
    "Circuit": "circuit.circuit",
    "Emulator": "engines.emulator",
    "Machine": "hardware.machine",
    "NeurocompError": "errors",
    "Result": "engines.result",
    "dual": "circuit.dual",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'neurocomp' has no attribute '{name}'")
    return getattr(import_module(f"neurocomp.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
