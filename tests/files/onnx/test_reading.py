import itertools
import shutil
import subprocess
import sys
from random import Random

import numpy as np
import onnx
import pytest
from scipy.special import log_expit, log_softmax

import neurocomp as nc
from tests.command_line import neurocomp, refusal
from tests.files.onnx.models import assert_equals_onnxruntime, random, save, served

DENSE = "(float[N,3] x) => (float[N,2] y) { s = Gemm<transB=1>(x, w, b)  y = Tanh(s) }"


def dense(folder):
    return save(folder, DENSE, w=random(2, 3), b=random(2))


def complaint(path, **options):
    with pytest.raises(nc.NeurocompError) as raised:
        nc.load(path, **options)
    return str(raised.value)


@pytest.mark.parametrize(
    ("trans_a", "trans_b", "c"), [*itertools.product((0, 1), (0, 1), (None, (), (4,), (2, 1), (2, 4)))]
)
def test_gemm(trans_a, trans_b, c, tmp_path):
    a, b = random(2, 3).T if trans_a else random(2, 3), random(3, 4).T if trans_b else random(3, 4)
    node = f"Gemm<transA={trans_a}, transB={trans_b}, alpha=0.5, beta=-2.0>(a, b{', c' * (c is not None)})"
    path = save(tmp_path, f"(float{list(a.shape)} a) => (float[2,4] y) {{ y = {node} }}", b=b, c=random(*c or ()))
    assert_equals_onnxruntime(path, a=a)


@pytest.mark.parametrize("seed", range(60))
def test_random_windows(seed, tmp_path):
    pick, op = Random(seed).choice, ("Conv", "MaxPool", "AveragePool", "ConvTranspose")[seed % 4]
    rank = pick((1, 2, 3))
    kernel, sizes = [pick((2, 3)) for _ in range(rank)], [pick((5, 6)) for _ in range(rank)]
    attributes = {"kernel_shape": kernel, "strides": [pick((1, 2)) for _ in kernel]}
    if padding := pick(("", "", "SAME_UPPER", "SAME_LOWER", "VALID")):
        attributes["auto_pad"] = f'"{padding}"'
    else:
        attributes["pads"] = [pick((0, 1)) for _ in kernel * 2]
        attributes |= {"ceil_mode": pick((0, 1))} if "Pool" in op else {}
        attributes |= {"dilations": [pick((1, 2)) for _ in kernel]} if op != "AveragePool" else {}
    attributes |= {"MaxPool": {}, "AveragePool": {"count_include_pad": pick((0, 1))}}.get(op, {"group": 2})
    node = f"{op}<{', '.join(f'{key}={value}' for key, value in attributes.items())}>(x{', w, b' * ('Conv' in op)})"
    text = f"(float[N,4,{str(sizes)[1:]} x) => (y) {{ y = {node} }}"
    channels = (4, 3) if op == "ConvTranspose" else (6, 2)
    assert_equals_onnxruntime(
        save(tmp_path, text, 19, w=random(*channels, *kernel), b=random(6)), x=random(2, 4, *sizes)
    )


@pytest.mark.parametrize(
    "nodes",
    [
        "y = Softmax(x)",
        "y = LogSoftmax<axis=2>(x)",
        "y = Clip<min=-0.5>(x)",
        "y = Pad<pads=[0,1,0,0,0,2], value=3.0>(x)",
        "a = Slice<starts=[1], ends=[3], axes=[2]>(x)  b = Unsqueeze<axes=[1]>(a)  y = ReduceSum<axes=[2]>(b)",
    ],
)
def test_an_old_opset(nodes, tmp_path):
    assert_equals_onnxruntime(save(tmp_path, f"(float[N,2,3] x) => (y) {{ {nodes} }}", 9), x=random(4, 2, 3))


def test_a_layer_is_the_automata_that_one_would_write(tmp_path):
    written = nc.parse("input x[3]\nparam w[2, 3]\nparam b[2]\ns = w @ x + b\noutput y = tanh(s)")
    circuit = nc.load(dense(tmp_path))
    assert circuit.counts == written.counts
    assert {name: wires.shape for name, wires in circuit.wires.items()} == {
        name: wires.shape for name, wires in written.wires.items()
    }


