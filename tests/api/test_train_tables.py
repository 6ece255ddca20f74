"""What training makes of a user's table, and how the model answers."""

import numpy as np
import pytest

import neurocomp as nc
from tests.learn.tasks import iris, parity, table_file

_rng = np.random.default_rng(0)


def test_text_and_yes_no_columns():
    colour, ripe = _rng.choice(["red", "green", "blue"], 80), _rng.choice(["yes", "no"], 80)
    table = {"colour": colour, "ripe": ripe, "eat": np.where((colour != "blue") & (ripe == "yes"), "yes", "no")}
    model = nc.train(data=table, hidden=4).model
    prediction = model.predict({"ripe": ["yes", "yes", "no"], "note": ["a", "", "c"], "colour": ["red", "blue", "red"]})
    assert prediction.classes == ["yes", "no", "no"]
    assert list(prediction.columns) == ["predicted eat", "y(yes)"]
    assert model.predict([["green", "yes"]]).classes == ["yes"]
    with pytest.raises(nc.NeurocompError, match="row 1, column 'colour': 'pink'"):
        model.predict({"colour": ["pink"], "ripe": ["no"]})


def test_truth_values_come_back_as_truth_values(tmp_path):
    x = np.linspace(-1, 1, 40)
    nc.train(data=(x, x > 0), hidden=2).save(tmp_path / "model")
    model = nc.load_model(tmp_path / "model")
    low, high = model.predict([-0.9, 0.9]).classes
    assert low is False
    assert high is True
    assert model.predict({"x": [-0.9, 0.9], "t": [False, False]}).accuracy == 0.5


@pytest.mark.parametrize("number_format", ["float64", "q4.12"])
def test_numbers_come_back_in_the_users_units(number_format):
    area = _rng.uniform(2e4, 9e4, 200)
    training = nc.train(data={"area": area, "price": 1e6 + 30 * area}, hidden=4, format=number_format)
    prediction = training.model.predict({"area": [5e4, 7e4], "price": [2.5e6, 3.1e6]})
    estimates = prediction.columns["predicted price"]
    assert estimates == pytest.approx([2.5e6, 3.1e6], rel=0.01)
    assert prediction.rms_error == pytest.approx(np.sqrt(np.mean((estimates - [2.5e6, 3.1e6]) ** 2)))
    assert 0 < training.test.rms_error < 3e4


def test_several_targets():
    a, b = _rng.normal(size=(2, 100))
    model = nc.train(data={"sum": a + b, "a": a, "b": b, "gap": a - b}, target=["sum", "gap"], hidden=0).model
    assert model.predict([1.0, 0.5]).outputs["y"][0] == pytest.approx([1.5, 0.5], abs=0.01)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_units_of_a_column_do_not_matter(unit):
    features, species = iris()
    constant = np.full((150, 1), 7.0)
    assert nc.train(data=(np.c_[features * unit, constant], species), hidden=4).test.accuracy > 0.9


@pytest.mark.parametrize(
    ("target", "task", "labels"),
    [
        (np.arange(60) % 3 + 1, None, (1, 2, 3)),
        (np.arange(60) % 2 * 5, None, (0, 5)),
        (np.arange(60) % 3 + 1, "numbers", None),
        (np.arange(60) % 3 * 100, "classes", (0, 100, 200)),
        (np.arange(60), None, None),
    ],
)
def test_whether_numbers_are_classes(target, task, labels):
    classes = nc.train(data=(_rng.normal(size=(60, 2)), target), hidden=2, epochs=1, task=task).model.coding.classes
    assert (classes and classes.labels) == labels


@pytest.mark.parametrize(("encoding", "outputs"), [("one-hot", 3), ("binary", 2), ("confidence", 9)])
def test_class_encodings(encoding, outputs):
    features, species = iris()
    prediction = nc.train(data=iris(), hidden=6, encoding=encoding).model.predict({"x": features, "t": species})
    assert prediction.outputs["y"].shape == (150, outputs)
    assert prediction.accuracy == np.mean(prediction.classes == species) > 0.9


def test_confidence_is_lower_where_classes_overlap():
    place = np.r_[_rng.uniform(0, 2, 200), _rng.uniform(1, 3, 200)]
    model = nc.train(data=(place, ["left"] * 200 + ["right"] * 200), hidden=6, encoding="confidence").model
    first, middle, last = model.predict([0.3, 1.5, 2.7]).confidences
    assert first == last == "high" != middle


@pytest.mark.parametrize(
    ("activation", "ends"), [("sigmoid", [0, 1]), ("shifted-sigmoid", [-0.5, 0.5]), ("relu", None)]
)
def test_activations(activation, ends):
    training = nc.train(data=iris(), hidden="6x5", activation=activation)
    assert training.test.accuracy >= 0.9
    seen = training.model.encode({"x": iris()[0][training.split.estimation]})["x"]
    assert ends is None or [seen.min(), seen.max()] == pytest.approx(ends)


