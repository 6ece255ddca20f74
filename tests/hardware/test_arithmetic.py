"""Both engines' arithmetic against apytypes, ml_dtypes, exact fractions and mpmath."""

from fractions import Fraction
from math import floor

import ml_dtypes
import mpmath
import numpy as np
import pytest
from apytypes import APyFixedArray, OverflowMode, QuantizationMode

import neurocomp as nc
from neurocomp.hardware.codes import codes
from neurocomp.hardware.formats import parse_format

pytestmark = pytest.mark.filterwarnings("ignore:.* encountered in:RuntimeWarning")
both_engines = pytest.mark.parametrize("engine", ["tokens", "compiled"])

DTYPES = {
    "float64": np.float64,
    "float32": np.float32,
    "float16": np.float16,
    "bfloat16": ml_dtypes.bfloat16,
    "float8_e4m3fn": ml_dtypes.float8_e4m3fn,
    "float8_e5m2": ml_dtypes.float8_e5m2,
}
MODES = [(rounding, overflow) for rounding in ("even", "floor") for overflow in ("saturate", "wrap")]
ALL_PAIRS = nc.parse("input a\nparam b[256] = 0\noutput product = a * b\noutput difference = a - b")
TRIPLES = nc.parse("input a\ninput b\ninput c\noutput product = a * b\noutput total = a + b - c")
HELD = nc.parse("input a\noutput a")


def forward(circuit, values, engine, **machine):
    return nc.Emulator(circuit, machine, cycles="forward", engine=engine).run(values)


def assert_same_bits(ours, theirs):
    """Zeros must have the same sign; NaNs need not."""
    theirs = np.asarray(theirs).astype(np.float64)
    np.testing.assert_array_equal(ours, theirs)
    np.testing.assert_array_equal(np.signbit(ours) | np.isnan(ours), np.signbit(theirs) | np.isnan(theirs))


def floats_with_codes(name, bit_patterns):
    return np.asarray(bit_patterns).astype(f"u{np.dtype(DTYPES[name]).itemsize}").view(DTYPES[name])


def every_value(name):
    if name in DTYPES:
        return floats_with_codes(name, np.arange(256)).astype(np.float64)
    return np.arange(-128, 128) / 2 ** int(name.split(".")[1])


def by_fractions(exact, name, rounding="even", overflow="saturate"):
    """(the value in qM.N, whether it overflowed). Python rounds a fraction's ties to even."""
    whole, fraction = map(int, name[1:].split("."))
    steps, half = (round if rounding == "even" else floor)(exact * 2**fraction), 2 ** (whole + fraction - 1)
    kept = (steps + half) % (2 * half) - half if overflow == "wrap" else min(max(steps, -half), half - 1)
    return kept / 2**fraction, kept != steps


@pytest.mark.parametrize(
    ("engine", "name", "rounding", "overflow"),
    [
        *(("compiled", name, *mode) for name in ("q1.7", "q2.6", "q4.4", "q7.1", "q8.0") for mode in MODES),
        *(("tokens", name, *mode) for name, mode in zip(("q1.7", "q4.4", "q8.0", "q2.6"), MODES, strict=True)),
    ],
)
def test_every_pair_of_8_bit_fixed_point_numbers(engine, name, rounding, overflow):
    whole, fraction = map(int, name[1:].split("."))
    values = every_value(name)
    result = forward(ALL_PAIRS, {"a": values, "b": values}, engine, format=name, rounding=rounding, overflow=overflow)
    a, b = (APyFixedArray.from_float(grid, whole, fraction) for grid in np.meshgrid(values, values, indexing="ij"))
    quantization = QuantizationMode.TIES_EVEN if rounding == "even" else QuantizationMode.TRN
    overflows = 0
    for output, exact in (("product", a * b), ("difference", a - b)):
        mode = OverflowMode.SAT if overflow == "saturate" else OverflowMode.WRAP
        expected = exact.cast(whole, fraction, quantization, mode).to_numpy()
        assert_same_bits(result.outputs[output], expected)
        overflows += np.count_nonzero(expected != exact.cast(20, fraction, quantization).to_numpy())
    assert result.overflows == overflows