def test_a_fixed_batch_of_one_is_a_row(tmp_path):
    circuit = nc.load(save(tmp_path, DENSE.replace("N", "1"), w=random(2, 3), b=random(2)))
    assert nc.Emulator(circuit).run({"x": random(5, 3)}).outputs["y"].shape == (5, 2)


def test_settings_do_not_become_parameters(tmp_path):
    text = "(float[N,2] x) => (y) { e = Identity(two)  a = Pow(x, e)  b = Clip(a, low)  y = Mul(b, w) }"
    circuit = nc.load(save(tmp_path, text, two=np.float32(2), low=np.float32(0), w=np.float32(3), unused=random(2)))
    assert list(circuit.parameters) == ["w"]


@pytest.mark.parametrize("node", ["Softmax<axis=0>(x)", "ReduceMean(x)", "Slice(x, last, far, axis, last)"])
def test_rows_that_mix_are_refused_unless_the_batch_is_fixed(node, tmp_path):
    path, x = save(tmp_path, f"(float[N,2] x) => (y) {{ y = {node} }}", last=[-1], far=[-9], axis=[0]), random(3, 2)
    assert "'y' mixes the rows of a batch" in complaint(path)
    y = nc.Emulator(nc.load(path, constants={"N": 3})).run({"x": x}).outputs["y"]
    np.testing.assert_allclose(y, served(path, {"x": x})["y"], atol=1e-6)


def test_free_sizes_and_whole_inputs_are_set(tmp_path):
    path = save(tmp_path, "(float[N,length] x, int64[2] places) => (y) { y = Gather<axis=1>(x, places) }")
    assert "--set places=" in refusal("run", path)
    assert "--set length=N" in refusal("run", path, "--set", "places=[2,0]")
    settings = ("--set", "places=[2,0]", "--set", "length=3", "--set", "x=[5,6,7]")
    assert neurocomp("run", path, *settings, "--json").json["outputs"] == {"y": [7, 5]}


def test_a_mask_that_varies_may_fill_with_infinity(tmp_path):
    nodes = "absent = Less(x, zero)  s = Mul(x, w)  masked = Where(absent, fill, s)  y = Softmax(masked)"
    text = f"(float[N,3] x) => (y) {{ zero = Constant<value_float=0.0>()  {nodes} }}"
    model = onnx.load(path := save(tmp_path, text, w=np.float32([1, 2, 3])))
    model.graph.node.insert(0, onnx.helper.make_node("Constant", [], ["fill"], value_float=-np.inf))
    onnx.save(model, path)
    assert_equals_onnxruntime(path, x=np.float32([[1, -1, 0.5], [1, 2, 3]]))
    result = nc.Emulator(nc.load(path, loss="squared")).run({"x": [3, -1, 1], "t": [1, 0, 0]})
    # The two that are left tie, so each has the slope 1/4 for its own score and -1/4 for the other's.
    np.testing.assert_allclose(result.gradient["w"], [-0.25 * 3, 0, 0.25], atol=1e-15)
    assert np.isfinite(result.back_back["w"]).all()


def positive_part(function, folder):
    """function(w x) where that argument is positive, and else 3 w x."""
    nodes = f"s = Mul(x, w)  c = Greater(s, zero)  a = {function}(s)  b = Mul(s, three)  y = Where(c, a, b)"
    constants = "zero = Constant<value_float=0.0>()  three = Constant<value_float=3.0>()"
    return save(folder, f"(float[N,2] x) => (y) {{ {constants}  {nodes} }}", w=np.float32([1, 2]))


