"""Any name makes legal Verilog, and long circuits export."""

import json

import numpy as np
import pytest

import neurocomp as nc
from tests.files.verilog.simulators import assert_lint_clean, assert_passes, run

NAMES = [
    *("reg", "clk", "1x", "w.0", "w_0", "w[0]", "w[0][1]", "a b", "a_b", "a:b", "a_b_v2", "A_B", "input:0", "a\\"),
    *("<b>", '"', "'", "</script>", "=1+1", "α", "вес", "权", "_", "__x__", "x_valid", "x", "x_unit", "enter"),
    *("two\nlines", "*/ module /*", "`define X", "verilator lint_off", "synopsys translate_off", "@PORTS@", "%d"),
    *("nc_round", "unused", "long" * 100, "long" * 101),
]


def test_awkward_names_make_legal_and_distinct_signals(tmp_path):
    b = nc.Builder("names")
    terms = []
    for number, name in enumerate(NAMES):
        converter = b.converter(name, lambda s, number=number: s + number / 16, arity=1)
        product = b.input(name) * b.param(f"{name} ", value=number / 32)
        terms.append(b.output(f" {name}", converter(product)))
    b.loss("module", b.sum(terms))
    options = {"format": "q6.5", "cycles": "backward", "wrt": NAMES, "rows": 3}
    chip = nc.export(b.build(), tmp_path, verilog=True, **options)
    assert_passes(tmp_path)
    assert_lint_clean(tmp_path)
    assert run(tmp_path, "yosys", "-q", "-p", "read_verilog *.v; hierarchy -check -top names_chip").returncode == 0

    ports = json.loads((tmp_path / "chip.json").read_text())["inputs"]
    assert len(set(ports.values())) == len(NAMES)
    assert [ports[name] for name in ("reg", "clk", "1x", "w.0", "α")] == [
        *("in_reg", "in_clk", "in_1x", "in_w_0", "in_alpha")
    ]
    assert len({name.lower() for name in chip.files}) == len(chip.files)


@pytest.mark.parametrize(
    ("name", "top"), [("module", "module_chip"), ("3-2-1", "n3_2_1_chip"), ("../é\n", "e_chip"), ("nc", "nc_chip")]
)
def test_the_circuits_own_name(tmp_path, name, top):
    chip = nc.export(nc.parse("input x\noutput y = tanh(x*x)", name=name), tmp_path, verilog=True, format="q4.4")
    assert chip.top == top
    assert_passes(tmp_path)
    assert_lint_clean(tmp_path)


def test_two_chips_share_one_design(tmp_path):
    nc.export("neuron", tmp_path / "a", verilog=True, format="q4.4")
    other = nc.export("xor", tmp_path / "b", verilog=True, format="q3.7", machine={"rounding": "floor"})
    for path in other.path.glob("xor_*"):
        path.rename(tmp_path / "a" / path.name)
    assert_passes(tmp_path / "a")


def test_a_chain_of_ten_thousand_links_dualised_twice(tmp_path):
    text = "input x = 0.5\nparam w = 0.25\nh = x * w\nfor k in range(10000) {\nh = -h\n}\nloss E = h * h"
    chip = nc.export(nc.parse(text), tmp_path, verilog=True, format="q4.4", rows=1)
    assert chip.ticks["forward"] == 10_003
    assert chip.ticks["back_back"] > 20_000


def test_a_sum_of_three_thousand_written_terms(tmp_path):
    signs = np.random.default_rng(0).choice(["+", "-"], 3000)
    text = "input x[3000]\nparam w = 0.5\ns = w " + " ".join(f"{sign} x[{k}]" for k, sign in enumerate(signs))
    nc.export(nc.parse(f"{text}\nloss E = s * s"), tmp_path, verilog=True, format="q12.4", rows=2)
    assert_passes(tmp_path)


def test_an_output_with_no_elements_has_no_port(tmp_path):
    b = nc.Builder()
    x = b.input("x", 2)
    b.output("none", x[:0])
    b.loss("E", x[0] * x[1])
    nc.export(b.build(), tmp_path, verilog=True, format="q4.4")
    assert json.loads((tmp_path / "chip.json").read_text())["outputs"] == {}
    assert_passes(tmp_path)
