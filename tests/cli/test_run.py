import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import neurocomp as nc
from tests.command_line import neurocomp, refusal

LINE = "input x = 2\ntarget t = 1\nparam w = 3\noutput y = w * x\nloss E = (y - t)**2 / 2\n"


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("line.circuit").write_text(LINE)
    Path("rows.csv").write_text("x,t\n1,1\n2,4\n")


def run(*words, circuit="line.circuit"):
    return neurocomp("run", circuit, *words, "--json").json


def derivatives(document):
    return document["loss"], document["gradient"], document["back_back"]


def test_one_row():
    document = run()
    assert (document["outputs"], *derivatives(document)) == ({"y": 6}, 12.5, {"w": 10}, {"w": 40})
    assert document["ticks"]["total"] == sum(document["ticks"][cycle] for cycle in ("forward", "backward", "back_back"))
    assert document["automata"]["forward"] == {"multiplier": 2, "summator": 1, "branch": 0, "converter": 1}
    assert document["overflows"] == 0


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["--data", "rows.csv"], (4, {"w": 6}, {"w": 30})),
        (["--set", "x=[1, 2]", "--set", "t=[1, 4]"], (4, {"w": 6}, {"w": 30})),
        (["--data", "rows.csv", "--decay", "2"], (13, {"w": 12}, {"w": 84})),
        (["--data", "rows.csv", "--ignore", "t", "--set", "t=0"], (22.5, {"w": 15}, {"w": 75})),
        (["--data", "rows.csv", "--ignore", "t"], (None, {}, {})),
        (["--along", "w=-.5"], (12.5, {"w": 10}, {"w": -2})),
        (["--wrt", "x"], (12.5, {"x": 15}, {"x": 135})),
        (["--set", "w=1", "--cycles", "backward"], (0.5, {"w": 2}, {})),
    ],
)
def test_options(words, expected):
    assert derivatives(run(*words)) == expected


def test_set_changes_a_const_before_building_and_a_source_after():
    assert run("--set", "n=3", "--set", "x=[0, 0, 1]", circuit="broyden")["outputs"] == {"f": [1, -1, 2]}


def test_format_overrides_the_machines():
    Path("chip.toml").write_text('format = "q2.2"\n[multiplier]\nlatency = 10\n')
    document = run("--machine", "chip.toml", "--format", "float32")
    assert (document["outputs"], document["ticks"]["forward"]) == ({"y": 6}, 22)


def test_the_update_is_written_as_weights_that_can_be_read_again():
    assert run("--rate", "0.125", "-o", "new.npz")["updated"] == {"w": 1.75}
    assert run("--weights", "new.npz")["outputs"] == {"y": 3.5}
    assert run("--weights", "new.npz", "--set", "w=1")["outputs"] == {"y": 2}


def test_outputs_are_written_as_csv_or_json():
    printed = run("--data", "rows.csv", "-o", "out.json")
    assert json.loads(Path("out.json").read_text()) == printed
    run("--data", "rows.csv", "-o", "out.csv")
    assert Path("out.csv").read_text().split() == ["y", "3.0", "6.0"]


def test_show_gives_value_and_mu_and_changes_nothing_else():
    document = run("--show", "y", "--show", "x", "--show", "w", "--data", "rows.csv")
    assert document.pop("show") == {
        "y": {"value": [3, 6], "mu": [2, 2]},
        "x": {"value": [1, 2], "mu": [6, 6]},
        "w": {"value": 3, "mu": 6},
    }
    assert document == run("--data", "rows.csv")


def test_set_and_show_take_elements():
    Path("m.circuit").write_text("input x[2] = [1, 2]\nparam w[2, 2] = 1\ns = w @ x\nloss E = s @ s / 2")
    document = run("--set", "w[0, 1]=3", "--show", "s[0]", "--show", "w[0][1]", "--show", "w[-1]", circuit="m.circuit")
    assert document["show"] == {
        "s[0]": {"value": 7, "mu": 7},
        "w[0][1]": {"value": 3, "mu": 14},
        "w[-1]": {"value": [1, 1], "mu": [3, 6]},
    }
    page = run("--set", "x[0]=0", "--set", "x=[[1, 2], [3, 4], [5, 6]]", "--show", "s[1]", circuit="m.circuit")
    assert page["show"] == {"s[1]": {"value": [2, 4, 6], "mu": [2, 4, 6]}}
    for option, word in (("--set", "x[2]=1"), ("--show", "x[2]")):
        assert "the shape [2], so there is no 'x[2]'" in refusal("run", "m.circuit", option, word)


