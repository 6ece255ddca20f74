"""Marking people's own working."""

import csv
from pathlib import Path
from random import Random

import numpy as np
import pytest

import neurocomp as nc
from tests.command_line import neurocomp, refusal
from tests.verify.fuzz_marking import mark_or_refuse, mutated

HAND = """\
s1 = [2.7, 2.6]
y1 = [0.835, 0.826]
s2 = [-4.148, 4.148]
y2 = [0.035, 0.965]
s3 = 1.035
y = 0.888
grad(s3) = 0.157
grad(s2) = [0.008, 0.004]
grad(s1) = [-0.002, +0.002]
new(w3) = [1.9956, 0.8788]
new(y) = 0.8623
"""
TEXTBOOK, NEURON = nc.load("textbook"), nc.load("neuron")
SINE = nc.parse("input x = 1\noutput y = sin(x**2)")


def marks(circuit, text, *values, **options):
    return nc.check(circuit, *values, expect=text + "\n", cycles="forward", **options).markings[0].marks


def grades(circuit, text, *values, **options):
    return " ".join(mark.grade for mark in marks(circuit, text, *values, **options))


def test_the_hand_column_singles_out_one_line(tmp_path):
    (tmp_path / "hand.txt").write_text(HAND)
    outcome = neurocomp("check", "textbook", "--expect", tmp_path / "hand.txt", "--rate", 0.8, "--json")
    assert (outcome.status, outcome.json["passed"]) == (1, False)
    others = [mark for mark in outcome.json["markings"][0]["marks"] if mark["grade"] != "right"]
    assert [(mark["quantity"], mark["grade"]) for mark in others] == [("grad(s1)", "wrong"), ("new(w3)", "follows")]
    assert others[0]["exact"] == pytest.approx([-0.000699788, -0.00109216], rel=5e-6)
    assert "w2 untransposed" in others[0]["remark"]


def test_the_mended_column_passes():
    assert nc.check(TEXTBOOK, expect=HAND.replace("-0.002, +0.002", "-0.0007, -0.0011"), rate=0.8).passed


@pytest.mark.parametrize(
    ("line", "grade"),
    [
        ("y = 0.887", "right"),
        ("y = 0.888", "right"),
        ("y = 0.889", "wrong"),
        ("y = 0.8880", "right"),
        ("y = 0.88800", "wrong"),
        ("y = 1.0", "wrong"),
        ("y = 1", "wrong"),
        ("s1[0] = 2.8", "right"),
        ("s1[0] = 2.6", "right"),
        ("s1[0] = 3", "wrong"),
        ("s1[0] = 27/10", "right"),
        ("w3 = [2, 1]", "right"),
        ("grad(s1[0]) = -7.0e-4", "right"),
        ("grad(s1)[0] = -7.2e-4", "wrong"),
        ("grad(s1[0]) = 0", "wrong"),
        ("grad(y, s3) = 0.1990", "right"),
        ("grad(y1[0], x[1]) = 0.2482", "right"),
        ("s3 = 2*0.0349 + 0.965", "right"),
        ("s3 = 2*0.0349 + 0.965 = 1.045", "wrong"),
        ("s3 = 3*0.0349 + 0.965 = 1.035", "wrong"),
    ],
)
def test_a_decimal_has_one_unit_of_leeway_and_an_integer_none(line, grade):
    assert grades(TEXTBOOK, line) == grade


def sigmoid(s):
    return 1 / (1 + np.exp(-s))


