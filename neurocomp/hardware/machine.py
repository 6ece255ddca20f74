"""The description of a machine: its units, its timing and its number format."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from numbers import Real
from typing import Any, Self

from neurocomp.circuit.circuit import Circuit
from neurocomp.circuit.graph import FIRING_KINDS, Kind
from neurocomp.circuit.wiring import limit_fan_in
from neurocomp.errors import MachineError, suggestion
from neurocomp.hardware.formats import Format, parse_format

ROUNDINGS = ("even", "floor", "stochastic")
OVERFLOWS = ("saturate", "wrap")
LARGEST_SETTING = 1_000_000_000
VERSION = 1
"""Of machine files and dictionaries. One that does not state its version is of the first."""

_KIND_WORDS = tuple(kind.word for kind in FIRING_KINDS)
_UNIT_KEYS = ("units", "latency", "interval")


@dataclass(frozen=True)
class Units:
    """The hardware for one kind of automaton."""

    units: int | None = None
    """The size of the pool that all cycles share; None gives each automaton its own unit."""
    latency: int = 1
    """The ticks from a firing until its result reaches the readers."""
    interval: int = 1
    """The ticks from a firing until the unit accepts the next."""

    def __new__(cls, *values: Any, **settings: Any) -> Self:
        _require_unit_keys(settings, "")
        return super().__new__(cls)

    def __post_init__(self) -> None:
        for key, value in _unit_settings(vars(self), "", least_latency=0).items():
            object.__setattr__(self, key, value)


@dataclass(frozen=True, kw_only=True, init=False, repr=False)
class Machine:
    """The default has float64, one unit for each automaton, latency 1, any fan-in, and one row in flight.

    The keys are those of a machine file. A kind's hardware is a `Units` or a mapping: ``multiplier={"units": 2}``.
    """

    format: str
    weight_format: str | None
    """The format of the update cycle, which may keep wider weights than the other cycles read."""
    rounding: str
    overflow: str
    in_flight: int
    fan_in: int | None
    clock_mhz: float | None
    multiplier: Units
    summator: Units
    branch: Units
    converter: Units

    def __init__(
        self,
        /,
        *misplaced: object,
        format: str = "float64",
        weight_format: str | None = None,
        rounding: str = "even",
        overflow: str = "saturate",
        in_flight: int = 1,
        fan_in: int | None = None,
        clock_mhz: float | None = None,
        multiplier: Units | Mapping[str, int | None] | None = None,
        summator: Units | Mapping[str, int | None] | None = None,
        branch: Units | Mapping[str, int | None] | None = None,
        converter: Units | Mapping[str, int | None] | None = None,
        **unknown: object,
    ) -> None:
        if misplaced:
            raise MachineError(
                "A machine's settings go by name, as in Machine(format='q4.12'). Machine.load reads a file or a preset."
            )
        _require_machine_keys(unknown)
        vars(self).update(
            format=_format_name("format", format),
            weight_format=None if weight_format is None else _format_name("weight_format", weight_format),
            rounding=_choice("rounding", rounding, ROUNDINGS),
            overflow=_choice("overflow", overflow, OVERFLOWS),
            in_flight=_whole("in_flight", in_flight, 1),
            fan_in=None if fan_in is None else _whole("fan_in", fan_in, 2),
            clock_mhz=None if clock_mhz is None else _frequency(clock_mhz),
            multiplier=_units("multiplier", multiplier),
            summator=_units("summator", summator),
            branch=_units("branch", branch),
            converter=_units("converter", converter),
        )

    def __repr__(self) -> str:
        return f"Machine({', '.join(f'{key}={value!r}' for key, value in self.changes.items())})"

    @staticmethod
    def load(source: str | os.PathLike[str]) -> Machine:
        """The machine in a TOML file, or the preset of that name."""
        from neurocomp.hardware.machine_files import load_machine

        return load_machine(source)

    @staticmethod
    def from_dict(settings: Mapping[str, Any]) -> Machine:
        """The inverse of `to_dict`. It also takes what a machine file holds."""
        if not isinstance(settings, Mapping):
            raise MachineError(f"A machine is a table of settings, not {type(settings).__name__}.")
        if (version := _whole("version", settings.get("version", VERSION), 1)) > VERSION:
            raise MachineError(f"The machine is of version {version}; this release reads {VERSION}. Upgrade neurocomp.")
        return Machine(**{str(key): value for key, value in settings.items() if key != "version"})

    def to_dict(self) -> dict[str, Any]:
        """Every setting, as plain data for JSON."""
        return {"version": VERSION, **asdict(self)}

    @property
    def changes(self) -> dict[str, Any]:
        """The settings in which this differs from the default machine."""
        return _differences(asdict(self), asdict(Machine()))

    def changed(self, **settings: Any) -> Machine:
        """A copy with other settings. A mapping for a kind changes only the keys that it has."""
        merged = asdict(self)
        for key, value in settings.items():
            merged[key] = {**merged[key], **value} if key in _KIND_WORDS and isinstance(value, Mapping) else value
        return Machine(**merged)

    @cached_property
    def number_format(self) -> Format:
        return parse_format(self.format, self.rounding, self.overflow)

    def units_for(self, kind: Kind) -> Units:
        units: Units = getattr(self, kind.word)
        return units

    @property
    def latencies(self) -> list[int]:
        """By kind. Sources and latches take no time."""
        return [self.units_for(kind).latency if kind in FIRING_KINDS else 0 for kind in Kind]

    def seconds(self, ticks: float) -> float | None:
        """None if the machine has no clock."""
        return None if self.clock_mhz is None else ticks / (self.clock_mhz * 1e6)

    def fit(self, circuit: Circuit) -> Circuit:
        """The circuit as this machine runs it. Fit it last, after every dual."""
        if self.fan_in is None or circuit.graph.fan_ins.max(initial=0) <= self.fan_in:
            return circuit
        return circuit.renumbered(*limit_fan_in(circuit.graph, self.fan_in))


def _differences(settings: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: _differences(value, defaults[key]) if isinstance(value, dict) else value
        for key, value in settings.items()
        if value != defaults[key]
    }


def _machine_keys() -> list[str]:
    return [field.name for field in fields(Machine)]


def _require_machine_keys(unknown: Iterable[str]) -> None:
    for key in unknown:
        if key in _UNIT_KEYS:
            raise MachineError(f"The key '{key}' belongs to a kind of automaton: {', '.join(_KIND_WORDS)}.")
        raise MachineError(f"A machine has no key '{key}'.{suggestion(key.lower(), _machine_keys())}")


def _require_unit_keys(keys: Iterable[object], prefix: str) -> None:
    for key in map(str, keys):
        if key in _machine_keys():
            raise MachineError(
                f"The key '{prefix}{key}' is misplaced: '{key}' belongs to the whole machine. "
                "In a file, it goes above the first [table]."
            )
        if key not in _UNIT_KEYS:
            raise MachineError(f"A machine has no key '{prefix}{key}'.{suggestion(key.lower(), _UNIT_KEYS)}")


def _units(kind: str, given: object) -> Units:
    settings = vars(given) if isinstance(given, Units) else {} if given is None else given
    if not isinstance(settings, Mapping):
        raise MachineError(
            f"'{kind}' must be a table of units, latency and interval, not {given!r}. "
            f"In a file, write [{kind}] and below it units = 2; in Python, {kind}={{'units': 2}}."
        )
    _require_unit_keys(settings, f"{kind}.")
    return Units(**_unit_settings(settings, f"{kind}.", least_latency=0 if kind == "branch" else 1))


def _unit_settings(settings: Mapping[str, object], prefix: str, least_latency: int) -> dict[str, Any]:
    return {
        key: _whole(prefix + key, value, least_latency if key == "latency" else 1)
        for key, value in settings.items()
        if key != "units" or value is not None
    }


def _whole(key: str, value: Any, least: int) -> int:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if is_number and least <= value <= LARGEST_SETTING and value % 1 == 0:
        return int(value)
    advice = ""
    if isinstance(value, str) and value.strip().isdecimal():
        advice = " Write it without quotes."
    elif key.endswith(("units", "fan_in")):
        advice = " For no limit, leave the key out."
    elif key.endswith("latency") and value == 0:
        advice = " Only a branch point may have 0."
    raise MachineError(f"'{key}' must be a whole number from {least} to {LARGEST_SETTING:,}, not {value!r}.{advice}")


def _frequency(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or value < 1e-12 or not value <= 1e12:
        raise MachineError(f"'clock_mhz' must be a number of megahertz above 0, such as 200, not {value!r}.")
    return float(value)


def _choice(key: str, value: object, choices: tuple[str, ...]) -> str:
    if (word := str(value).strip().lower()) not in choices:
        raise MachineError(f"'{key}' cannot be {value!r}.{suggestion(word, choices)}")
    return word


def _format_name(key: str, value: object) -> str:
    if not isinstance(value, str):
        raise MachineError(f"'{key}' must be the name of a format, such as 'float32' or 'q4.12', not {value!r}.")
    try:
        return parse_format(value).name
    except MachineError as error:
        raise MachineError(f"'{key}' is wrong. {error}") from None
