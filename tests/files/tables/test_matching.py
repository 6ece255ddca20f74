from dataclasses import replace

import numpy as np
import pytest

import neurocomp as nc
from neurocomp.errors import DataError
from neurocomp.files.tables.layout import Layout
from neurocomp.files.tables.matching import match, split
from neurocomp.files.tables.reading import as_table
from tests import needs

NEURON = nc.parse("input x[2]\ntarget t\nparam w[2] = 1\nloss E = (w @ x - t)**2")
CLASSIFIER = nc.parse("input x\ntarget t[3]\nparam w[3] = 1\noutput y = w * x\nloss E = t @ y")


def fed(circuit, table, **options):
    """A table may be only its headers; its one row is then 1, 2, 3, ..."""
    if isinstance(table, str):
        table = {header: [place] for place, header in enumerate(table.split(), 1)}
    return {name: rows.tolist() for name, rows in nc.read_data(table, circuit, **options).items()}


@pytest.mark.parametrize(
    ("headers", "options", "x", "t"),
    [
        ("t x[1] x[0]", {}, [3, 2], 1),
        ("x1 t x0", {}, [3, 1], 2),
        ("x2 x1 t", {}, [2, 1], 3),
        ("T X_1 X_0", {}, [3, 2], 1),
        ("t a b", {}, [2, 3], 1),
        ("y x1 x2", {}, [2, 3], 1),
        ("note x0 x1 t", {}, [2, 3], 4),
        ("a b c", {}, [1, 2], 3),
        ("a b c", {"target": "a"}, [2, 3], 1),
        ("a b c", {"target": "2"}, [1, 3], 2),
        ("id a b c d", {"ignore": "id,d"}, [2, 3], 4),
        ("a b c", {"columns": {"x": "c,a"}}, [3, 1], 2),
        ("x0 x1 t u", {"columns": {"x[1]": "u"}}, [1, 4], 3),
        ("a b", {}, [1, 2], None),
        ("x1 x0", {}, [2, 1], None),
    ],
)
def test_columns_go_to_their_sources(headers, options, x, t):
    assert fed(NEURON, headers, **options) == {"x": [x]} | ({} if t is None else {"t": [t]})


@pytest.mark.parametrize(
    ("headers", "options", "message"),
    [
        ("a b c d", {}, r"needs 2 values a row for x\[2\].* gives 3"),
        ("a", {}, "needs 2 values"),
        ("x0 a t", {}, r"no column feeds x\[1\].*--column"),
        ("x0 x1 x2", {}, "has only 2"),
        ("x0 x[0] x1", {}, "name the same source"),
        ("a T b", {}, "may or may not be the source 't'"),
        ("a b c", {"target": "cc"}, "Did you mean 'c'"),
        ("a b c", {"target": "c", "ignore": "c"}, "both a target and ignored"),
        ("a b c", {"columns": {"z": "a"}}, "no source named 'z'"),
    ],
)
def test_a_table_that_does_not_fit_is_an_error(headers, options, message):
    with pytest.raises(DataError, match=message):
        fed(NEURON, headers, **options)


def test_any_other_partial_match_suggests_column():
    with pytest.raises(DataError, match="--column b=HEADER"):
        fed(nc.parse("input a\ninput b\ninput c\noutput y = a * b + c"), "a u v")


def test_integers_index_classes_and_text_is_sorted():
    assert fed(CLASSIFIER, {"a": [5, 6], "k": [2, 0]})["t"] == [[0, 0, 1], [1, 0, 0]]
    assert fed(CLASSIFIER, {"a": [5, 6, 7], "k": ["rose", "aster", "iris"]})["t"] == [[0, 0, 1], [1, 0, 0], [0, 1, 0]]
    assert fed(CLASSIFIER, "a b c d") == {"x": [1], "t": [[2, 3, 4]]}
    with pytest.raises(DataError, match=r"row 2.*3 is not a class from 0 to 2"):
        fed(CLASSIFIER, {"a": [5, 6], "k": [1, 3]})
    with pytest.raises(DataError, match="has 2 labels"):
        fed(CLASSIFIER, {"a": [5, 6], "k": ["rose", "iris"]})


def test_a_classifier_that_knows_its_labels_is_fed_by_them():
    assert fed(replace(CLASSIFIER, labels=(1, 2, 3)), {"a": [5, 6], "k": [1, 3]})["t"] == [[1, 0, 0], [0, 0, 1]]


def test_classes_in_the_first_column_are_not_taken_for_inputs():
    circuit = nc.parse("input x[4]\ntarget t[3]\nloss E = sum(x) + sum(t)")
    table = {"kind": ["u", "v", "w"]} | {name: [0.5, 1.5, 2.5] for name in "abcd"}
    with pytest.raises(DataError, match="--target"):
        fed(circuit, table)
    assert fed(circuit, table, target="kind")["t"] == np.eye(3).tolist()


def test_the_mapping_is_described():
    table = as_table({"id": [7, 8], "wet": ["no", "yes"], "b": [1, 2], "c": [3, 4]})
    assert match(NEURON, table, ignore="id").describe().splitlines()[1:] == [
        "  x[0] <- wet (no = 0, yes = 1)",
        "  x[1] <- b",
        "  t    <- c",
        "  not used: id",
    ]


def test_a_stored_layout_finds_its_columns_by_name_and_knows_its_labels():
    layout = Layout.from_json(split(as_table({"hue": ["r", "g", "b"], "n": [1, 2, 3], "k": [0, 1, 0]})).to_json())
    values = layout.values(as_table({"N": [9], "more": ["?"], "hue": ["r"]}), optional=["t"])
    assert {name: rows.tolist() for name, rows in values.items()} == {"x": [[0, 0, 1, 9]]}
    with pytest.raises(DataError, match="'pink' is not one of the 3 labels"):
        layout.values(as_table({"n": [9], "hue": ["pink"], "k": [0]}))


def test_the_elections():
    path = needs.shared("data/elections.csv")
    values = nc.read_data(path, nc.parse("input x[12]\ntarget t\nloss E = sum(x) - t"), ignore="year")
    assert np.array_equal(np.c_[values["x"], values["t"]], np.loadtxt(path, delimiter=",", skiprows=1)[:, 1:])


@pytest.mark.parametrize("cells", [["inf", "inf"], ["-Infinity", "∞", "1"]])
def test_infinities_are_not_labels(cells):
    with pytest.raises(DataError, match=r"row 1, column 't': .* is not a finite number"):
        fed(NEURON, {"a": range(len(cells)), "b": range(len(cells)), "t": cells})


def test_an_input_column_that_is_named_like_an_output_is_pointed_out():
    table, circuit = as_table({"y": [1], "a": [2], "b": [3]}), nc.load("neuron")
    assert "use --target" in match(circuit, table).describe()
    assert "use --target" not in match(circuit, table, "y").describe()


def test_python_names_columns_by_number_or_not_at_all():
    assert fed(NEURON, "a b c", target=2, ignore=None) == {"x": [[1, 3]], "t": [2]}


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (np.ma.array([1, 2, 3], mask=[0, 1, 0]), "row 2, column 'a': the cell is empty"),
        (np.array(["2020-01-01", "2020-01-02", "2020-01-03"], "M8[ns]"), "'a' holds text"),
        ([1, [2], 3], "one value for each row"),
    ],
)
def test_what_only_passes_for_numbers_is_refused(cells, message):
    with pytest.raises(DataError, match=message):
        fed(NEURON, {"a": cells, "b": [1, 2, 3], "t": [1, 2, 3]})
