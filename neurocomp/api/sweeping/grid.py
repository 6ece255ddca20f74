"""Every combination of the settings that a sweep varies."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, fields
from itertools import product
from math import prod
from typing import Any, NamedTuple

import numpy as np

from neurocomp import limits
from neurocomp.circuit.graph import FIRING_KINDS
from neurocomp.errors import OptionError, suggestion
from neurocomp.files.strict_json import plain
from neurocomp.hardware.machine import Machine, Units
from neurocomp.hardware.machine_files import as_machine
from neurocomp.learn.settings import Settings, layers_text

_KINDS = [kind.word for kind in FIRING_KINDS]
_MACHINE_KEYS = [
    *(field.name for field in fields(Machine) if field.name not in (*_KINDS, "format")),
    *(f"{kind}.{field.name}" for kind in _KINDS for field in fields(Units)),
]
TRAINING_KEYS = [field.name for field in fields(Settings) if field.name != "seed"]


class Point(NamedTuple):
    choices: dict[str, Any]
    """As the table shows them. Points that differ only in their seed have the same."""
    seed: int
    machine: Machine
    constants: dict[str, Any]
    training: dict[str, Any]


@dataclass(frozen=True)
class Grid:
    machines: Mapping[str, Machine]
    formats: list[str | None]
    varied: Mapping[str, list[Any]]
    seeds: list[int]
    constant_names: Collection[str]

    def points(self, training: Mapping[str, Any]) -> list[Point]:
        """`training` holds the settings that all share. The seed changes fastest."""
        known = [*self.constant_names, *_MACHINE_KEYS, *TRAINING_KEYS]
        for key in self.varied:
            if key not in known:
                raise OptionError(
                    f"Cannot vary '{key}': it is no const of the circuit, key of a machine or option of training."
                    + suggestion(key, known)
                )
            if key in training and key not in self.constant_names:
                raise OptionError(f"'{key}' is both given and varied.")
        axes: list[Collection[Any]] = [self.machines, self.formats, *self.varied.values(), self.seeds]
        limits.require_within(prod(map(len, axes)), limits.SWEEP_POINTS, "points")
        points = (
            self._point(name, number_format, dict(zip(self.varied, values, strict=True)), seed, training)
            for name, number_format, *values, seed in product(*axes)
        )
        # Two spellings of one choice make one point.
        return list({repr((point.choices, point.seed)): point for point in points}.values())

    def _point(
        self, name: str, number_format: str | None, varied: dict[str, Any], seed: int, shared: Mapping[str, Any]
    ) -> Point:
        machine, constants, training = as_machine(self.machines[name], number_format), {}, dict(shared)
        for key, value in varied.items():
            if key in self.constant_names:
                constants[key] = value
            elif key in _MACHINE_KEYS:
                kind, _, unit_key = key.partition(".")
                machine = machine.changed(**{kind: {unit_key: value} if unit_key else value})
            else:
                training[key] = value
        return Point({"machine": name, "format": machine.format, **varied}, seed, machine, constants, training)


def choices(given: Any, what: str) -> list[Any]:
    """One value, or several."""
    is_several = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
    if isinstance(given, range):
        limits.require_within(len(given), limits.SWEEP_POINTS, "points")
    listed = [plain(each) if isinstance(each, np.generic) else each for each in given] if is_several else [given]
    if not listed:
        raise OptionError(f"A sweep needs at least one value for {what}.")
    return listed


def named_machines(given: Any, default: Machine) -> dict[str, Machine]:
    """From files, presets, machines or their settings, or from a mapping of names to machines."""
    if given is None:
        return {"default" if default == Machine() else "trained": default}
    if isinstance(given, Mapping) and given and all(isinstance(each, Machine) for each in given.values()):
        return {str(name): machine for name, machine in given.items()}
    return {
        os.fspath(each) if isinstance(each, str | os.PathLike) else f"machine {place}": as_machine(each)
        for place, each in enumerate(choices(given, "the machine"), 1)
    }


def hidden_sizes(given: Any) -> list[Any]:
    """Each is one network: 8, "16x8" or (16, 8)."""
    networks = choices([given] if isinstance(given, tuple) else given, "hidden")
    texts = [layers_text(tuple(each)) if isinstance(each, list | tuple) else str(each) for each in networks]
    return [int(text) if text.isdecimal() else text for text in texts]


def seeds_of(given: Any) -> list[int]:
    """A number is a count."""
    seeds = choices(range(given) if isinstance(given, int | np.integer) else given, "the seed")
    for seed in seeds:
        if not isinstance(seed, int) or seed < 0:
            raise OptionError(f"A seed must be a whole number, 0 or more, not {seed!r}.")
    return seeds
