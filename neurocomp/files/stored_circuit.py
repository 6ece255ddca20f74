"""Any circuit as one ``.npz`` file, so that a model folder needs neither the ONNX file nor the Python that built it.

The graph's arrays are stored as they are, and everything else as JSON under ``description``. Nothing is pickled.
"""

import json
import os
import zlib
from collections.abc import Mapping
from typing import Any
from zipfile import BadZipFile

import numpy as np

from neurocomp import limits
from neurocomp.arrays import Indices
from neurocomp.circuit.circuit import Circuit, Role, Source, joined
from neurocomp.circuit.converters import BUILT_IN, DIVIDE, POWER, SHIFT, Converter
from neurocomp.circuit.formula import Formula, Step
from neurocomp.circuit.graph import Bank, Graph, Kind, Wires
from neurocomp.errors import DataError
from neurocomp.files.atomic import replacing

VERSION = 1
_GRAPH_ARRAYS = ("fan_ins", "positions", "origins", "values", "writers", "signs")
_STANDARD = {converter.name: converter for converter in (*BUILT_IN.values(), DIVIDE, POWER, SHIFT)}


def write_circuit(circuit: Circuit, path: str | os.PathLike[str]) -> None:
    """Stores the forward cycle, from which the duals follow."""
    circuit = circuit.forward
    numbers = _numbered_converters(circuit.graph)
    description = {
        "version": VERSION,
        "name": circuit.name,
        "text": circuit.text,
        "converters": [_described(converter, numbers) for converter in numbers],
        "banks": [
            [bank.name, bank.kind.word, bank.shape, bank.size, bank.line, bank.converter and numbers[bank.converter]]
            for bank in circuit.graph.banks
        ],
        "wires": {name: wires.shape for name, wires in circuit.wires.items()},
        "sources": {name: [source.role, source.has_value] for name, source in circuit.sources.items()},
        "outputs": circuit.outputs,
        "loss": circuit.loss,
        "labels": circuit.labels,
        "constants": {name: value.tolist() for name, value in circuit.constants.items()},
    }
    arrays: dict[str, Any] = {name: getattr(circuit.graph, name) for name in _GRAPH_ARRAYS}
    # Steps between neighbours repeat, so they compress far better than the numbers themselves.
    arrays |= {name: np.diff(arrays[name], prepend=np.int32(0)) for name in ("positions", "writers")}
    arrays["named_automata"], arrays["named_signs"] = joined(circuit.wires.values())
    arrays["description"] = np.frombuffer(json.dumps(description, default=int).encode(), np.uint8)
    with replacing(path) as draft, open(draft, "wb") as file:
        np.savez_compressed(file, **arrays)


def read_circuit(path: str | os.PathLike[str]) -> Circuit:
    try:
        with open(path, "rb") as file, np.load(file) as arrays:
            description = json.loads(arrays["description"].tobytes())
            if description["version"] > VERSION:
                raise DataError(f"'{path}' was written by a later release of neurocomp. Upgrade to read it.")
            return _circuit(description, arrays)
    except OSError as error:
        raise DataError(f"Cannot read '{path}': {error.strerror or error}.") from None
    except (BadZipFile, EOFError, LookupError, RuntimeError, TypeError, ValueError, zlib.error):
        raise DataError(f"'{path}' is damaged, or is not a stored circuit.") from None


def _numbered_converters(graph: Graph) -> dict[Converter, int]:
    """A partial derivative comes after the converter that it belongs to."""
    numbers: dict[Converter, int] = {}
    for converter in dict.fromkeys(bank.converter for bank in graph.banks if bank.converter):
        lineage = [converter]
        while parent := lineage[-1].parent:
            lineage.append(parent[0])
        for each in reversed(lineage):
            numbers.setdefault(each, len(numbers))
    return numbers


def _described(converter: Converter, numbers: Mapping[Converter, int]) -> dict[str, Any]:
    if converter.parent:
        return {"partial_of": numbers[converter.parent[0]], "port": converter.parent[1]}
    if _STANDARD.get(converter.name) is converter:
        return {"name": converter.name}
    steps = [[step.primitive, step.operands, step.number] for step in converter.formula.steps]
    return {"name": converter.name, "arity": converter.arity, "steps": steps, "opaque": converter.opaque}


def _converters(descriptions: list[dict[str, Any]]) -> list[Converter]:
    converters: list[Converter] = []
    for each in descriptions:
        if "partial_of" in each:
            converters.append(converters[each["partial_of"]].partials[each["port"]])
        elif "steps" in each:
            steps = tuple(Step(primitive, tuple(operands), number) for primitive, operands, number in each["steps"])
            converters.append(Converter(each["name"], Formula(each["arity"], steps), opaque=each.get("opaque", False)))
        else:
            converters.append(_STANDARD[each["name"]])
    return converters


def _circuit(description: dict[str, Any], arrays: Mapping[str, Any]) -> Circuit:
    converters = _converters(description["converters"])
    banks = tuple(
        Bank(name, Kind[kind.upper()], 0, tuple(shape), size, line, None if number is None else converters[number])
        for name, kind, shape, size, line, number in description["banks"]
    )
    limits.require_within(sum(bank.size for bank in banks), limits.AUTOMATA, "automata")
    columns = {name: arrays[name] for name in _GRAPH_ARRAYS}
    columns |= {name: np.cumsum(columns[name], dtype=np.int32) for name in ("positions", "writers")}
    wires = _wires(description["wires"], arrays["named_automata"], arrays["named_signs"])
    sources = description["sources"].items()
    return Circuit(
        Graph(banks, **columns),
        {name: Source(Role(role), wires[name].automata, has_value) for name, (role, has_value) in sources},
        wires,
        tuple(description["outputs"]),
        description["loss"],
        name=description["name"],
        text=description["text"],
        constants={name: np.asarray(value, np.float64) for name, value in description["constants"].items()},
        labels=tuple(description["labels"]),
    )


def _wires(shapes: Mapping[str, list[int]], automata: Indices, signs: Indices) -> dict[str, Wires]:
    wires, start = {}, 0
    for name, shape in shapes.items():
        end = start + int(np.prod(shape))
        wires[name], start = Wires(automata[start:end].reshape(shape), signs[start:end].reshape(shape)), end
    return wires
