"""Ticks against counts by hand, in both engines."""

import numpy as np
import pytest

import neurocomp as nc

both_engines = pytest.mark.parametrize("engine", ["tokens", "compiled"])
SOURCES = "input a = 1\ninput b = 2\ninput c = 3\ninput x[8] = 1\nparam w[8] = 2\n"


def run(expression, machine, engine, values=None, **options):
    circuit = nc.parse(f"{SOURCES}output y = {expression}")
    return nc.Emulator(circuit, machine, cycles="forward", engine=engine).run(values, **options)


@both_engines
@pytest.mark.parametrize(
    ("expression", "machine", "ticks"),
    [
        ("a * b + c", {}, 2),
        ("a * a", {}, 2),
        ("tanh(a * b)", {}, 2),
        ("w @ x", {}, 2),
        ("w @ x", {"multiplier": {"units": 2}}, 5),
        ("w @ x", {"multiplier": {"units": 2, "latency": 3}}, 7),
        ("w @ x", {"fan_in": 2}, 4),
        ("w @ x", {"fan_in": 3}, 3),
        ("w @ x", {"multiplier": {"units": 2, "interval": 3}}, 11),
        ("a * a", {"branch": {"latency": 0}}, 1),
        # The product that the converters wait for goes first, although it was written last.
        ("a * b + tanh(tanh(c * x[0]))", {"multiplier": {"units": 1}}, 4),
    ],
)
def test_one_row(expression, machine, ticks, engine):
    counted = run(expression, machine, engine).ticks
    assert (counted.forward, counted.total) == (ticks, ticks)


@both_engines
@pytest.mark.parametrize(
    ("machine", "ticks"),
    [
        ({}, 200),
        ({"in_flight": 2}, 101),
        ({"in_flight": 50}, 101),
        ({"in_flight": 9, "summator": {"interval": 3}}, 299),
    ],
)
def test_a_hundred_rows(machine, ticks, engine):
    counted = run("a * b + c", machine, engine, {"a": np.ones(100)}).ticks
    assert (counted.forward, counted.total) == (2, ticks)


@both_engines
@pytest.mark.parametrize(
    ("expression", "units", "ticks", "busy", "waited"),
    [
        *(("a * b", units, 1, 1, 0) for units in (1, 2, 99)),
        ("w * x", 1, 8, 8, 1 + 2 + 3 + 4 + 5 + 6 + 7),
        ("w * x", 2, 4, 8, 2 * (1 + 2 + 3)),
        ("w * x", 99, 1, 8, 0),
    ],
)
def test_busy_and_idle_fill_the_units_ticks(expression, units, ticks, busy, waited, engine):
    result = run(expression, {"multiplier": {"units": units}}, engine)
    load = nc.report(result).kinds["multiplier"]
    assert result.ticks.total == ticks
    assert (load.busy, load.idle, load.waited) == (busy, units * ticks - busy, waited)
    assert load.utilisation == busy / (units * ticks)


@both_engines
def test_a_unit_is_not_busy_after_the_run_has_ended(engine):
    load = nc.report(run("a * b", {"multiplier": {"interval": 50}}, engine)).kinds["multiplier"]
    assert (load.busy, load.idle) == (1, 0)


@pytest.mark.parametrize("machine", ["default", "serial", "pipelined", "accelerator"])
def test_stepping_by_hand_gives_the_events_of_a_whole_run(machine):
    emulator = nc.Emulator(nc.load("textbook"), machine, cycles="backward")
    page, whole, stepped = {"x": np.linspace(0, 1, 15).reshape(5, 3), "t": np.zeros(5)}, [], []
    result = emulator.run(page, observer=lambda _, firing: whole.append(firing))
    engine = emulator.start(page)
    while not engine.done:
        stepped += engine.step()
    assert stepped == whole
    assert engine.tick == result.ticks.total


@both_engines
def test_idle_ticks_cost_nothing(engine, tmp_path):
    machine = {"multiplier": {"units": 1, "latency": 1_000_000, "interval": 1_000_000}}
    result = run("w @ x", machine, engine, {"x": np.ones((50, 8))})
    assert result.ticks.total == nc.report(result).ticks == 50 * 8_000_001
    nc.waveforms(result, tmp_path / "slow.vcd")
    assert (tmp_path / "slow.vcd").stat().st_size < 100_000


@both_engines
def test_a_pages_back_back_counts_both_passes(engine):
    circuit = nc.parse("input x\nparam w = 2\ns = w * x\nloss E = s * s")
    ticks = nc.Emulator(circuit, engine=engine).run({"x": np.ones(10)}).ticks
    # Backward, μ branches to both factors, is multiplied, is summed, and is multiplied by x.
    assert ticks[:2] == (3, 4)
    assert ticks.total == 10 * 7 + 10 * (7 + ticks.back_back)
