"""Waveforms, read back by pywellen and compared with the token engine's trace."""

import json
import re
import struct
import tracemalloc
from collections import defaultdict
from itertools import pairwise

import numpy as np
import pytest
import pywellen

import neurocomp as nc
from neurocomp import limits
from neurocomp.engines import inspection
from neurocomp.errors import DataError, LimitError, OptionError
from neurocomp.hardware.arithmetic import Mishap
from tests.command_line import neurocomp, refusal
from tests.random_circuits import random_circuit, random_machine, random_page


def signals(path):
    """``forward.w.at_0.value`` -> signal"""
    variables = list(pywellen.Waveform(str(path)).all_vars())
    found = {variable.full_name.split(".", 1)[1]: variable.signal for variable in variables}
    assert len(found) == len(variables)
    return found


def true_names(path):
    """(cycle, scope) -> the bank's name, from the comments."""
    names, scopes = {}, []
    for line in path.read_text(encoding="ascii").split("$enddefinitions")[0].splitlines():
        if line.startswith("$scope"):
            scopes.append(line.split()[2])
            names[tuple(scopes[1:])] = scopes[-1]
        elif line.startswith("$upscope"):
            scopes.pop()
        elif line.startswith("$comment") and scopes:
            names[tuple(scopes[1:])] = json.loads(line.removeprefix("$comment").removesuffix("$end"))
    return names


def tokens_in(path):
    """(cycle, automaton) -> (tick, row, value, overflow) for each tick in which it is valid."""
    found, names, tokens = signals(path), true_names(path), defaultdict(list)
    for full_name, valid in found.items():
        if match := re.fullmatch(r"((\w+)\.(\w+)(?:\.at_(\w+))?)\.valid(_\d+)?", full_name):
            scope, cycle, bank, index, turn = match.groups("")
            automaton = names[cycle, bank] + (f"[{index.replace('_', ', ')}]" if index else "")
            changes = list(valid)
            assert (changes[0][0], changes[-1][1]) == (0, 0)
            for (start, level), (stop, _) in pairwise(changes):
                for tick in range(start, stop) if level else ():
                    row, value, overflow = (
                        found[f"{scope}.{part}{turn}"].value_at(tick) for part in ("row", "value", "overflow")
                    )
                    tokens[cycle, automaton].append((tick, row, repr(value), overflow))
    return {key: sorted(each) for key, each in tokens.items()}


def traced(emulator, values, **options):
    tokens = defaultdict(list)

    def keep(task, firing):
        graph = task.circuit.graph
        overflow = bool(firing.mishaps & Mishap.OVERFLOW) and np.isfinite(firing.operands).all()
        key = task.cycle_name(graph.bank_of(firing.automaton).cycle), graph.name_of(firing.automaton)
        tokens[key].append((firing.arrival, firing.row, repr(float(firing.value)), int(overflow)))

    emulator.run(values, observer=keep, **options)
    return {key: sorted(each) for key, each in tokens.items()}


@pytest.mark.parametrize("seed", range(13))
def test_the_dump_matches_the_trace(seed, tmp_path):
    emulator = nc.Emulator(random_circuit(seed, steps=2), random_machine(seed))
    page = {name: value * (1, 300)[seed % 2] for name, value in random_page(seed, 4).items()}
    options = {"rate": 0.1} if seed % 3 else {}
    count = nc.waveforms(emulator.run(page, **options), tmp_path / "run.vcd")
    expected = traced(emulator, page, **options)
    assert tokens_in(tmp_path / "run.vcd") == expected
    assert count == sum(map(len, expected.values()))


def test_a_page_of_many_snapshots_from_the_compiled_engine_matches_the_trace(tmp_path, monkeypatch):
    monkeypatch.setattr(inspection, "FIRINGS_BEFORE_COMPILING", 0)
    circuit, page = nc.load("neuron"), {"x": np.random.default_rng(0).normal(size=(300, 2)), "t": np.zeros(300)}
    result = nc.Emulator(circuit, "pipelined", cycles="backward", engine="compiled").run(page)
    nc.waveforms(result, tmp_path / "run.vcd")
    assert tokens_in(tmp_path / "run.vcd") == traced(nc.Emulator(circuit, "pipelined", cycles="backward"), page)


