"""A graph under construction."""

from collections.abc import Callable, Sequence

import numpy as np

from neurocomp import limits
from neurocomp.arrays import Floats, Indices, ranges, runs_of
from neurocomp.circuit.graph import NONE, Bank, Graph, Wires

NO_WIRES = Wires.of(np.empty(0, np.int32))


class Draft:
    """Collects banks. They may be added in any order, if `sorted` is then told the right one."""

    def __init__(self, base: Graph | None = None) -> None:
        self.banks: list[Bank] = []
        self.size = 0
        self._port_count = 0
        self._parts: list[tuple[Indices, Indices, Indices, Floats, Indices, Indices]] = []
        if base is None:
            self.add([], 0, NO_WIRES)
        else:
            self.add(
                base.banks, base.fan_ins, Wires(base.writers, base.signs), base.positions, base.origins, base.values
            )

    def reserve(self, automata: int, ports: int = 0) -> None:
        """Refuses an addition that would pass the limits, before its arrays are made."""
        limits.require_within(self.size + automata, limits.AUTOMATA, "automata")
        limits.require_within(self._port_count + ports, limits.WIRES, "wires")

    def add(
        self,
        banks: Sequence[Bank],
        fan_ins: Indices | int,
        operands: Wires,
        positions: Indices | None = None,
        origins: Indices | None = None,
        values: Floats | None = None,
    ) -> Indices:
        """Appends banks, with their automata's operands in port order, and returns the automata's numbers."""
        count = sum(bank.size for bank in banks)
        self.reserve(count, operands.automata.size)
        limits.require_within(len(self.banks) + len(banks), limits.BANKS, "banks")
        self._parts.append(
            (
                np.full(count, fan_ins) if isinstance(fan_ins, int) else fan_ins,
                np.arange(count) if positions is None else positions,
                np.full(count, NONE) if origins is None else origins,
                np.zeros(count) if values is None else values,
                operands.automata.ravel(),
                operands.signs.ravel(),
            )
        )
        self.banks += banks
        self.size += count
        self._port_count += operands.automata.size
        return np.arange(self.size - count, self.size)

    def add_for(
        self,
        base: Graph,
        models: Indices,
        describe: Callable[[Bank, int], Bank],
        fan_ins: Indices | int,
        operands: Wires,
        origins: Indices | None = None,
    ) -> Indices:
        """Appends one automaton for each of the sorted `models`, in banks that follow theirs.

        `describe` makes a new bank from a model bank and a size. Returns the number of each new bank's model.
        """
        starts, sizes = runs_of(base.bank_numbers[models])
        numbers: Indices = base.bank_numbers[models[starts]]
        banks = [describe(base.banks[bank], size) for bank, size in zip(numbers.tolist(), sizes.tolist(), strict=True)]
        self.add(banks, fan_ins, operands, base.positions[models], origins)
        return numbers

    def graph(self) -> Graph:
        types = (np.int32, np.int32, np.int32, np.float64, np.int32, np.int8)
        columns = zip(*self._parts, strict=True)
        fan_ins, positions, origins, values, writers, signs = (
            np.concatenate(column, dtype=dtype) for column, dtype in zip(columns, types, strict=True)
        )
        self._parts = [(fan_ins, positions, origins, values, writers, signs)]
        return Graph(tuple(self.banks), fan_ins, positions, origins, values, writers, signs)

    def sorted(self, ranks: Indices) -> tuple[Graph, Indices]:
        """The graph with its banks in order of rank (ties as added), and each automaton's number in it."""
        graph = self.graph()
        bank_order = np.argsort(ranks, kind="stable")
        order = ranges(graph.bank_starts[bank_order], np.diff(graph.bank_starts)[bank_order])
        # One more entry, so that NONE stays NONE.
        new_numbers = np.full(len(graph) + 1, NONE, np.int32)
        new_numbers[order] = np.arange(len(graph))
        ports = graph.ports_of(order)
        return Graph(
            tuple(graph.banks[bank] for bank in bank_order.tolist()),
            graph.fan_ins[order],
            graph.positions[order],
            new_numbers[graph.origins[order]],
            graph.values[order],
            new_numbers[graph.writers[ports]],
            graph.signs[ports],
        ), new_numbers
