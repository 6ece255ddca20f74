"""Advice on formats against counts by hand, and against trying every format."""

import numpy as np
import pytest

import neurocomp as nc
from neurocomp.engines.sizing import advice as advice_module
from neurocomp.engines.sizing.ranges import integer_bits
from neurocomp.errors import DataError, OptionError
from tests.command_line import neurocomp, refusal

SCALE = nc.parse("input x\nparam w = 0.25\ns = w * x\noutput y = s * 8")
NEURON = nc.parse("input x[2]\ntarget t\nparam w[2] = [1.7, -2.3]\noutput y = tanh(w @ x)\nloss E = (y - t)**2")


def neuron_page(seed):
    rng = np.random.default_rng(seed)
    return {"x": rng.normal(0, 1 + seed, (4, 2)), "t": rng.uniform(-1, 1, 4)}


def bank(advice, name):
    return next(each for each in advice.banks if each.bank == name)


@pytest.mark.parametrize(
    ("low", "high", "bits"), [(0, 0, 1), (-1, 0.99, 1), (0, 1, 2), (-1.01, 0, 2), (-8, 7.9, 4), (-3, 8, 5), (-5, -4, 4)]
)
def test_integer_bits_count_the_sign(low, high, bits):
    assert integer_bits(low, high) == bits


def test_ranges_are_exact_and_mishaps_are_in_the_machines_format():
    advice = nc.advise(SCALE, {"x": [0, 0.0625, -3, 6]}, machine={"format": "q5.4"}, cycles="forward")
    assert bank(advice, "s") == ("s", "forward", "multiplier", -0.75, 1.5, 1 / 64, 2, 0, 1)
    assert (advice.examined.format, advice.examined.gradient) == ("q5.4", None)
    assert advice.examined.outputs == pytest.approx(0.125 / np.linalg.norm([0.125, 6, 12]))


@pytest.mark.parametrize("number_format", ["q3.4", "float8_e5m2"])
def test_the_banks_overflows_add_up_to_the_runs(number_format):
    page = {"x": [1, 3, 4e4, 1e5]}
    advice = nc.advise(SCALE, page, machine={"format": number_format}, cycles="back-back", error=0.5)
    overflows = nc.Emulator(SCALE, {"format": number_format}).run(page).overflows
    assert sum(each.overflows for each in advice.banks) == advice.examined.overflows == overflows > 0


def test_the_narrowest_format_by_hand():
    # 8 needs five integer bits, and s = 3/4 two for its fraction.
    advice = nc.advise(SCALE, {"x": 3}, error=1e-9, cycles="forward")
    assert (advice.format, advice.narrowest.error, advice.exhaustive) == ("q5.2", 0, True)
    assert str(advice).endswith("within an error of 1e-09 is q5.2 (7 bits).")


def narrowest_by_trying(circuit, page, error):
    def flat(number_format):
        result = nc.Emulator(circuit, {"format": number_format}, cycles="backward", engine="tokens").run(page)
        return result.outputs["y"], result.gradient["w"]

    exact = flat("float64")
    for bits in range(1, 33):
        for whole in range(1, bits + 1):
            pairs = zip(flat(f"q{whole}.{bits - whole}"), exact, strict=True)
            if all(np.linalg.norm(ours - true) <= error * np.linalg.norm(true) for ours, true in pairs):
                return bits
    return None


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("exhaustive", [True, False])
def test_the_search_finds_what_trying_everything_finds(seed, exhaustive, monkeypatch):
    monkeypatch.setattr(advice_module, "MOST_FIRINGS_TO_TRY_ALL", 10**6 * exhaustive)
    advice = nc.advise(NEURON, neuron_page(seed), error=0.01)
    assert advice.narrowest.bits == narrowest_by_trying(nc.dual(NEURON), neuron_page(seed), 0.01)
    assert (advice.safe.overflows, advice.exhaustive) == (0, exhaustive)
    assert advice.narrowest.bits <= advice.safe.bits


def test_harmless_saturation_is_allowed_but_named():
    advice = nc.advise(nc.parse("input x\noutput y = tanh(x)"), {"x": [0.5, 100]}, cycles="forward")
    assert advice.narrowest.overflows == 1
    assert advice.safe.format.startswith("q8.")
    assert f"with 1 overflow; {advice.safe.format}" in str(advice)


@pytest.mark.parametrize("exhaustive", [True, False])
def test_it_says_so_when_no_format_will_do(exhaustive, monkeypatch):
    monkeypatch.setattr(advice_module, "MOST_FIRINGS_TO_TRY_ALL", 10**6 * exhaustive)
    advice = nc.advise(nc.parse("input x\noutput y = x * x"), {"x": 1e9}, cycles="forward")
    assert (advice.format, advice.safe) == (None, None)
    assert "No fixed-point format of up to 32 bits" in str(advice)


def test_without_targets_only_the_outputs_count():
    assert nc.advise(NEURON, {"x": np.ones((2, 2))}, error=0.1).examined.gradient is None


def test_bad_input_is_refused():
    with pytest.raises(DataError, match="even float64 gives a value that is not finite at y in row 1"):
        nc.advise(nc.parse("input x\noutput y = log(x)"), {"x": [1, -1]}, cycles="forward")
    with pytest.raises(OptionError, match="above 0"):
        nc.advise(SCALE, {"x": 1}, error=float("nan"))
    assert "above 0" in refusal("run", "neuron", "--advise", "0")


def test_the_advised_format_meets_the_error_on_the_command_line():
    exact = neurocomp("run", "textbook", "--advise", "0.02", "--json").json
    narrow = neurocomp("run", "textbook", "--format", exact["advice"]["format"], "--json").json
    ours, true = (np.concatenate([np.ravel(g) for g in each["gradient"].values()]) for each in (narrow, exact))
    assert np.linalg.norm(ours - true) / np.linalg.norm(true) == pytest.approx(exact["advice"]["narrowest"]["gradient"])
    assert exact["advice"]["narrowest"]["error"] <= 0.02
