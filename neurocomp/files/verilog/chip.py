"""The chip's top module: the gate, the weights, the cycles and the page summators."""

from collections.abc import Iterator

from neurocomp.circuit.circuit import cycle_name
from neurocomp.circuit.graph import FIRING_KINDS
from neurocomp.errors import CircuitError
from neurocomp.files.verilog.converters import Converters
from neurocomp.files.verilog.datapath import Datapath, Supply
from neurocomp.files.verilog.learning import add_learning_weights, add_update
from neurocomp.files.verilog.module import CLOCK, Module, span
from neurocomp.files.verilog.names import quoted
from neurocomp.files.verilog.plan import DERIVATIVES, Plan, done
from neurocomp.files.verilog.ports import ports_of
from neurocomp.files.verilog.wiring import FixedWiring, MailboxWiring

_PREFIXES = ("f", "b", "bb")
"""Of the signals in each cycle."""


class Chip:
    def __init__(self, plan: Plan, converters: Converters) -> None:
        self._plan = plan
        if not plan.ticks["forward"]:
            raise CircuitError("The circuit has no automaton that takes a tick, so there is no chip to export.")
        # A table that is too large is refused before the long netlist is begun.
        for bank in plan.circuit.graph.banks:
            if bank.converter:
                converters.part(bank.converter)
        self.module = module = Module(plan.name, "chip", ports_of(plan))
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
            add_update(module, plan, self._sums["gradient"], converters)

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
        if plan.learns:
            values = add_learning_weights(module, plan)
        else:
            module.statement(f"(* mem2reg *) reg {span(plan.format.bits)}weights [0:{plan.weight_count - 1}];")
            module.statement("always @(posedge clk) if (load) weights[address] <= load_weight;")
            values = [f"weights[{address}]" for address in range(plan.weight_count)]
        return {
            automaton: Supply(values[address])
            for name in plan.addresses
            for address, automaton in plan.addressed(name, plan.circuit.sources[name].automata.ravel().tolist())
        }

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
            for address, (valid, value) in plan.addressed(name, self._rows.on_arrival(wires)):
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
                for address, automaton in plan.addressed(name, automata.tolist()):
                    total, width = self._sums["gradient"][address], {"EXACT_BITS": plan.sum_bits}
                    rounded = self.module.result("round", f"{total}_fed", plan.format.bits, {"exact": total}, width)
                    supplies[automaton] = Supply(rounded)
        return supplies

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
