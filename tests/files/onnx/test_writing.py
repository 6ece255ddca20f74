import numpy as np
import onnx
import pytest

import neurocomp as nc
from neurocomp.circuit.primitives import PRIMITIVES
from neurocomp.circuit.terms import Term
from neurocomp.files.onnx.writing import write_onnx
from neurocomp.learn.coding import Classes, Coding, Scaling
from tests.files.onnx.models import random, save, served
from tests.random_circuits import random_circuit, random_page


def exported(circuit, folder, **options):
    write_onnx(circuit, path := folder / "out.onnx", **options)
    onnx.checker.check_model(path, full_check=True)
    return path


def operators(path):
    return [node.op_type for node in onnx.load(path).graph.node if node.op_type not in ("Constant", "Identity")]


@pytest.mark.parametrize("seed", range(26))
def test_random_circuits_with_both_duals(seed, tmp_path):
    circuit, page = random_circuit(seed), random_page(seed, 2)
    results = served(exported(nc.dual(nc.dual(circuit)), tmp_path, dtype="float64"), page)
    for row in range(2):
        run = nc.Emulator(circuit).run({name: rows[row] for name, rows in page.items()})
        expected = {"y": run.outputs["y"], "E": run.loss}
        expected |= {f"gradient({name})": value for name, value in run.gradient.items()}
        expected |= {f"back_back({name})": value for name, value in run.back_back.items()}
        assert results.keys() == expected.keys()
        for name, value in expected.items():
            np.testing.assert_allclose(results[name][row], value, rtol=1e-9, atol=1e-11, strict=True, err_msg=name)


@pytest.mark.parametrize("name", ["textbook", "neuron", "xor", "recurrent", "digits"])
def test_examples_are_served_and_come_back(name, tmp_path):
    circuit = nc.load(name)
    page = {"x": random(5, *circuit.sources["x"].shape)}
    expected = nc.Emulator(circuit, cycles="forward").run(page).outputs["y"]
    path = exported(circuit, tmp_path)
    np.testing.assert_allclose(served(path, page)["y"], expected, atol=1e-5)
    again = nc.load(path)
    assert {name: value.shape for name, value in again.parameters.items()} == {
        name: value.shape for name, value in circuit.parameters.items()
    }
    np.testing.assert_allclose(nc.Emulator(again, cycles="forward").run(page).outputs["y"], expected, atol=1e-5)


def test_an_exported_softmax_is_known_again_by_the_cross_entropy(tmp_path):
    path = exported(nc.parse("input x[3]\noutput y = softmax(x)"), tmp_path)
    result = nc.Emulator(nc.load(path, loss="cross-entropy")).run({"x": np.log([1, 2, 5]), "t": [0, 1, 0]})
    assert result.loss == pytest.approx(np.log(4))
    assert result.gradient["x"] == pytest.approx([1 / 8, 2 / 8 - 1, 5 / 8])


def test_layers_are_matrix_products(tmp_path):
    path = exported(nc.load("digits"), tmp_path)
    assert operators(path) == ["Mul", "Transpose", "MatMul", "Add", "Tanh", "Transpose", "MatMul", "Add"]
    model = onnx.load(path)
    assert (model.ir_version, model.opset_import[0].version) == (8, 17)
    assert [each.name for each in model.graph.input] == ["x"]


def test_a_padded_convolution_is_one_matrix_product(tmp_path):
    text = "(float[N,2,6,6] x) => (float[N,3,6,6] y) { y = Conv<pads=[1,1,1,1]>(x, w, b) }"
    original, page = save(tmp_path, text, w=random(3, 2, 3, 3), b=random(3)), {"x": random(4, 2, 6, 6)}
    path = exported(nc.load(original), tmp_path)
    assert operators(path).count("MatMul") == 1
    assert "Mul" not in operators(path)
    np.testing.assert_allclose(served(path, page)["y"], served(original, page)["y"], atol=1e-5)


