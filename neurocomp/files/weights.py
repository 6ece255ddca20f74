"""Named arrays in an .npz file. Nothing is ever pickled."""

from __future__ import annotations

import os
import zipfile
import zlib
from collections.abc import Mapping

import numpy as np

from neurocomp import limits
from neurocomp.arrays import Floats
from neurocomp.circuit.circuit import Circuit, Role, as_numbers, fitted
from neurocomp.errors import DataError, suggestion
from neurocomp.files.atomic import replacing


def read_weights(path: str | os.PathLike[str]) -> dict[str, Floats]:
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
            limits.require_within(size, 8 * limits.AUTOMATA, f"bytes for '{path}'")
            arrays = {
                member.removesuffix(".npy"): np.lib.format.read_array(archive.open(member), allow_pickle=False)
                for member in archive.namelist()
            }
    except OSError as error:
        raise DataError(f"Cannot read '{path}': {error.strerror or error}.") from None
    except (ValueError, EOFError, RuntimeError, MemoryError, zipfile.BadZipFile, zlib.error):
        raise DataError(f"'{path}' is not a whole .npz file of numbers, as numpy.savez writes it.") from None
    if not arrays:
        raise DataError(f"'{path}' holds no arrays.")
    return {name: as_numbers(array, f"'{name}' in '{path}'") for name, array in arrays.items()}


def write_weights(path: str | os.PathLike[str], weights: Mapping[str, Floats]) -> None:
    # numpy.savez would take a parameter named 'file' for its own argument.
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, array in weights.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def with_weights(circuit: Circuit, weights: Mapping[str, Floats], origin: str) -> Circuit:
    """The circuit with these values in its parameters. Those that are not named keep their own."""
    parameters = circuit.names(Role.PARAM)
    for name, value in weights.items():
        if name not in parameters:
            raise DataError(f"'{name}' in {origin} is no param of the circuit.{suggestion(name, parameters)}")
        fitted(value, circuit.sources[name].shape, f"'{name}' in {origin}")
    return circuit.with_values(weights) if weights else circuit
