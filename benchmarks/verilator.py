"""The compiled engine against Verilator, which runs our own exported Verilog: q4.12, forward and backward.

Verilator's build takes minutes, so it is kept until the design, the driver or the settings change.
"""

import ctypes
import hashlib
import json
import os
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np

import neurocomp as nc
from benchmarks import harness, networks

SIZES, ROWS, GOAL = (64, 32, 10), 4096, 50
STEP = 2.0**-12
MACHINE = nc.Machine(format="q4.12", in_flight=64)
"""A row takes fewer than 64 ticks, so one enters in every tick."""
DRIVER = Path(__file__).with_suffix(".cpp")
VERILATOR = ["-O3", "--x-assign", "fast", "--x-initial", "fast", "--noassert", "--unroll-count", "128"]
COMPILER = "-O3 -march=native"
"""Verilator's default, -Os, runs at less than half this speed. A profile-guided build is no faster."""


def cached_library(chip):
    """The verilated chip, and the processor's seconds that building it took."""
    design = [chip.path / name for name in chip.files if name.endswith(".v") and name != "tb.v"]
    version = subprocess.run(["verilator", "--version"], capture_output=True, check=True).stdout
    ingredients = [version, repr((VERILATOR, COMPILER)).encode(), *(path.read_bytes() for path in (DRIVER, *design))]
    folder = harness.CACHE / "verilator" / hashlib.sha256(b"".join(ingredients)).hexdigest()[:16]
    library, record = folder / "chip.so", folder / "seconds"
    if not record.exists():
        print("Building with Verilator, which takes minutes.", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        before = os.times().children_user
        build(chip, design, library)
        record.write_text(f"{os.times().children_user - before}")
    return library, float(record.read_text())


def build(chip, design, library):
    objects = library.with_name("objects")
    sum_bits = json.loads((chip.path / "chip.json").read_text())["ports"]["loss"]["bits"]
    command = ["nice", "-n", "5", "verilator", "--cc", "--exe", "--build", "-j", "1", *VERILATOR, "--prefix", "Vchip"]
    command += ["--Mdir", objects, "-o", library, "-LDFLAGS", "-shared"]
    command += ["-CFLAGS", f"-fPIC -DINPUTS={SIZES[0]} -DTARGETS={SIZES[-1]} -DSUM_BITS={sum_bits}"]
    command += ["-MAKEFLAGS", f"OPT_FAST='{COMPILER}' OPT_GLOBAL='{COMPILER}'"]
    subprocess.run([*command, *design, DRIVER], stdout=subprocess.DEVNULL, check=True)
    shutil.rmtree(objects)


class VerilatedChip:
    def __init__(self, library, chip, page):
        self._model = ctypes.CDLL(library)
        self._x, self._t = (_codes(page[name]) for name in ("x", "t"))
        weights = _codes(np.concatenate([value.ravel() for value in chip.weights.values()]))
        self._count = len(weights)
        # The tables are read from the working directory.
        with chdir(chip.path):
            self._model.load(weights.ctypes, self._count)

    def run(self):
        """(ticks, loss)"""
        loss = ctypes.c_int64()
        ticks = self._model.run(self._x.ctypes, self._t.ctypes, ctypes.c_long(len(self._x)), ctypes.byref(loss))
        return ticks, loss.value * STEP

    def gradient(self):
        """Reading it out is not timed, which favours the peer."""
        codes = np.zeros(self._count, np.int64)
        self._model.read_gradient(codes.ctypes, self._count)
        return codes * STEP


def _codes(values):
    return np.rint(values / STEP).astype(np.int16)


def main():
    circuit, page = networks.perceptron(SIZES), networks.page_for(SIZES, ROWS)
    folder = harness.CACHE / "verilator" / "design"
    chip = nc.export(circuit, folder, verilog=True, machine=MACHINE, cycles="backward", rows=1, page=ROWS)
    library, their_build = cached_library(chip)
    theirs = VerilatedChip(library, chip, page)

    def runner(threads):
        emulator = nc.Emulator(circuit, MACHINE, cycles="backward", engine="compiled", threads=threads)

        def run():
            result = emulator.run(page)
            return result, result.ticks.total

        return run

    ours = runner(1)
    our_build, (result, ticks) = harness.timed(ours)
    assert theirs.run() == (ticks, result.loss)
    gradient = np.concatenate([result.gradient[name].ravel() for name in chip.weights])
    np.testing.assert_array_equal(theirs.gradient(), gradient)

    our_time, their_time = harness.race(ours, theirs.run, seconds=3)
    with harness.two_cores():
        (two_threads,) = harness.race(runner(2))
    builds = f"first run {harness.duration(our_build)} against a build of {harness.duration(their_build)}"
    work = f"`q4.12`, forward and backward, {networks.name_of(SIZES)}, fully pipelined, {ROWS:,} rows"
    harness.row(work, our_time, "Verilator", their_time, GOAL, f"two threads {harness.duration(two_threads)}; {builds}")


if __name__ == "__main__":
    harness.heading()
    main()
