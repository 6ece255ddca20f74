from pathlib import Path

import pytest

import neurocomp as nc
from tests.command_line import neurocomp, refusal


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(path):
    return Path(path).read_text(encoding="utf-8")


def test_the_file_is_named_after_the_circuit():
    assert neurocomp("draw", "neuron", "--only", "forward").out == "Wrote neuron.svg: 14 symbols.\n"
    assert read("neuron.svg") == nc.draw("neuron", only="forward").svg


def test_what_is_folded_is_named_and_opens():
    name = neurocomp("draw", "recurrent", "--json").json["folded"][0]
    assert name == "h.2..h"
    assert name not in neurocomp("draw", "recurrent", "--open", name, "--json").json["folded"]


def test_a_table_gives_the_values():
    Path("rows.csv").write_text("x0,x1,t\n1,2,0\n3,4,1\n")
    assert neurocomp("draw", "neuron", "--data", "rows.csv", "--row", 1, "-o", "n.svg").status == 0
    assert read("n.svg") == nc.draw("neuron", values={"x": [[1, 2], [3, 4]], "t": [0, 1]}, row=1).svg


def test_a_circuit_needs_values_only_to_show_them():
    Path("bare.circuit").write_text("input x\noutput y = sin(x)\n")
    assert neurocomp("draw", "bare.circuit").status == 0
    assert "'x' has no value" in refusal("draw", "bare.circuit", "--values")
    assert neurocomp("draw", "bare.circuit", "--values", "--set", "x=1").status == 0
    assert ">0.8415<" in read("bare.svg")


def test_a_failure_leaves_the_old_picture():
    Path("n.svg").write_text("old")
    assert "no value named 'z'" in refusal("draw", "neuron", "--feeding", "z", "-o", "n.svg")
    assert "Cannot write 'missing/n.svg'" in refusal("draw", "neuron", "-o", "missing/n.svg")
    assert [(path.name, read(path)) for path in Path().iterdir()] == [("n.svg", "old")]
