"""From a box around a zero to what is reported: a centre and radii, the kind of point, and the loss there."""

from __future__ import annotations

import numpy as np

from neurocomp.arrays import Floats, Mask
from neurocomp.ball.answer import UNDECIDED, Answer, Scope, Solution
from neurocomp.ball.intervals import EPSILON, Intervals, above, matrix_product, spectral_norm_above, up
from neurocomp.ball.system import System
from neurocomp.circuit.terms import is_plain


def blank_answer(system: System, scope: Scope) -> Answer:
    return Answer("stationary point" if system.is_gradient else "zero", scope, system.unknowns, UNDECIDED)


def solutions_in(system: System, boxes: Intervals, on_boundary: Mask | None = None) -> list[Solution]:
    words = kinds(system.linearised(boxes).jacobian) if system.is_gradient and len(boxes) else [None] * len(boxes)
    flags = [False] * len(boxes) if on_boundary is None else on_boundary.tolist()
    named = system.unknowns.named
    return [
        Solution(named(centre), named(radius), kind, flag)
        for centre, radius, kind, flag in zip(*centred(boxes), words, flags, strict=True)
    ]


def centred(box: Intervals) -> tuple[Floats, Floats]:
    """A centre and radii that hold the box, whether they are read as floats or as the decimals that they print as."""
    centre = np.where(box.magnitude <= box.width * 0.75, 0.0, box.mid)
    exact = is_plain(centre)
    radius = box.reach(centre) + np.where(exact, 0.0, np.spacing(abs(centre)) / 2)
    return centre, np.where(exact & (radius == 0), 0.0, up(radius * (1 + EPSILON)))


def as_printed(box: Intervals) -> Intervals:
    """All that the box may grow to when it is centred and its digits are rounded outward."""
    centre, radius = centred(box)
    return Intervals.around(centre, 2 * radius)


def printable(interval: Intervals) -> tuple[float, float]:
    """Ends that hold the interval even when they are read as the decimals that they print as."""
    return float(Intervals.written(interval.low).low) + 0.0, float(Intervals.written(interval.high).high) + 0.0


def kinds(hessians: Intervals) -> list[str]:
    """If ‖S - W H Wᵀ‖ < 1 for a diagonal S of signs, then H has as many eigenvalues of each sign as S."""
    mid, size = hessians.mid, hessians.low.shape[-1]
    diagonal = abs(np.diagonal(mid, axis1=1, axis2=2))
    units = 1 / np.sqrt(np.where(diagonal > 1e-30 * abs(mid).max(-1) + 1e-290, diagonal, 1.0))
    eigenvalues, vectors = np.linalg.eigh(
        np.nan_to_num(mid * units[:, None, :] * units[:, :, None], posinf=0, neginf=0)
    )
    change = vectors.swapaxes(1, 2) * units[:, None, :] / np.sqrt(abs(eigenvalues))[:, :, None]
    half, half_doubt = matrix_product(change, mid, hessians.reach(mid))
    whole, doubt = matrix_product(change, half.swapaxes(1, 2), half_doubt.swapaxes(1, 2))
    signs = np.where(eigenvalues > 0, 1.0, -1.0)
    is_proved = spectral_norm_above(above(abs(signs[:, None, :] * np.eye(size) - whole) + doubt, 2)) < 1
    words = np.where(signs.min(1) > 0, "minimum", np.where(signs.max(1) < 0, "maximum", "saddle"))
    return list(np.where(is_proved & np.isfinite(mid).all((1, 2)), words, "unknown").tolist())


def loss_on(system: System, box: Intervals, bits: int = 53) -> tuple[float, float]:
    """The loss at the stationary point in a box. By Taylor's theorem, that at the centre is within ½ dᵀ|H|d of it."""
    loss, _, hessian = system.linearised(box[None])
    reach = box.reach(box.mid)
    change = above(reach @ above(hessian.magnitude[0] @ reach, system.size) / 2, system.size)
    return printable(loss[0] & (system.at(box.mid, precisely=bits > 53)[0] + Intervals(-change, change)))
