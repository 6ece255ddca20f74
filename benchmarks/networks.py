"""The networks that the benchmarks share, as circuits and as the peers write them."""

from itertools import pairwise

import numpy as np

import neurocomp as nc


def name_of(sizes):
    return "-".join(map(str, sizes))


def weights_for(sizes):
    rng, weights = np.random.default_rng(0), {}
    for layer, (inputs, neurons) in enumerate(pairwise(sizes)):
        weights[f"w{layer}"] = rng.normal(0, inputs**-0.5, (neurons, inputs))
        weights[f"b{layer}"] = rng.normal(0, 0.1, neurons)
    return weights


def page_for(sizes, rows):
    rng = np.random.default_rng(1)
    return {"x": rng.uniform(-1, 1, (rows, sizes[0])), "t": rng.uniform(0, 1, (rows, sizes[-1]))}


def perceptron(sizes):
    """Sigmoid layers with biases, and half the squared error."""
    b = nc.Builder(name_of(sizes))
    signal, target = b.input("x", sizes[0]), b.target("t", sizes[-1])
    weights = {name: b.param(name, value=value) for name, value in weights_for(sizes).items()}
    for layer in range(len(sizes) - 1):
        signal = b.sigmoid(weights[f"w{layer}"] @ signal + weights[f"b{layer}"])
    b.loss("E", b.sum((signal - target) ** 2) / 2)
    return b.build()


def array_loss(weights, x, t, sigmoid):
    """The same loss for JAX and PyTorch, over a row or a page."""
    for layer in range(len(weights) // 2):
        x = sigmoid(x @ weights[f"w{layer}"].T + weights[f"b{layer}"])
    return ((x - t) ** 2).sum() / 2


def flat(arrays):
    return np.concatenate([np.ravel(arrays[name]) for name in sorted(arrays)])
