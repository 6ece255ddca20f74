"""The scheduler against the token engine, which defines the timing."""

import subprocess
import sys
import tracemalloc
from collections import Counter

import numpy as np
import pytest

import neurocomp as nc
from neurocomp.circuit.graph import FIRING_KINDS
from neurocomp.engines.scheduler import kernel
from neurocomp.engines.timing import Timing
from tests.random_circuits import random_circuit, random_machine, random_page


def harsh_machine(seed):
    """Wider ranges than `random_machine`: long intervals, many rows in flight, and often instant branch points."""
    rng = np.random.default_rng([seed, 2])

    def units(latencies=(1, 1, 2, 5, 17)):
        count = int(rng.choice([0, 0, 1, 2, 3, 7, 40, 1000])) or None
        return nc.Units(count, int(rng.choice(latencies)), int(rng.choice([1, 1, 1, 2, 3, 11])))

    return nc.Machine(
        in_flight=int(rng.choice([1, 1, 2, 3, 5, 100])),
        fan_in=int(rng.choice([2, 3, 99])),
        multiplier=units(),
        summator=units(),
        branch=units((0, 0, 0, 1, 3)),
        converter=units(),
    )


def started(circuit, machine, cycles, page):
    along = {"c": 1.0} if cycles == "back-back" else None
    return nc.Emulator(circuit, machine, cycles=cycles, engine="tokens").start(page, along=along)


def tiny_circuit():
    b = nc.Builder()
    x, w = b.input("x", value=0.5), b.param("w", value=[1.0, 2.0, 3.0])
    b.output("y", b.tanh(b.sum(w * x)) * x)
    return b.build()


@pytest.mark.parametrize("seed", range(36))
def test_every_firing_has_the_token_engines_tick(seed):
    machine = harsh_machine(seed) if seed % 4 else random_machine(seed, ["float64"])
    rows, cycles = (9, 5, 3)[seed % 3], ("forward", "backward", "back-back")[seed % 3]
    engine = started(random_circuit(seed, steps=3), machine, cycles, random_page(seed, rows))
    expected = np.full((rows, len(engine.circuit.graph)), -1)
    for firing in engine.firings():
        expected[firing.row, firing.automaton] = firing.tick
    timing = Timing(engine.circuit, machine)
    assert timing.total_ticks(rows) == engine.tick
    for row in [*range(rows), 1, 0]:
        np.testing.assert_array_equal(timing.firing_ticks(rows, row), expected[row])


@pytest.mark.parametrize("seed", range(40))
def test_skipping_periods_changes_no_tick_and_no_statistic(seed):
    machine, rows = harsh_machine(seed + 100), 70 + 3 * seed
    engine = started(tiny_circuit(), machine, "backward", {"x": np.ones(rows)})
    graph, firings, peak_tokens, peak_rows = engine.circuit.graph, [], 0, 0
    while not engine.done:
        firings += engine.step()
        tokens = sum(len(mailbox) for row in engine.rows.values() for mailbox in row.mailboxes.values())
        peak_tokens, peak_rows = max(peak_tokens, tokens), max(peak_rows, len(engine.rows))
    waited, busy, ticks = Counter(), Counter(), np.zeros((rows, len(graph)), int)
    for firing in firings:
        bank = graph.bank_of(firing.automaton)
        ticks[firing.row, firing.automaton] = firing.tick
        if bank.kind in FIRING_KINDS:
            waited[bank.cycle, bank.kind] += firing.tick - firing.ready
            busy[bank.cycle, bank.kind] += min(machine.units_for(bank.kind).interval, engine.tick - firing.tick)

    timing = Timing(engine.circuit, machine)
    usage = timing.usage(rows)
    assert (usage.ticks, timing.total_ticks(rows)) == (engine.tick, engine.tick)
    assert (usage.peak_tokens, usage.peak_rows) == (peak_tokens, peak_rows)
    assert {group: usage.waited[group] for group in waited} == waited
    assert {group: usage.busy[group] for group in busy} == busy
    for row in (rows // 2, rows - 2, rows - 1, 3):
        np.testing.assert_array_equal(timing.firing_ticks(rows, row), ticks[row])


@pytest.mark.parametrize("seed", range(12))
def test_a_lone_rows_cycles_take_the_token_engines_ticks(seed):
    emulator = nc.Emulator(random_circuit(seed, steps=3), harsh_machine(seed + 200), engine="tokens")
    assert Timing(emulator.circuit, emulator.machine).cycle_ticks() == list(emulator.run().ticks[:3])


def dot_product(terms):
    b = nc.Builder()
    b.output("y", b.param("w", terms, 1.0) @ b.input("x", terms, 1.0))
    return b.build()


def test_a_trillion_rows_take_the_hand_count():
    # Two multipliers start a row's 8 products in 4 ticks and never rest; the last sum takes one more.
    timing = Timing(dot_product(8), nc.Machine(in_flight=3, multiplier={"units": 2}))
    assert timing.total_ticks(10**12) == 4 * 10**12 + 1
    assert timing.firing_ticks(10**12, 10**11)[-1] == 4 * 10**11 + 4
    rows, ticks, exact = timing.pace()
    assert (ticks / rows, exact) == (4, True)


def test_idle_ticks_cost_nothing():
    machine = nc.Machine(in_flight=2, multiplier={"units": 1, "latency": 10**9, "interval": 10**9})
    assert Timing(dot_product(8), machine).total_ticks(10**12) == 8 * 10**21 + 1


def test_memory_is_flat_when_every_row_is_in_flight():
    timing = Timing(dot_product(8), nc.Machine(in_flight=10**9, multiplier={"units": 1}))
    assert timing.total_ticks(20_000) == 160_001
    tracemalloc.start()
    assert timing.total_ticks(500_000) == 4_000_001
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 400_000


def test_a_circuit_with_no_automata_takes_a_tick_between_rows():
    b = nc.Builder()
    b.output("y", b.input("x"))
    timing = Timing(b.build(), nc.Machine(multiplier={"units": 1}))
    assert timing.total_ticks(5) == timing.usage(5).ticks == 4


def test_a_long_drain_comes_back_to_python_often_enough_for_ctrl_c(monkeypatch):
    calls, advance = [], kernel.advance
    monkeypatch.setattr(kernel, "FIRINGS_IN_A_CALL", 100)
    monkeypatch.setattr(kernel, "advance", lambda *given: calls.append(1) or advance(*given))
    assert Timing(dot_product(8), nc.Machine(in_flight=10**9, multiplier={"units": 1})).total_ticks(500) == 4001
    assert len(calls) >= 500 * 9 / 110


def test_a_machine_on_which_nothing_waits_loads_no_compiler():
    code = """
import sys, neurocomp as nc
from neurocomp.engines.timing import Timing
emulator = nc.Emulator(nc.load("textbook"), nc.Machine(in_flight=3), cycles="forward")
print(Timing(emulator.circuit, emulator.machine).total_ticks(3 * 10**6), "llvmlite" in sys.modules)"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.split() == [str(17 * 10**6 + 2), "False"]
