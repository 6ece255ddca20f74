"""The ports of a chip's top module."""

from neurocomp.arrays import Indices
from neurocomp.files.verilog.module import Port
from neurocomp.files.verilog.names import quoted
from neurocomp.files.verilog.plan import Plan, done


def ports_of(plan: Plan) -> list[Port]:
    return [
        Port("input", "clk", 0, "one tick with each rising edge"),
        Port("input", "rst", 0, "high for a tick, empties the chip; the weights stay"),
        *_row_ports(plan),
        *_page_ports(plan),
        *_weight_ports(plan),
    ]


def _row_ports(plan: Plan) -> list[Port]:
    bits, sources = plan.format.bits, plan.circuit.sources
    ports = [
        Port("input", "row_valid", 0, "a row is offered"),
        Port("output", "row_ready", 0, "it enters in this tick"),
        Port("input", "row_last", 0, "it is the last of its page"),
    ]
    if plan.has_two_passes:
        ports.append(Port("input", "row_pass", 2, "1: sums the gradient; 2: back-back, fed that sum; 3: both"))
    for name, port in plan.inputs.items():
        ports.append(Port("input", port, bits * sources[name].automata.size, _array(name, sources[name].automata)))
    for cycle in plan.cycles:
        ports.append(Port("output", done(cycle), 0, "a row ends this cycle"))
        ports += (
            Port("output", each.port, bits * each.wires.automata.size, _array(each.name, each.wires.automata))
            for each in plan.row_results
            if each.cycle == cycle
        )
    return ports


def _page_ports(plan: Plan) -> list[Port]:
    ports = [Port("output", "page_done", 0, "the page's last row leaves, and its sums are complete")]
    if plan.circuit.objective:
        ports.append(Port("output", "loss", plan.sum_bits, f"the page's sum of {quoted(plan.circuit.objective)}"))
    return ports + [Port("output", port, plan.sum_bits, "the page's sum, at the address") for port in plan.page_sums]


def _weight_ports(plan: Plan) -> list[Port]:
    if not plan.weight_count:
        return []
    bits = plan.weight_format.bits
    ports = [
        Port("input", "address", plan.address_bits, "of a weight"),
        Port("input", "load", 0, "stores a weight at the address; only between pages"),
        Port("input", "load_weight", bits, "the weight to store"),
    ]
    if plan.learns:
        ports += [
            Port("output", "weight", bits, "the weight at the address"),
            *(Port("input", knob, bits, "steady from page_done to update_done") for knob in plan.knobs),
            Port("output", "update_done", 0, "the weights have changed"),
        ]
    return ports


def _array(name: str, elements: Indices) -> str:
    return f"{quoted(name)} {list(elements.shape) or ''}".rstrip()
