"""The circuit of a sweep, in a form that a worker with no files can build for each point."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from neurocomp.api.loading import Loadable, load_with, parse
from neurocomp.api.readers import model_in, source_values, with_single_rows
from neurocomp.arrays import Floats
from neurocomp.circuit.circuit import Circuit
from neurocomp.files.model.model import Model
from neurocomp.files.weights import read_weights, with_weights


class Written(NamedTuple):
    """A circuit file is built anew for each point, since its seed and its consts may differ."""

    name: str
    text: str
    constants: Mapping[str, Any]


@dataclass(frozen=True)
class Subject:
    origin: Written | Circuit | Model
    constant_names: tuple[str, ...]
    weights: Mapping[str, Floats]
    settings: Mapping[str, Any]
    """For sources."""

    @staticmethod
    def of(
        source: Loadable | Model, settings: Mapping[str, Any], weights: str | os.PathLike[str] | None, loss: str | None
    ) -> Subject:
        model = source if isinstance(source, Model) else model_in(source)
        loadable = model.circuit if model else source
        assert not isinstance(loadable, Model)
        circuit, rest = load_with(loadable, settings, loss=loss)
        held = {} if weights is None else read_weights(weights)
        if model or isinstance(source, Circuit) or not circuit.text:
            return Subject(model or circuit, (), held, rest)
        constants = {name: value for name, value in settings.items() if name not in rest}
        return Subject(Written(circuit.name, circuit.text, constants), tuple(circuit.constants), held, rest)

    @property
    def model(self) -> Model | None:
        return self.origin if isinstance(self.origin, Model) else None

    def built(self, seed: int, constants: Mapping[str, Any]) -> tuple[Circuit, dict[str, Floats]]:
        """The circuit, and the values to feed it."""
        origin = self.origin
        if isinstance(origin, Written):
            circuit = parse(origin.text, seed=seed, constants={**origin.constants, **constants}, name=origin.name)
        else:
            circuit = origin.circuit if isinstance(origin, Model) else origin
        circuit = with_weights(circuit, self.weights, "the file of weights")
        return with_single_rows(circuit, source_values(circuit, self.settings, self.model))

    def reader(self, circuit: Circuit) -> Circuit | Model:
        return replace(self.model, circuit=circuit) if self.model else circuit
