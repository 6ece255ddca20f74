"""The description of a machine: its units, its timing and its number format."""

from dataclasses import dataclass
from functools import cached_property

from neurocomp.circuit.circuit import Circuit
from neurocomp.circuit.graph import FIRING_KINDS, Kind
from neurocomp.circuit.wiring import limit_fan_in
from neurocomp.hardware.formats import Format, parse_format


@dataclass(frozen=True)
class Units:
    """The hardware for one kind of automaton."""

    units: int | None = None
    """The size of the pool that all cycles share; None gives each automaton its own unit."""
    latency: int = 1
    interval: int = 1


@dataclass(frozen=True, kw_only=True)
class Machine:
    format: str = "float64"
    weight_format: str | None = None
    rounding: str = "even"
    overflow: str = "saturate"
    in_flight: int = 1
    fan_in: int | None = None
    clock_mhz: float | None = None
    multiplier: Units = Units()
    summator: Units = Units()
    branch: Units = Units()
    converter: Units = Units()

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

    def fit(self, circuit: Circuit) -> Circuit:
        """The circuit as this machine runs it. Fit it last, after every dual."""
        if self.fan_in is None or circuit.graph.fan_ins.max(initial=0) <= self.fan_in:
            return circuit
        return circuit.renumbered(*limit_fan_in(circuit.graph, self.fan_in))
