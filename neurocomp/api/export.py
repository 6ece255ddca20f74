"""A circuit for other tools: as an ONNX network, or as a chip in Verilog."""

from __future__ import annotations

import os
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from neurocomp.api.loading import Loadable, load
from neurocomp.circuit.circuit import Circuit
from neurocomp.errors import OptionError, suggestion
from neurocomp.files.model.folder import is_model_folder, read_model
from neurocomp.files.model.model import Model
from neurocomp.hardware.machine_files import MachineLike, as_machine

if TYPE_CHECKING:
    from neurocomp.files.verilog.folder import ExportedChip

Place = str | os.PathLike[str]
ONNX_FORMATS = ("float32", "float64")


@overload
def export(circuit: Loadable | Model, path: Place, *, verilog: Literal[True], **options: Any) -> ExportedChip: ...
@overload
def export(circuit: Loadable | Model, path: Place, *, verilog: Literal[False] = False, **options: Any) -> Path: ...
def export(
    circuit: Loadable | Model,
    path: Place,
    *,
    verilog: bool = False,
    machine: MachineLike = None,
    format: str | None = None,
    **options: Any,
) -> Path | ExportedChip:
    """Writes an ``.onnx`` file, in the `format` float32 or float64; or, with `verilog`, a chip into a folder.

    The chip runs `cycles` (with `wrt` and `along` as for `Emulator`) on pages of up to `page` rows. With a `rate`, and
    perhaps `momentum` and `decay`, it learns: the update cycle follows each page. Its testbench goes `epochs` times
    through the first `rows` of `values` or, if those have no rows, through random rows drawn from `seed`. A model's
    chip sees scaled numbers, so its `values` are scaled ones too.
    """
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise OptionError(f"export needs the path of a file or a folder to write, not {path!r}.")
    source, model = _loaded(circuit)
    if verilog:
        return _as_verilog(source, model, Path(path), machine, format, options)
    if Path(path).suffix.lower() != ".onnx":
        raise OptionError(f"'{os.fspath(path)}' does not end in .onnx. For a chip in a folder, ask for verilog.")
    for option in [*options, *["machine"] * (machine is not None)]:
        raise OptionError(f"'{option}' is for Verilog. An ONNX file has the forward cycle, in float32 or float64.")
    return _as_onnx(source, model, Path(path), format)


def _loaded(source: Loadable | Model) -> tuple[Circuit, Model | None]:
    if isinstance(source, str | os.PathLike) and is_model_folder(source):
        source = read_model(source)
    return (source.circuit, source) if isinstance(source, Model) else (load(source), None)


def _as_onnx(circuit: Circuit, model: Model | None, path: Path, number_format: str | None) -> Path:
    from neurocomp.files.onnx.writing import write_onnx

    dtype = as_machine(None, number_format or ONNX_FORMATS[0]).format
    if dtype not in ONNX_FORMATS:
        raise OptionError(f"An ONNX file is written in float32 or float64, not {dtype}.")
    write_onnx(circuit, path, coding=model.coding if model else None, dtype=dtype)
    return path


def _as_verilog(
    circuit: Circuit,
    model: Model | None,
    path: Path,
    machine: MachineLike,
    number_format: str | None,
    options: dict[str, Any],
) -> ExportedChip:
    from neurocomp.files.verilog.folder import write_chip
    from neurocomp.files.verilog.order import Order

    known = [field.name for field in fields(Order)]
    for option in options.keys() - set(known):
        raise OptionError(f"export has no option '{option}'.{suggestion(option, known)}")
    if path.suffix.lower() in (".onnx", ".v") and not path.is_dir():
        raise OptionError(f"Verilog is written as a folder of files, and '{path}' looks like the name of one file.")
    chosen = as_machine(model.machine if model and machine is None else machine, number_format)
    return write_chip(*Order(**options).worked_out(circuit, chosen), path, model.coding if model else None)
