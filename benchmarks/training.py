"""Training with default settings beside scikit-learn's MLPClassifier: in one process, and from the command line."""

import subprocess
import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn import datasets
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import neurocomp as nc
from benchmarks.harness import heading, race, row, timed

PEER_SCRIPT = """
import pickle, sys
import numpy as np
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
table = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
x, new_x, t, new_t = train_test_split(table[:, :-1], table[:, -1], test_size=0.2, random_state=0)
model = make_pipeline(StandardScaler(), MLPClassifier([int(sys.argv[2])], random_state=0)).fit(x, t)
print(model.score(new_x, new_t))
pickle.dump(model, open(sys.argv[3], "wb"))
"""


def tasks():
    """Name, rows, hidden size and the number of seeds."""
    yield "iris", datasets.load_iris(return_X_y=True), 8, 5
    yield "breast cancer", datasets.load_breast_cancer(return_X_y=True), 8, 5
    yield "digits", datasets.load_digits(return_X_y=True), 8, 5
    yield "digits", datasets.load_digits(return_X_y=True), 32, 5
    for rows in (5_000, 50_000):
        made = datasets.make_classification(rows, 25, n_informative=10, n_classes=3, random_state=1)
        yield f"{rows:,} made rows", made, 24, 1


def peer_accuracy(features, labels, split, hidden, seed):
    """On the same test rows. It learns from our estimation and validation rows together."""
    known = np.concatenate([split.estimation, split.validation])
    model = make_pipeline(StandardScaler(), MLPClassifier([hidden], random_state=seed))
    with warnings.catch_warnings(action="ignore"):
        return model.fit(features[known], labels[known]).score(features[split.test], labels[split.test])


def in_one_process(name, data, hidden, seeds):
    def ours():
        return [nc.train(data=data, hidden=hidden, seed=seed, threads=1) for seed in range(seeds)]

    def theirs():
        return [peer_accuracy(*data, run.split, hidden, seed) for seed, run in enumerate(trainings)]

    trainings = ours()
    peer_time, accuracies = timed(theirs)
    times = race(ours, theirs, rounds=2, seconds=0) if peer_time < 3 else (timed(ours)[0], peer_time)
    notes = f"test accuracy {np.mean([run.test.accuracy for run in trainings]):.1%} against {np.mean(accuracies):.1%}"
    row(f"`nc.train`, {name}, {hidden} hidden", times[0] / seeds, "MLPClassifier", times[1] / seeds, 2, notes)


def from_the_command_line(name, data, hidden, folder):
    table = folder / "table.csv"
    header = ",".join([*(f"c{column}" for column in range(data[0].shape[1])), "class"])
    np.savetxt(table, np.column_stack(data), "%g", ",", header=header, comments="")

    def python(*words):
        return lambda: subprocess.run([sys.executable, *map(str, words)], check=True, capture_output=True)

    ours = python("-m", "neurocomp", "train", "--data", table, "--hidden", hidden, "-o", folder / "m", "--overwrite")
    times = race(ours, python("-c", PEER_SCRIPT, table, hidden, folder / "peer"), rounds=2, seconds=0)
    row(f"`neurocomp train`, {name}, {hidden} hidden", times[0], "a script with MLPClassifier", times[1], 2)


def main():
    with TemporaryDirectory() as folder:
        for name, data, hidden, seeds in tasks():
            in_one_process(name, data, hidden, seeds)
            from_the_command_line(name, data, hidden, Path(folder))


if __name__ == "__main__":
    heading()
    main()
