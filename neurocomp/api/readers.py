"""A circuit or a trained model, with the values that the user sets in it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from neurocomp.api.loading import Loadable, examples, load
from neurocomp.arrays import Floats
from neurocomp.circuit.circuit import Circuit, Role, Source, fitted, named
from neurocomp.errors import DataError, suggestion
from neurocomp.hardware.machine import Machine
from neurocomp.hardware.machine_files import MachineLike, as_machine
from neurocomp.language.elements import picker, split_index

if TYPE_CHECKING:
    from neurocomp.files.model.model import Model


class Subject(NamedTuple):
    circuit: Circuit
    values: Mapping[str, ArrayLike] | None
    machine: Machine
    seed: int


def subject_of(
    source: Loadable | Model, values: Mapping[str, ArrayLike] | None, machine: MachineLike, seed: int | None
) -> Subject:
    """As on the command line, a trained model brings its own machine and seed, and takes the user's own units."""
    if isinstance(model := opened(source, seed or 0), Circuit):
        return Subject(model, values, as_machine(machine), seed or 0)
    return Subject(
        model.circuit,
        None if values is None else source_values(model.circuit, named(values, "Values"), model),
        model.machine if machine is None else as_machine(machine),
        model.seed if seed is None else seed,
    )


def opened(source: Loadable | Model, seed: int = 0) -> Circuit | Model:
    return model_in(source) or load(cast(Loadable, source), seed=seed)


def model_in(source: object) -> Model | None:
    """The trained model, if this is one or its folder. A folder that only shares an example's name is not one."""
    if isinstance(source, Circuit | None) or (isinstance(source, str | os.PathLike) and not os.path.isdir(source)):
        return None
    from neurocomp.files.model.folder import is_model_folder, read_model
    from neurocomp.files.model.model import Model

    if not isinstance(source, str | os.PathLike):
        return source if isinstance(source, Model) else None
    return read_model(source) if is_model_folder(source) or source not in examples() else None


def source_values(circuit: Circuit, settings: Mapping[str, ArrayLike], model: Model | None) -> dict[str, Floats]:
    """What the circuit sees for these settings of its sources. A model is given them in the user's own units."""
    values = {name: circuit.fit(name, value, rows=True) for name, value in settings.items() if name in circuit.sources}
    for name, value in settings.items():
        if name not in circuit.sources:
            whole, index = split_index(name)
            shape = _settable_in_part(whole, circuit, model).shape
            part = picker(whole, index, shape)
            values[whole] = np.array(values[whole] if whole in values else circuit.value(whole))
            values[whole][part] = fitted(value, shape[len(index) :], f"The value of '{name}'")
    return model.encode(values) if model else values


def with_single_rows(circuit: Circuit, values: Mapping[str, Floats]) -> tuple[Circuit, dict[str, Floats]]:
    """The circuit holding those values that are for one row, and what is still to be fed: all but such parameters."""
    single = {name: value for name, value in values.items() if value.shape == circuit.sources[name].shape}
    fed = {n: value for n, value in values.items() if n not in single or circuit.sources[n].role != Role.PARAM}
    return circuit.with_values(single) if single else circuit, fed


def _settable_in_part(whole: str, circuit: Circuit, model: Model | None) -> Source:
    if whole not in circuit.sources:
        raise DataError(_cannot_set(whole, circuit))
    source = circuit.sources[whole]
    # What a model holds in its other elements is scaled, and so cannot be mixed with the user's own units.
    if model and source.role != Role.PARAM:
        raise DataError(f"A model takes the whole of its {source.role}, not one element: --set '{whole}=[...]'.")
    return source


def _cannot_set(name: str, circuit: Circuit) -> str:
    if name in circuit.constants:
        return (
            f"The const '{name}' can be set only as a whole, and not in a circuit that is built already, as a model is."
        )
    if name in circuit.wires:
        return f"'{name}' is computed by the circuit. --set takes what is declared as a const, input, target or param."
    known = [*circuit.constants, *circuit.sources]
    return f"The circuit has no const or source named '{name}'.{suggestion(name, known)}"