@pytest.mark.parametrize(
    ("formula", "function"),
    [
        ("a @ b.T", lambda a, b: a @ b.T),
        ("a @ b[0] - b @ a[1]", lambda a, b: a @ b[0] - b @ a[1]),
        ("sum(a * b)", lambda a, b: (a * b).sum(-1)),
        ("a.T", lambda a, b: a.T),
        ("-a[0, 0]", lambda a, b: -a[0, 0]),
        ("[a[0, 1], 2, b[1, 0], 2]", lambda a, b: [a[0, 1], 2, b[1, 0], 2]),
        ("[1, 2]", lambda a, b: [1, 2]),
        ("a ** 0", lambda a, b: a**0),
    ],
)
@pytest.mark.parametrize("roles", [("input", "input"), ("input", "param"), ("param", "input")])
def test_inputs_and_parameters_in_any_place(formula, function, roles, tmp_path):
    a, b = random(2, 3), random(2, 3, seed=1)
    circuit = nc.parse(f"{roles[0]} a = {a.tolist()}\n{roles[1]} b = {b.tolist()}\noutput y = {formula}")
    y = served(exported(circuit, tmp_path), {"a": [a] * 4, "b": [b] * 4})["y"]
    np.testing.assert_allclose(y, np.array([function(a, b)] * 4, np.float32), atol=1e-6, strict=True)


def test_a_circuit_with_no_inputs(tmp_path):
    assert served(exported(nc.load("rosenbrock"), tmp_path, dtype="float64")) == {"E": pytest.approx(24.2)}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("primitive", sorted(PRIMITIVES.keys() - {"declared"}))
def test_every_primitive(primitive, dtype, tmp_path):
    arity = PRIMITIVES[primitive].partials.__code__.co_argcount
    b = nc.Builder()
    converter = b.converter(primitive, lambda *terms: Term(primitive, *terms), arity=arity)
    b.output("y", converter(*b.input("x", 2)[:arity]))
    x = np.array([[0.25, 1.5], [3, 2], [20, 0.5]])
    y = served(exported(b.build(), tmp_path, dtype=dtype), {"x": x})["y"]
    tolerance = 1e-6 if dtype == "float32" or primitive == "erf" else 1e-14
    np.testing.assert_allclose(y, converter(*x.T[:arity]), rtol=tolerance, atol=tolerance)


def test_a_long_chain_and_a_wide_sum(tmp_path):
    lines = ["input x[3000]", "a = " + " + ".join(f"x[{k}]" for k in range(3000)), *["a = sin(a)"] * 10_000, "output a"]
    x, path = random(1, 3000).astype(float), tmp_path / "long.onnx"
    write_onnx(nc.parse("\n".join(lines)), path, dtype="float64")
    expected = x.sum()
    for _ in range(10_000):
        expected = np.sin(expected)
    assert served(path, {"x": x})["a"] == pytest.approx([expected])


def test_names_stay_as_they_are(tmp_path):
    names, b = ["input:0", "a\\", "<b>", '"', "</script>", "=1+1", "y/Mul"], nc.Builder()
    b.output("y", b.concat(*(b.input(name) for name in names)) * b.param("y/Constant", value=2.0))
    feed = {name: [number] for number, name in enumerate(names)}
    path = exported(b.build(), tmp_path)
    assert served(path, feed)["y"].tolist() == [[0, 2, 4, 6, 8, 10, 12]]
    assert list(nc.load(path).sources) == [*names, "y/Constant"]


def test_scaling_is_part_of_the_file(tmp_path):
    coding = Coding(
        scalings={"x": Scaling(np.array([10.0, 20]), np.array([2.0, 4]))},
        output_scalings={"y": Scaling(np.array(100.0), np.array(5.0))},
    )
    path = exported(nc.parse("input x[2]\noutput y = x[0] * x[1]"), tmp_path, coding=coding)
    assert served(path, {"x": [[14, 32]]})["y"].tolist() == [2 * 3 * 5 + 100]


@pytest.mark.parametrize(
    ("labels", "encoding", "scores", "expected"),
    [
        (("a", "b", "c"), "one-hot", [[0, 2, 1], [3, 3, 0]], ["b", "a"]),
        ((7, 9), "binary", [[0.4], [0.6]], [7, 9]),
        ((1, 2, 3), "binary", [[0.1, 0.9], [0.9, 0.6]], [3, 2]),
        (("no", "yes"), "confidence", [[0.5, 0, 0, 0.2, 0.2, 0.2]], ["yes"]),
    ],
)
def test_classes(labels, encoding, scores, expected, tmp_path):
    circuit = nc.parse(f"input x[{len(scores[0])}]\noutput y = x")
    path = exported(circuit, tmp_path, coding=Coding(classes=Classes(labels, "y", None, encoding)))
    assert served(path, {"x": scores})["classes"].tolist() == expected


def test_a_number_too_large_for_float32_is_refused(tmp_path):
    with pytest.raises(nc.NeurocompError, match="too large for float32"):
        exported(nc.parse("input x\noutput y = 1e60 * x"), tmp_path)
    assert not list(tmp_path.iterdir())