def test_rows_that_are_served_in_one_tick_each_get_their_signals(tmp_path):
    machine, page = nc.Machine(in_flight=8, multiplier={"units": 4, "interval": 3}), {"x": np.linspace(0, 1, 12)}
    emulator = nc.Emulator(nc.parse("input x\noutput y = tanh(2 * x) * 3"), machine, cycles="forward")
    nc.waveforms(emulator.run(page), tmp_path / "run.vcd")
    assert "forward.y_mul.valid_2" in signals(tmp_path / "run.vcd")
    assert tokens_in(tmp_path / "run.vcd") == traced(emulator, page)


@pytest.mark.parametrize(
    ("number_format", "value", "code"),
    [
        ("q4.4", -0.5, 0b11111000),
        ("float16", -0.0, 0x8000),
        ("float8_e4m3fn", 448.0, 0x7E),
        ("float32", -np.inf, 0xFF800000),
        ("float64", 0.1 + 0.2, int.from_bytes(struct.pack(">d", 0.1 + 0.2))),
    ],
)
def test_the_raw_bits_and_every_digit_are_kept(number_format, value, code, tmp_path):
    result = nc.Emulator(nc.parse("input x\noutput x"), {"format": number_format}, cycles="forward").run({"x": value})
    nc.waveforms(result, tmp_path / "run.vcd")
    found = signals(tmp_path / "run.vcd")
    assert (list(found["forward.x.value"]), list(found["forward.x.bits"])) == ([(0, value)], [(0, code)])


def test_awkward_names_become_distinct_signals(tmp_path):
    names = ["a b", "a_b", "a:b", "a_b_2", "w[0]", "w[0][1]", "w_0", "$end", "1x", "α", "\n", 'a\\ "$end', "at_0"]
    b = nc.Builder("my $end\ncircuit")
    terms = [b.input(name, value=number) for number, name in enumerate(names)]
    b.output("y", b.sum(terms) + b.sum(b.input("w", value=[[-1.0, -2.0]])[0]))
    nc.waveforms(nc.Emulator(b.build(), cycles="forward").run(), tmp_path / "run.vcd")
    tokens = tokens_in(tmp_path / "run.vcd")
    assert [float(tokens["forward", name][0][2]) for name in [*names, "w[0, 1]"]] == [*range(len(names)), -2]
    assert list(signals(tmp_path / "run.vcd")["forward.a_b.value"]) == [(0, 1.0)]


def test_only_keeps_a_bank_and_its_duals(tmp_path):
    result = nc.Emulator(nc.load("textbook"), cycles="backward").run()
    nc.waveforms(result, tmp_path / "run.vcd", only="s3")
    assert {name.split(".")[1] for name in signals(tmp_path / "run.vcd")} == {
        "s3",
        "s3_mul",
        "back_s3",
        "back_s3_mul_left",
        "back_s3_mul_right",
    }
    with pytest.raises(OptionError, match=r"no bank named 's33'\. Did you mean 's3'"):
        nc.waveforms(result, tmp_path / "run.vcd", only="s33")


def test_memory_does_not_grow_with_the_page(tmp_path, monkeypatch):
    monkeypatch.setattr(inspection, "FIRINGS_BEFORE_COMPILING", 0)
    emulator, peaks = nc.Emulator(nc.parse("input x\noutput y = x * x"), cycles="forward", engine="compiled"), []
    for rows in (300, 300, 3000):
        result = emulator.run({"x": np.linspace(0, 1, rows)})
        tracemalloc.start()
        nc.waveforms(result, tmp_path / "run.vcd")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1] < (tmp_path / "run.vcd").stat().st_size


def test_a_dump_that_cannot_be_made_leaves_the_old_file(tmp_path, monkeypatch):
    result, path = nc.Emulator(nc.load("textbook")).run(), tmp_path / "run.vcd"
    path.write_text("old")
    with pytest.raises(DataError, match="Cannot write"):
        nc.waveforms(result, tmp_path / "missing" / "run.vcd")
    monkeypatch.setattr(limits, "WAVEFORM_TOKENS", 100)
    with pytest.raises(LimitError, match="the limit is 100"):
        nc.waveforms(result, path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_the_command_writes_the_file(tmp_path):
    document = neurocomp("run", "textbook", "--vcd", tmp_path / "run.vcd", "--vcd-only", "y", "--json").json
    assert list(signals(document["vcd"]["path"])["forward.y.value"]) == [(14, document["outputs"]["y"])]
    assert "there is no --vcd" in refusal("run", "textbook", "--vcd-only", "y")
