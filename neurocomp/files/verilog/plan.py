"""What a chip is to do: its cycles, its formats, its weights and its results."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from neurocomp.arrays import Floats, Indices
from neurocomp.circuit.circuit import Circuit, Role, cycle_name
from neurocomp.circuit.graph import Kind, Wires
from neurocomp.engines.job import Task
from neurocomp.engines.timing import Timing
from neurocomp.engines.updating import Rule, update_task
from neurocomp.files.verilog.codes import held
from neurocomp.files.verilog.names import Names, stem
from neurocomp.hardware.formats import FixedFormat
from neurocomp.hardware.machine import Machine

T = TypeVar("T")

FIRST_PASS, SECOND_PASS = 1, 2
"""The bits of the port ``row_pass``. A page of one row needs only one pass, with both."""

DERIVATIVES = ("gradient", "back_back")
"""The ports for what each dual cycle gives."""


class RowResult(NamedTuple):
    """An array that the chip gives for each row, as one of its cycles ends."""

    port: str
    cycle: int
    name: str
    wires: Wires


@dataclass(frozen=True, eq=False)
class Plan:
    circuit: Circuit
    """With its duals, and fitted to the machine."""
    machine: Machine
    page: int
    """The most rows in a page."""
    rule: Rule | None = None
    """If the chip learns: the numbers with which its testbench runs it."""

    @cached_property
    def name(self) -> str:
        name = stem(self.circuit.name)
        return name if name[0].isalpha() else f"n{name}"

    @property
    def top(self) -> str:
        return f"{self.name}_chip"

    @property
    def learns(self) -> bool:
        return self.rule is not None

    @property
    def cycles(self) -> range:
        return range(len(self.circuit.duals) + 1)

    @property
    def has_two_passes(self) -> bool:
        """Whether back-back is fed the page's gradient."""
        return len(self.cycles) == 3 and self.page > 1 and not self.circuit.duals[1].feeds

    @property
    def in_flight(self) -> int:
        return min(self.machine.in_flight, self.page)

    @cached_property
    def format(self) -> FixedFormat:
        assert isinstance(self.machine.number_format, FixedFormat)
        return self.machine.number_format

    @cached_property
    def weight_format(self) -> FixedFormat:
        number_format = self.update.machine.number_format if self.learns else self.format
        assert isinstance(number_format, FixedFormat)
        return number_format

    @property
    def sum_bits(self) -> int:
        return self.format.bits + self.page.bit_length()

    @cached_property
    def ticks(self) -> dict[str, int]:
        """Of each cycle, for one row alone."""
        ticks = dict(zip(self.circuit.cycle_names, Timing(self.circuit, self.machine).cycle_ticks(), strict=True))
        if self.learns:
            ticks["update"] = Timing(self.update.circuit, self.update.machine).total_ticks(1)
        return ticks

    @cached_property
    def update(self) -> Task:
        assert self.rule
        return update_task({name: places.shape for name, places in self.addresses.items()}, self.machine, self.rule)

    @cached_property
    def knobs(self) -> dict[str, float]:
        """The ports that steer learning, with their values in the testbench."""
        return {stem(source): float(value) for source, value in self.rule.values.items()} if self.rule else {}

    @cached_property
    def addresses(self) -> dict[str, Indices]:
        """Of each param's elements."""
        addresses, start = {}, 0
        for name in self.circuit.names(Role.PARAM):
            automata = self.circuit.sources[name].automata
            addresses[name] = np.arange(start, start + automata.size).reshape(automata.shape)
            start += automata.size
        return addresses

    def addressed(self, param: str, elements: Iterable[T]) -> Iterator[tuple[int, T]]:
        """Something for each element of a param, behind that element's address."""
        return zip(self.addresses[param].ravel().tolist(), elements, strict=True)

    @cached_property
    def weight_count(self) -> int:
        return sum(places.size for places in self.addresses.values())

    @property
    def address_bits(self) -> int:
        return max(self.weight_count - 1, 1).bit_length()

    @cached_property
    def weights(self) -> dict[str, Floats]:
        """As the chip holds them."""
        # Learning starts from the nearest weights, however the machine rounds.
        number_format = replace(self.weight_format, rounding="even") if self.learns else self.format
        return {name: held(self.circuit.value(name), number_format) for name in self.addresses}

    @cached_property
    def back_back_sources(self) -> dict[str, Indices]:
        """The automata through which each part of the gradient enters back-back."""
        graph, gradient = self.circuit.graph, self.circuit.duals[0].derivatives
        sources = np.flatnonzero((graph.kinds == Kind.SOURCE) & (graph.cycles == 2) & (graph.fan_ins > 0))
        ends = np.cumsum([wires.automata.size for wires in gradient.values()])
        return dict(zip(gradient, np.split(sources, ends[:-1]), strict=True))

    @cached_property
    def inputs(self) -> dict[str, str]:
        """The port of each source that takes a value with every row."""
        names = Names()
        return {name: names.claim(f"in_{stem(name)}") for name in self.circuit.sources if name not in self.addresses}

    @cached_property
    def row_results(self) -> list[RowResult]:
        names, circuit = Names(), self.circuit
        results = [RowResult(names.claim(f"out_{stem(n)}"), 0, n, circuit.wires[n]) for n in circuit.outputs]
        for order, dual in enumerate(circuit.duals):
            results += (
                RowResult(names.claim(f"{DERIVATIVES[order]}_of_{stem(name)}"), order + 1, name, wires)
                for name, wires in dual.derivatives.items()
                if name not in self.addresses
            )
        return [result for result in results if result.wires.automata.size]

    @cached_property
    def page_sums(self) -> dict[str, dict[str, Wires]]:
        """port -> param -> the derivative that is added up over a page."""
        sums = {
            port: {name: wires for name, wires in dual.derivatives.items() if name in self.addresses}
            for port, dual in zip(DERIVATIVES, self.circuit.duals, strict=False)
        }
        return {port: derivatives for port, derivatives in sums.items() if derivatives}


def done(cycle: int) -> str:
    return f"{cycle_name(cycle)}_done"