def test_a_named_constant_is_not_shown_with_a_mu_of_zero():
    Path("c.circuit").write_text("input x = 2\nw = 3\nv = [x, 4]\nz = x\noutput y = w * z + sum(v)")
    shown = run("--show", "w", "--show", "v", "--show", "z", circuit="c.circuit")["show"]
    assert shown == {"w": {"value": 3, "mu": None}, "v": {"value": [2, 4], "mu": None}, "z": {"value": 2, "mu": 4}}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("param w[2] = 1\noutput w", "no loss"),
        ("w = 3\noutput y = w * w", "no param and no input"),
        ("param w = 1\ntarget t\noutput w\nloss E = w - t", "no targets"),
    ],
)
def test_a_run_with_no_gradient_says_why(text, reason):
    Path("c.circuit").write_text(text)
    assert reason in neurocomp("run", "c.circuit").err
    assert not neurocomp("run", "c.circuit", "--cycles", "forward").err


def test_the_trace_lists_every_firing():
    document = run("--trace")
    firings = [each for each in document["trace"] if each["kind"] not in ("source", "latch")]
    assert len(firings) == sum(sum(kinds.values()) for kinds in document["automata"].values())
    assert max(each["arrival"] for each in firings) == document["ticks"]["total"]
    text = " ".join(neurocomp("run", "line.circuit", "--trace").out.split())
    assert "0 0 forward y multiplier 3 × 2 = 6" in text
    assert "6 - 1 = 5" in text


def test_a_trace_past_the_limit_is_refused_before_it_begins():
    assert "traced firings" in refusal("run", "digits", "--trace", "--set", f"x={[[0] * 64] * 500}")


def test_overflows_are_counted_and_located():
    outcome = neurocomp("run", "line.circuit", "--format", "q3.5", "--cycles", "forward", "--json")
    first = {"automaton": "y", "cycle": "forward", "row": 0, "tick": 0, "line": 4}
    assert (outcome.status, outcome.json["overflows"], outcome.json["overflow_incidents"][0]) == (0, 2, first)
    assert "y (forward, line 4), row 0, tick 0" in outcome.err


def test_the_first_value_that_is_not_finite_is_located_and_json_stays_strict():
    Path("log.circuit").write_text("input x\nu = 2 * x\noutput y = log(u)")
    outcome = neurocomp("run", "log.circuit", "--set", "x=[1, 0, -1]", "--cycles", "forward", "--json")
    assert (outcome.status, outcome.json["outputs"]["y"][1:]) == (1, ["-inf", "nan"])
    assert "not finite: y (forward, line 3), row 1, tick 3" in outcome.err


def test_large_arrays_are_summarised():
    report = neurocomp("run", "digits", "--cycles", "backward").out
    assert "32 × 64 values from" in report
    assert len(report.splitlines()) < 30


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--set", "ww=1"], "Did you mean 'w'"),
        (["--set", "y=1"], "computed by the circuit"),
        (["--set", "w=1", "--set", "w=2"], "twice"),
        (["--set", "w=abc"], "must be a number"),
        (["--set", "w=[[1, 2]]"], "shape"),
        (["--set", "t=0", "--data", "rows.csv"], "both from --set and from"),
        (["--target", "t"], "there is no --data"),
        (["--data", "absent.csv"], "Cannot read 'absent.csv'"),
        (["--show", "yy"], "Did you mean 'y'"),
        (["--weights", "rows.csv"], "not a whole .npz"),
        (["--weights", "other.npz"], "is no param"),
        (["--weights", "pickled.npz"], "not a whole .npz"),
        (["-o", "out.txt"], ".csv, .json or .npz"),
        (["-o", "out.npz"], "needs --rate"),
        (["-o", "absent/out.csv"], "Cannot write"),
        (["--data", "rows.csv", "-o", "rows.csv"], "would replace"),
        (["--machine", ""], "it is empty"),
        (["--decay", "-1"], "from 0 up"),
        (["--lr", "1"], "Did you mean '--rate'"),
        (["--zt"], "See 'neurocomp run --help'"),
        (["--tarce"], "Did you mean '--trace'"),
    ],
)
def test_bad_input(words, message):
    np.savez("other.npz", v=1.0)
    np.savez("pickled.npz", w=np.array([{}]))
    assert message in refusal("run", "line.circuit", *words)