@pytest.mark.parametrize("engine", ["tokens", "compiled"])
@pytest.mark.parametrize("function", ["Log", "Sqrt", "Reciprocal"])
def test_what_is_not_chosen_need_not_be_finite(function, engine, tmp_path):
    path, x = positive_part(function, tmp_path), np.float32([[4, -1], [0, 0.5]])
    expected, circuit = served(path, {"x": x})["y"], nc.load(path)
    assert np.isfinite(expected).all()
    np.testing.assert_allclose(nc.Emulator(circuit, engine=engine).run({"x": x}).outputs["y"], expected, 1e-6)
    nc.export(circuit, tmp_path / "again.onnx")
    np.testing.assert_allclose(served(tmp_path / "again.onnx", {"x": x})["y"], expected, 1e-6)


def test_only_what_is_chosen_has_a_slope(tmp_path):
    circuit, values = nc.load(positive_part("Log", tmp_path), loss="squared"), {"x": [4, -1], "t": [0, 0]}
    np.testing.assert_allclose(nc.Emulator(circuit).run(values).gradient["w"], [np.log(4), 18])
    assert nc.check(nc.load(positive_part("Exp", tmp_path), loss="squared"), values).passed


@pytest.mark.parametrize("node", ["Pow(seven, one)", "Clip(seven, one)", "ReduceSum(seven)", "Sign(seven)"])
def test_whole_numbers_stay_whole(node, tmp_path):
    text = f"(float[N,1] x) => (y) {{ a = {node}  b = Div(a, two)  c = Cast<to=1>(b)  y = Add(x, c) }}"
    assert_equals_onnxruntime(save(tmp_path, text, seven=[7], one=1, two=2), x=random(2, 1))


@pytest.mark.parametrize(("shown", "outputs"), [("Neg", ["scores", "y"]), ("Softmax", ["y"])])
def test_classes_follow_the_argmax_whatever_else_is_an_output(shown, outputs, tmp_path):
    path = save(tmp_path, f"(float[N,3] x) => (y, label) {{ y = {shown}(x)  label = ArgMax<axis=1>(x) }}")
    (table := tmp_path / "rows.csv").write_text("x0,x1,x2\n1,2,3\n6,5,4\n")
    report = neurocomp("run", path, "--data", table, "--json").json
    assert (list(report["outputs"]), report["classes"]) == (outputs, [2, 0])


def test_a_last_argmax_leaves_the_scores(tmp_path):
    circuit = nc.load(save(tmp_path, "(float[N,3] x) => (k) { s = Neg(x)  k = ArgMax<axis=1>(s) }"))
    assert (circuit.outputs, circuit.labels) == (("scores",), (0, 1, 2))


@pytest.mark.parametrize(
    ("last", "loss", "expected"),
    [
        ("Identity(x)", "squared", lambda x, t: ((x - t) ** 2).sum() / 2),
        ("Neg(x)", "cross-entropy", lambda x, t: -(t * log_softmax(-x, -1)).sum()),
        ("Softmax(x)", "cross-entropy", lambda x, t: -(t * log_softmax(x, -1)).sum()),
        ("Softmax<axis=1>(x)", "cross-entropy", lambda x, t: -(t * log_softmax(x, 0)).sum()),
        ("LogSoftmax<axis=1>(x)", "cross-entropy", lambda x, t: -(t * log_softmax(x, 0)).sum()),
        ("Sigmoid(x)", "cross-entropy", lambda x, t: -(t * log_expit(x) + (1 - t) * log_expit(-x)).sum()),
    ],
)
def test_losses_hold_even_where_a_probability_underflows(last, loss, expected, tmp_path):
    x, t = random(3, 3).astype(float) * 2000, np.eye(3)[[1, 2, 0]]
    circuit = nc.load(save(tmp_path, f"(float[N,3,3] x) => (y) {{ y = {last} }}"), loss=loss)
    result = nc.Emulator(circuit).run({"x": x, "t": t})
    assert result.finite
    assert result.loss == pytest.approx(expected(x, t))


def test_a_loss_avoids_the_models_names(tmp_path):
    circuit = nc.load(save(tmp_path, "(float[N,2] t) => (E, y) { E = Neg(t)  y = Abs(t) }"), loss="squared")
    assert (list(circuit.sources), circuit.loss) == (["t", "t_E", "t_y"], "E_")
    assert "Did you mean 'cross-entropy'?" in complaint(tmp_path / "net.onnx", loss="crossentropy")


