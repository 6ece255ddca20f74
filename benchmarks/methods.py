"""The tables of docs/methods.md. They hold accuracies, ticks and epochs, so the computer's speed does not matter."""

import sys
from itertools import product
from pathlib import Path

import numpy as np
from sklearn import datasets

import neurocomp as nc
from benchmarks.training import peer_accuracy

ELECTIONS = Path(__file__).resolve().parents[2] / "shared" / "data" / "elections.csv"
METHODS = ["lbfgs", "newton", "adam", "backprop", "random", "boltzmann", "cauchy", "specific-heat", "hebb"]
IRIS, DIGITS = datasets.load_iris(return_X_y=True), datasets.load_digits(return_X_y=True)


def parity(count):
    inputs = np.array(list(product([0, 1], repeat=count)))
    return inputs, inputs.sum(axis=1) % 2


def trainings(seeds, **settings):
    return [nc.train(seed=seed, threads=1, **settings) for seed in range(seeds)]


def accuracy(runs):
    return f"{np.mean([run.test.accuracy for run in runs]):.1%}"


def median(counts):
    return f"{float(f'{np.median(counts):.3g}'):,.0f}" if len(counts) else "none"


def table(header, rows):
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for cells in rows:
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


def methods():
    def rows():
        for method in METHODS:
            hidden = 16 if method == "hebb" else 8
            xor = trainings(5, data=parity(2), hidden=hidden, method=method)
            firsts = [next((each.ticks for each in run.history if each.accuracy == 1), None) for run in xor]
            solved = [ticks for ticks in firsts if ticks is not None]
            cells = [f"`{method}`", f"{len(solved)} of 5", median(solved)]
            for data in (IRIS, DIGITS):
                epochs = 20 if method == "hebb" and data is DIGITS else None
                runs = trainings(5, data=data, hidden=hidden, method=method, epochs=epochs)
                cells += [accuracy(runs), median([run.ticks for run in runs])]
            yield cells

    table(["method", "XOR solved", "ticks until then", "iris", "ticks", "digits", "ticks"], rows())


def formats():
    def rows():
        for data, name, hidden in ((IRIS, "iris", 8), (DIGITS, "digits", 8), (DIGITS, "digits", 32)):
            runs = [trainings(5, data=data, hidden=hidden, format=each) for each in names]
            peer = np.mean([peer_accuracy(*data, run.split, hidden, seed) for seed, run in enumerate(runs[0])])
            yield f"{name}, {hidden} hidden", f"{peer:.1%}", *map(accuracy, runs)

    names = ["float64", "float16", "bfloat16", "q4.12", "q6.10", "q4.4"]
    table(["task", "MLPClassifier", *(f"`{name}`" for name in names)], rows())


def hebb():
    def rows():
        for name, (data, budget) in tasks.items():
            runs = trainings(20, **data, hidden=16, method="hebb", test=0, budget=budget)
            solved = [run.evaluations for run in runs if run.train.accuracy == 1 and run.evaluations <= budget]
            yield name, f"{budget:,}", f"{len(solved)} of 20", median(solved)

    tasks = {
        "XOR": ({"data": parity(2)}, 1_000),
        "parity of 3 bits": ({"data": parity(3)}, 5_000),
        "parity of 4 bits": ({"data": parity(4)}, 100_000),
        "parity of 5 bits": ({"data": parity(5)}, 100_000),
        "all 31 elections": ({"data": ELECTIONS, "ignore": "year"}, 10_000),
    }
    table(["task", "budget", "seeds solved", "median evaluations"], rows())


def shifted():
    def epochs(data, rate, activation):
        settings = {"rate": rate, "rate_decay": 0, "decay": 0, "goal": 0.1, "epochs": 2000, "test": 0, "validation": 0}
        runs = trainings(10, **data, hidden=4, activation=activation, **settings)
        reached = sum(run.stopped == "goal" for run in runs)
        return np.median([run.epochs if run.stopped == "goal" else np.inf for run in runs]), reached

    def rows():
        for (name, data), rate in product(tasks.items(), (0.1, 0.5, 2.0)):
            plain, shift = (epochs(data, rate, activation) for activation in ("sigmoid", "shifted-sigmoid"))
            cells = [f"{count:g} ({reached})".replace("inf", "never") for count, reached in (plain, shift)]
            yield name, rate, *cells, f"{1 - shift[0] / plain[0]:.0%}" if np.isfinite(plain[0] + shift[0]) else ""

    tasks = {"XOR": {"data": parity(2)}, "elections": {"data": ELECTIONS, "ignore": "year"}, "iris": {"data": IRIS}}
    table(["task", "rate", "`sigmoid`", "`shifted-sigmoid`", "epochs saved"], rows())


def encodings():
    def rows():
        for name in ("one-hot", "binary", "confidence"):
            yield f"`{name}`", *(accuracy(trainings(5, data=d, hidden=8, encoding=name)) for d in (IRIS, DIGITS))

    table(["encoding", "iris", "digits"], rows())


def elections():
    def rows():
        for name, settings in networks.items():
            right = [round(31 * run.held_out.accuracy) for run in trainings(5, data=ELECTIONS, folds="loo", **settings)]
            yield f"`{name}`", ", ".join(map(str, right))

    networks = {
        "elections": {"circuit": "elections"},
        "--hidden 4 --ignore year": {"hidden": 4, "ignore": "year"},
        "--hidden 8": {"hidden": 8},
        "--hidden 16 --ignore year --method hebb": {"hidden": 16, "ignore": "year", "method": "hebb"},
    }
    table(["network", "right of 31, for seeds 0 to 4"], rows())


def print_tables():
    tables = {each.__name__: each for each in (methods, formats, hebb, shifted, encodings, elections)}
    for name in sys.argv[1:] or tables:
        tables[name]()


if __name__ == "__main__":
    print_tables()
