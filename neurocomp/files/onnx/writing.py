"""From a circuit, or a trained model with its scaling, to an ONNX file."""

import os
from importlib.metadata import version
from typing import Any

import numpy as np
from onnx import ModelProto, helper

from neurocomp.arrays import Indices
from neurocomp.circuit.circuit import Circuit, Role, joined
from neurocomp.circuit.graph import Wires
from neurocomp.errors import DataError, OptionError
from neurocomp.files.atomic import replacing
from neurocomp.files.onnx.emitter import Emitter, Value
from neurocomp.files.onnx.lowering import Lowering
from neurocomp.learn.coding import CONFIDENCES, Classes, Coding

# Pinned, since the onnx package's newest are ahead of the runtimes.
OPSET = 17
IR_VERSION = 8
DTYPES = ("float32", "float64")


def write_onnx(
    circuit: Circuit, path: str | os.PathLike[str], *, coding: Coding | None = None, dtype: str = "float32"
) -> None:
    """The file takes inputs with a batch axis, in the units that `coding` scales from, and gives each row's results."""
    if dtype not in DTYPES:
        raise OptionError(f"An ONNX file computes in {' or '.join(DTYPES)}, not in {dtype}.")
    try:
        with np.errstate(over="raise"):
            model = _model(circuit, coding or Coding(), Emitter(dtype))
    except FloatingPointError:
        raise DataError(f"The circuit holds a number that is too large for {dtype}. Use the format float64.") from None
    with replacing(path) as draft:
        draft.write_bytes(model.SerializeToString())


def _model(circuit: Circuit, coding: Coding, out: Emitter) -> ModelProto:
    results = _results(circuit)
    wanted = joined(results.values()).automata
    needed = circuit.graph.reach(wanted, upstream=True)
    used = [n for n, source in circuit.sources.items() if source.role == Role.INPUT or needed[source.automata].any()]
    fed = [name for name in used if circuit.sources[name].role != Role.PARAM]
    # Where names clash, those that a caller uses keep theirs.
    input_names, output_names = ({name: out.unique(name) for name in names} for names in (fed, results))

    sources: dict[Value, Indices] = {}
    for name in used:
        source, out.scope = circuit.sources[name], name
        if name in input_names:
            value = out.input(name, source.shape)
        else:
            value = out.parameter(out.unique(name), circuit.value(name))
        if scaling := coding.scalings.get(name):
            value = out.node("Div", out.node("Sub", value, out.constant(scaling.offset)), out.constant(scaling.scale))
        sources[value] = source.automata

    lowering = Lowering(out, circuit.graph, sources, wanted)
    classes = coding.classes or (
        Classes(circuit.labels, circuit.outputs[0], None, "one-hot") if circuit.labels else None
    )
    scores = None
    for name, wires in results.items():
        out.scope = name
        value = lowering.read(wires)
        if scaling := coding.output_scalings.get(name):
            value = out.node("Add", out.node("Mul", value, out.constant(scaling.scale)), out.constant(scaling.offset))
        out.output(output_names[name], value)
        scores = value if classes and name == classes.output else scores
    if classes and scores:
        _write_classes(out, classes, scores)

    graph = helper.make_graph(out.nodes, circuit.name or "circuit", out.inputs, out.outputs, out.initialisers)
    return helper.make_model(
        graph,
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="neurocomp",
        producer_version=version("neurocomp"),
    )


def _results(circuit: Circuit) -> dict[str, Wires]:
    """The outputs, or the loss if there are none. A dualised circuit also gives its loss and its derivatives."""
    names = [*circuit.outputs, *([circuit.loss] if circuit.loss and (circuit.duals or not circuit.outputs) else [])]
    results = {name: circuit.wires[name] for name in names}
    for cycle, dual in zip(circuit.cycle_names[1:], circuit.duals, strict=True):
        word = "gradient" if cycle == "backward" else cycle
        results |= {f"{word}({name})": wires for name, wires in dual.derivatives.items()}
    return results


def _write_classes(out: Emitter, classes: Classes, output: Value) -> None:
    out.scope, count = "classes", len(classes.labels)
    scores = out.reshaped(output, (classes.width,))
    if classes.encoding == "binary":
        signs = out.constant(2 * classes.codes(np.arange(count)).T - 1)
        scores = out.node("MatMul", out.node("Sub", scores, classes.boundary), signs, shape=(count,))
    elif classes.encoding == "confidence":
        scores = out.summed(out.reshaped(scores, (count, len(CONFIDENCES))))
    are_numbers = all(isinstance(label, int) for label in classes.labels)
    labels: Any = np.array(classes.labels) if are_numbers else np.array([*map(str, classes.labels)], object)
    chosen = out.node("ArgMax", scores, shape=(), axis=-1, keepdims=0)
    out.output(
        out.unique("classes"), out.node("Gather", out.constant(labels, labels.dtype), chosen, shape=()), labels.dtype
    )
