"""What a narrow format and a limited machine cost, against float64 on the default machine."""

import numpy as np

import neurocomp as nc
from benchmarks.harness import duration, heading, race, row, timed
from neurocomp.engines.timing import Timing
from neurocomp.hardware.machine_files import presets

MILLION = 1_000_000


def page_of(circuit, rows):
    """Inputs and targets from 0 to 1."""
    rng = np.random.default_rng(0)
    return {name: rng.random((rows, *circuit.sources[name].shape)) for name in ("x", "t")}


def gradient_and_ticks(circuit, machine, page):
    """The work to time, and the seconds of its first call, which builds and compiles."""
    emulator = nc.Emulator(circuit, machine, cycles="backward", engine="compiled", threads=1)

    def work():
        result = emulator.run(page)
        # An emulator remembers its ticks, so they are worked out afresh to be part of the time.
        ticks = Timing(emulator.circuit, emulator.machine).total_ticks(result.rows)
        return result.gradient, result.overflows, ticks

    seconds, (_, overflows, ticks) = timed(work)
    return work, f"{ticks:,} ticks; {overflows} overflows; first call {duration(seconds)}"


def compare(title, circuit, page, machine, peers, goal):
    work, notes = gradient_and_ticks(circuit, machine, page)
    ours, *theirs = race(work, *(gradient_and_ticks(circuit, peer, page)[0] for peer in peers.values()))
    for name, seconds in zip(peers, theirs, strict=True):
        row(title, ours, name, seconds, goal, notes)


def main():
    for example, shape in (("textbook", "3-2-2-1"), ("digits", "64-32-10")):
        circuit = nc.load(example)
        page = page_of(circuit, 100_000)
        for name in ("q4.12", "float32"):
            compare(
                f"gradient of 100,000 rows, {shape}, {name}", circuit, page, {"format": name}, {"float64": None}, 0.5
            )
        page = page_of(circuit, MILLION)
        for name in sorted(presets().keys() - {"default"}):
            machine, peers = nc.Machine.load(name), {"default machine": None}
            if machine.number_format.is_fixed:
                # This tells the cost of the timing from that of the arithmetic.
                peers["its format and fan-in alone"] = nc.Machine(format=machine.format, fan_in=machine.fan_in)
            compare(f"gradient and ticks of a million rows, {shape}, {name}", circuit, page, machine, peers, 1 / 1.5)


if __name__ == "__main__":
    heading()
    main()
