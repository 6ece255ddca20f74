"""The onnx package's own test cases, for every operator that the docs list."""

import re
import warnings
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import neurocomp as nc
from neurocomp.files.onnx.operators import OPERATORS

FLOATS = {"float16", "bfloat16", "float32", "float64"}
WHOLES = {"bool", "int32", "int64"}
# These can only end a classifier, and are tested on scikit-learn's.
LABEL_TAIL = {"ArgMax", "ZipMap"}
ON_CONSTANTS_ONLY = {"Mod", "Range"}
WITHOUT_FLOATING_CASES = {"And", "Equal", "Not", "Or", "Trilu"}
WITHOUT_CASES = {"LinearClassifier", "LinearRegressor", "Normalizer", "Scaler"}


def array(value):
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


def is_floating_point_inference(case):
    (node,) = case.model.graph.node
    inputs, outputs = ([*map(array, side)] for side in case.data_sets[0])
    if "training" in case.name or not all(isinstance(each, np.ndarray | np.generic) for each in inputs + outputs):
        return False
    types = {each.dtype.name for each in inputs + outputs}
    gives_indices = node.op_type == "MaxPool" and len(outputs) > 1
    return types <= FLOATS | WHOLES and (types & FLOATS or node.op_type in WITHOUT_FLOATING_CASES) and not gives_indices


@cache
def cases():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from onnx.backend.test.case.node import collect_testcases

        found = collect_testcases(None)
    by_operator = defaultdict(list)
    for case in found:
        if len(case.model.graph.node) == 1 and is_floating_point_inference(case):
            by_operator[case.model.graph.node[0].op_type].append(case)
    return by_operator


@pytest.mark.parametrize("operator", sorted(OPERATORS.keys() - LABEL_TAIL - WITHOUT_CASES))
def test_operator(operator, tmp_path):
    assert cases()[operator]
    for case in cases()[operator]:
        graph, (inputs, expected_outputs) = case.model.graph, case.data_sets[0]
        feed = {}
        for declared, value in zip(graph.input, map(array, inputs), strict=True):
            if value.dtype.name in WHOLES or operator in ON_CONSTANTS_ONLY:
                graph.initializer.append(numpy_helper.from_array(np.asarray(value), declared.name))
            elif value.size:
                feed[declared.name] = value.astype(np.float64)
        onnx.save(case.model, tmp_path / "case.onnx")
        circuit = nc.load(tmp_path / "case.onnx")
        feed = {name: value.reshape(circuit.sources[name].shape) for name, value in feed.items()}
        outputs = nc.Emulator(circuit, cycles="forward").run(feed).outputs

        for declared, expected in zip(graph.output, map(array, expected_outputs), strict=True):
            actual = outputs[declared.name].astype(expected.dtype).astype(np.float64)
            assert expected.shape in (actual.shape, (1, *actual.shape)), case.name
            # As onnx's own runner does, allow bfloat16 two of its steps.
            rtol = 2**-6 if expected.dtype.name == "bfloat16" else case.rtol
            np.testing.assert_allclose(
                actual.reshape(expected.shape), expected.astype(np.float64), rtol, case.atol, err_msg=case.name
            )


def test_the_docs_list_these_operators():
    page = (Path(__file__).parents[3] / "docs" / "onnx.md").read_text(encoding="utf-8")
    table = re.search(r"## Operators\n.*?(\n\|.*?)\n\n", page, re.DOTALL)[1]
    assert sorted(re.findall(r"`([A-Z]\w+)`", table)) == sorted(OPERATORS)
