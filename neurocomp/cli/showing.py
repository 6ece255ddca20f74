"""``run --show``"""

import numpy as np

from neurocomp.arrays import Floats
from neurocomp.circuit.circuit import Role
from neurocomp.cli.inputs import Inputs
from neurocomp.language.elements import picker, split_index


class Probe:
    """A wire, or some elements of one. Reading it takes runs of its own, since asking for a μ may add automata."""

    def __init__(self, given: Inputs, name: str) -> None:
        self._given, circuit = given, given.circuit
        self._wire, index = (name, ()) if name in circuit.wires else split_index(name)
        self._picker = picker(self._wire, index, circuit.wire(self._wire).shape)

    def read(self, *, has_mu: bool) -> dict[str, Floats | None]:
        has_mu = has_mu and not self._given.circuit.holds_constant(self._wire)
        found = {"value": self._value(), "mu": self._mu() if has_mu else None}
        return {key: None if whole is None else np.asarray(whole)[self._picker] for key, whole in found.items()}

    def _value(self) -> Floats | None:
        given, name, values = self._given, self._wire, self._given.values
        if name in given.circuit.names(Role.PARAM) and name not in values:
            # A parameter is the same in every row, so one row shows it.
            values = {source: rows[0] if given.has_rows(source) else rows for source, rows in values.items()}
        return given.emulator(cycles="forward", wrt=None, watch=name).run(values).wires.get(name)

    def _mu(self) -> Floats:
        given = self._given
        emulator = given.emulator(cycles="backward", wrt=self._wire)
        return emulator.run(given.values, decay=given.decay).gradient[self._wire]
