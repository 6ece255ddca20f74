"""What PyTorch and skl2onnx really write."""

import numpy as np
import onnx
import pytest

import neurocomp as nc
from tests import needs
from tests.command_line import neurocomp
from tests.files.onnx.models import assert_equals_onnxruntime, random, served

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture
def torch():
    package = needs.package("torch")
    package.manual_seed(0)
    package.set_num_threads(1)
    return package


def export(torch, module, shape, path, dynamo=False):
    free = {"dynamic_shapes": ({0: "batch"},)} if dynamo else {"dynamic_axes": {"x": {0: "batch"}}}
    names = {"input_names": ["x"], "output_names": ["y"]}
    torch.onnx.export(module.eval(), (torch.rand(2, *shape),), path, dynamo=dynamo, verbose=False, **names, **free)
    return path


def assert_derivatives_equal(torch, module, loss, result, tolerance=1e-9):
    names, weights = zip(*module.named_parameters(), strict=True)
    gradient = torch.autograd.grad(loss, weights, create_graph=True)
    back_back = torch.autograd.grad(sum((each**2).sum() for each in gradient) / 2, weights)
    assert set(result.gradient) == set(names)
    assert result.loss == pytest.approx(loss.item(), rel=tolerance)
    for ours, theirs in ((result.gradient, gradient), (result.back_back, back_back)):
        largest = max(each.abs().max().item() for each in theirs)
        for name, expected in zip(names, theirs, strict=True):
            np.testing.assert_allclose(ours[name], expected.detach(), rtol=0, atol=tolerance * largest, err_msg=name)


def assorted(torch):
    nn, functions = torch.nn, torch.nn.functional

    class Assorted(nn.Module):
        def __init__(self):
            super().__init__()
            self.conv = nn.Conv2d(2, 4, 3, stride=2, padding=1, groups=2)
            self.dense, self.last = nn.Linear(16, 6), nn.Linear(9, 3)
            self.batch_norm, self.layer_norm = nn.BatchNorm1d(6), nn.LayerNorm(6)
            self.gain = nn.Parameter(torch.tensor(1.5))
            for each in (*self.batch_norm.parameters(), *self.layer_norm.parameters(), *self.batch_norm.buffers()):
                each.data = torch.rand(6) + 0.5 if each.ndim else each.data

        def forward(self, x):
            x = functions.gelu(self.conv(x))
            x = functions.max_pool2d(x, 2, ceil_mode=True) + functions.avg_pool2d(x, 2, 2, 1)
            x = self.batch_norm(torch.tanh(self.dense(x.view(x.size(0), -1))))
            x = self.layer_norm(functions.softplus(x) * 2.5 + torch.tensor([1.0, 2, 3, 4, 5, 6])) * self.gain
            x = torch.cat([functions.leaky_relu(x, 0.25), functions.silu(x[:, ::2]) ** 2], 1)
            return functions.log_softmax(self.last(functions.dropout(x.clamp(-1, 2), training=False)), 1)

    return Assorted()


@pytest.mark.parametrize("dynamo", [True, False])
def test_assorted_layers_from_each_of_pytorchs_exporters(torch, dynamo, tmp_path):
    module, x, t = assorted(torch), random(3, 2, 5, 5), np.eye(3)[[2, 0, 1]]
    path = export(torch, module, (2, 5, 5), tmp_path / "net.onnx", dynamo)
    assert_equals_onnxruntime(path, x=x)
    result = nc.Emulator(nc.load(path, loss="cross-entropy")).run({"x": x, "t": t})
    loss = -(module.double()(torch.tensor(x).double()) * torch.tensor(t)).sum()
    assert_derivatives_equal(torch, module, loss, result)


