"""Random starting values: what follows ``~``."""

import numpy as np

from neurocomp.arrays import Floats, Shape
from neurocomp.circuit.assembly import require_fitting
from neurocomp.errors import CircuitError

USAGE = "After ~ comes uniform(low, high) or normal(mean, deviation)."


def draw(distribution: str, first: Floats, second: Floats, shape: Shape, name: str, seed: int) -> Floats:
    """Each name has a stream of its own, so that adding or resizing one source leaves the others as they were."""
    require_fitting(shape)
    if first.shape not in ((), shape) or second.shape not in ((), shape):
        raise CircuitError(f"The arguments of {distribution} must be single numbers or have the shape {list(shape)}.")
    random = np.random.default_rng([seed, *name.encode()])
    with np.errstate(all="ignore"):
        if distribution == "uniform":
            if np.any(first > second):
                raise CircuitError("In uniform(low, high), low is above high. Swap them.")
            values = first + (second - first) * random.random(shape)
        else:
            if np.any(second < 0):
                raise CircuitError("In normal(mean, deviation), the deviation cannot be below 0.")
            values = first + second * random.standard_normal(shape)
    if not np.isfinite(values).all():
        raise CircuitError("These values are too large for float64.")
    return values
