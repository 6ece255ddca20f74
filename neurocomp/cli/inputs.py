"""From the shared options to a circuit, a machine and values."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from neurocomp.api.loading import load_with
from neurocomp.api.readers import model_in, source_values, with_single_rows
from neurocomp.arrays import Floats
from neurocomp.circuit.circuit import Circuit, Role
from neurocomp.engines.emulator import Emulator
from neurocomp.errors import OptionError
from neurocomp.hardware.machine import Machine
from neurocomp.views.terminal import warn

if TYPE_CHECKING:
    from neurocomp.api.data import Intake
    from neurocomp.files.model.model import Model
    from neurocomp.files.tables.layout import Layout
    from neurocomp.files.tables.table import Table


class Inputs:
    """Each part is made when first asked for. An option that the command lacks counts as not given."""

    def __init__(self, args: Namespace, also_read: Iterable[os.PathLike[str]] = ()) -> None:
        self._options: dict[str, Any] = vars(args)
        self.wrt: list[str] | None = self._options.get("wrt") or None
        self.along = self._named("along") or None
        self.decay: float = self._options.get("decay") or 0.0
        self.settings = self._named("set")
        self.table_options: dict[str, Any] = {
            "target": self._options.get("target") or (),
            "ignore": self._options.get("ignore") or (),
            "columns": self._named("column"),
        }
        for option in ("target", "ignore", "column"):
            if self._options.get(option) and self._options.get("data") is None:
                raise OptionError(f"--{option} picks a column of a table, but there is no --data.")
        self._protect_inputs(also_read)

    @cached_property
    def model(self) -> Model | None:
        return model_in(self._options.get("circuit"))

    @property
    def seed(self) -> int:
        chosen: int | None = self._options.get("seed")
        return chosen if chosen is not None else self.model.seed if self.model else 0

    @property
    def circuit(self) -> Circuit:
        """With --weights in it, and with the values of --set that are for one row."""
        return self._loaded[0]

    @cached_property
    def machine(self) -> Machine:
        machine = self.model.machine if self.model else Machine()
        if self._options.get("machine") is not None:
            machine = Machine.load(self._options["machine"])
        return machine if self._options.get("format") is None else machine.changed(format=self._options["format"])

    @cached_property
    def table(self) -> Table | None:
        if self._options.get("data") is None:
            return None
        from neurocomp.files.tables.reading import read_table

        return read_table(self._options["data"])

    @cached_property
    def intake(self) -> Intake | None:
        if self.table is None:
            return None
        from neurocomp.api.data import Intake

        intake = Intake(self.table, self.model or self.circuit, **self.table_options, given=self._loaded[1])
        warn(intake.layout.describe(), label="")
        return intake

    @property
    def layout(self) -> Layout | None:
        return self.intake.layout if self.intake else None

    @cached_property
    def values(self) -> dict[str, Floats]:
        """What to feed the circuit: the table's rows, and what --set gives to inputs and targets, or for many rows."""
        values = self._loaded[1]
        return values | self.intake.values if self.intake else values

    @property
    def rows(self) -> int:
        return next((len(value) for name, value in self.values.items() if self.has_rows(name)), 1)

    def has_rows(self, source: str) -> bool:
        return self.values[source].shape != self.circuit.sources[source].shape

    def emulator(self, **changes: Any) -> Emulator:
        chosen: dict[str, Any] = {name: self._options.get(name) for name in ("cycles", "engine", "threads")}
        return Emulator(
            self._without_stale_targets(), self.machine, **{**chosen, "wrt": self.wrt, "seed": self.seed, **changes}
        )

    @cached_property
    def _loaded(self) -> tuple[Circuit, dict[str, Floats]]:
        """The circuit, and what --set feeds it."""
        source = self.model.circuit if self.model else self._options["circuit"]
        circuit, rest = load_with(source, self.settings, seed=self.seed, loss=self._options.get("loss"))
        if (path := self._options.get("weights")) is not None:
            from neurocomp.files.weights import read_weights, with_weights

            circuit = with_weights(circuit, read_weights(path), f"'{path}'")
        return with_single_rows(circuit, source_values(circuit, rest, self.model))

    def _without_stale_targets(self) -> Circuit:
        """The targets that a model of a table holds say nothing about inputs that --set gives it."""
        circuit = self.circuit
        if not (self.model and self.model.layout and self.values):
            return circuit
        stale = {name: circuit.sources[name]._replace(has_value=False) for name in circuit.names(Role.TARGET)}
        return replace(circuit, sources={**circuit.sources, **stale})

    def _protect_inputs(self, also_read: Iterable[os.PathLike[str]]) -> None:
        """No result may be written over the table, the machine or the circuit's file. Weights may be updated."""
        written, read = (
            [path for path in map(self._options.get, names) if isinstance(path, str) and os.path.isfile(path)]
            for names in (("output", "vcd", "plot"), ("circuit", "data", "machine"))
        )
        read += map(os.fspath, filter(os.path.isfile, also_read))
        for path in written:
            if any(os.path.samefile(path, source) for source in read):
                raise OptionError(f"The result would replace '{path}', which this command reads. Choose another name.")

    def _named(self, option: str) -> dict[str, Any]:
        named: dict[str, Any] = {}
        for name, value in self._options.get(option) or ():
            if name in named:
                raise OptionError(f"--{option} gives '{name}' twice.")
            named[name] = value
        return named
