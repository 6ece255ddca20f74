"""``neurocomp solve`` and ``neurocomp minimize``"""

import re
import sys
from fractions import Fraction

import pytest
from PIL import Image

import neurocomp as nc
from tests.command_line import neurocomp, refusal
from tests.needs import shared


@pytest.fixture
def circuit(tmp_path):
    def write(text):
        (tmp_path / "c.circuit").write_text(text)
        return tmp_path / "c.circuit"

    return write


def test_a_proved_zero(circuit):
    path = circuit("param x = 1\noutput b = 3*x - 1")
    outcome = neurocomp("solve", path, "--json")
    (solution,) = outcome.json["solutions"]
    assert (outcome.status, outcome.json["status"], "kind" in solution) == (0, "proved", False)
    assert abs(Fraction(solution["centre"]["x"]) - Fraction(1, 3)) <= solution["radius"]["x"] < 1e-15
    centre, radius = map(
        Fraction, re.search(r"x +(\S+) +(\S+)", neurocomp("solve", path).out.partition("centre")[2]).groups()
    )
    assert abs(centre - Fraction(1, 3)) <= radius < 1e-15


@pytest.mark.parametrize("where", [("--within", "x=-1e3:1e3"), ("--ball", "0.5")])
def test_a_proof_that_there_is_none(circuit, where):
    path = circuit("param x = 1\noutput b = x*x + 1")
    outcome = neurocomp("solve", path, *where, "--json")
    assert (outcome.status, outcome.json["status"], outcome.json["solutions"]) == (0, "proved", [])
    assert "holds no zero." in neurocomp("solve", path, *where).out


@pytest.mark.parametrize(
    ("command", "text", "options", "status", "words"),
    [
        ("solve", "output b = x*x + 1", [], "undecided", "equations are not met"),
        ("solve", "output b = x*x", [], "uncertified", "singular"),
        ("solve", "output b = exp(-x)", [], "undecided", "flattens out"),
        ("solve", "output b = log(-x)", [], "undecided", "not finite at the start"),
        ("solve", "output b = x*x - 1", ["--ball", "3"], "undecided", "λ is not below 1"),
        ("solve", "output b = 1/x - 2", ["--within", "x=-1:1"], "undecided", "at least 1 zero. A pole"),
        ("solve", "output b = sin(99*x)", ["--within", "x=1:9", "--budget", "50"], "undecided", "budget ran out"),
        ("minimize", "loss E = x**4", [], "uncertified", "singular"),
        ("minimize", "loss E = abs(x - 0.3)", [], "uncertified", "kink"),
        ("minimize", "loss E = x", [], "undecided", "nothing to reach"),
        ("minimize", "loss E = exp(x)", [], "undecided", "flattens out"),
        ("minimize", "loss E = 1/x", ["--within", "x=-1:1"], "undecided", "[-inf,"),
    ],
)
def test_what_is_not_proved_has_status_1_and_a_reason(circuit, command, text, options, status, words):
    path = circuit(f"param x = 1\n{text}")
    outcome = neurocomp(command, path, *options, "--json")
    assert (outcome.status, outcome.json["status"]) == (1, status)
    assert status == "undecided" or outcome.json["solutions"][0]["radius"] is None
    assert words in " ".join(neurocomp(command, path, *options).out.split())


def test_a_minimum_says_whether_it_is_local():
    local, whole = (
        neurocomp("minimize", "camel", *where, "--json").json for where in ([], ["--within=x=-3:3", "--within=y=-2:2"])
    )
    assert (local["scope"], whole["scope"]) == ("local", "box")
    assert local["minimum"] == pytest.approx([-0.2154638244] * 2)
    assert whole["minimum"] == pytest.approx([-1.0316284535] * 2)


def test_elements_override_their_array():
    found = neurocomp("solve", "himmelblau", "--within", "x[1]=1:5", "--within", "x=2:5", "--json").json
    assert [(each["centre"], each["kind"]) for each in found["solutions"]] == [({"x": [3, 2]}, "minimum")]


def test_the_pure_method_prints_each_ball():
    words = ("solve", "broyden", "--set", "x=-0.6", "--ball", "0.4")
    balls = neurocomp(*words, "--json").json["balls"]
    printed = re.findall(r"^ +\d+ .* \.\.\. +(\S+)", neurocomp(*words).out, re.MULTILINE)
    assert all(ball["radius"] <= float(text) < 1.2 * ball["radius"] for ball, text in zip(balls, printed, strict=True))


