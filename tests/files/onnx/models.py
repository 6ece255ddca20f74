"""Small ONNX models, and onnxruntime's answers to them."""

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper, parser

import neurocomp as nc


def save(folder, text, opset=17, **initialisers):
    """A model from ONNX's text syntax, in which nodes have no names."""
    model = parser.parse_model(f'<ir_version: 8, opset_import: ["" : {opset}]> net {text}')
    model.graph.initializer.extend(numpy_helper.from_array(np.asarray(v), name) for name, v in initialisers.items())
    onnx.save(model, path := folder / "net.onnx")
    return path


def random(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).uniform(-1, 1, shape).astype(np.float32)


def served(path, feed=None):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(str(path), options)
    types = {each.name: np.float64 if "double" in each.type else np.float32 for each in session.get_inputs()}
    results = session.run(None, {name: np.asarray(feed[name], dtype) for name, dtype in types.items()})
    return dict(zip((each.name for each in session.get_outputs()), results, strict=True))


def assert_equals_onnxruntime(path, **feed):
    outputs = nc.Emulator(nc.load(path), cycles="forward").run(feed).outputs
    for name, expected in served(path, feed).items():
        np.testing.assert_allclose(outputs[name], expected, rtol=1e-5, atol=1e-5, strict=False)
        assert outputs[name].shape == expected.shape
