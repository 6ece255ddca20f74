"""A sweep's points, averaged over their seeds and ranked by cost against quality."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import inf, isfinite
from typing import Any, NamedTuple

import numpy as np

COSTS = {
    "ticks": "ticks of the whole job",
    "forward_ticks": "ticks of one row's forward cycle",
    "bits": "bits in a number",
    "parameters": "parameters",
}
QUALITIES = {
    "accuracy": "accuracy",
    "rms_error": "root mean square error",
    "gradient_error": "relative error of the gradient",
    "output_error": "relative error of the outputs",
    "loss": "loss per row",
}
"""A sweep is judged by the first of these that its points have."""


class Standing(NamedTuple):
    """One combination of choices, over its seeds."""

    choices: Mapping[str, Any]
    seeds: int
    means: Mapping[str, float]
    deviation: float | None
    """Of the quality, from seed to seed."""
    pareto: bool


class Standings(NamedTuple):
    cost: str
    quality: str
    rows: list[Standing]

    @property
    def varied(self) -> list[str]:
        """The choices that tell the rows apart."""
        keys = self.rows[0].choices if self.rows else {}
        return [key for key in keys if len({repr(row.choices[key]) for row in self.rows}) > 1]


def standings(results: Sequence[tuple[Mapping[str, Any], Mapping[str, Any]]], cost: str) -> Standings:
    """From the choices and the figures of each point that has some."""
    quality = next((name for name in QUALITIES if all(name in figures for _, figures in results)), "loss")
    groups: dict[str, list[tuple[Mapping[str, Any], Mapping[str, Any]]]] = {}
    for choices, figures in results:
        groups.setdefault(repr(choices), []).append((choices, figures))
    rows = [_averaged(group[0][0], [figures for _, figures in group], quality) for group in groups.values()]
    sign = -1 if quality == "accuracy" else 1
    front = pareto_front([(row.means[cost], sign * row.means[quality]) for row in rows])
    return Standings(cost, quality, [row._replace(pareto=place in front) for place, row in enumerate(rows)])


def pareto_front(pairs: Sequence[tuple[float, float]]) -> set[int]:
    """The places of the finite pairs that no other matches in one member and beats in the other. Lower is better."""
    front, best = set(), (inf, inf)
    for pair, place in sorted((pair, place) for place, pair in enumerate(pairs) if all(map(isfinite, pair))):
        if pair[1] < best[1] or pair == best:
            front.add(place)
            best = pair
    return front


def _averaged(choices: Mapping[str, Any], seeds: list[Mapping[str, Any]], quality: str) -> Standing:
    names = [name for name in seeds[0] if all(isinstance(figures.get(name), int | float) for figures in seeds)]
    with np.errstate(all="ignore"):
        # Rounded, so that equal means tie whatever the order of their terms.
        means = {name: float(f"{np.mean([figures[name] for figures in seeds]):.15g}") for name in names}
        deviation = float(np.std([figures[quality] for figures in seeds], ddof=1)) if len(seeds) > 1 else None
    return Standing(choices, len(seeds), means, deviation, False)
