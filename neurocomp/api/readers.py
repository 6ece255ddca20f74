"""A circuit or a trained model, with the values that the user sets in it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from neurocomp.api.loading import examples
from neurocomp.arrays import Floats
from neurocomp.circuit.circuit import Circuit, Role
from neurocomp.errors import DataError, suggestion

if TYPE_CHECKING:
    from neurocomp.files.model.model import Model


def model_in(source: object) -> Model | None:
    """The trained model, if this is a folder. A folder that only shares an example's name is not one."""
    if not (isinstance(source, str | os.PathLike) and os.path.isdir(source)):
        return None
    from neurocomp.files.model.folder import is_model_folder, read_model

    return read_model(source) if is_model_folder(source) or source not in examples() else None


def source_values(circuit: Circuit, settings: Mapping[str, ArrayLike], model: Model | None) -> dict[str, Floats]:
    """What the circuit sees for these settings of its sources. A model is given them in the user's own units."""
    for name in settings:
        if name not in circuit.sources:
            raise DataError(_cannot_set(name, circuit))
    values = {name: circuit.fit(name, value, rows=True) for name, value in settings.items()}
    return model.encode(values) if model else values


def with_single_rows(circuit: Circuit, values: Mapping[str, Floats]) -> tuple[Circuit, dict[str, Floats]]:
    """The circuit holding those values that are for one row, and what is still to be fed: all but such parameters."""
    single = {name: value for name, value in values.items() if value.shape == circuit.sources[name].shape}
    fed = {n: value for n, value in values.items() if n not in single or circuit.sources[n].role != Role.PARAM}
    return circuit.with_values(single) if single else circuit, fed


def _cannot_set(name: str, circuit: Circuit) -> str:
    if name in circuit.constants:
        return f"The const '{name}' cannot change in a circuit that is built already, such as a trained model."
    if name in circuit.wires:
        return f"'{name}' is computed by the circuit. --set takes a const, an input, a target or a param."
    if (whole := name.partition("[")[0]) in circuit.sources:
        return f"--set takes a whole array, not one element: --set '{whole}=[...]'."
    known = [*circuit.constants, *circuit.sources]
    return f"The circuit has no const or source named '{name}'.{suggestion(name, known)}"