@pytest.mark.parametrize("rounding", ["even", "floor"])
def test_every_product_that_fits_on_a_page_without_overflows(rounding):
    # The compiled engine has a shorter way for such pages.
    values = every_value("q3.5")
    pairs = [(a, b, by_fractions(Fraction(a * b), "q3.5", rounding)) for a in values for b in values]
    a, b, products = np.array([(a, b, product) for a, b, (product, overflowed) in pairs if not overflowed]).T
    circuit = nc.parse("input a\ninput b\noutput product = a * b")
    result = forward(circuit, {"a": a, "b": b}, "compiled", format="q3.5", rounding=rounding)
    assert_same_bits(result.outputs["product"], products)
    assert result.overflows == 0


@both_engines
@pytest.mark.parametrize("name", ["float8_e4m3fn", "float8_e5m2"])
def test_every_pair_of_8_bit_floats(engine, name):
    values = floats_with_codes(name, np.arange(256))
    result = forward(ALL_PAIRS, dict.fromkeys("ab", values.astype(np.float64)), engine, format=name)
    assert_same_bits(result.outputs["product"], values[:, None] * values)
    assert_same_bits(result.outputs["difference"], values[:, None] - values)


@both_engines
@pytest.mark.parametrize("name", DTYPES)
def test_floats_add_left_to_right_and_count_their_overflows(engine, name):
    rng = np.random.default_rng(0)
    a, b, c = floats_with_codes(name, rng.integers(0, 2**64, (3, 1500), np.uint64))
    # Terms of like size, since otherwise the largest swallows the rest.
    b[:700], c[:700] = (a[:700] * rng.uniform(-2, 2, (2, 700))).astype(a.dtype)
    a, b, c = (array[np.isfinite(a) & np.isfinite(b) & np.isfinite(c)] for array in (a, b, c))
    values = {"a": a.astype(np.float64), "b": b.astype(np.float64), "c": c.astype(np.float64)}
    result = forward(TRIPLES, values, engine, format=name)
    assert_same_bits(result.outputs["product"], a * b)
    assert_same_bits(result.outputs["total"], a + b - c)
    assert result.overflows == np.count_nonzero(~np.isfinite([a * b, a + b - c])) > 0


