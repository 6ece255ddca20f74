"""Everything in a result on which the two engines must agree."""

from itertools import islice

import numpy as np


def bits(arrays):
    return {name: (np.shape(array), np.asarray(array).tobytes().hex()) for name, array in arrays.items()}


def account(result):
    return {
        "outputs": bits(result.outputs),
        "loss": bits({"loss": np.float64(result.loss)}),
        "derivatives": [bits(each) for each in result.derivatives],
        "updated": bits(result.updated),
        "ticks": result.ticks,
        "automata": result.automata,
        "overflows": result.overflows,
        "incidents": list(islice(result.overflow_incidents(), 40)),
        "finite": result.finite,
        "first not finite": result.first_not_finite,
    }
