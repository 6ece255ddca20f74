"""Machines, their files and the presets."""

import json
import pickle

import pytest

import neurocomp as nc
from neurocomp.errors import MachineError
from neurocomp.hardware.machine_files import as_machine, machine_text, presets
from tests.command_line import neurocomp, refusal
from tests.random_circuits import random_machine

# A file of version 1 must be read like this by every later release.
SAMPLE = """format = "q4.12"
weight_format = "q4.20"
rounding = "floor"
overflow = "wrap"
in_flight = 4
fan_in = 2
clock_mhz = 200

[multiplier]
units = 8
latency = 3
interval = 2

[branch]
latency = 0
"""
MACHINE = nc.Machine(
    format="q4.12",
    weight_format="q4.20",
    rounding="floor",
    overflow="wrap",
    in_flight=4,
    fan_in=2,
    clock_mhz=200,
    multiplier=nc.Units(8, 3, 2),
    branch={"latency": 0},
)


def loaded(tmp_path, content):
    path = tmp_path / "chip.toml"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return nc.Machine.load(path)


@pytest.mark.parametrize(
    "content",
    [
        SAMPLE,
        "version = 1\n" + SAMPLE,
        "\ufeff" + SAMPLE.replace("\n", "\r\n"),
        SAMPLE.replace(" = ", "\xa0=\xa0"),
        SAMPLE.replace("\n", "  # µs\n\t"),
        SAMPLE.replace('"q4.12"', "' Q4.12 '").replace("floor", "Floor").replace("= 8", "= 8.0"),
        SAMPLE.replace("[multiplier]\nunits", "multiplier.units").replace(
            "latency = 3\ninterval", "multiplier.latency = 3\nmultiplier.interval"
        ),
    ],
    ids=["clean", "versioned", "windows", "no-break spaces", "comments", "spelling", "dotted keys"],
)
def test_a_file_as_people_save_it(content, tmp_path):
    assert loaded(tmp_path, content) == MACHINE


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("inflight = 2", "no key 'inflight'. Did you mean 'in_flight'?"),
        ("[multipliers]\nunits = 2", "no key 'multipliers'. Did you mean 'multiplier'?"),
        ("[multiplier]\nlatancy = 2", "no key 'multiplier.latancy'. Did you mean 'latency'?"),
        ("[multiplier]\nunits = 2\nin_flight = 2", "it goes above the first [table]"),
        ("units = 2", "'units' belongs to a kind of automaton"),
        ("multiplier = 2", "write [multiplier] and below it units = 2"),
        ("[summator]\nunits = 0", "For no limit, leave the key out."),
        ("[summator]\nlatency = 0", "Only a branch point may have 0."),
        ("[converter]\ninterval = 1.5", "'converter.interval' must be a whole number"),
        ("fan_in = 1", "'fan_in' must be a whole number from 2"),
        ("in_flight = true", "'in_flight' must be a whole number"),
        ("in_flight = inf", "'in_flight' must be a whole number"),
        ('in_flight = "4"', "Write it without quotes."),
        ('clock_mhz = "200 MHz"', "'clock_mhz' must be a number of megahertz"),
        ('rounding = "flor"', "'rounding' cannot be 'flor'. Did you mean 'floor'?"),
        ('weight_format = "bfloat"', "'weight_format' is wrong. There is no format 'bfloat'. Did you mean 'bfloat16'?"),
        ('format = "q0.8"', "no bit for the sign"),
        ('format = "q20.20"', "has 40 bits; the most is 32"),
        ("format = q4.12", 'Write: format = "q4.12"'),
        ("format: float32\n", 'Write: format = "float32"'),
        ("format = “q4.12”\n", 'Write: format = "q4.12"'),
        ("fan_in = 2\nfan_in = 3\n", "line 2"),
        ("version = 2", "Upgrade neurocomp."),
        ("", "no settings"),
        (SAMPLE[:14], "not valid TOML"),
        (SAMPLE.encode("utf-16"), "Save it again as UTF-8."),
        pytest.param("a = " + "[" * 100_000, "not valid TOML", id="deep"),
        pytest.param("#" * 2_000_000, "longer than the limit", id="long"),
    ],
)
def test_a_wrong_file_gets_a_message_that_names_the_cause(content, message, tmp_path):
    with pytest.raises(MachineError) as caught:
        loaded(tmp_path, content)
    assert message in str(caught.value)
    assert "chip.toml" in str(caught.value)


@pytest.mark.parametrize(
    "make",
    [
        lambda: nc.Machine("q4.12"),
        lambda: nc.Machine(fromat="q4.12"),
        lambda: nc.Machine(multiplier=nc.Units(latency=0)),
        lambda: nc.Units(unit=2),
        lambda: nc.Machine().changed(summator={"units": -1}),
        lambda: nc.Machine.load(3),
        lambda: as_machine([1]),
    ],
)
def test_wrong_settings_in_python_are_refused(make):
    with pytest.raises(MachineError):
        make()


@pytest.mark.parametrize("seed", range(10))
def test_a_machine_survives_text_json_and_pickle(seed, tmp_path):
    machine = random_machine(seed).changed(clock_mhz=0.1 + seed)
    assert loaded(tmp_path, machine_text(machine)) == machine
    assert nc.Machine.from_dict(json.loads(json.dumps(machine.to_dict()))) == machine
    assert pickle.loads(pickle.dumps(machine)) == machine


def test_a_change_keeps_a_kinds_other_settings():
    assert MACHINE.changed(multiplier={"units": 16}).multiplier == nc.Units(16, 3, 2)


def test_the_presets_load_by_name_unless_a_file_has_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert {name: nc.Machine.load(name).multiplier.units for name in presets()} == {
        "accelerator": 256,
        "default": None,
        "pipelined": 16,
        "serial": 1,
    }
    (tmp_path / "serial").write_text(SAMPLE)
    assert nc.Machine.load("serial") == MACHINE


def test_the_command_line_takes_a_preset_and_another_format(tmp_path):
    document = neurocomp("run", "neuron", "--machine", "serial", "--format", "q8.8", "--report", "--json").json
    assert nc.Machine.from_dict(document["report"]["machine"]) == nc.Machine.load("serial").changed(format="q8.8")
    assert "Did you mean 'serial'?" in refusal("run", "neuron", "--machine", "seriel")
    assert "Cannot read the machine file" in refusal("run", "neuron", "--machine", tmp_path)
