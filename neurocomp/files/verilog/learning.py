"""What a chip that learns has besides: weights that change, and the update cycle."""

from collections.abc import Iterator, Mapping

from neurocomp.circuit import update
from neurocomp.files.verilog.converters import Converters
from neurocomp.files.verilog.datapath import Datapath, Supply
from neurocomp.files.verilog.module import Module, span
from neurocomp.files.verilog.names import stem
from neurocomp.files.verilog.plan import Plan
from neurocomp.files.verilog.wiring import FixedWiring


def add_learning_weights(module: Module, plan: Plan) -> list[str]:
    """Returns each weight as the other cycles read it."""
    for array in ("weights", "new_weights"):
        module.statement(f"wire {span(plan.weight_format.bits)}{array} [0:{plan.weight_count - 1}];")
    module.statement("assign weight = weights[address];")
    values = []
    for address in range(plan.weight_count):
        value = module.declare(f"weight_{address}", plan.format.bits)
        inputs = {
            "clk": "clk",
            "load": f"load && address == {plan.address_bits}'d{address}",
            "loaded": "load_weight",
            "update": "update_done",
            "updated": f"new_weights[{address}]",
        }
        module.instance("weight", value, inputs, {"wide": f"weights[{address}]", "y": value})
        values.append(value)
    return values


def add_update(module: Module, plan: Plan, gradient: Mapping[int, str], converters: Converters) -> None:
    """`gradient` has the page summator of each address."""
    assert plan.rule
    circuit, bits = plan.update.circuit, plan.weight_format.bits

    def sources(param: str, source: str) -> Iterator[tuple[int, int]]:
        return plan.addressed(param, circuit.sources[source].automata.ravel().tolist())

    module.comment("The update cycle", heading=True)
    supplies = {int(circuit.sources[knob].automata): Supply(stem(knob)) for knob in plan.rule.values}
    velocities: dict[int, str] = {}
    for param in plan.addresses:
        for address, automaton in sources(param, param):
            supplies[automaton] = Supply(f"weights[{address}]")
        for address, automaton in sources(param, update.gradient_of(param)):
            inputs = {"total": gradient[address], "rows": "page_rows"}
            supplies[automaton] = Supply(module.result("mean", f"mean_gradient_{address}", bits, inputs))
        if plan.rule.momentum:
            for address, automaton in sources(param, update.velocity_of(param)):
                velocities[address] = module.declare(f"velocity_{address}", bits, "reg")
                supplies[automaton] = Supply(velocities[address])

    wiring = FixedWiring(module, bits, in_flight=1)
    datapath = Datapath(module, circuit, plan.update.machine, wiring, converters, states_format=True)
    datapath.add_cycle(0, "u", "page_done", "update_done", supplies)

    def results(param: str, source: str) -> Iterator[tuple[int, str]]:
        return plan.addressed(param, datapath.at_end(circuit.wires[update.new(source)], 0))

    for param in plan.addresses:
        for address, weight in results(param, param):
            module.statement(f"assign new_weights[{address}] = {weight};")
        if plan.rule.momentum:
            for address, velocity in results(param, update.velocity_of(param)):
                change = f"{velocities[address]} <= rst ? 0 : {velocity};"
                module.statement(f"always @(posedge clk) if (rst || update_done) {change}")
