"""From the shared options to a circuit, a machine and values."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from neurocomp.api.loading import load
from neurocomp.arrays import Floats
from neurocomp.circuit.circuit import Circuit
from neurocomp.engines.emulator import Emulator
from neurocomp.errors import OptionError
from neurocomp.hardware.machine import Machine
from neurocomp.views.terminal import warn

if TYPE_CHECKING:
    from neurocomp.files.tables.layout import Layout
    from neurocomp.files.tables.table import Table


class Inputs:
    """Each part is made when first asked for. An option that the command lacks counts as not given."""

    def __init__(self, args: Namespace) -> None:
        self._options: dict[str, Any] = vars(args)
        self.seed: int = self._options.get("seed") or 0
        self.wrt: list[str] | None = self._options.get("wrt") or None
        self.along = self._named("along") or None
        self.decay: float = self._options.get("decay") or 0.0
        self.settings = self._named("set")
        for option in ("target", "ignore", "column"):
            if self._options.get(option) and not self._options.get("data"):
                raise OptionError(f"--{option} picks a column of a table, but there is no --data.")

    @cached_property
    def circuit(self) -> Circuit:
        return load(self._options["circuit"], self.settings, seed=self.seed)

    @cached_property
    def machine(self) -> Machine:
        machine = Machine()
        return replace(machine, format=self._options["format"]) if self._options.get("format") else machine

    @cached_property
    def table(self) -> Table | None:
        if not self._options.get("data"):
            return None
        from neurocomp.files.tables.reading import read_table

        return read_table(self._options["data"])

    @cached_property
    def layout(self) -> Layout | None:
        if self.table is None:
            return None
        from neurocomp.files.tables.matching import match

        targets, ignore = self._options.get("target", ()), self._options.get("ignore", ())
        layout = match(self.circuit, self.table, targets, ignore, self._named("column"), given=self.settings)
        warn(layout.describe(), label="")
        return layout

    @cached_property
    def values(self) -> dict[str, Floats]:
        """What to feed the circuit: the table's rows, and the inputs and targets that --set names."""
        circuit = self.circuit
        values = {n: circuit.fit(n, value, rows=True) for n, value in self.settings.items() if n in circuit.sources}
        if self.table is not None and self.layout is not None:
            values |= self.layout.values(self.table)
        return values

    def emulator(self, **changes: Any) -> Emulator:
        chosen = {name: self._options.get(name) for name in ("cycles", "engine", "threads")}
        return Emulator(self.circuit, self.machine, **chosen | {"wrt": self.wrt, "seed": self.seed} | changes)

    def _named(self, option: str) -> dict[str, Any]:
        named: dict[str, Any] = {}
        for name, value in self._options.get(option) or ():
            if name in named:
                raise OptionError(f"--{option} gives '{name}' twice.")
            named[name] = value
        return named
