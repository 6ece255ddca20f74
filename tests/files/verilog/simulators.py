"""Runs the outside programs on an exported folder."""

import subprocess

from tests.needs import program


def run(folder, name, *words):
    return subprocess.run([program(name), *words], cwd=folder, capture_output=True, text=True, timeout=300)


def sources(folder):
    return sorted(path.name for path in folder.glob("*.v"))


def simulate(folder, *more, top="tb"):
    compiled = run(folder, "iverilog", "-g2012", "-Wall", "-s", top, *sources(folder))
    assert (compiled.returncode, compiled.stderr) == (0, "")
    return run(folder, "vvp", "a.out", *more)


def assert_passes(folder):
    outcome = simulate(folder)
    assert outcome.returncode == 0, outcome.stdout
    assert outcome.stdout.startswith("PASS"), outcome.stdout
    return outcome.stdout


def assert_lint_clean(folder):
    outcome = run(folder, "verilator", "--lint-only", "-Wall", *sources(folder))
    assert (outcome.returncode, outcome.stderr) == (0, ""), outcome.stderr[:3000]
