"""The chip's top module: the gate, the weights, the cycles, the page summators and the update."""

from collections.abc import Iterator

from neurocomp.arrays import Indices
from neurocomp.circuit import update
from neurocomp.circuit.circuit import Circuit, cycle_name
from neurocomp.circuit.graph import FIRING_KINDS
from neurocomp.errors import CircuitError
from neurocomp.files.verilog.converters import Converters
from neurocomp.files.verilog.datapath import Datapath, Supply
from neurocomp.files.verilog.module import CLOCK, Module, span
from neurocomp.files.verilog.names import quoted
from neurocomp.files.verilog.plan import DERIVATIVES, Plan, done
from neurocomp.files.verilog.wiring import FixedWiring, MailboxWiring

_PREFIXES = ("f", "b", "bb")
"""Of the signals in each cycle. The update's is ``u``."""
_KNOBS = {"rate": update.RATE, "momentum": update.MOMENTUM, "decay": update.DECAY}


class Chip:
    def __init__(self, plan: Plan, converters: Converters) -> None:
        self._plan, self._converters = plan, converters
        if not plan.ticks["forward"]:
            raise CircuitError("The circuit has no automaton that takes a tick, so there is no chip to export.")
        # A table that is too large is refused before the long netlist is begun.
        for bank in plan.circuit.graph.banks:
            if bank.converter:
                converters.part(bank.converter)
        self.module = module = Module(plan.name, "chip", plan.ports)
        module.description = list(self._description())
        wiring = MailboxWiring if self._rows_queue() else FixedWiring
        skipping = "skipping" if plan.has_two_passes else ""
        self._rows = Datapath(
            module, plan.circuit, plan.machine, wiring(module, plan.format.bits, plan.in_flight, skipping), converters
        )
        self._sums: dict[str, dict[int, str]] = {}
        """port -> address -> the page summator's output"""

        begins = self._add_gate()
        supplies = self._add_weights() | self._inputs()
        for cycle in plan.cycles:
            module.comment(f"The {cycle_name(cycle).replace('_', '-')} cycle", heading=True)
            if cycle == 2 and plan.has_two_passes:
                supplies |= self._page_gradient()
            self._rows.add_cycle(cycle, _PREFIXES[cycle], begins[cycle], done(cycle), supplies)
            self._add_results(cycle)
        if plan.learns:
            self._add_update()

    def _rows_queue(self) -> bool:
        """Whether a row might find a unit still busy with the row before it."""
        plan = self._plan
        kinds = [kind for kind in FIRING_KINDS if any(counts[kind.word] for counts in plan.circuit.counts.values())]
        shortest_row = plan.ticks["forward"] + plan.ticks.get("backward", 0)
        gap = shortest_row if plan.in_flight == 1 else 1
        return plan.page > 1 and any(plan.machine.units_for(kind).interval > gap for kind in kinds)

    def _add_gate(self) -> list[str]:
        """Returns the signal that begins each cycle."""
        plan, module = self._plan, self.module
        module.comment("The gate", heading=True)
        enter, page_rows = module.declare("enter"), module.declare("page_rows", plan.page.bit_length())
        *begins, leave = enter, *map(done, plan.cycles)
        if plan.has_two_passes:
            module.register("first_pass", 0, "row_pass[0]", enter)
            module.register("second_pass", 0, "row_pass[1]", enter)
            module.wire("skipping", 0, "backward_done && !second_pass")
            begins[2] = module.wire("back_back_begins", 0, "backward_done && second_pass")
            leave = f"{leave} || skipping"
        reopen = "update_done" if plan.learns else "page_done"
        inputs = {**CLOCK, "row_valid": "row_valid", "row_last": "row_last", "leave": leave, "reopen": reopen}
        outputs = {"row_ready": "row_ready", "enter": enter, "page_done": "page_done", "page_rows": page_rows}
        module.instance("gate", "gate", inputs, outputs)
        return begins

    def _add_weights(self) -> dict[int, Supply]:
        plan, module = self._plan, self.module
        if not plan.weight_count:
            return {}
        module.comment("The weights", heading=True)
        words, places = span(plan.weight_format.bits), f"[0:{plan.weight_count - 1}]"
        if plan.learns:
            module.statement(f"wire {words}weights {places};")
            module.statement(f"wire {words}new_weights {places};")
            module.statement("assign weight = weights[address];")
            values = [self._learning_weight(address) for address in range(plan.weight_count)]
        else:
            module.statement(f"(* mem2reg *) reg {words}weights {places};")
            module.statement("always @(posedge clk) if (load) weights[address] <= load_weight;")
            values = [f"weights[{address}]" for address in range(plan.weight_count)]
        return {
            automaton: Supply(values[address])
            for name, addresses in plan.addresses.items()
            for automaton, address in _pairs(plan.circuit, name, addresses)
        }

    def _learning_weight(self, address: int) -> str:
        plan = self._plan
        value = self.module.declare(f"weight_{address}", plan.format.bits)
        inputs = {
            "clk": "clk",
            "load": f"load && address == {plan.address_bits}'d{address}",
            "loaded": "load_weight",
            "update": "update_done",
            "updated": f"new_weights[{address}]",
        }
        self.module.instance("weight", value, inputs, {"wide": f"weights[{address}]", "y": value})
        return value

    def _inputs(self) -> dict[int, Supply]:
        plan, bits = self._plan, self._plan.format.bits
        supplies = {}
        for name, port in plan.inputs.items():
            for index, automaton in enumerate(plan.circuit.sources[name].automata.ravel().tolist()):
                supplies[automaton] = Supply(f"{port}[{index * bits} +: {bits}]", steady=False)
        return supplies

    def _add_results(self, cycle: int) -> None:
        plan, module = self._plan, self.module
        for result in plan.row_results:
            if result.cycle == cycle:
                values = self._rows.at_end(result.wires, cycle)
                module.statement(f"assign {result.port} = {{{', '.join(reversed(values))}}};")
        if cycle == 0 and plan.circuit.objective:
            (value,) = self._rows.at_end(plan.circuit.wires[plan.circuit.objective], cycle)
            module.statement(f"assign loss = {self._page_summator('page_loss', done(cycle), value)};")
        if cycle and DERIVATIVES[cycle - 1] in plan.page_sums:
            self._add_page_sums(DERIVATIVES[cycle - 1])

    def _add_page_sums(self, port: str) -> None:
        plan, module = self._plan, self.module
        module.comment("The page summators")
        # The second pass finds the same gradient again, while back-back is reading the first one's sum.
        only_if = " && first_pass" if plan.has_two_passes and port == "gradient" else ""
        sums = self._sums[port] = {}
        for name, wires in plan.page_sums[port].items():
            addresses = plan.addresses[name].ravel().tolist()
            for address, (valid, value) in zip(addresses, self._rows.on_arrival(wires), strict=True):
                sums[address] = self._page_summator(f"page_{port}_{address}", valid + only_if, value)
        module.statement(f"wire {span(plan.sum_bits)}{port}s [0:{plan.weight_count - 1}];")
        for address in range(plan.weight_count):
            module.statement(f"assign {port}s[{address}] = {sums.get(address, 0)};")
        module.statement(f"assign {port} = {port}s[address];")

    def _page_summator(self, name: str, put: str, value: str) -> str:
        inputs = {**CLOCK, "put": put, "a": value, "page_done": "page_done"}
        return self.module.result("page_summator", name, self._plan.sum_bits, inputs)

    def _page_gradient(self) -> dict[int, Supply]:
        """For the sources that feed back-back a param's gradient: the page's sum, rounded once."""
        plan, supplies = self._plan, {}
        for name, automata in plan.back_back_sources.items():
            if name in plan.addresses:
                for automaton, address in zip(automata.tolist(), plan.addresses[name].ravel().tolist(), strict=True):
                    total, width = self._sums["gradient"][address], {"EXACT_BITS": plan.sum_bits}
                    rounded = self.module.result("round", f"{total}_fed", plan.format.bits, {"exact": total}, width)
                    supplies[automaton] = Supply(rounded)
        return supplies

    def _add_update(self) -> None:
        plan, module, circuit = self._plan, self.module, self._plan.update
        bits = plan.weight_format.bits
        module.comment("The update cycle", heading=True)
        supplies = {int(circuit.sources[_KNOBS[knob]].automata): Supply(knob) for knob in plan.knobs}
        velocities: dict[int, str] = {}
        for name, addresses in plan.addresses.items():
            for automaton, address in _pairs(circuit, name, addresses):
                supplies[automaton] = Supply(f"weights[{address}]")
            for automaton, address in _pairs(circuit, update.gradient_of(name), addresses):
                inputs = {"total": self._sums["gradient"][address], "rows": "page_rows"}
                supplies[automaton] = Supply(module.result("mean", f"mean_gradient_{address}", bits, inputs))
            if "momentum" in plan.knobs:
                for automaton, address in _pairs(circuit, update.velocity_of(name), addresses):
                    velocities[address] = module.declare(f"velocity_{address}", bits, "reg")
                    supplies[automaton] = Supply(velocities[address])

        wiring = FixedWiring(module, bits, in_flight=1)
        datapath = Datapath(module, circuit, plan.update_machine, wiring, self._converters, states_format=True)
        datapath.add_cycle(0, "u", "page_done", "update_done", supplies)
        for name, addresses in plan.addresses.items():
            places = addresses.ravel().tolist()
            for address, value in zip(places, datapath.at_end(circuit.wires[update.new(name)], 0), strict=True):
                module.statement(f"assign new_weights[{address}] = {value};")
            if "momentum" in plan.knobs:
                steps = datapath.at_end(circuit.wires[update.new(update.velocity_of(name))], 0)
                for address, step in zip(places, steps, strict=True):
                    change = f"{velocities[address]} <= rst ? 0 : {step};"
                    module.statement(f"always @(posedge clk) if (rst || update_done) {change}")

    def _description(self) -> Iterator[str]:
        plan = self._plan
        yield f"The circuit {quoted(plan.circuit.name)} as a chip, written by neurocomp."
        yield ""
        yield f"Numbers are {plan.format.name}: two's complement, in steps of 2 ** -{plan.format.fraction_bits}."
        yield "An array has its first element in the lowest bits, and its last index runs fastest."
        if plan.weight_format != plan.format:
            yield f"The weights and the update cycle are in {plan.weight_format.name}."
        for name, ticks in plan.ticks.items():
            yield f"Ticks of the {name.replace('_', '-')} cycle: {ticks}."
        yield f"Rows in flight: up to {plan.in_flight}. Rows in a page: up to {plan.page}."
        for name, addresses in plan.addresses.items():
            yield f"Addresses {addresses.min()} to {addresses.max()}: {quoted(name)} {list(addresses.shape) or ''}"


def _pairs(circuit: Circuit, source: str, addresses: Indices) -> Iterator[tuple[int, int]]:
    """(automaton, address) for each element of a source that has the shape of a param."""
    return zip(circuit.sources[source].automata.ravel().tolist(), addresses.ravel().tolist(), strict=True)
