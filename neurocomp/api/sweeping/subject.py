"""The circuit of a sweep as plain data, from which a worker with no shared files can build it for each point."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from neurocomp.api.loading import Loadable, load_with, parse
from neurocomp.api.readers import model_in, source_values, with_single_rows
from neurocomp.arrays import Floats
from neurocomp.circuit.circuit import Circuit
from neurocomp.files.model.model import Model
from neurocomp.files.stored_circuit import read_circuit, write_circuit
from neurocomp.files.weights import read_weights, with_weights


class Written(NamedTuple):
    """A circuit file, whose seed and consts may differ from point to point."""

    name: str
    text: str
    constants: Mapping[str, Any]

    def built(self, seed: int, constants: Mapping[str, Any]) -> Circuit:
        return parse(self.text, seed=seed, constants={**self.constants, **constants}, name=self.name)


class Stored(NamedTuple):
    """Any other circuit, which is the same at every point."""

    contents: bytes

    @staticmethod
    def of(circuit: Circuit) -> Stored:
        with TemporaryDirectory() as folder:
            write_circuit(circuit, Path(folder, "circuit.npz"))
            return Stored(Path(folder, "circuit.npz").read_bytes())

    def built(self, seed: int, constants: Mapping[str, Any]) -> Circuit:
        with TemporaryDirectory() as folder:
            Path(folder, "circuit.npz").write_bytes(self.contents)
            return read_circuit(Path(folder, "circuit.npz"))


@dataclass(frozen=True)
class Subject:
    origin: Written | Stored
    constant_names: tuple[str, ...]
    weights: Mapping[str, Floats]
    settings: Mapping[str, Any]
    """For sources."""
    trained: Mapping[str, Any]
    """For a model: all that it has besides its circuit."""

    @staticmethod
    def of(
        source: Loadable | Model, settings: Mapping[str, Any], weights: str | os.PathLike[str] | None, loss: str | None
    ) -> Subject:
        source = model_in(source) or source
        trained = {}
        if isinstance(source, Model):
            trained = {field.name: getattr(source, field.name) for field in fields(Model) if field.name != "circuit"}
            source = source.circuit
        circuit, rest = load_with(source, settings, loss=loss)
        held = {} if weights is None else read_weights(weights)
        if isinstance(source, Circuit) or not circuit.text:
            return Subject(Stored.of(circuit), (), held, rest, trained)
        constants = {name: value for name, value in settings.items() if name not in rest}
        return Subject(Written(circuit.name, circuit.text, constants), tuple(circuit.constants), held, rest, trained)

    def built(self, seed: int, constants: Mapping[str, Any]) -> tuple[Circuit, dict[str, Floats]]:
        """The circuit, and the values to feed it."""
        circuit = with_weights(self.origin.built(seed, constants), self.weights, "the file of weights")
        model = Model(circuit, **self.trained) if self.trained else None
        return with_single_rows(circuit, source_values(circuit, self.settings, model))

    def reader(self, circuit: Circuit) -> Circuit | Model:
        return Model(circuit, **self.trained) if self.trained else circuit
