"""An irregular circuit against CasADi's generated C, and the building of a dense one against its SX graphs."""

import ctypes
import os
import subprocess
import sys
from tempfile import TemporaryDirectory

import casadi
import numpy as np

import neurocomp as nc
from benchmarks.harness import CACHE, duration, heading, race, require_equal, row, timed, two_cores
from benchmarks.networks import flat, page_for, perceptron, weights_for

NEURONS, FAN_IN, INPUTS, ROWS = 2000, 4, 16, 1024
_RNG = np.random.default_rng(0)
WIRING = [_RNG.choice(INPUTS + neuron, FAN_IN, replace=False) for neuron in range(NEURONS)]
WEIGHTS = _RNG.normal(size=(NEURONS, FAN_IN))
# Every neuron that no other reads goes into the answer, so that neither side can leave work out.
UNREAD = sorted(set(range(INPUTS, INPUTS + NEURONS)) - set(np.ravel(WIRING)))


def irregular_circuit():
    b = nc.Builder("irregular")
    values, t, w = list(b.input("x", INPUTS)), b.target("t"), b.param("w", value=WEIGHTS)
    for neuron, sources in enumerate(WIRING):
        values.append(b.sigmoid(w[neuron] @ b.signal([values[source] for source in sources])))
    b.loss("E", (b.mean([values[neuron] for neuron in UNREAD]) - t) ** 2 / 2)
    return b.build()


def generated_c():
    """One row's gradient and Hessian · v as C, with a loop over the rows. The library is kept between runs."""
    library = CACHE / f"irregular-{casadi.__version__}.so"
    if not library.exists():
        x, t, w, v = (
            casadi.SX.sym(*each) for each in (("x", INPUTS), ("t", 1), ("w", WEIGHTS.size), ("v", WEIGHTS.size))
        )
        values = casadi.vertsplit(x)
        for neuron, sources in enumerate(WIRING):
            total = sum(w[FAN_IN * neuron + port] * values[source] for port, source in enumerate(sources))
            values.append(1 / (1 + casadi.exp(-total)))
        gradient = casadi.gradient((sum(values[neuron] for neuron in UNREAD) / len(UNREAD) - t) ** 2 / 2, w)
        generator = casadi.CodeGenerator("irregular.c")
        generator.add(casadi.Function("gradient", [x, t, w, v], [gradient]))
        generator.add(casadi.Function("product", [x, t, w, v], [casadi.jtimes(gradient, w, v)]))
        CACHE.mkdir(exist_ok=True)
        flags = ["-O3", "-march=native", "-shared", "-fPIC", "-x", "c", "-", "-lm"]
        seconds, _ = timed(
            lambda: subprocess.run(
                ["gcc", *flags, "-o", library], input=generator.dump() + PAGE_LOOP, text=True, check=True
            )
        )
        library.with_suffix(".seconds").write_text(str(seconds))
    return ctypes.CDLL(library), float(library.with_suffix(".seconds").read_text())


PAGE_LOOP = f"""
void page(int second, const double *x, const double *t, const double *w, const double *v, double *total) {{
    double one[{WEIGHTS.size}], *results[] = {{one}};
    for (int row = 0; row < {ROWS}; row++) {{
        const double *arguments[] = {{x + {INPUTS} * row, t + row, w, v}};
        (second ? product : gradient)(arguments, results, 0, 0, 0);
        for (int i = 0; i < {WEIGHTS.size}; i++) total[i] += one[i];
    }}
}}
"""


def compare_irregular(cycles):
    rng, (library, compiling) = np.random.default_rng(1), generated_c()
    page = {"x": rng.uniform(-1, 1, (ROWS, INPUTS)), "t": rng.uniform(0, 1, ROWS)}

    def theirs():
        direction = np.zeros(WEIGHTS.shape)
        for second in range(1 if cycles == "backward" else 2):
            total = np.zeros(WEIGHTS.shape)
            library.page(
                second, *(each.ctypes.data_as(ctypes.c_void_p) for each in (*page.values(), WEIGHTS, direction, total))
            )
            direction = total
        return direction

    building, circuit = timed(irregular_circuit)
    one, two = (nc.Emulator(circuit, cycles=cycles, engine="compiled", threads=threads) for threads in (1, 2))
    first, result = timed(lambda: one.run(page))
    require_equal(result.derivatives[-1]["w"], theirs())
    our_time, their_time = race(lambda: one.run(page), theirs)
    with two_cores():
        (threaded,) = race(lambda: two.run(page))
    notes = f"build {duration(building)}; first call {duration(first)}, their compiler {duration(compiling)}"
    work = f"{'gradient' if cycles == 'backward' else cycles}, irregular, {WEIGHTS.size:,} weights, {ROWS:,} rows"
    row(work, our_time, "CasADi's C, -O3", their_time, 25, f"{notes}; two threads {duration(threaded)}")


def built_by_casadi(sizes):
    weights = {name: casadi.SX.sym(name, *value.shape) for name, value in weights_for(sizes).items()}
    x, t = casadi.SX.sym("x", sizes[0]), casadi.SX.sym("t", sizes[-1])
    signal = x
    for layer in range(len(sizes) - 1):
        signal = 1 / (1 + casadi.exp(-(casadi.mtimes(weights[f"w{layer}"], signal) + weights[f"b{layer}"])))
    every = casadi.veccat(*(weights[name].T for name in sorted(weights)))
    gradient = casadi.gradient(casadi.sumsqr(signal - t) / 2, every)
    return casadi.Function("cycles", [every, x, t], [gradient, casadi.gradient(casadi.sumsqr(gradient) / 2, every)])


def compare_building(sizes=(784, 128, 10)):
    example = {name: rows[0] for name, rows in page_for(sizes, 1).items()}

    def ours():
        """Ready to run means that it has run: the first call builds both duals and the program."""
        return nc.Emulator(perceptron(sizes), engine="compiled", threads=1).run(example)

    expected = built_by_casadi(sizes)(flat(weights_for(sizes)), *example.values())[1]
    require_equal(flat(ours().back_back), expected.full().ravel())
    our_time, their_time = race(ours, lambda: built_by_casadi(sizes), rounds=3)
    cold, kilobytes = first_run_after_installing(sizes)
    notes = f"with no kernel compiled yet {duration(cold)}; peak memory {kilobytes / 1024:.0f} MB"
    row("building 784-128-10 with three cycles", our_time, "CasADi SX", their_time, 3, notes)


def first_run_after_installing(sizes):
    """Seconds and peak kilobytes, in a new process with an empty cache."""
    program = f"""
from benchmarks.harness import timed
from benchmarks.networks import nc, page_for, perceptron
example = {{name: rows[0] for name, rows in page_for({sizes}, 1).items()}}
print(timed(lambda: nc.Emulator(perceptron({sizes}), engine="compiled").run(example))[0])
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""
    with TemporaryDirectory() as cache:
        printed = subprocess.check_output([sys.executable, "-c", program], env=os.environ | {"XDG_CACHE_HOME": cache})
    return map(float, printed.split())


def main():
    compare_irregular("backward")
    compare_irregular("back-back")
    compare_building()


if __name__ == "__main__":
    heading()
    main()
