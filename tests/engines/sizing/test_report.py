"""The report against counts by hand, and against the token engine's firings."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

import neurocomp as nc
from neurocomp.circuit.graph import FIRING_KINDS
from neurocomp.engines import timing
from neurocomp.engines.critical_path import critical_path
from neurocomp.errors import OptionError
from tests.command_line import neurocomp
from tests.random_circuits import random_circuit, random_machine, random_page

DOT = nc.parse("input x[8] = 1\nparam w[8] = 2\noutput y = w @ x")
NEURON = nc.parse("input x[3] = 1\nparam w[3] = 2\nh = tanh(w @ x)\nloss E = h * h")


def dot_report(machine, rows):
    return nc.report(nc.Emulator(DOT, machine, cycles="forward").run({"x": np.ones((rows, 8))}))


@pytest.mark.parametrize("seed", range(9))
def test_the_loads_are_those_of_the_trace(seed):
    machine, firings, waited = random_machine(seed, ["float64"]), Counter(), Counter()

    def count(task, firing):
        bank = task.circuit.graph.bank_of(firing.automaton)
        if bank.kind in FIRING_KINDS:
            firings[task.cycle_name(bank.cycle), bank.kind.word] += 1
            waited[task.cycle_name(bank.cycle), bank.kind.word] += firing.tick - firing.ready

    emulator = nc.Emulator(random_circuit(seed, steps=2), machine)
    result = emulator.run(random_page(seed, 6), rate=0.1 if seed % 2 else None, observer=count)
    report = nc.report(result)
    loads = {(cycle, kind): load for cycle, kinds in report.cycles.items() for kind, load in kinds.items()}
    assert report.ticks == result.ticks.total
    assert Counter({key: load.firings for key, load in loads.items()}) == firings
    assert Counter({key: load.waited for key, load in loads.items()}) == waited
    for load in [*loads.values(), *report.kinds.values()]:
        assert min(load) >= 0
        assert load.busy + load.idle == load.units * report.ticks
    assert report.critical_path[-1].arrival == sum(filter(None, result.ticks[:4]))


@pytest.mark.parametrize("seed", range(12))
def test_the_critical_path_is_an_unbroken_chain_of_the_token_engines_firings(seed):
    emulator = nc.Emulator(random_circuit(seed, steps=2), random_machine(seed, ["float64"]))
    engine, graph = emulator.start(), emulator.circuit.graph
    firings = {firing.automaton: firing for firing in engine.firings()}
    path = critical_path(emulator.circuit, emulator.machine)
    assert (path[0].ready, path[-1].arrival) == (0, engine.tick)
    for step in path:
        firing = firings[step.automaton]
        assert step[1:] == (firing.ready, firing.tick, firing.arrival)
    for earlier, later in pairwise(path):
        if graph.cycles[earlier.automaton] == graph.cycles[later.automaton]:
            assert earlier.automaton in graph.writers[graph.ports(later.automaton)]


def test_the_critical_path_names_its_automata_and_their_waits():
    assert dot_report({"multiplier": {"units": 2, "latency": 3}}, 1).critical_path == [
        ("y.mul[7]", "multiplier", "forward", 3, 3, 3, 6),
        ("y", "summator", "forward", 3, 6, 0, 7),
    ]


def test_storage_by_hand():
    machine = {"format": "q4.8", "weight_format": "q4.20", "in_flight": 2}
    storage = nc.report(nc.Emulator(NEURON, machine, cycles="backward").run({"x": np.ones((5, 3))})).storage
    assert storage.weights == (3, 24, 72)
    # x, h and the slope of tanh, for each of two rows.
    assert storage.latches == (10, 12, 120)
    # The loss and three gradients; five rows add three bits.
    assert storage.accumulators == (4, 15, 60)
    assert storage.total == 72 + 120 + 60 + storage.tokens.bits


def test_waiting_tokens_by_hand():
    # At the end of tick 0, two of the eight multipliers have taken their two tokens.
    assert dot_report({"format": "float16", "multiplier": {"units": 2}}, 1).storage.tokens == (12, 16, 192)


@pytest.mark.parametrize(
    ("machine", "rows", "ticks_per_row", "limit", "remedy"),
    [
        ({}, 1, 2, "critical_path", None),
        ({}, 100, 2, "in_flight", ("in_flight", 1, 2, 101)),
        ({"in_flight": 2}, 100, 1, "entry", None),
        ({"in_flight": 4, "multiplier": {"units": 2}}, 100, 4, "multiplier", ("multiplier.units", 2, 4, 201)),
        ({"in_flight": 9, "summator": {"interval": 4}}, 100, 4, "summator", ("summator.interval", 4, 2, 200)),
        ({"summator": {"latency": 9}}, 1, 10, "critical_path", ("summator.latency", 9, 5, 6)),
        (
            {"in_flight": 9, "multiplier": {"units": 2}, "summator": {"units": 1, "interval": 4}},
            100,
            4,
            "multiplier",
            None,
        ),
    ],
)
def test_the_steady_state_and_the_bottleneck(machine, rows, ticks_per_row, limit, remedy):
    report = dot_report(machine, rows)
    assert report.steady_state == (1 / ticks_per_row, ticks_per_row, None, True)
    assert report.cause == (limit, remedy)
    assert report.bottleneck in str(report)


def test_only_a_full_pool_is_worth_changing():
    machine = {"in_flight": 8, "multiplier": {"units": 2, "latency": 3}, "summator": {"units": 1, "latency": 2}}
    assert [remedy.key for remedy in dot_report(machine, 100).remedies] == ["multiplier.units"]


def test_the_bottleneck_is_one_sentence():
    assert dot_report({"in_flight": 4, "multiplier": {"units": 2}}, 100).bottleneck == (
        "The bottleneck is the multipliers, with 2 units busy 100% of the time: "
        "multiplier.units = 4 would cut the run from 401 ticks to 201."
    )


def test_a_machine_that_never_fills_is_measured_by_the_rows_that_leave(monkeypatch):
    monkeypatch.setattr(timing, "_FIRINGS_TO_FIND_A_PERIOD", 5000)
    report = dot_report({"in_flight": 10**9, "multiplier": {"units": 1}, "clock_mhz": 8}, 3)
    assert report.steady_state == (pytest.approx(1 / 8, 0.01), pytest.approx(8, 0.01), pytest.approx(1e6, 0.01), False)
    assert "Steady state: about" in str(report)


def test_a_circuit_with_no_automata_has_a_report():
    report = nc.report(nc.Emulator(nc.parse("input x = 1\noutput x"), "serial", cycles="forward").run())
    assert (report.ticks, report.critical_path, report.storage.total) == (0, [], 0)
    assert report.bottleneck in str(report)


def test_names_stay_text():
    b = nc.Builder()
    b.output("\x1b[2J", b.tanh(b.input("x", value=1.0)))
    assert "\x1b" not in str(nc.report(nc.Emulator(b.build()).run()))


def test_both_engines_give_the_same_report_on_the_command_line():
    words = ("run", "textbook", "--machine", "serial", "--report", "--json", "--engine")
    tokens, compiled = (neurocomp(*words, engine).json for engine in ("tokens", "compiled"))
    assert tokens["report"] == compiled["report"]
    assert tokens["report"]["cycles"]["forward"]["multiplier"]["firings"] == tokens["automata"]["forward"]["multiplier"]
    assert tokens["report"]["seconds"] == tokens["ticks"]["total"] / 100e6


def test_a_report_needs_a_result():
    with pytest.raises(OptionError, match=r"from the result of Emulator\.run, not from Circuit"):
        nc.report(DOT)
