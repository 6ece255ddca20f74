"""Where a page's time goes: the instructions of each kind of kernel, run by themselves."""

import numpy as np

import neurocomp as nc
from benchmarks import casadi
from benchmarks.harness import race, use_cores
from benchmarks.networks import name_of, page_for, perceptron
from neurocomp.arrays import starts_of
from neurocomp.engines.compiled.driver import END

KINDS = ("Sum", "Accumulate", "Multiply", "Convert", "Load")


def nanoseconds_per_row(stage):
    outcome, executable = stage.outcome, stage.outcome._executable
    listing, words = executable.lowering.listing, executable._words[:-1]
    kinds = np.array([type(kernel).__name__ for kernel, _ in listing.kernels])
    kind_of_word = np.repeat(kinds[listing.words[starts_of(listing.lengths)[:-1]]], listing.lengths)

    def time_of(chosen):
        executable._words = np.append(words[chosen], END).astype(np.int32)
        (seconds,) = race(lambda: executable.run(stage.page, outcome._tables, outcome._sources, 0, stage.page.rows))
        return seconds / stage.page.rows * 1e9

    idle = time_of(kind_of_word == "")
    return [time_of(kind_of_word == kind) - idle for kind in KINDS]


def show(name, circuit, page):
    result = nc.Emulator(circuit, cycles="backward", engine="compiled", threads=1).run(page)
    products = sum(cycle["multiplier"] for cycle in result.automata.values())
    times = " | ".join(f"{each:,.1f}" for each in nanoseconds_per_row(result.stages[0]))
    print(f"| {name} | {products:,} | {times} |")


if __name__ == "__main__":
    use_cores(1)
    print(f"| circuit | products | {' | '.join(KINDS)} |\n{'|---' * (2 + len(KINDS))}|")
    for sizes in ((3, 2, 2, 1), (64, 32, 10), (784, 128, 10)):
        show(name_of(sizes), perceptron(sizes), page_for(sizes, 2000))
    show("irregular", casadi.irregular_circuit(), {"x": np.ones((1024, casadi.INPUTS)), "t": np.ones(1024)})
