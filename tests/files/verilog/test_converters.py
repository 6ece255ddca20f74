"""Every converter, with its first and second derivatives, gives the emulator's bits."""

import operator

import numpy as np
import pytest

import neurocomp as nc
from neurocomp.circuit.converters import BUILT_IN
from tests.files.verilog.simulators import assert_lint_clean, assert_passes

define = nc.Builder.converter
UNARY = {name: converter for name, converter in BUILT_IN.items() if converter.arity == 1}
RATIONAL = {
    "square": lambda x: x**2,
    "cube": lambda x: x**3,
    "reciprocal": define("reciprocal", lambda s: 1 / s),
    "minus_zero": define("minus_zero", lambda s: 1 / -s),
    "soft": define("soft", lambda s: s / (1 + abs(s))),
    "leaky": define("leaky", lambda s: nc.Builder.max(s, 0.01 * s)),
    "clip": define("clip", lambda s: nc.Builder.min(nc.Builder.max(s, -0.75), 0.5), lambda s: 1),
    "relu": UNARY["relu"],
}
BINARY = {
    "divide": lambda a, b: a / b,
    "max": nc.Builder.max,
    "min": nc.Builder.min,
}
MODES = [("even", "saturate"), ("floor", "wrap")]


def export_each(folder, functions, operands, machine, cycles="back-back"):
    """Each function has inputs of its own, so the gradient shows its slopes and back-back its second derivatives."""
    b, values, along, results = nc.Builder("each"), {}, {}, []
    for name, function in functions.items():
        own = {f"{name}_{port}": column for port, column in enumerate(operands)}
        results.append(b.output(name, function(*map(b.input, own))))
        values |= own
        along |= {source: np.arange(len(operands[0])) % len(own) == port for port, source in enumerate(own)}
    b.loss("E", b.sum(results))
    machine = machine.changed(in_flight=100)
    along = along if cycles == "back-back" else None
    chip = nc.export(b.build(), folder, verilog=True, machine=machine, values=values, along=along, cycles=cycles)
    assert chip.rows == len(operands[0])
    assert_passes(folder)
    return chip


def all_values(machine):
    number_format = machine.number_format
    return np.arange(number_format.lowest, -number_format.lowest, number_format.step)


def awkward_values(machine, count, seed):
    """The ends of the range, zero, small whole numbers, whose quotients make ties, and numbers of every size."""
    number_format, rng = machine.number_format, np.random.default_rng(seed)
    special = [number_format.lowest, number_format.largest, 0, 1, -1, 3, 2, -6, number_format.step]
    any_size = rng.uniform(-1, 1, count) * 2.0 ** rng.integers(
        -number_format.fraction_bits, number_format.integer_bits, count
    )
    few_steps = rng.integers(-30, 30, count) * 27 * number_format.step
    return np.choose(rng.integers(3, size=count), [rng.choice(special, count), any_size, few_steps])


@pytest.mark.parametrize(
    ("format", "rounding", "overflow"), [("q4.4", *MODES[0]), ("q1.7", *MODES[0]), ("q3.5", *MODES[1])]
)
def test_all_256_codes_through_each_converter(tmp_path, format, rounding, overflow):
    machine = nc.Machine(format=format, rounding=rounding, overflow=overflow)
    export_each(tmp_path, UNARY | RATIONAL | {"root": lambda x: x**0.25}, [all_values(machine)], machine)


@pytest.mark.parametrize(("rounding", "overflow"), MODES)
def test_all_pairs_through_each_converter_of_two_inputs(tmp_path, rounding, overflow):
    machine = nc.Machine(format="q2.2", rounding=rounding, overflow=overflow)
    pairs = [grid.ravel() for grid in np.meshgrid(all_values(machine), all_values(machine))]
    export_each(tmp_path, BINARY | {"power": lambda a, b: a**b}, pairs, machine)


@pytest.mark.parametrize(
    ("format", "rounding", "overflow"), [("q4.12", *MODES[1]), ("q16.16", *MODES[0]), ("q6.26", *MODES[1])]
)
def test_division_max_and_min_are_logic_at_any_width(tmp_path, format, rounding, overflow):
    machine = nc.Machine(format=format, rounding=rounding, overflow=overflow)
    chip = export_each(tmp_path, BINARY, [awkward_values(machine, 60, seed) for seed in (0, 1)], machine)
    assert {"divide", "max", "min", "divide'₂'₂"} <= chip.converters.keys()
    assert all(method.endswith("logic") for method in chip.converters.values())


def test_rational_functions_need_no_table_in_a_wide_format(tmp_path):
    machine = nc.Machine(format="q16.16")
    functions = {name: function for name, function in RATIONAL.items() if name != "cube"}
    export_each(tmp_path, functions, [awkward_values(machine, 60, 2)], machine)
    assert_lint_clean(tmp_path)


def random_formula(seed):
    """Arithmetic on two arguments and on constants, of which float64 rounds some and not others."""
    rng = np.random.default_rng(seed)
    steps = [operator.add, operator.sub, operator.mul, operator.truediv, nc.Builder.max, nc.Builder.min]
    steps += [lambda a, b: -a, lambda a, b: abs(a), lambda a, b: a**2, lambda a, b: a / b / b]
    steps += [lambda a, b: nc.Builder.step(a - b)]

    def formula(a, b):
        terms = [b, a]
        for _ in range(rng.integers(1, 5)):
            other = rng.choice([0, 3, -0.75, 0.1, 2.0**-20, 1e6]) if rng.random() < 0.3 else rng.choice(terms)
            terms.append(rng.choice(steps)(terms[-1], other))
        return terms[-1] if rng.random() < 0.7 else b / terms[-1]

    return define(f"formula{seed}", formula)


@pytest.mark.parametrize("seed", range(4))
def test_random_formulas(tmp_path, seed):
    format = ["q4.4", "q4.12", "q12.20", "q16.8", "q1.31", "q32.0", "q6.14"][seed % 7]
    rounding, overflow = ["floor", "even"][seed % 2], ["wrap", "saturate"][seed // 2 % 2]
    machine = nc.Machine(format=format, rounding=rounding, overflow=overflow)
    functions = {f"f{number}": random_formula(8 * seed + number) for number in range(8)}
    operands = [awkward_values(machine, 200, [seed, port]) for port in range(2)]
    export_each(tmp_path, functions, operands, machine, cycles="forward")
    assert_lint_clean(tmp_path)


def test_a_table_holds_the_function_rounded_once(tmp_path):
    """The two lowest codes have one result, so they share an entry."""
    chip = nc.export(nc.parse("input x\noutput y = sin(x)"), tmp_path, verilog=True, format="q3.5", cycles="forward")
    words = np.array([int(word, 16) for word in (tmp_path / "circuit_converter_sin.hex").read_text().split()])
    assert chip.converters == {"sin": "a table of 255 entries"}
    assert words.astype(np.uint8).view(np.int8).tolist() == np.rint(np.sin(np.arange(-127, 128) / 32) * 32).tolist()


def test_the_flat_ends_of_a_table_are_left_out(tmp_path):
    machine = nc.Machine(format="q13.8")
    chip = export_each(tmp_path, {"tanh": UNARY["tanh"]}, [awkward_values(machine, 200, 3)], machine)
    # tanh rounds to 1 from 1 - 2 ** -9 on, and atanh of that is 887.1 steps.
    assert chip.converters["tanh"] == f"a table of {2 * 888 + 1:,} entries"
