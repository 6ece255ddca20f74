"""Between the user's units and labels, and the numbers that a circuit sees."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neurocomp.arrays import Floats, Indices
from neurocomp.circuit.circuit import fitted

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
    encoding: str
    """one-hot: the largest element. binary: the nearest code. confidence: the largest sum of three."""
    levels: tuple[float, float] = (0.0, 1.0)
    """What a bit of the binary code is when off and when on. A single output for two classes is a code of one bit."""

    @property
    def width(self) -> int:
        count = len(self.labels)
        return {"one-hot": count, "binary": (count - 1).bit_length(), "confidence": 3 * count}[self.encoding]

    def codes(self, chosen: Indices) -> Floats:
        """The target for each of these classes; with confidences, that for `high`."""
        if self.encoding == "binary":
            return np.take(self.levels, chosen[:, None] >> np.arange(self.width) & 1)
        return (np.arange(self.width) == chosen[:, None] * (self.width // len(self.labels))).astype(np.float64)

    def decide(self, answers: Floats) -> Indices:
        """The class of each row; the first, where several tie."""
        scores = np.reshape(answers, (-1, self.width))
        if self.encoding == "binary":
            bits = np.arange(len(self.labels))[:, None] >> np.arange(self.width) & 1
            scores = ((scores - sum(self.levels) / 2)[:, None, :] * (2 * bits - 1)).sum(axis=-1)
        elif self.encoding == "confidence":
            scores = scores.reshape(len(scores), -1, len(CONFIDENCES)).sum(axis=-1)
        return np.asarray(scores.argmax(axis=1))

    def confidences(self, answers: Floats) -> list[str]:
        grouped = np.reshape(answers, (-1, len(self.labels), len(CONFIDENCES)))
        return [CONFIDENCES[level] for level in grouped[np.arange(len(grouped)), self.decide(answers)].argmax(axis=1)]


@dataclass(frozen=True)
class Coding:
    scalings: Mapping[str, Scaling] = field(default_factory=dict)
    """By source."""
    output_scalings: Mapping[str, Scaling] = field(default_factory=dict)
    classes: Classes | None = None

    def encode(self, values: Mapping[str, ArrayLike]) -> dict[str, Floats]:
        encoded = {}
        for name, value in values.items():
            if name in self.scalings:
                offset, scale = self.scalings[name]
                value = (fitted(value, offset.shape, f"The value of '{name}'", rows=True) - offset) / scale
            encoded[name] = np.asarray(value)
        return encoded

    def decode(self, outputs: Mapping[str, Floats]) -> dict[str, Floats]:
        scalings = self.output_scalings
        return {n: y * scalings[n].scale + scalings[n].offset if n in scalings else y for n, y in outputs.items()}


def scaling_for(rows: Floats, span: tuple[float, float] | None = None) -> Scaling:
    """Takes each column's range to `span` or, with none, its mean to 0 and its deviation to about 1.

    A column that is nearly always the same is enlarged less than its deviation asks, or its rare values would swamp
    the others and overflow a narrow format.
    """
    # Working in units of the largest value keeps squares from overflowing or vanishing.
    unit = np.where(rows.any(axis=0), np.abs(rows).max(axis=0), 1.0)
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