def test_a_model_answers_in_the_users_units_on_its_own_machine():
    sizes = np.linspace(1000, 2000, 12)
    nc.train(None, {"size": sizes, "price": 50 * sizes + 7}, hidden=0, format="float32", output="model", decay=0)
    Path("new.csv").write_text("note,area\nsmall,1100\nbig,1900\n")
    document = run("--data", "new.csv", "--column", "size=area", "-o", "out.csv", circuit="model")
    assert document["format"] == "float32"
    assert np.ravel(document["outputs"]["y"]) == pytest.approx([55_007, 95_007], rel=1e-3)
    assert Path("out.csv").read_text().startswith("predicted price\n")
    asked = run("--set", "x=[1100]", circuit="model")
    assert (asked["outputs"]["y"], asked["loss"]) == (document["outputs"]["y"][0], None)
    assert "needs values for the target" in refusal("run", "model", "--set", "x=[1100]", "--rate", "1")
    assert "the whole of its input" in refusal("run", "model", "--set", "x[0]=1100")
    assert "no column 'size'" in refusal("run", "model", "--data", "new.csv")


def test_a_classifier_answers_in_labels_that_stay_text():
    labels = ["=1+1", "\x1b[31m<b>"]
    nc.train(None, {"a": [0, 1, 2, 7, 8, 9], "kind": np.repeat(labels, 3)}, hidden=0, output="model")
    Path("new.csv").write_text(f"truth,a\n{labels[0]},0.5\n{labels[0]},8.5\n")
    document = run("--data", "new.csv", "--target", "truth", circuit="model")
    assert (document["classes"], document["accuracy"]) == (labels, 0.5)
    outcome = neurocomp("run", "model", "--data", "new.csv", "--target", "truth", "-o", "out.csv")
    assert "\x1b" not in outcome.out + outcome.err
    assert "\\x1b[31m<b>" in outcome.out
    with open("out.csv") as file:
        assert [row["predicted kind"] for row in csv.DictReader(file)] == ["'=1+1", labels[1]]


def test_an_imported_classifier_answers_in_its_own_labels():
    from skl2onnx import to_onnx
    from sklearn.linear_model import LogisticRegression

    rows = np.array([[0], [1], [5], [6], [10], [11]], np.float32)
    classifier = LogisticRegression().fit(rows, [7, 7, 3, 3, 9, 9])
    Path("net.onnx").write_bytes(to_onnx(classifier, rows).SerializeToString())
    Path("new.csv").write_text("a,kind\n0.5,7\n10.5,9\n5.5,9\n5.5,3\n")
    document = run("--data", "new.csv", "--loss", "cross-entropy", circuit="net.onnx")
    assert (document["classes"], document["accuracy"]) == ([7, 9, 3, 3], 0.75)


def test_a_small_run_imports_nothing_heavy():
    code = "import sys; from neurocomp.cli import main; main(['run', 'textbook']); print(*sys.modules, file=sys.stderr)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stderr.split()
    assert not {"numba", "llvmlite", "scipy", "sympy", "rich", "chardet", "networkx", "matplotlib"} & set(loaded)


def test_the_digits_through_all_three_cycles_match_jax():
    import jax
    from sklearn.datasets import load_digits

    pixels, digits = load_digits(return_X_y=True)
    header = ",".join([*(f"pixel_{place}" for place in range(64)), "digit"])
    np.savetxt("digits.csv", np.c_[pixels, digits], "%d", ",", header=header, comments="")
    document = run("--data", "digits.csv", circuit="digits")
    assert (document["engine"], np.shape(document["outputs"]["y"])) == ("compiled", (1797, 10))

    def loss(weights):
        scores = jax.numpy.tanh(pixels / 16 @ weights["w1"].T + weights["b1"]) @ weights["w2"].T + weights["b2"]
        return (jax.nn.logsumexp(scores, axis=1) - scores[np.arange(1797), digits]).sum()

    with jax.enable_x64():
        weights = nc.load("digits").parameters
        gradient = jax.jit(jax.grad(loss))(weights)
        back_back = jax.jit(lambda w, v: jax.jvp(jax.grad(loss), (w,), (v,))[1])(weights, gradient)
    for key, exact in (("gradient", gradient), ("back_back", back_back)):
        for name, array in jax.device_get(exact).items():
            np.testing.assert_allclose(document[key][name], array, rtol=0, atol=1e-10 * np.abs(array).max())