@pytest.mark.parametrize(
    ("ending", "levels"),
    [
        ("output y = sigmoid(s)\nloss E = (y - t)**2", (0, 1)),
        ("output y = s\nloss E = softplus(y) - t * y", (0, 1)),
        ("output y = tanh(s)\nloss E = (y - t)**2", (-1, 1)),
    ],
)
def test_the_boundary_between_two_classes_suits_the_output(ending, levels):
    circuit = nc.parse(f"input x\ntarget t\nparam w = 0\nparam b = 0\ns = w * x + b\n{ending}")
    x = np.array([-1, -0.05, 0.05, 1])
    training = nc.train(circuit, (x, np.take(levels, x > 0)), decay=0.5)
    assert training.model.predict(x).classes == [levels[0]] * 2 + [levels[1]] * 2


def test_a_circuit_with_a_vector_of_classes():
    circuit = nc.parse("input x[4]\ntarget t[3]\nparam w[3, 4] = 0\noutput y = w @ x\nloss E = logsumexp(y) - t @ y")
    assert nc.train(circuit, iris()).model.predict(iris()[0][[0, 149]]).classes == ["setosa", "virginica"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[1, 2, "a"], [3, "", "b"]], r"row 2 \(line 3\), column 'q': the cell is empty"),
        ([[1, 2, "a"], [3, 4, ""], [5, 6, "b"]], r"row 2 \(line 3\), column 'kind': the cell is empty"),
        ([[1, 2, "a"], [3, 4, "a"]], "Every row has the class 'a'"),
        ([[n, n, f"name {n}"] for n in range(50)], "looks like an identifier"),
    ],
)
def test_tables_that_cannot_be_learnt(tmp_path, rows, message):
    with pytest.raises(nc.NeurocompError, match=message):
        nc.train(data=table_file(tmp_path / "table.csv", ["p", "q", "kind"], rows), hidden=2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("input x[2]\ntarget t\noutput y = sum(x)\nloss E = y - t", "nothing to learn"),
        ("input x[2]\nparam w[2] = 1\noutput y = w @ x", "needs a loss"),
        ("input x[2]\ntarget t\nparam w[2] = 1\ny = log(w @ x)\nloss E = (y - t)**2", r"'y' \(line 4\)"),
    ],
)
def test_circuits_that_cannot_learn(text, message):
    with pytest.raises(nc.NeurocompError, match=message):
        nc.train(nc.parse(text), parity(2))


@pytest.mark.parametrize("settings", [{"method": "hebb"}, {"encoding": "binary"}, {"task": "classes"}])
def test_measurements_are_never_taken_for_classes(settings):
    with pytest.raises(nc.NeurocompError, match=r"classes as its target|looks like an identifier"):
        nc.train(data=(np.arange(80), np.arange(80) ** 2), **settings)


def test_a_column_named_t_may_be_an_input():
    time = np.linspace(0, 1, 20)
    model = nc.train(data={"t": time, "heat": 3 * time}, hidden=0).model
    assert model.predict({"t": [0.5]}).columns["predicted heat"] == pytest.approx([1.5], abs=0.01)

    class Frame(dict):
        columns = ("t",)

    model = nc.train(data=(Frame(t=time), 3 * time), hidden=0).model
    assert model.predict({"t": [0.5]}).columns["predicted target"] == pytest.approx([1.5], abs=0.01)


def test_a_row_may_be_a_mapping():
    model = nc.train(data={"size": [1, 2, 8, 9], "ripe": ["no", "yes"] * 2, "kind": list("aabb")}, hidden=2).model
    small, large = {"ripe": "no", "size": 1}, {"size": 9, "ripe": "yes"}
    assert (model.predict(large).classes, model.predict([small, large]).classes) == (["b"], ["a", "b"])
    with pytest.raises(nc.NeurocompError, match="ripe"):
        model.predict([small, {"size": 9}])


def test_the_baseline_and_the_classes_of_a_score():
    x = _rng.normal(size=60)
    training = nc.train(data=(x, x**2), hidden=2, epochs=1)
    known, unseen = x[training.split.estimation] ** 2, x[training.split.test] ** 2
    assert training.test.baseline == pytest.approx(np.sqrt(np.mean((unseen - known.mean()) ** 2)))
    kinds = np.array(["a", "b", "b"] * 20)
    score = nc.train(data=(kinds == "a", kinds), hidden=2, folds=4).cross_validation
    assert (score.baseline, score.by_class) == (pytest.approx(2 / 3), (("a", 20, 20), ("b", 40, 40)))
    assert nc.train(data=parity(2), hidden=2, epochs=1, folds="loo").cross_validation.baseline == 0.5


@pytest.mark.parametrize("method", ["lbfgs", "newton"])
def test_a_curve_whose_parameters_differ_in_size(method):
    curve = "input x\ntarget t\nparam a = 2e6\nparam b = 1e-7\nloss E = (a * (1 - exp(-b * x)) - t)**2"
    x = np.linspace(1e5, 1e7, 12)
    fitted = nc.train(nc.parse(curve), (x, 1e6 * (1 - np.exp(-4e-7 * x))), method=method).parameters
    assert (fitted["a"], fitted["b"]) == pytest.approx((1e6, 4e-7), rel=1e-6)