@both_engines
@pytest.mark.parametrize("name", ["float16", "bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_a_source_is_rounded_once_even_next_to_a_tie(engine, name):
    count = 2 ** (8 * np.dtype(DTYPES[name]).itemsize - 1)
    lower = np.arange(0, count - 1, 1 if count == 128 else 101)
    below, above = (floats_with_codes(name, patterns).astype(np.float64) for patterns in (lower, lower + 1))
    lower, below, above = (array[np.isfinite(above)] for array in (lower, below, above))
    ties = (below + above) / 2
    given = np.concatenate([np.nextafter(ties, 0), ties, np.nextafter(ties, np.inf)])
    expected = np.concatenate([below, np.where(lower % 2, above, below), above])
    result = forward(HELD, {"a": np.concatenate([given, -given])}, engine, format=name)
    assert_same_bits(result.outputs["a"], np.concatenate([expected, -expected]))


@both_engines
@pytest.mark.parametrize("name", ["q4.12", "q13.13", "q14.14", "q1.31", "q16.16", "q32.0"])
@pytest.mark.parametrize(("rounding", "overflow"), [("even", "wrap"), ("floor", "saturate")])
def test_wide_fixed_point_rounds_the_exact_product(engine, name, rounding, overflow):
    whole, fraction = map(int, name[1:].split("."))
    rng, half = np.random.default_rng(0), 2 ** (whole + fraction - 1)
    steps = rng.integers(-half, half, (3, 400)) >> rng.integers(0, whole + 1, (3, 400))
    # Factors whose product is a tie, or is one only after float64 has rounded it.
    for row, nudge in enumerate([-1, 0, 1] * 40):
        steps[0, row] |= 1
        low_bits = (2**fraction // 2 + nudge) * pow(int(steps[0, row]), -1, 2**fraction) % 2**fraction
        steps[1, row] = steps[1, row] >> fraction << fraction | low_bits
    steps[:, -2:] = [-half, half - 1]
    values = dict(zip("abc", steps / 2**fraction, strict=True))
    result = forward(TRIPLES, values, engine, format=name, rounding=rounding, overflow=overflow)
    overflows = 0
    for row, (a, b, c) in enumerate(zip(*(map(Fraction, column) for column in values.values()), strict=True)):
        for output, exact in (("product", a * b), ("total", a + b - c)):
            expected, overflowed = by_fractions(exact, name, rounding, overflow)
            assert result.outputs[output][row] == expected, (output, a, b, c)
            overflows += overflowed
    assert result.overflows == overflows


CONVERTERS = {
    "sigmoid": lambda x: 1 / (1 + mpmath.exp(-x)),
    "softplus": lambda x: mpmath.log1p(mpmath.exp(x)),
    "relu": lambda x: max(x, 0),
    "step": lambda x: int(x > 0),
    "abs": abs,
    **{name: getattr(mpmath, name) for name in ("tanh", "exp", "log", "sqrt", "sin", "cos", "atan")},
}


@both_engines
@pytest.mark.parametrize("name", ["q4.4", "q1.7", "float8_e4m3fn", "float8_e5m2"])
def test_every_8_bit_code_through_every_converter(engine, name):
    circuit = nc.parse("input x\n" + "\n".join(f"output of_{word} = {word}(x)" for word in CONVERTERS))
    values = every_value(name)[np.isfinite(every_value(name))]
    outputs = forward(circuit, {"x": values}, engine, format=name).outputs
    for word, function in CONVERTERS.items():
        inside = values > 0 if word in ("log", "sqrt") else np.ones(len(values), bool)
        with mpmath.workprec(100):
            exact = np.array([float(function(mpmath.mpf(x))) for x in values[inside]])
        expected = exact.astype(DTYPES[name]) if name in DTYPES else [by_fractions(Fraction(y), name)[0] for y in exact]
        np.testing.assert_array_equal(outputs[f"of_{word}"][inside], np.asarray(expected, np.float64), word)


@both_engines
def test_stochastic_rounding_picks_a_neighbour_without_bias(engine):
    machine, rows = {"format": "q4.4", "rounding": "stochastic"}, 2000
    # 5/16 · -3/16 is -15/16 of a step.
    page = {"a": np.full(rows, 5 / 16), "b": -3 / 16, "c": 0}
    first, again, other = (
        nc.Emulator(TRIPLES, machine, engine=engine, seed=seed).run(page).outputs["product"] for seed in (0, 0, 1)
    )
    assert set(first) == {-1 / 16, 0}
    assert np.mean(first == 0) == pytest.approx(1 / 16, abs=4 * (1 / 16 * 15 / 16 / rows) ** 0.5)
    assert (first == again).all()
    assert (first != other).any()


@both_engines
def test_a_fixed_point_summator_saturates_once(engine):
    result = forward(TRIPLES, {"a": 7, "b": 7, "c": 7}, engine, format="q4.4")
    assert result.outputs["total"] == 7
    assert [incident.automaton for incident in result.overflow_incidents()] == ["product"]


@both_engines
def test_a_narrow_summator_that_overflows_is_counted_and_located(engine):
    circuit = nc.parse("input x[3]\nh = x * 2\noutput y = sum(h)")
    result = forward(circuit, {"x": [[1, 1, 1], [2, 2, 0.5], [1, 1, 1]]}, engine, format="q4.4")
    assert result.outputs["y"].tolist() == [6, 7.9375, 6]
    # A row takes two ticks, and its sum is the second of them.
    assert (result.overflows, list(result.overflow_incidents())) == (1, [("y", "forward", 1, 3, 3)])


@both_engines
def test_one_does_not_fit_q1_7_and_says_so(engine):
    circuit = nc.parse("input a = -1\nparam w = -1\noutput y = a * w")
    result = nc.Emulator(circuit, {"format": "q1.7"}, cycles="backward", engine=engine).run()
    assert (result.outputs["y"], result.gradient["w"]) == (127 / 128, -127 / 128)
    assert [incident[:2] for incident in result.overflow_incidents()] == [("y", "forward"), ("mu(y)", "backward")]


@both_engines
def test_all_three_cycles_round_as_by_hand(engine):
    def times(a, b):
        return Fraction(by_fractions(a * b, "q4.6")[0])

    x, w = Fraction(45, 64), Fraction(-83, 64)
    s = times(w, x)
    gradient = times(2 * s, x)
    back_back = times(2 * times(gradient, x), x)
    circuit = nc.parse("input x = 45 / 64\nparam w = -83 / 64\ns = w * x\nloss E = s * s")
    result = nc.Emulator(circuit, {"format": "q4.6"}, engine=engine).run()
    assert (result.loss, result.gradient["w"], result.back_back["w"]) == (times(s, s), gradient, back_back)


@both_engines
@pytest.mark.parametrize("name", ["q4.4", "float8_e4m3fn"])
def test_a_pages_sums_are_wider_than_the_format(engine, name):
    circuit = nc.parse("input x\nparam w = 1\nloss E = w * x")
    result = nc.Emulator(circuit, {"format": name}, cycles="backward", engine=engine).run({"x": np.full(600, 7.5)})
    assert (result.loss, result.gradient["w"], result.overflows) == (4500, 4500, 0)


@both_engines
def test_the_update_cycle_keeps_a_step_that_only_the_weight_format_holds(engine):
    circuit = nc.parse("input x = 1\nparam w = 0.5\nloss E = w * x")
    narrow, wide = (
        nc.Emulator(circuit, {"format": "q4.4", "weight_format": weights}, engine=engine).run(rate=2**-10)
        for weights in (None, "q4.12")
    )
    assert (narrow.updated["w"], wide.updated["w"]) == (0.5, 0.5 - 2**-10)
    assert (wide.ticks.update, wide.ticks.total) == (2, 4)
    assert wide.automata["update"] == {"multiplier": 1, "summator": 1, "branch": 0, "converter": 0}


@pytest.mark.parametrize("name", DTYPES)
def test_a_floats_code_is_its_bits_in_memory(name):
    bits = 8 * np.dtype(DTYPES[name]).itemsize
    patterns = np.random.default_rng(0).integers(0, 2**bits, 50_000, np.uint64) if bits > 16 else np.arange(2**bits)
    specials = np.array([0.0, -0.0, np.inf, -np.inf]).astype(DTYPES[name])
    values = np.concatenate([floats_with_codes(name, patterns), floats_with_codes(name, [1, 2]), specials])
    values = np.append(values[~np.isnan(values)], np.array([np.nan]).astype(DTYPES[name]))
    np.testing.assert_array_equal(codes(parse_format(name), values.astype(np.float64)), values.view(f"u{bits // 8}"))


def test_a_fixed_point_code_is_in_twos_complement():
    assert codes(parse_format("q4.4"), np.array([0, 1, -1 / 16, -8, 7.9375])).tolist() == [0, 0x10, 0xFF, 0x80, 0x7F]
    assert codes(parse_format("q1.31"), np.array([-1.0, -(2.0**-31)])).tolist() == [0x80000000, 0xFFFFFFFF]