def test_a_model_folder_stands_alone(tmp_path):
    path, x = dense(tmp_path), random(40, 3) * 50 + 100
    rows = np.column_stack([x, x[:, 0] * 3, -x[:, 1]])
    np.savetxt(table := tmp_path / "table.csv", rows, delimiter=",", header="a,b,c,p,q", comments="")
    options = ("--data", table, "--target", "p", "--target", "q", "--loss", "squared", "--epochs", 3)
    assert neurocomp("train", path, *options, "-o", tmp_path / "model").status == 0
    path.unlink()
    predicted = neurocomp("run", tmp_path / "model", "--data", table, "--json").json["outputs"]["y"]
    assert neurocomp("export", tmp_path / "model", "-o", path).status == 0
    np.testing.assert_allclose(served(path, {"x": x})["y"], predicted, rtol=1e-4, atol=1e-5)


def test_unsupported_operators_are_listed_together(tmp_path):
    text = "(float[N,2] x) => (y) { a = Floor(x)  [second] b = Floor(a)  [odd] c = my.Own(b)  y = Round(c) }"
    assert complaint(save(tmp_path, text)).splitlines()[1:] == [
        "  Floor: nodes #0, 'second'",
        "  my.Own: node 'odd'",
        "  Round: node #3",
    ]


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("y = MatMul(x, yes)", "Node #0 (MatMul): Shapes [1, 2] and [] do not fit"),
        ("y = Relu<leak=1>(x)", "unexpected keyword argument 'leak'"),
        ("y = Add(x, z)", "No input, initialiser or earlier node gives 'z'"),
        ("y = Reshape(x, x)", "depends on the input"),
        ("y = Cast<to=7>(x)", "A wire cannot carry INT64"),
        ("k = ArgMax<axis=1>(x)  y = Add(k, k)", "can only be the model's label"),
        ("y = Dropout(x, , yes)", "model.eval()"),
        ("y = Expand(x, huge)", "the limit is"),
        ("y = Tile(x, huge)", "the limit is"),
        ("y = ConstantOfShape(huge)", "the limit is"),
    ],
)
def test_faulty_nodes(nodes, message, tmp_path):
    path = save(tmp_path, f"(float[N,2] x) => (y) {{ {nodes} }}", huge=[10**10, 2], yes=True)
    assert message in complaint(path)


def test_without_the_onnx_package(tmp_path):
    script = "import sys; sys.modules['onnx'] = None; from neurocomp.cli import main; sys.exit(main(sys.argv[1:]))"
    done = subprocess.run([sys.executable, "-c", script, "run", dense(tmp_path)], capture_output=True, text=True)
    assert done.returncode == 2
    assert "pip install onnx" in done.stderr


def test_weights_in_a_side_file(tmp_path, monkeypatch):
    expected = nc.load(path := dense(tmp_path)).parameters["w"]
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="net.data", size_threshold=0)
    (other := tmp_path / "other").mkdir()
    monkeypatch.chdir(other)
    assert (nc.load("../net.onnx").parameters["w"] == expected).all()
    shutil.copy(path, other)
    assert "'net.data', which is missing" in complaint("net.onnx")
    (other / "net.data").write_bytes(b"short")
    assert "cannot be read from 'net.data'" in complaint("net.onnx")


def test_a_file_that_is_cut_short_or_damaged_never_crashes(tmp_path):
    whole, path, chance = dense(tmp_path).read_bytes(), tmp_path / "bad.onnx", Random(0)
    for contents in [b"input x", *(whole[:length] for length in range(len(whole)))]:
        path.write_bytes(contents)
        assert complaint(path).startswith(str(path))
    refused = 0
    for _ in range(500):
        place = chance.randrange(len(whole))
        path.write_bytes(whole[:place] + chance.randbytes(1) + whole[place + 1 :])
        try:
            nc.load(path)
        except nc.NeurocompError:
            refused += 1
    assert refused > 100