@pytest.mark.parametrize("slip", ["s", "y", "grad(y)", "grad(s)", "grad(b)", "new(b)"])
@pytest.mark.parametrize("backwards", [False, True])
def test_one_slip_is_counted_once(slip, backwards):
    own = {}

    def write(name, value):
        own[name] = round(value + 0.07 * (name == slip), 5)
        return own[name]

    s = write("s", 0.4 - 0.3 + 0.2)
    y = write("y", sigmoid(s))
    write("E", (y - 1) ** 2 / 2)
    delta = write("grad(s)", write("grad(y)", y - 1) * y * (1 - y))
    w = [
        write(f"new(w[{i}])", w - 2 * write(f"grad(w[{i}])", delta * x))
        for i, (w, x) in enumerate([(0.4, 1), (-0.6, 0.5)])
    ]
    b = write("new(b)", 0.2 - 2 * write("grad(b)", delta))
    write("new(y)", sigmoid(w[0] + 0.5 * w[1] + b))
    lines = [f"{name} = {value:.5f}" for name, value in own.items()]
    found = marks(NEURON, "\n".join(lines[:: -1 if backwards else 1]), rate=2)
    assert [mark.quantity for mark in found if mark.grade == "wrong"] == [slip]
    assert [mark.grade for mark in found if mark.quantity == "new(y)"] == ["follows"]


def test_a_second_slip_is_counted_too():
    found = marks(NEURON, "s = 0.5\ny = 0.622\nE = 0.142")
    assert [mark.grade for mark in found] == ["wrong", "follows", "wrong"]
    assert found[2].remark == "it is twice too large"


def test_a_slip_is_followed_through_lines_that_are_left_out():
    y = sigmoid(0.9)
    assert grades(NEURON, f"s = 0.9\ngrad(b) = {(y - 1) * y * (1 - y):.5f}") == "wrong follows"


def test_a_miscopied_input_and_a_repeated_slip():
    assert grades(NEURON, "x = [2, 0.5]\ns = 0.70") == "wrong follows"
    assert grades(nc.parse("input x = 2\na = x*x\noutput b = a"), "a = 5\nb = 5") == "wrong follows"


@pytest.mark.parametrize(
    ("line", "grade"),
    [
        ("grad(x) = 2*x*cos(x**2)", "right"),
        ("dy/dx = 2x cos(x²)", "right"),
        ("grad(x) = 2*x*sqrt(1 - y^2)", "right"),
        ("grad(x) = 2*cos(1)", "right"),
        ("grad(x) = 2*cos(x**2)", "wrong"),
        ("grad(x) = 2*x*cos(x)", "wrong"),
        ("grad(x) = 2.1*x*cos(x**2)", "wrong"),
        ("grad(x) = grad(x)", "wrong"),
        ("grad(x) = log(-x)", "wrong"),
        ("grad(x) = 1/(x - 1)", "wrong"),
        ("back_back(x) = (2*cos(x^2) - 4*x^2*sin(x^2)) * grad(x)", "right"),
        ("back_back(x) = 2*cos(x^2) - 4*x^2*sin(x^2)", "wrong"),
    ],
)
def test_a_formula_must_hold_at_other_values_too(line, grade):
    assert grades(SINE, line) == grade


@pytest.mark.parametrize(
    "line",
    [
        "grad(y) = y - 0.1",
        "grad(s3) = 2*y*(1 - y)*(y - t)",
        "grad(s3) = 0.788*2*y*(1 - y)",
        "grad(y1) = w2.T @ grad(s2)",
        "grad(y1[0]) = -2*grad(s2[0]) + 2*grad(s2[1])",
        "grad(w1) = outer(grad(s1), x)",
        "s3 = sum(w3*y2)",
        "y = 1/(1 + e^(-2*s3))",
        "new(w3) = w3 - rate*grad(w3)",
    ],
)
def test_formulas_in_terms_of_wires(line):
    assert grades(TEXTBOOK, line, rate=0.8) == "right"


def test_a_wrong_formula_is_counted_once():
    assert grades(NEURON, "grad(y) = t - y\ngrad(s) = (t - y)*y*(1 - y)\ngrad(b) = grad(s)") == "wrong follows right"


def test_the_truth_ignores_a_wrong_declared_rule():
    circuit = nc.parse("converter f(s) = s**3\nderivative f(s) = 2*s\ninput x = 2\noutput y = f(x)")
    found = nc.check(circuit, expect="grad(x) = 12\ny = f(x)")
    assert (found.markings[0].passed, found.passed) == (True, False)
    assert "derivative of 'f' is wrong" in str(found)