@pytest.mark.parametrize("kind", ["RNN", "GRU", "LSTM"])
def test_recurrent_layers(torch, kind, tmp_path):
    class Recurrent(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = getattr(torch.nn, kind)(2, 3, num_layers=2, batch_first=True, bidirectional=True)

        def forward(self, x):
            return self.layers(x)[0]

    module, x = Recurrent(), random(2, 4, 2)
    path = export(torch, module, (4, 2), tmp_path / "net.onnx")
    assert_equals_onnxruntime(path, x=x)
    result = nc.Emulator(nc.load(path, loss="squared"), cycles="backward").run({"x": x, "t": np.zeros((4, 6))})
    (module.double()(torch.tensor(x).double()) ** 2 / 2).sum().backward()
    # The exporter renames the weights and reorders their gates.
    ours = np.concatenate([each.ravel() for each in result.gradient.values()])
    theirs = np.concatenate([each.grad.ravel() for each in module.parameters()])
    np.testing.assert_allclose(np.sort(ours), np.sort(theirs), atol=1e-12)


def test_lenet_runs_all_three_cycles(torch, tmp_path):
    nn = torch.nn
    module = nn.Sequential(
        *(nn.Conv2d(1, 6, 5, padding=2), nn.Tanh(), nn.AvgPool2d(2), nn.Conv2d(6, 16, 5), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(400, 120), nn.ReLU(), nn.Linear(120, 84), nn.Tanh(), nn.Linear(84, 10)),
    )
    x, digits = random(2, 1, 28, 28), [3, 7]
    path = export(torch, module, (1, 28, 28), tmp_path / "lenet.onnx")
    result = nc.Emulator(nc.load(path, loss="cross-entropy")).run({"x": x, "t": np.eye(10)[digits]})
    np.testing.assert_allclose(result.outputs["y"], served(path, {"x": x})["y"], atol=1e-6)
    scores = module.double()(torch.tensor(x).double())
    loss = nn.functional.cross_entropy(scores, torch.tensor(digits), reduction="sum")
    assert_derivatives_equal(torch, module, loss, result)


def fitted_pipeline(last, y, path, dtype=np.float32):
    from skl2onnx import to_onnx
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    x = (random(len(y), 4) * 10 + 5).astype(dtype)
    pipeline = make_pipeline(StandardScaler(), last).fit(x, y)
    onnx.save(to_onnx(pipeline, x[:1], target_opset=17), path)
    return pipeline, x


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("labels", [("no", "yes"), (3, 5, 8)])
@pytest.mark.parametrize("is_linear", [False, True])
def test_scikit_learn_classifiers(is_linear, labels, dtype, tmp_path):
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import log_loss
    from sklearn.neural_network import MLPClassifier

    chosen, path = np.arange(24) % len(labels), tmp_path / "net.onnx"
    classifier = MLPClassifier((5, 4), max_iter=30, learning_rate_init=0.1, random_state=0)
    classifier = LogisticRegression() if is_linear else classifier
    pipeline, x = fitted_pipeline(classifier, y := np.array(labels)[chosen], path, dtype)
    circuit = nc.load(path, loss="cross-entropy")
    assert circuit.labels == labels
    assert all(name.startswith(("coef", "intercept")) for name in circuit.parameters)
    result = nc.Emulator(circuit).run({"X": x, "t": np.eye(len(labels))[chosen]})
    probabilities = pipeline.predict_proba(x)
    np.testing.assert_allclose(result.outputs["output_probability"], probabilities, atol=1e-5)
    assert result.loss == pytest.approx(log_loss(y, probabilities, normalize=False), rel=1e-4)
    if dtype == np.float32:
        rows = served(path, {"X": x})["output_probability"]
        np.testing.assert_allclose(result.outputs["output_probability"], [[*row.values()] for row in rows], atol=1e-5)

    table = tmp_path / "table.csv"
    table.write_text(
        "a,b,c,d,kind\n" + "".join(f"{','.join(map(str, row))},{label}\n" for row, label in zip(x, y, strict=True))
    )
    report = neurocomp("run", path, "--data", table, "--loss", "cross-entropy", "--json").json
    assert report["classes"] == pipeline.predict(x).tolist()
    assert report["loss"] == pytest.approx(result.loss, rel=1e-4)


@pytest.mark.parametrize("labels", [("no", "yes"), (3, 5, 8)])
def test_scikit_learn_classifiers_with_other_tails(labels, tmp_path):
    from skl2onnx import to_onnx
    from sklearn.linear_model import RidgeClassifier, SGDClassifier
    from sklearn.svm import LinearSVC

    for classifier in (LinearSVC(), RidgeClassifier(), SGDClassifier("log_loss", alpha=0.1, random_state=0)):
        classifier.fit(x := random(24, 4), np.resize(labels, 24))
        onnx.save(to_onnx(classifier, x[:1], target_opset=17), path := tmp_path / "net.onnx")
        assert all(name.startswith(("coef", "intercept")) for name in nc.load(path).parameters)
        np.savetxt(table := tmp_path / "table.csv", x, delimiter=",")
        assert neurocomp("run", path, "--data", table, "--json").json["classes"] == classifier.predict(x).tolist()


def test_scikit_learn_regressors(tmp_path):
    from sklearn.linear_model import Ridge
    from sklearn.neural_network import MLPRegressor
    from sklearn.preprocessing import Normalizer

    perceptron = MLPRegressor(hidden_layer_sizes=5, activation="tanh", max_iter=5, random_state=0)
    others = [(Normalizer(norm), random(20)) for norm in ("l1", "l2", "max")]
    for last, y in [(perceptron, random(20)), (Ridge(), random(20, 2)), *others]:
        _, x = fitted_pipeline(last, y, path := tmp_path / "net.onnx")
        assert_equals_onnxruntime(path, X=x)
