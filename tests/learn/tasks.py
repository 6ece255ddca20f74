"""Small tables to learn."""

import csv
from functools import cache
from itertools import product

import numpy as np
from sklearn import datasets


def bits(count):
    return np.array(list(product([0.0, 1.0], repeat=count)))


def parity(count):
    return bits(count), bits(count).sum(axis=1) % 2


@cache
def iris():
    bunch = datasets.load_iris()
    return bunch.data, bunch.target_names[bunch.target]


@cache
def digits():
    return datasets.load_digits(return_X_y=True)


def iris_file(folder):
    features, species = iris()
    rows = [[*row, name] for row, name in zip(features.tolist(), species, strict=True)]
    return table_file(
        folder / "iris.csv", ["sepal length", "sepal width", "petal length", "petal width", "species"], rows
    )


def table_file(path, header, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def weights_of(training):
    """As bytes, to be compared bit for bit."""
    return {name: values.tobytes() for name, values in training.circuit.parameters.items()}
