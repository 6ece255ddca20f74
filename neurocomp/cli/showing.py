"""``run --show``"""

import numpy as np

from neurocomp.arrays import Floats
from neurocomp.circuit.circuit import Circuit, Role
from neurocomp.circuit.graph import Kind
from neurocomp.cli.inputs import Inputs
from neurocomp.language.elements import require_inside, split_index


class Probe:
    """A wire, or some elements of one. Reading it takes runs of its own, since asking for a μ may add automata."""

    def __init__(self, given: Inputs, name: str) -> None:
        self._given, circuit = given, given.circuit
        self._wire, self._index = (name, ()) if name in circuit.wires else split_index(name)
        self._shape = circuit.wire(self._wire).shape
        require_inside(self._wire, self._index, self._shape)

    def read(self, *, has_mu: bool) -> dict[str, Floats | None]:
        has_mu = has_mu and not _holds_constant(self._given.circuit, self._wire)
        return {"value": self._picked(self._value()), "mu": self._picked(self._mu()) if has_mu else None}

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

    def _picked(self, values: Floats | None) -> Floats | None:
        if values is None:
            return None
        rows = (slice(None),) * (values.ndim - len(self._shape))
        return np.asarray(values[*rows, *self._index])


def _holds_constant(circuit: Circuit, name: str) -> bool:
    """Each use of a constant is a source of its own, so no μ comes back to its name."""
    automata = circuit.wires[name].automata
    banks = np.unique(circuit.graph.bank_numbers[automata[circuit.graph.kinds[automata] == Kind.SOURCE]])
    return any(circuit.graph.banks[bank].name not in circuit.sources for bank in banks)