def test_a_page_with_decay():
    circuit = nc.parse("input x\ntarget t\nparam w = 2\noutput y = w*x\nloss E = (y - t)**2")
    text = "y = [2, 4]\nE = 11\ngrad(y) = [2, 6]\ngrad(w) = 15\nback_back(w) = 157.5\nnew(w) = 0.5000\nnew(y[1]) = 1"
    page = {"x": [1, 2], "t": [1, 1]}
    assert grades(circuit, text, page, decay=0.5, rate=0.2).split() == ["right"] * 7
    assert grades(circuit, "y = [2, 5]\nE = 17\ngrad(w) = 18", page) == "wrong follows follows"
    assert nc.check(circuit, {"x": [1, 2]}, expect="y = [2, 4]").passed


@pytest.mark.parametrize(
    "text",
    [
        "y1 = 0.835, 0.826",
        "y1 = (0.835; 0.826).",
        "y1 = [0.835 0.826]  # sigmoid = 1/(1 + e^-s)",
        "y1 = [[0.835], [0.826]]",
        "y1 = [0,835; 0,826]",
        "y1 = [0,835, 0,826]",
        "y₁ ≈ [.835,\n  .826,\n]",
        "\ufeff1) y1 := [8.35×10⁻¹, 8.26*10^(-1)]\r",
        "Ann's homework (2nd try\n=====\n- y1 = sigmoid(0.6 s1)\n = [0.835, 0.826];",
        "y1[0] = 0.835, y1[1] = 0.826",
        "y1[0] = 0,835; y1[-1] = 0,826",
    ],
)
def test_as_people_type_it(text):
    assert set(grades(TEXTBOOK, text).split()) == {"right"}
    assert "wrong" in grades(TEXTBOOK, text.replace("26", "36"))


@pytest.mark.parametrize(
    "text",
    [
        "w2 = [[-2,-3],[2,3]]",
        "w2 = [-2 -3; 2 3]",
        "w2 = [[−2 −3]\n [ 2  3]]",
        "w3 = [2,1]",
        "w2[1,0] = 2",
        "s1[0] = 2,7\ns3 = 1,035",
        "dE/dw2[0,1] = 0,00699",
        "∂E / ∂(s1[0]) = -0.0007",
    ],
)
def test_matrices_indices_and_derivatives(text):
    assert set(grades(TEXTBOOK, text).split()) == {"right"}


