"""The testbench fails when it should, and the chip is right in ways that the testbench does not look at."""

import re
import shutil
from collections import defaultdict

import numpy as np
import pytest

import neurocomp as nc
from neurocomp.circuit.graph import Kind
from neurocomp.files.verilog.names import stem
from tests.files.verilog.simulators import assert_passes, simulate
from tests.random_circuits import random_circuit, random_page

MACHINE = nc.Machine(format="q4.4", weight_format="q4.8", in_flight=3, multiplier={"latency": 2})


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chip")
    nc.export("xor", folder, verilog=True, machine=MACHINE, rate=0.5, page=2, rows=4)
    return folder


@pytest.fixture
def folder(exported, tmp_path):
    return shutil.copytree(exported, tmp_path / "copy")


def rewrite(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text(), count=1, flags=re.MULTILINE)
    assert count == 1
    path.write_text(text)


def failure(folder):
    outcome = simulate(folder)
    assert outcome.returncode != 0
    assert "PASS" not in outcome.stdout
    return outcome.stdout


@pytest.mark.parametrize("port", ["out_y", "loss", "gradient", "weight"])
def test_one_corrupt_value_fails_and_is_named(folder, port):
    lines = (folder / "expected.txt").read_text().splitlines()
    number = max(number for number, line in enumerate(lines) if f" {port} " in line)
    tick, _, index, code = lines[number].split()
    lines[number] = f"{tick} {port} {index} {int(code) ^ 1}"
    (folder / "expected.txt").write_text("\n".join(lines) + "\n")
    report = failure(folder)
    assert f"FAIL at tick {tick}: {port}[{index}] is {code} " in report
    assert f"line {number + 1} of expected.txt has {int(code) ^ 1} " in report


@pytest.mark.parametrize(("latency", "complaint"), [(1, "expected.txt has nothing of it"), (3, "forward_done is 0")])
def test_a_chip_that_is_early_or_late_fails(folder, latency, complaint):
    rewrite(folder / "xor_multiplier.v", "LATENCY = 2", f"LATENCY = {latency}")
    assert complaint in failure(folder)


@pytest.mark.parametrize(
    ("file", "pattern", "replacement"),
    [
        ("expected.txt", r"^\d+ end .*\n", ""),
        ("expected.txt", r"^\d+ gradient .*\n", ""),
        ("expected.txt", r"^\d+ page_done .*\n", ""),
        ("expected.txt", r"(?s).*", ""),
        ("expected.txt", "out_y", "out_z"),
        ("rows.txt", r" -?\d+\n\Z", ""),
        ("rows.txt", r"\Z", "1 0 0 0\n"),
        ("weights.hex", r"(?s).*", ""),
        ("xor_converter_tanh.hex", r"(?s).*", ""),
        ("xor_round.v", "FLOOR = 0", "FLOOR = 1"),
    ],
)
def test_a_damaged_folder_never_passes(folder, file, pattern, replacement):
    rewrite(folder / file, pattern, replacement)
    assert "FAIL" in failure(folder)


def test_waveforms_on_request(folder):
    assert "PASS" in simulate(folder, "+vcd").stdout
    assert " f_h_mul_0_0_valid " in (folder / "tb.vcd").read_text()


@pytest.mark.parametrize("interval", [1, 3])
def test_every_automaton_delivers_the_token_engines_value_in_its_tick(tmp_path, interval):
    circuit, page = random_circuit(1, steps=2), random_page(1, 5)
    machine = MACHINE.changed(fan_in=2, branch={"latency": 0}, converter={"latency": 3, "interval": interval})
    along, wanted = {"w": 0.5}, defaultdict(list)

    def record(task, firing):
        graph = task.circuit.graph
        if graph.kinds[firing.automaton] != Kind.SOURCE:
            prefix = ("f", "b", "bb")[graph.cycles[firing.automaton]]
            wanted[f"{prefix}_{stem(graph.name_of(firing.automaton))}"].append((firing.arrival, firing.value * 16))

    nc.Emulator(circuit, machine).run(page, along=along, observer=record)
    nc.export(circuit, tmp_path, verilog=True, machine=machine, values=page, along=along)
    probe = 'always @(posedge clk) if (chip.{0}_valid === 1) $display("{0} %0d %0d", tick, $signed(chip.{0}));\n'
    rewrite(tmp_path / "tb.v", "^    task pulse;", "".join(map(probe.format, wanted)) + "    task pulse;")
    rewrite(tmp_path / "tb.v", r"^        if \(wanted !== values", "        pulse;\n        if (wanted !== values")
    found = defaultdict(list)
    for name, tick, code in map(str.split, simulate(tmp_path).stdout.splitlines()[:-1]):
        found[name].append((int(tick), int(code)))
    assert len(wanted) > 200
    assert found == wanted


@pytest.mark.parametrize("machine", [{"in_flight": 1}, {}, {"in_flight": 40}, {"summator": {"interval": 3}}])
@pytest.mark.parametrize("options", [{}, {"rate": 0.5, "momentum": 0.5}])
def test_a_host_that_hesitates_and_resets_gets_the_same_values(tmp_path, machine, options):
    nc.export("xor", tmp_path, verilog=True, machine=MACHINE.changed(**machine), rows=12, page=5, **options)
    assert_passes(tmp_path)
    facts = [line.split() for line in (tmp_path / "expected.txt").read_text().splitlines()]
    wanted = {port: [code for _, name, _, code in facts if name == port] for port in ("out_y", "loss")}

    host = """begin : host
        reg has_row;
        offer_row;
        repeat (9) pulse;
        rst = 1; pulse; rst = 0;
        repeat (1200) begin
            has_row = row_valid;
            row_valid = has_row && $random % 3 == 0;
            #1 if (forward_done) $display("out_y %0d", $signed(out_y));
            if (page_done) $display("loss %0d", $signed(loss));
            entered = row_enters;
            pulse;
            row_valid = has_row;
            if (entered) offer_row;
        end
        $finish(0);
    end
    """
    rewrite(tmp_path / "tb.v", r"^        offer_row;\n", host)
    lines = np.array([line.split() for line in simulate(tmp_path).stdout.splitlines()])
    assert {port: lines[lines[:, 0] == port, 1].tolist() for port in wanted} == wanted
