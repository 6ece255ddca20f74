"""An exact emulator of a dataflow neurocomputer.

Names are imported when first used, so that a command loads only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from neurocomp.api.advise import advise as advise
    from neurocomp.api.check import check as check
    from neurocomp.api.data import read_data as read_data
    from neurocomp.api.draw import draw as draw
    from neurocomp.api.export import export as export
    from neurocomp.api.loading import load as load
    from neurocomp.api.loading import parse as parse
    from neurocomp.api.models import load_model as load_model
    from neurocomp.api.monotone import monotone as monotone
    from neurocomp.api.report import report as report
    from neurocomp.api.solve import minimize as minimize
    from neurocomp.api.solve import solve as solve
    from neurocomp.api.sweep import sweep as sweep
    from neurocomp.api.train import train as train
    from neurocomp.api.view import view as view
    from neurocomp.circuit.builder import Builder as Builder
    from neurocomp.circuit.circuit import Circuit as Circuit
    from neurocomp.circuit.dual import dual as dual
    from neurocomp.engines.emulator import Emulator as Emulator
    from neurocomp.engines.result import Result as Result
    from neurocomp.errors import NeurocompError as NeurocompError
    from neurocomp.files.vcd.writing import waveforms as waveforms
    from neurocomp.hardware.machine import Machine as Machine
    from neurocomp.hardware.machine import Units as Units

_HOMES = {
    "Builder": "circuit.builder",
    "Circuit": "circuit.circuit",
    "Emulator": "engines.emulator",
    "Machine": "hardware.machine",
    "NeurocompError": "errors",
    "Result": "engines.result",
    "Units": "hardware.machine",
    "advise": "api.advise",
    "check": "api.check",
    "draw": "api.draw",
    "dual": "circuit.dual",
    "export": "api.export",
    "load": "api.loading",
    "load_model": "api.models",
    "minimize": "api.solve",
    "monotone": "api.monotone",
    "parse": "api.loading",
    "read_data": "api.data",
    "report": "api.report",
    "solve": "api.solve",
    "sweep": "api.sweep",
    "train": "api.train",
    "view": "api.view",
    "waveforms": "files.vcd.writing",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'neurocomp' has no attribute '{name}'")
    return getattr(import_module(f"neurocomp.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