def test_a_fit_reads_a_nist_file_as_it_is(circuit):
    path = circuit("input x\ntarget y\nparam b[2] = [500, 1e-4]\nloss E = (b[0] * (1 - exp(-b[1]*x)) - y)**2")
    found = neurocomp("minimize", path, "--data", shared("data/nist/Misra1a.dat"), "--json").json
    assert found["solutions"][0]["centre"]["b"] == pytest.approx([2.3894212918e02, 5.5015643181e-04], rel=1e-10)
    assert found["fit"]["deviation"]["b"] == pytest.approx([2.7070075241, 7.2668688436e-06], rel=1e-9)
    assert found["fit"]["residual_deviation"] == pytest.approx(1.0187876330e-01, rel=1e-9)


def test_each_row_of_a_table_is_an_equation(circuit, tmp_path):
    (table := tmp_path / "points.csv").write_text("x,t\n1,5\n3,9\n")
    path = circuit("input x\ntarget t\nparam a = 0\nparam b = 0\noutput r = a*x + b - t")
    assert neurocomp("solve", path, "--data", table, "--json").json["solutions"][0]["centre"] == {"a": 2, "b": 3}
    assert nc.solve(path, table).solutions[0].centre == {"a": 2, "b": 3}


def test_wrt_holds_the_other_parameters():
    found = neurocomp("minimize", "camel", "--wrt", "y", "--set", "x=0", "--json").json
    assert found["solutions"][0]["centre"] == {"y": pytest.approx(-(0.5**0.5))}


@pytest.mark.parametrize(
    "words",
    [
        ("solve", "crossing", "--ball", "0.3"),
        ("solve", "crossing", "--ball", "30"),
        ("solve", "broyden", "--set", "x=-0.6", "--ball", "0.4"),
        ("solve", "himmelblau", "--within", "x=-5:5", "--budget", "30"),
    ],
)
def test_pictures(words, tmp_path):
    neurocomp(*words, "-o", tmp_path / "p.png")
    with Image.open(tmp_path / "p.png") as picture:
        assert len(picture.getcolors(10**6)) > 100


def test_a_terminal_sees_the_progress(monkeypatch, capsys):
    from neurocomp.views.search_progress import search_progress

    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with search_progress() as watcher:
        answer = nc.solve("himmelblau", within={"x": (-5, 5)}, on_progress=watcher)
    assert f"{answer.cells} of at most 200,000 cells" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("solve", "camel", "--within", "x=0:1"), "leaves out 'y'"),
        (("solve", "himmelblau", "--within", "x[0]=0:1"), "leaves out 'x[1]'"),
        (("solve", "himmelblau", "--within", "z=0:1"), "no unknown"),
        (("solve", "himmelblau", "--within", "x=1:0"), "below its high end"),
        (("solve", "himmelblau", "--within", "x=0:inf"), "finite"),
        (("solve", "himmelblau", "--within", "x=0,1"), "NAME=LOW:HIGH"),
        (("solve", "himmelblau", "--within", "x=0:1", "--within", "x=0:2"), "twice"),
        (("solve", "himmelblau", "--within", "x=0:1", "--ball", "1"), "not both"),
        (("solve", "himmelblau", "--ball", "-1"), "radius"),
        (("solve", "himmelblau", "--ball", "1", "--operator", "fix"), "Did you mean 'fixed'"),
        (("solve", "himmelblau", "--operator", "fixed"), "--ball"),
        (("solve", "himmelblau", "-o", "p.svg"), "--ball"),
        (("solve", "himmelblau", "--ball", "1", "-o", "p.txt"), "must end in"),
        (("solve", "broyden", "--within", "x=0:1", "-o", "p.svg"), "two unknowns"),
        (("solve", "broyden", "--decay", "1"), "has none"),
        (("solve", "broyden", "--set", "n=100000"), "the limit is"),
        (("solve", "himmelblau", "--within", "x=0:1", "--budget", "1000000000"), "the limit is"),
        (("solve", "crossing", "--wrt", "x"), "give 2 for 1"),
        (("minimize", "crossing"), "Add a loss"),
    ],
)
def test_bad_input(words, message):
    assert message in refusal(*words)
