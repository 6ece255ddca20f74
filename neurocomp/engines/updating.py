"""The update cycle as a task: its circuit on the machine's weight format, and the page that feeds it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats, Shape
from neurocomp.circuit import update
from neurocomp.engines.job import Page, Task
from neurocomp.hardware.machine import Machine

SEED_OFFSET = 1
"""The update's automata have numbers of their own, so another seed keeps their stochastic rounding apart."""


class Rule(NamedTuple):
    rate: float
    momentum: float = 0.0
    decay: float = 0.0

    @property
    def values(self) -> dict[str, Floats]:
        """For the update circuit's scalar sources. A term that is 0 has no automata."""
        optional = {update.MOMENTUM: self.momentum, update.DECAY: self.decay}
        named = {update.RATE: self.rate} | {name: value for name, value in optional.items() if value}
        return {name: np.asarray(value, np.float64) for name, value in named.items()}


class Weights(NamedTuple):
    """What the update cycle changes."""

    values: Mapping[str, Floats]
    velocities: Mapping[str, Floats]
    """Empty without momentum."""

    @property
    def sources(self) -> dict[str, Floats]:
        """By the names of the update circuit's sources."""
        return {**self.values, **{update.velocity_of(name): value for name, value in self.velocities.items()}}

    def renewed(self, sources: Mapping[str, Floats]) -> "Weights":
        velocities = {name: sources[update.velocity_of(name)] for name in self.velocities}
        return Weights({name: sources[name] for name in self.values}, velocities)


def update_task(shapes: Mapping[str, Shape], machine: Machine, rule: Rule) -> Task:
    """It collects the new weights, and then the new velocities."""
    circuit = update.update_circuit(shapes, momentum=bool(rule.momentum), decay=bool(rule.decay))
    changed = [*shapes, *map(update.velocity_of, shapes if rule.momentum else ())]
    collected = tuple(circuit.wires[update.new(name)] for name in changed)
    wide = machine.changed(format=machine.weight_format or machine.format, weight_format=None)
    return Task(circuit, wide, (), collected, (), is_update=True)


def update_page(weights: Weights, mean_gradient: Mapping[str, Floats], rule: Rule, seed: int, first_row: int) -> Page:
    slopes = {update.gradient_of(name): mean_gradient[name] for name in weights.values}
    return Page(1, weights.sources | slopes | rule.values, seed + SEED_OFFSET, first_row)
