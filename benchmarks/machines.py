"""What a narrow format and a limited machine cost, against float64 on the default machine."""

import numpy as np

import neurocomp as nc
from benchmarks.harness import duration, heading, race, row, timed
from neurocomp.engines.timing import Timing
from neurocomp.hardware.machine_files import presets

MILLION = 1_000_000


def page_of(circuit, rows):
    """Inputs and targets from 0 to 1, in which no format here overflows."""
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


def compare(title, circuit, rows, machines, peer, goal):
    page = page_of(circuit, rows)
    plain, _ = gradient_and_ticks(circuit, None, page)
    for name, machine in machines.items():
        work, notes = gradient_and_ticks(circuit, machine, page)
        ours, theirs = race(work, plain)
        row(f"{title}, {name}", ours, peer, theirs, goal, notes)


def main():
    formats = {name: nc.Machine(format=name) for name in ("q4.12", "float32")}
    machines = {f"preset {name}": name for name in presets() if name != "default"}
    for name, shape in (("textbook", "3-2-2-1"), ("digits", "64-32-10")):
        circuit = nc.load(name)
        compare(f"gradient of 100,000 rows, {shape}", circuit, 100_000, formats, "float64", 1 / 2)
        compare(
            f"gradient and ticks of a million rows, {shape}", circuit, MILLION, machines, "default machine", 1 / 1.5
        )


if __name__ == "__main__":
    heading()
    main()
