"""The tables of docs/proofs.md. None depends on timing.

python -m benchmarks.proof_figures FOLDER_OF_NIST_FILES
"""

import itertools
import sys
import warnings
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares
from sklearn.datasets import load_iris

import neurocomp as nc
from tests.ball import nist, problems
from tests.ball.truth import largest_radius

FUNCTIONS = {"exp": np.exp, "log": np.log, "sin": np.sin, "cos": np.cos, "atan": np.arctan, "pi": np.pi}


def table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
    print()


def digits(found, problem):
    """How many digits of the worst parameter agree with NIST's, which has 11."""
    error = max(abs(float(found[name]) / float(value) - 1) for name, value in problem.certified.items())
    return int(np.clip(-np.log10(max(error, 1e-11) / 5), 0, 11))


def scipy_fit(problem, start):
    def residuals(values):
        return eval(problem.residual, FUNCTIONS | problem.data | dict(zip(start, values, strict=True)))

    with warnings.catch_warnings(action="ignore"):
        return dict(zip(start, least_squares(residuals, list(start.values())).x, strict=True))


def nist_row(path):
    problem = nist.read(path)
    answers = [nc.minimize(problem.circuit, problem.data, start=start) for start in problem.starts]
    ours = [digits(each.solutions[0].centre, problem) if problem.agrees(each) else "missed" for each in answers]
    centre, radius, *_ = answers[1].solutions[0]
    theirs = [digits(scipy_fit(problem, start), problem) for start in problem.starts]
    relative = max(radius[name] / abs(centre[name]) for name in centre)
    return path.stem, *ours, f"{relative:.0e}", answers[1].bits, *theirs


def systems():
    circuits = {"Rosenbrock": nc.parse(problems.ROSENBROCK), "helical valley": nc.parse(problems.HELICAL_VALLEY)}
    circuits |= {f"Broyden, n = {n}": nc.load("broyden", constants={"n": n}) for n in (10, 100, 1000)}
    circuits |= {f"boundary value, n = {n}": nc.parse(problems.BOUNDARY_VALUE, constants={"n": n}) for n in (10, 100)}
    for name, circuit in circuits.items():
        answer = nc.solve(circuit)
        yield name, answer.status, f"{largest_radius(answer):.1g}"


def orders():
    for operator in ("fixed", "refreshed"):
        answer = nc.solve("broyden", start={"x": -0.6}, ball=0.4, operator=operator)
        yield operator, len(answer.steps) - 1, f"{problems.order(answer):.2f}"


def networks():
    for hidden in (4, 6):
        counts = [
            sum(problems.train_wave(hidden, decay, seed) == "proved" for seed in range(10)) for decay in (2**-10, 0)
        ]
        yield f"1-{hidden}-1", 3 * hidden + 1, *counts


def punishments():
    bits = {size: np.array(list(itertools.product([0.0, 1.0], repeat=size))) for size in (2, 3, 4)}
    tasks = {
        "majority of 3": (bits[3], bits[3].sum(1) // 2, 0),
        "XOR": (bits[2], bits[2].sum(1) % 2, 0),
        "parity of 3": (bits[3], bits[3].sum(1) % 2, 0),
        "parity of 4": (bits[4], bits[4].sum(1) % 2, 0),
        "iris, 97% right": (*load_iris(return_X_y=True), 0.03),
    }
    for name, (*data, goal) in tasks.items():
        cells = []
        for punishment in ("ball", "fixed"):
            settings = {"method": "hebb", "punishment": punishment, "goal": goal, "test": 0, "budget": 100_000}
            runs = [nc.train(data=tuple(data), hidden=16, seed=seed, **settings) for seed in range(20)]
            costs = [run.evaluations if run.train.loss <= goal else np.inf for run in runs]
            cells += [np.isfinite(costs).sum(), f"{np.median(costs):,.0f}"]
        yield name, *cells


def main(folder):
    header = ["problem", "start 1", "start 2", "relative radius", "bits", "SciPy, start 1", "SciPy, start 2"]
    table(header, (nist_row(Path(folder, f"{name}.dat")) for name in nist.MODELS))
    table(["system", "status", "largest radius"], systems())
    table(["operator", "steps", "order"], orders())
    table(["network", "weights", "proved with decay 2⁻¹⁰", "proved with none"], networks())
    table(["task", "ball: solved", "median cost", "fixed depth: solved", "median cost"], punishments())


if __name__ == "__main__":
    main(sys.argv[1])
