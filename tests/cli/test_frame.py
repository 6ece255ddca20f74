"""What all commands share: help, options, and how they end."""

import os
import subprocess
import sys

import pytest

from neurocomp.cli.dispatch import COMMANDS
from tests.command_line import neurocomp, refusal

COMMAND = [sys.executable, "-m", "neurocomp"]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command):
    assert command in neurocomp().out
    outcome = neurocomp("help", command)
    assert (outcome.status, outcome.out.split()[:3]) == (0, ["usage:", "neurocomp", command])


@pytest.mark.parametrize("command", sorted(set(COMMANDS) - {"examples"}))
def test_every_command_names_a_missing_circuit(command, tmp_path):
    output = {"export": ["-o", tmp_path / "a.onnx"]}.get(command, [])
    assert "Did you mean 'textbook'" in refusal(command, "textbok", *output)


def test_a_misspelt_command():
    assert "Did you mean 'minimize'" in refusal("minimise", "rosenbrock")
    assert "neurocomp run mine.circuit" in refusal("mine.circuit")


def test_control_characters_are_spelled_out():
    assert "'\\x1b[2J\\x07'" in refusal("run", "\x1b[2J\a")


def test_a_closed_pipe_ends_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    ended = subprocess.run([*COMMAND, "run", "textbook", "--trace"], stdout=writing, stderr=subprocess.PIPE)
    refused = subprocess.run([*COMMAND, "run", "absent"], stdout=writing, stderr=writing)
    os.close(writing)
    assert (ended.returncode, ended.stderr, refused.returncode) == (141, b"", 2)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_is_an_error():
    with open("/dev/full", "w") as full:
        ended = subprocess.run([*COMMAND, "run", "textbook"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (ended.returncode, ended.stderr) == (2, "error: Input or output failed: No space left on device.\n")


def test_examples_are_listed_printed_and_copied_but_never_over_a_users_work(tmp_path):
    assert "textbook" in neurocomp("examples").out
    assert neurocomp("examples", "-o", tmp_path / "new").status == 0
    copy = tmp_path / "new/xor.circuit"
    assert copy.read_text() == neurocomp("examples", "xor").out
    copy.write_text("mine")
    assert "exists and differs" in refusal("examples", "xor", "-o", tmp_path / "new")
    assert copy.read_text() == "mine"
