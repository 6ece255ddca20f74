import json

import neurocomp as nc
from tests.command_line import neurocomp, refusal


def test_the_command_writes_what_the_function_makes(tmp_path):
    path = tmp_path / "run.html"
    assert neurocomp("view", "neuron", "--machine", "serial", "-o", path, "--json").json["path"] == str(path)
    assert path.read_text(encoding="utf-8") == nc.view("neuron", machine="serial").html


def test_bad_options_are_refused(tmp_path):
    assert "must end in .html" in refusal("view", "neuron", "-o", tmp_path / "run.svg")
    assert "There is no row 1" in refusal("view", "neuron", "--row", 1, "-o", tmp_path / "run.html")
    rows = "x=" + json.dumps([[0, 1]] * 300)
    message = refusal("view", "neuron", "--set", rows, "--rows", 250, "-o", tmp_path / "run.html")
    assert "250 rows in the viewer; the limit is 200" in message
    assert not list(tmp_path.iterdir())
