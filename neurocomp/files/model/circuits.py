"""A model's circuit in its folder: as the text that builds it or, where there is none, as the graph itself."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from neurocomp.circuit.circuit import Circuit, Role
from neurocomp.errors import NeurocompError
from neurocomp.files.model.journal import current
from neurocomp.files.stored_circuit import read_circuit, write_circuit
from neurocomp.language.document import Document
from neurocomp.language.program import Program

TEXT, GRAPH = "model.circuit", "circuit.npz"
_NOTE = "# The trained values are in weights.npz. To use them, run the folder, not this file.\n"


class Recipe(NamedTuple):
    circuit: Circuit
    changes: Mapping[str, Any] | None
    """The constants and the sources' values that, with the circuit's text, build it again. None if nothing does."""

    def write(self, drafts: Path) -> dict[str, Any]:
        """Gives what model.json has to say of it."""
        if self.changes is None:
            write_circuit(self.circuit, drafts / GRAPH)
            return {"file": GRAPH}
        text = self.circuit.text.removesuffix(_NOTE).rstrip("\n")
        (drafts / TEXT).write_text(f"{text}\n\n{_NOTE}", encoding="utf-8")
        return {"file": TEXT, **self.changes}


def recipe_for(circuit: Circuit, seed: int, *, is_as_written: bool = False) -> Recipe:
    """Unless the circuit is known to be just as its text says, it is built again to find out."""
    if is_as_written:
        return Recipe(circuit, {"constants": {}, "values": {}})
    try:
        program = Program(Document(circuit.text))
        plain = program.build(circuit.name, seed, {})
        constants = {n: v for n, v in circuit.constants.items() if not np.array_equal(v, plain.constants.get(n, []))}
        again = program.build(circuit.name, seed, constants) if constants else plain
    except NeurocompError:
        return Recipe(circuit, None)
    if not have_same_automata(circuit, again):
        return Recipe(circuit, None)
    held = (name for name, source in circuit.sources.items() if source.has_value and source.role != Role.PARAM)
    values = {
        name: circuit.value(name)
        for name in held
        if not (again.sources[name].has_value and np.array_equal(circuit.value(name), again.value(name)))
    }
    is_finite = all(np.isfinite(value).all() for value in (*constants.values(), *values.values()))
    return Recipe(circuit, {"constants": constants, "values": values} if is_finite else None)


def rebuilt(stored: Mapping[str, Any], folder: Path, seed: int) -> Circuit:
    if stored["file"] == GRAPH:
        return read_circuit(current(folder, GRAPH))
    program = Program(Document.read(current(folder, TEXT)))
    return program.build(folder.resolve().name, seed, stored["constants"]).with_values(stored["values"])


def have_same_automata(one: Circuit, other: Circuit) -> bool:
    """Whatever their named sources hold."""

    def names(circuit: Circuit) -> object:
        banks = [(bank.name, bank.kind, bank.converter and bank.converter.formula) for bank in circuit.graph.banks]
        return banks, {name: source.role for name, source in circuit.sources.items()}, circuit.outputs, circuit.loss

    def arrays(circuit: Circuit) -> tuple[Any, ...]:
        graph = circuit.with_values(dict.fromkeys(circuit.sources, 0.0)).graph
        return graph.fan_ins, graph.writers, graph.signs, graph.values

    return names(one) == names(other) and all(map(np.array_equal, arrays(one), arrays(other)))