def test_a_long_list_keeps_the_digits_of_each_number():
    circuit = nc.parse("input x[20] = arange(20) / 3\noutput y = sum(x)")
    listed = ", ".join(f"{each / 3:.3f}" for each in range(20))
    assert grades(circuit, f"x = [{listed}]") == "right"
    assert marks(circuit, f"x = [{listed.replace('0.667', '0.66700')}]")[0].remark == "at [2]"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y = 0.888\nY1 = 0.8", ":2:1: The circuit has no value named 'Y1'. Did you mean 'y1'?"),
        ("s1[2] = 2.6", "Indices count from 0"),
        ("y1 = 0.835", "y1 is of shape [2], but the answer is a single number"),
        ("y1 = 0,835", "y1 is of shape [2], but the answer is a single number"),
        ("y = 0.888\ns3: 1.035", ":2:1: Write each line as NAME = VALUE"),
        ("y1 = 0.835,\n0.826", ":2:1: Write each line as NAME = VALUE"),
        ("s3 = 1,035", "Is 1,035 1.035 or 1035?"),
        ("y =", "missing"),
        ("y1 = [0.835, 0.826\ny = 0.888", ":1:"),
        ("grad(y) = 1/2y", "unclear"),
        ("y = 2² + sigmod(1)", ":1:10: There is no function 'sigmod'. Did you mean 'sigmoid'?"),
        ("new(y) = 0.86", "needs the learning rate"),
        ("2*y = 1.776", "left side"),
        ("grad(y1, x) = 1", "single number"),
        ("grad(grad(y)) = 1", "back_back"),
        ("rate = 0.8\nrate = 0.1\ny = 1", "already given"),
        ("y = 1e999", "too large"),
        ("# nothing\n", "nothing to mark"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_place(tmp_path, text, message):
    (tmp_path / "a.txt").write_text(text, encoding="utf-8")
    assert message in refusal("check", "textbook", "--expect", tmp_path / "a.txt")


def test_several_files(tmp_path):
    for name, text in {"a": "y = 0.888", "b": "y = 0.777", "c": "y = = ?"}.items():
        (tmp_path / name).write_text(text)
    a, b, c, missing = (tmp_path / name for name in "abcd")
    assert neurocomp("check", "textbook", "--expect", a, "--expect", a).status == 0
    assert neurocomp("check", "textbook", "--expect", a, b).status == 1
    outcome = neurocomp("check", "textbook", "--json", "--expect", c, missing, a, b)
    assert [each["passed"] for each in outcome.json["markings"]] == [False, False, True, False]
    assert (outcome.status, outcome.err.count("error:")) == (2, 2)


def test_mangled_files_are_marked_or_refused():
    rng = Random(0)
    outcomes = [mark_or_refuse(mutated(rng)) for _ in range(600)]
    assert 30 < sum(outcomes) < 570


def test_working_as_it_is_set_out_on_paper():
    text = "η = 0.5\nStep 1: s = 0.3\nQ2. y = 0.574\nTherefore, E = ½(y - t)²\nso new(b) = b - η dE/db = 0.252"
    assert grades(NEURON, text) == "right right right right"


def test_an_updated_weight_under_its_old_name_is_pointed_out():
    assert [(mark.grade, mark.remark) for mark in marks(NEURON, "b = 0.252")] == [
        ("wrong", "write new(b) for an update")
    ]


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("y ~ 0.9", "NAME = VALUE"),
        ("b <- 0.9", "NAME = VALUE"),
        ("y → 0.9", "NAME = VALUE"),
        ("b+ = 0.252", "The left side must be"),
        ("y = 0.574 (3 d.p.)", "A remark goes after #"),
        ("∂E/∂w₁ = -0.052", "Write an element as w[0]"),
        ("s = w·x + b", "a @ b"),
    ],
)
def test_other_habits_get_advice_on_working_and_are_never_passed_over(line, advice):
    with pytest.raises(nc.NeurocompError) as refused:
        marks(NEURON, f"s = 0.3\n{line}")
    assert advice in str(refused.value)


def test_a_derivative_by_a_constant_is_not_marked_against_zero():
    with pytest.raises(nc.NeurocompError, match="'w' holds a constant"):
        marks(nc.parse("input x = 2\nw = 3\noutput y = w * x"), "grad(w) = 2")


def test_the_exact_value_is_shown_to_the_digits_written():
    assert "0.574442517" in repr(nc.check(NEURON, expect="y = 0.574442599", cycles="forward"))


def test_a_folder_is_marked_into_a_sheet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("class").mkdir()
    assert "no files to mark" in refusal("check", "neuron", "--expect", "class")
    papers = {"a.csv": b"y = 0.574\ndE/db = 0.104", "b": b"s = 0.3", "c": "s = 0.3".encode("utf-16"), ".hidden": b""}
    for name, text in papers.items():
        Path("class", name).write_bytes(text)
    assert neurocomp("check", "neuron", "--expect", "class", "-o", "marks.csv").status == 2
    assert list(csv.reader(Path("marks.csv").read_text().splitlines())) == [
        ["file", "right", "follows", "wrong", "outcome", "where"],
        ["class/a.csv", "1", "0", "1", "failed", "dE/db"],
        ["class/b", "1", "0", "0", "passed", ""],
        ["class/c", "", "", "", "not read", "'class/c' is not UTF-8 text. Save the file as plain text in UTF-8."],
    ]
    assert "would replace" in refusal("check", "neuron", "--expect", "class", "-o", "class/a.csv")
    assert "the marks of --expect" in refusal("check", "neuron", "-o", "marks.csv")
