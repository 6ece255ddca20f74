"""Between the user's units and labels, and the numbers that a circuit sees."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neurocomp.arrays import Floats, Indices
from neurocomp.circuit.circuit import Circuit, fitted

Label = str | int
CONFIDENCES = ("high", "medium", "low")


class Scaling(NamedTuple):
    """The circuit sees (value - offset) / scale."""

    offset: Floats
    scale: Floats


class Classes(NamedTuple):
    """How an output names a class."""

    labels: tuple[Label, ...]
    output: str
    target: str | None
    encoding: str
    """one-hot: the largest element. binary: the nearest code. confidence: the largest sum of three."""
    boundary: float = 0.5
    """A bit of the binary code is on above this. A single output for two classes is a code of one bit."""

    @property
    def width(self) -> int:
        count = len(self.labels)
        return {"one-hot": count, "binary": (count - 1).bit_length(), "confidence": 3 * count}[self.encoding]

    def codes(self, chosen: Indices, confidences: Indices | int = 0) -> Floats:
        """The target for each of these classes."""
        if self.encoding == "binary":
            return (chosen[:, None] >> np.arange(self.width) & 1).astype(np.float64)
        places = chosen * len(CONFIDENCES) + confidences if self.encoding == "confidence" else chosen
        return np.where(np.arange(self.width) == places[:, None], 1.0, 0.0)

    def decide(self, outputs: Mapping[str, Floats]) -> Indices:
        """The class of each row; the first, where several tie."""
        scores = np.reshape(outputs[self.output], (-1, self.width))
        if self.encoding == "binary":
            signs = 2 * self.codes(np.arange(len(self.labels))) - 1
            scores = ((scores - self.boundary)[:, None, :] * signs).sum(axis=-1)
        elif self.encoding == "confidence":
            scores = scores.reshape(len(scores), -1, len(CONFIDENCES)).sum(axis=-1)
        return np.asarray(scores.argmax(axis=1))

    def confidences(self, outputs: Mapping[str, Floats]) -> list[str]:
        grouped = np.reshape(outputs[self.output], (-1, len(self.labels), len(CONFIDENCES)))
        return [CONFIDENCES[level] for level in grouped[np.arange(len(grouped)), self.decide(outputs)].argmax(axis=1)]


def classes_in(target: Floats) -> Indices:
    """Each row's class, from a target as a table gives it: one-hot, or one number that is above 0 for the second."""
    flat = target.reshape(len(target), -1)
    return np.asarray(flat.argmax(axis=1) if flat.shape[1] > 1 else flat[:, 0] > 0, np.int64)


@dataclass(frozen=True)
class Coding:
    scalings: Mapping[str, Scaling] = field(default_factory=dict)
    """By source."""
    output_scalings: Mapping[str, Scaling] = field(default_factory=dict)
    classes: Classes | None = None
    estimates: Mapping[str, str] = field(default_factory=dict)
    """For each target that holds numbers: the output that estimates it, if there is one."""

    def encode(self, values: Mapping[str, ArrayLike]) -> dict[str, Floats]:
        encoded = {}
        for name, value in values.items():
            if name in self.scalings:
                offset, scale = self.scalings[name]
                value = (fitted(value, offset.shape, f"The value of '{name}'", rows=True) - offset) / scale
            encoded[name] = np.asarray(value)
        return encoded

    def feed(self, circuit: Circuit, values: Mapping[str, Floats], confidences: Indices | int = 0) -> dict[str, Floats]:
        """What the circuit is fed for a table's rows. A table's classes are one-hot, whatever the circuit's are."""
        fed = {name: rows for name, rows in self.encode(values).items() if name in circuit.sources}
        classes = self.classes
        if classes and classes.target in fed and fed[classes.target][0].size != classes.width:
            fed[classes.target] = classes.codes(classes_in(fed[classes.target]), confidences)
        return fed

    def decode(self, outputs: Mapping[str, Floats]) -> dict[str, Floats]:
        scalings = self.output_scalings
        return {n: y * scalings[n].scale + scalings[n].offset if n in scalings else y for n, y in outputs.items()}

    def rms_error(self, outputs: Mapping[str, Floats], targets: Mapping[str, Floats]) -> float | None:
        """Both are in the user's units."""
        pairs = [(outputs[y], targets[t]) for t, y in self.estimates.items() if t in targets and y in outputs]
        if not pairs:
            return None
        with np.errstate(all="ignore"):
            errors = np.concatenate([np.ravel(y) - np.ravel(t) for y, t in pairs])
            unit = np.abs(errors).max() or 1.0
            return float(unit * np.sqrt(np.mean((errors / unit) ** 2)))


def scaling_for(rows: Floats, span: tuple[float, float] | None = None) -> Scaling:
    """Takes each column's range to `span` or, with none, its mean to 0 and its deviation to about 1.

    A column that is nearly always the same is enlarged less than its deviation asks, or its rare values would swamp
    the others and overflow a narrow format.
    """
    # Working in units of the largest value keeps squares from overflowing or vanishing. A power of two is exact.
    unit = np.ldexp(0.5, np.frexp(np.abs(rows).max(axis=0))[1])
    rows = rows / unit
    low, high = rows.min(axis=0), rows.max(axis=0)
    if span:
        scale = np.where(high > low, (high - low) / (span[1] - span[0]), 1.0)
        offset = low - span[0] * scale
    else:
        offset, deviation = rows.mean(axis=0), rows.std(axis=0)
        reach = np.maximum(high - offset, offset - low)
        scale = np.where(high > low, np.clip(reach / 2, deviation, 8 * deviation), 1.0)
    return Scaling(np.asarray(offset * unit), np.asarray(scale * unit))
