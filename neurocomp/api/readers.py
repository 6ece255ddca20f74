"""A circuit or a trained model, with the values that the user sets in it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from neurocomp.api.loading import examples
from neurocomp.arrays import Floats
from neurocomp.circuit.circuit import Circuit, Role, fitted
from neurocomp.errors import DataError, suggestion
from neurocomp.language.elements import require_inside, split_index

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
    values = {name: circuit.fit(name, value, rows=True) for name, value in settings.items() if name in circuit.sources}
    for name, value in settings.items():
        if name not in circuit.sources:
            whole, index = _settable_part(name, circuit, model)
            array = values[whole] = np.array(values[whole] if whole in values else circuit.value(whole))
            shape = circuit.sources[whole].shape
            rows = (slice(None),) * (array.ndim - len(shape))
            array[*rows, *index] = fitted(value, shape[len(index) :], f"The value of '{name}'")
    return model.encode(values) if model else values


def with_single_rows(circuit: Circuit, values: Mapping[str, Floats]) -> tuple[Circuit, dict[str, Floats]]:
    """The circuit holding those values that are for one row, and what is still to be fed: all but such parameters."""
    single = {name: value for name, value in values.items() if value.shape == circuit.sources[name].shape}
    fed = {n: value for n, value in values.items() if n not in single or circuit.sources[n].role != Role.PARAM}
    return circuit.with_values(single) if single else circuit, fed


def _settable_part(name: str, circuit: Circuit, model: Model | None) -> tuple[str, tuple[int, ...]]:
    whole, index = split_index(name)
    if whole not in circuit.sources:
        raise DataError(_cannot_set(whole, circuit))
    source = circuit.sources[whole]
    # What a model holds in its other elements is scaled, and so cannot be mixed with the user's own units.
    if model and source.role != Role.PARAM:
        raise DataError(f"A model takes the whole of its {source.role}, not one element: --set '{whole}=[...]'.")
    require_inside(whole, index, source.shape)
    return whole, index


def _cannot_set(name: str, circuit: Circuit) -> str:
    if name in circuit.constants:
        return (
            f"The const '{name}' can be set only as a whole, and not in a circuit that is built already, as a model is."
        )
    if name in circuit.wires:
        return f"'{name}' is computed by the circuit. --set takes what is declared as a const, input, target or param."
    known = [*circuit.constants, *circuit.sources]
    return f"The circuit has no const or source named '{name}'.{suggestion(name, known)}"
