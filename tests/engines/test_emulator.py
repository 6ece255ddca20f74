import pickle
import tracemalloc

import numpy as np
import pytest

import neurocomp as nc
from tests.random_circuits import random_circuit, random_machine, random_page

LINE = "input x = 2\ntarget t = 1\nparam w = 3\noutput y = w * x\nloss E = (y - t)**2 / 2"
ENGINES = ("tokens", "compiled")


def test_stepping_shows_tokens_waiting_in_mailboxes():
    circuit = nc.parse("input a = 2\ninput b = 3\ninput c = 4\noutput y = a*b + c")
    engine = nc.Emulator(circuit, cycles="forward").start()
    summator = int(circuit.wires["y"].automata)
    product = engine.step()[-1]
    assert (product.tick, product.operands, product.value, product.arrival) == (0, (2, 3), 6, 1)
    assert engine.rows[0].mailboxes == {summator: {1: 4}}
    assert [(firing.automaton, firing.operands, firing.value) for firing in engine.step()] == [(summator, (6, 4), 10)]
    assert (engine.step(), engine.done, engine.tick) == ([], True, 2)


def test_stepping_shows_who_waits_for_a_unit():
    circuit = nc.parse("input x[3] = 2\nparam w[3] = 5\noutput y = w * x")
    engine = nc.Emulator(circuit, nc.Machine(multiplier={"units": 1}), cycles="forward").start()
    products = [(0, automaton) for automaton in circuit.wires["y"].automata.tolist()]
    for fired in (1, 2, 3):
        engine.step()
        assert engine.waiting_for_units == products[fired:]


@pytest.mark.parametrize("seed", range(5))
def test_stepping_by_hand_gives_the_events_of_a_whole_run(seed):
    emulator, page = nc.Emulator(random_circuit(seed), random_machine(seed), cycles="backward"), random_page(seed, 3)
    engine, stepped, whole = emulator.start(page), [], []
    while not engine.done:
        stepped += engine.step()
    assert emulator.run(page, observer=lambda _, firing: whole.append(firing)).ticks.total == engine.tick
    assert repr(stepped) == repr(whole)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_page_with_decay_and_a_direction(engine):
    emulator, page = nc.Emulator(nc.parse(LINE), engine=engine), {"x": [1, 2], "t": [0, 1]}
    # The errors are 3 and 5, and the Hessian is 1 + 4.
    plain, decayed = emulator.run(page), emulator.run(page, decay=0.5)
    assert (plain.loss, plain.gradient["w"], plain.back_back["w"]) == (17, 13, 5 * 13)
    assert (decayed.loss, decayed.gradient["w"], decayed.back_back["w"]) == (17 + 2.25, 14.5, 5.5 * 14.5)
    assert emulator.run(page, along={"w": 2}).back_back["w"] == 10
    assert emulator.run(page, rate=0.5).updated["w"] == 3 - 0.5 * 13 / 2


@pytest.mark.parametrize("engine", ENGINES)
def test_runs_leave_no_trace_in_the_emulator_or_in_earlier_results(engine):
    emulator = nc.Emulator(nc.parse(LINE), engine=engine)
    first = emulator.run({"x": [1.0, 2.0], "t": [0.0, 0.0]})
    assert emulator.run({"x": [5.0, 6.0], "t": [0.0, 0.0], "w": 1}).outputs["y"].tolist() == [5, 6]
    assert emulator.run().outputs["y"] == 6
    assert (first.outputs["y"].tolist(), first.gradient["w"]) == ([3, 6], 15)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_result_does_not_change_when_the_caller_reuses_its_arrays(engine):
    x = np.array([1.0, -1.0])
    result = nc.Emulator(nc.parse("input x\noutput y = sqrt(x)"), cycles="forward", engine=engine).run({"x": x})
    x[:] = 1
    assert (result.finite, result.first_not_finite.row) == (False, 1)


@pytest.mark.parametrize("engine", ENGINES)
def test_emulators_and_results_can_be_sent_to_another_process(engine):
    emulator, page = nc.Emulator(nc.parse("input x\noutput y = sqrt(x)"), engine=engine), {"x": [4.0, -1.0]}
    emulator, result = pickle.loads(pickle.dumps((emulator, emulator.run(page))))
    for each in (result, emulator.run(page)):
        assert (each.gradient["x"][0], each.first_not_finite.row, each.ticks.forward) == (0.25, 1, 1)


