"""How far a run in a narrow format is from the same run in float64."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats
from neurocomp.engines.result import Result


class Trial(NamedTuple):
    """Errors are relative, in the Euclidean norm, and None for what the run does not give."""

    format: str
    bits: int
    error: float
    """The largest of the next three."""
    outputs: float
    """That of the worst output, over all rows. If a circuit has only a loss, it stands in."""
    gradient: float | None
    back_back: float | None
    overflows: int


def trial(result: Result, reference: Result) -> Trial:
    if reference.outputs:
        outputs = max(_error([result.outputs[name]], [exact]) for name, exact in reference.outputs.items())
    else:
        outputs = _error([np.array(result.loss)], [np.array(reference.loss)])
    orders = zip(result.derivatives, reference.derivatives, strict=True)
    derivatives = [_error(ours.values(), exact.values()) for ours, exact in orders]
    gradient, back_back = [*derivatives, None, None][:2]
    number_format = result.stages[0].task.machine.number_format
    worst = max([outputs, *derivatives])
    return Trial(number_format.name, number_format.bits, worst, outputs, gradient, back_back, result.overflows)


def _error(ours: Iterable[Floats], exact: Iterable[Floats]) -> float:
    """Of several arrays as one vector. It is infinite if a value is not finite, or if only the exact ones are all 0."""
    given, wanted = (np.concatenate([np.ravel(array) for array in arrays]) for arrays in (ours, exact))
    if np.array_equal(given, wanted):
        return 0.0
    # Scaled, so that the squares neither overflow nor vanish.
    scale = np.abs(wanted).max()
    with np.errstate(all="ignore"):
        error = float(np.linalg.norm((given - wanted) / scale) / np.linalg.norm(wanted / scale))
    return error if np.isfinite(error) else np.inf
