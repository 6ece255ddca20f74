"""An ONNX file's contents, as plain values."""

import os
import re
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
from onnx import AttributeProto, TensorProto, helper, inliner, numpy_helper
from onnx.external_data_helper import ExternalDataInfo, load_external_data_for_tensor, uses_external_data

from neurocomp.circuit.assembly import require_fitting
from neurocomp.errors import CircuitError, DataError
from neurocomp.files.onnx.network import Array
from neurocomp.files.onnx.operators import OPERATORS
from neurocomp.files.onnx.operators.constants import FLOAT_TYPES

_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
_NAMES_SHOWN = 8
_SCIKIT_CONSTANT = re.compile(r"(unity?|negate|num_classes|\w+(cst|_unit))\d*")


class Input(NamedTuple):
    name: str
    shape: tuple[int | str, ...] | None
    """A free size is its name, or "" if it has none."""
    is_floating: bool


class Node(NamedTuple):
    label: str
    """How messages name it."""
    op_type: str
    inputs: list[str]
    outputs: list[str]
    attributes: dict[str, Any]


class Model(NamedTuple):
    opset: int
    inputs: list[Input]
    initialisers: dict[str, Array]
    weights: set[str]
    """The initialisers that can be learnt."""
    nodes: list[Node]
    outputs: list[str]


def read_model(path: str | os.PathLike[str]) -> Model:
    try:
        proto = onnx.load_model_from_string(Path(path).read_bytes())
        if not proto.graph.output or not proto.opset_import:
            raise DecodeError
        return _plain(inliner.inline_local_functions(proto) if proto.functions else proto, Path(path).parent)
    except OSError as error:
        raise DataError(f"It cannot be read: {error.strerror}.") from None
    except (DecodeError, KeyError, TypeError, ValueError):
        raise DataError("This is not an ONNX model, or it is damaged or cut short.") from None


def _plain(proto: onnx.ModelProto, folder: Path) -> Model:
    graph = proto.graph
    opset = max((each.version for each in proto.opset_import if each.domain in _DOMAINS[:2]), default=1)
    if graph.sparse_initializer:
        raise CircuitError("Sparse initialisers are not supported.")
    labels = [f"'{node.name}'" if node.name else f"#{place}" for place, node in enumerate(graph.node)]
    _require_supported(graph, labels)
    initialisers = {tensor.name: _array(tensor, folder) for tensor in graph.initializer}
    nodes = [
        Node(label, node.op_type, list(node.input), list(node.output), _attributes(node, folder))
        for label, node in zip(labels, graph.node, strict=True)
    ]
    return Model(
        opset,
        [_input(each) for each in graph.input if each.name not in initialisers],
        initialisers,
        {tensor.name for tensor in graph.initializer if tensor.data_type in FLOAT_TYPES} - _exporters_constants(proto),
        nodes,
        [each.name for each in graph.output],
    )


def _require_supported(graph: onnx.GraphProto, labels: list[str]) -> None:
    unsupported: defaultdict[str, list[str]] = defaultdict(list)
    for label, node in zip(labels, graph.node, strict=True):
        name = node.op_type if node.domain in _DOMAINS else f"{node.domain}.{node.op_type}"
        if name not in OPERATORS:
            unsupported[name].append(label)
    lines = [
        f"\n  {name}: node{'s' * (len(nodes) > 1)} {', '.join(nodes[:_NAMES_SHOWN])}"
        + (f" and {len(nodes) - _NAMES_SHOWN} more" if len(nodes) > _NAMES_SHOWN else "")
        for name, nodes in unsupported.items()
    ]
    if lines:
        raise CircuitError("These operators are not supported:" + "".join(lines))


def _exporters_constants(proto: onnx.ModelProto) -> set[str]:
    """Exporters also store as initialisers what the model's author meant as constants, such as the 1 in 1 - p."""
    initialisers = proto.graph.initializer
    if proto.producer_name == "skl2onnx":
        return {tensor.name for tensor in initialisers if _SCIKIT_CONSTANT.fullmatch(tensor.name)}
    signature = _notes(proto.graph).get("pkg.torch.export.ExportedProgram.graph_signature")
    if signature is None:
        return set()
    kinds = {name: kind for kind, name in re.findall(r"(\w+) target='(.*?)'", signature)}
    folded = {
        each.name: _notes(each).get("pkg.onnxscript.optimizer.folded_from", "") for each in proto.graph.value_info
    }

    def is_constant(tensor: TensorProto) -> bool:
        origins = [tensor.name] if tensor.name in kinds else re.findall("'(.*?)'", folded.get(tensor.name, ""))
        return "PARAMETER" not in map(kinds.get, origins) if origins else not tensor.dims

    return {tensor.name for tensor in initialisers if is_constant(tensor)}


def _notes(owner: onnx.GraphProto | onnx.ValueInfoProto) -> dict[str, str]:
    return {note.key: note.value for note in owner.metadata_props}


def _input(info: onnx.ValueInfoProto) -> Input:
    if not info.type.HasField("tensor_type"):
        raise CircuitError(f"The input '{info.name}' is not a tensor.")
    tensor = info.type.tensor_type
    sizes = (
        dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else dim.dim_param for dim in tensor.shape.dim
    )
    return Input(info.name, tuple(sizes) if tensor.HasField("shape") else None, tensor.elem_type in FLOAT_TYPES)


def _attributes(node: onnx.NodeProto, folder: Path) -> dict[str, Any]:
    def value(attribute: AttributeProto) -> Any:
        match attribute.type:
            case AttributeProto.TENSOR:
                return _array(attribute.t, folder)
            case AttributeProto.STRING:
                return attribute.s.decode()
            case AttributeProto.STRINGS:
                return [text.decode() for text in attribute.strings]
        return helper.get_attribute_value(attribute)

    return {attribute.name: value(attribute) for attribute in node.attribute}


def _array(tensor: TensorProto, folder: Path) -> Array:
    require_fitting(tuple(tensor.dims))
    if not uses_external_data(tensor):
        array = numpy_helper.to_array(tensor)
    else:
        side_file = folder / ExternalDataInfo(tensor).location
        if not side_file.exists():
            raise DataError(f"Its weights are in '{side_file}', which is missing. Keep the two files together.")
        try:
            load_external_data_for_tensor(tensor, os.fspath(folder.absolute()))
            array = numpy_helper.to_array(tensor, os.fspath(folder.absolute()))
        except (OSError, ValueError, onnx.checker.ValidationError) as error:
            raise DataError(f"Its weights cannot be read from '{side_file}': {error}") from None
    with np.errstate(invalid="ignore"):
        return array.astype(np.float64) if tensor.data_type in FLOAT_TYPES else array