def test_overflows_in_a_large_page_are_not_located_in_other_values():
    x = np.full(200_000, 100.0)
    result = nc.Emulator(nc.parse("input x\noutput y = sin(x)"), {"format": "q4.4"}, cycles="forward").run({"x": x})
    assert next(result.overflow_incidents()).automaton == "x"
    x[:] = 1
    assert result.overflows == 200_000
    with pytest.raises(nc.NeurocompError, match="have changed since the run"):
        next(result.overflow_incidents())


def test_a_column_of_targets_may_have_an_axis_of_its_own():
    assert nc.Emulator(nc.parse(LINE)).run({"x": [1, 2], "t": [[0], [1]]}).loss == 17


def test_decay_that_overflows_is_not_finite():
    assert not nc.Emulator(nc.parse("param w = 1e200\nloss E = w")).run(decay=1).finite


def test_a_page_without_targets_runs_forward_only():
    result = nc.Emulator(nc.parse(LINE)).run({"x": [1, 2]})
    assert (result.outputs["y"].tolist(), result.loss, result.gradient) == ([3, 6], None, {})


def test_the_size_of_the_job_picks_the_engine():
    emulator = nc.Emulator(nc.load("textbook"))
    assert emulator.run().engine == "tokens"
    assert emulator.run({"x": np.zeros((5000, 3)), "t": np.zeros(5000)}).engine == "compiled"


@pytest.mark.parametrize(("engine", "rows"), [("tokens", 300), ("compiled", 100_000)])
def test_memory_stays_flat_on_a_long_page(engine, rows):
    emulator = nc.Emulator(nc.parse("input x\nparam w = 1\nloss E = tanh(w * x)"), engine=engine, threads=1)

    def peak(x):
        tracemalloc.start()
        emulator.run({"x": x})
        return tracemalloc.get_traced_memory()[1], tracemalloc.stop()

    emulator.run({"x": np.ones(rows)})
    (short, _), (long, _) = peak(np.ones(rows)), peak(np.ones(10 * rows))
    assert long - short < 9 * rows * 2


@pytest.mark.parametrize(
    ("settings", "values", "options", "message"),
    [
        ({"cycles": "backwards"}, {}, {}, "Did you mean 'backward'"),
        ({"engine": "token"}, {}, {}, "Did you mean 'tokens'"),
        ({"threads": 0}, {}, {}, "whole number above 0"),
        ({"wrt": "ww"}, {}, {}, "no value named 'ww'"),
        ({}, {"z": 1}, {}, "no source named 'z'"),
        ({}, {"x": "1"}, {}, "must be a real number"),
        ({}, {"x": [[1, 2]]}, {}, r"has the shape \[1, 2\]"),
        ({}, {"x": [1, 2], "t": [1]}, {}, "different numbers of rows"),
        ({}, {"x": []}, {}, "has no rows"),
        ({"cycles": "backward"}, {"x": [1, 2]}, {}, "needs values for the target 't'"),
        ({"cycles": "forward"}, {}, {"rate": 0.1}, "switched off"),
        ({}, {}, {"along": {"x": 1}}, "no derivative is taken by it"),
        ({"wrt": 3}, {}, {}, "a name or a list of names"),
        ({"wrt": "w[0]"}, {}, {}, "Name the whole array"),
        ({"seed": 1.5}, {}, {}, "seed must be a whole number"),
        ({}, {"x": np.ma.array([1, 2], mask=[0, 1])}, {}, "masked entries"),
        ({}, {"x": np.datetime64("2020-01-01")}, {}, "must be a real number"),
        ({}, {}, {"along": [1, 2]}, "as a mapping"),
        ({}, {}, {"rate": np.ones(2)}, "finite number"),
        ({}, {}, {"decay": np.nan}, "finite number"),
    ],
)
def test_bad_input_is_named(settings, values, options, message):
    with pytest.raises(nc.NeurocompError, match=message):
        nc.Emulator(nc.parse(LINE), **settings).run(values, **options)
