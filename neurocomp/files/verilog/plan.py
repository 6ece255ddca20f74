"""What a chip is to do, and the ports through which it does so."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats, Indices
from neurocomp.circuit import update
from neurocomp.circuit.circuit import Circuit, Role, cycle_name
from neurocomp.circuit.graph import Kind, Wires
from neurocomp.engines.timing import Timing
from neurocomp.engines.updating import Rule
from neurocomp.files.verilog.codes import held
from neurocomp.files.verilog.module import Port
from neurocomp.files.verilog.names import Names, quoted, stem
from neurocomp.hardware.formats import FixedFormat
from neurocomp.hardware.machine import Machine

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
    def update_machine(self) -> Machine:
        return self.machine.changed(format=self.machine.weight_format or self.machine.format, weight_format=None)

    @cached_property
    def weight_format(self) -> FixedFormat:
        number_format = self.update_machine.number_format if self.learns else self.format
        assert isinstance(number_format, FixedFormat)
        return number_format

    @property
    def sum_bits(self) -> int:
        return self.format.bits + self.page.bit_length()

    @cached_property
    def ticks(self) -> dict[str, int]:
        """Of each cycle, for one row alone."""
        ticks = dict(zip(self.circuit.cycle_names, Timing(self.circuit, self.machine).cycle_ticks(), strict=True))
        return ticks | ({"update": Timing(self.update, self.update_machine).total_ticks(1)} if self.learns else {})

    @cached_property
    def update(self) -> Circuit:
        shapes = {name: places.shape for name, places in self.addresses.items()}
        return update.update_circuit(shapes, momentum="momentum" in self.knobs, decay="decay" in self.knobs)

    @cached_property
    def knobs(self) -> dict[str, float]:
        """The ports that steer learning, with their values in the testbench."""
        numbers = self.rule._asdict() if self.rule else {}
        return {port: number for port, number in numbers.items() if number or port == "rate"}

    @cached_property
    def addresses(self) -> dict[str, Indices]:
        """Of each param's elements."""
        addresses, start = {}, 0
        for name in self.circuit.names(Role.PARAM):
            automata = self.circuit.sources[name].automata
            addresses[name] = np.arange(start, start + automata.size).reshape(automata.shape)
            start += automata.size
        return addresses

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
        return results

    @cached_property
    def page_sums(self) -> dict[str, dict[str, Wires]]:
        """port -> param -> the derivative that is added up over a page. In the order of the cycles."""
        sums = {
            port: {name: wires for name, wires in dual.derivatives.items() if name in self.addresses}
            for port, dual in zip(DERIVATIVES, self.circuit.duals, strict=False)
        }
        return {port: derivatives for port, derivatives in sums.items() if derivatives}

    @cached_property
    def ports(self) -> list[Port]:
        return [
            Port("input", "clk", 0, "one tick with each rising edge"),
            Port("input", "rst", 0, "high for a tick, empties the chip; the weights stay"),
            *self._row_ports(),
            *self._page_ports(),
            *self._weight_ports(),
        ]

    def _row_ports(self) -> list[Port]:
        bits, sources = self.format.bits, self.circuit.sources
        ports = [
            Port("input", "row_valid", 0, "a row is offered"),
            Port("output", "row_ready", 0, "it enters in this tick"),
            Port("input", "row_last", 0, "it is the last of its page"),
        ]
        if self.has_two_passes:
            ports.append(Port("input", "row_pass", 2, "1: sums the gradient; 2: back-back, fed that sum; 3: both"))
        for name, port in self.inputs.items():
            ports.append(Port("input", port, bits * sources[name].automata.size, _array(name, sources[name].automata)))
        for cycle in self.cycles:
            ports.append(Port("output", done(cycle), 0, "a row ends this cycle"))
            ports += (
                Port("output", each.port, bits * each.wires.automata.size, _array(each.name, each.wires.automata))
                for each in self.row_results
                if each.cycle == cycle
            )
        return ports

    def _page_ports(self) -> list[Port]:
        ports = [Port("output", "page_done", 0, "the page's last row leaves, and its sums are complete")]
        if self.circuit.objective:
            ports.append(Port("output", "loss", self.sum_bits, f"the page's sum of {quoted(self.circuit.objective)}"))
        return ports + [
            Port("output", port, self.sum_bits, "the page's sum, at the address") for port in self.page_sums
        ]

    def _weight_ports(self) -> list[Port]:
        if not self.weight_count:
            return []
        bits = self.weight_format.bits
        ports = [
            Port("input", "address", self.address_bits, "of a weight"),
            Port("input", "load", 0, "stores a weight at the address; only between pages"),
            Port("input", "load_weight", bits, "the weight to store"),
        ]
        if self.learns:
            ports += [
                Port("output", "weight", bits, "the weight at the address"),
                *(Port("input", knob, bits, "steady from page_done to update_done") for knob in self.knobs),
                Port("output", "update_done", 0, "the weights have changed"),
            ]
        return ports


def done(cycle: int) -> str:
    return f"{cycle_name(cycle)}_done"


def _array(name: str, elements: Indices) -> str:
    return f"{quoted(name)} {list(elements.shape) or ''}".rstrip()
