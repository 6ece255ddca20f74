"""The testbench: ``modules/tb.v``, filled in with one chip's ports."""

import re
from collections.abc import Iterable, Iterator

from neurocomp.files.verilog.codes import encode, literal
from neurocomp.files.verilog.library import source
from neurocomp.files.verilog.module import connections, folded, span
from neurocomp.files.verilog.plan import Plan, done
from neurocomp.files.verilog.ports import ports_of
from neurocomp.files.verilog.script import ENTRY

_BLANK = re.compile(r"^@(\w+)@\n|@(\w+)@", re.MULTILINE)


def testbench(plan: Plan) -> str:
    signals = [ENTRY, *map(done, plan.cycles), "page_done", *["update_done"] * plan.learns]
    inputs = list(plan.inputs.values())
    fields = ["row_last", *["row_pass"] * plan.has_two_passes, *inputs]
    blanks = {
        "BITS": str(plan.format.bits),
        "ROW_FIELDS": ", ".join(fields),
        "ROW_LENGTH": str(sum(plan.circuit.sources[name].automata.size for name in plan.inputs)),
        "SIGNAL_COUNT": str(len(signals)),
        "SIGNALS": ", ".join(reversed(signals)),
        "PORTS": _block(1, _ports(plan)),
        "READ_PASS": _block(4, ["read_number;", "row_pass = number;"] * plan.has_two_passes),
        "SET_INPUTS": _block(4, [f"{{{', '.join(reversed(inputs))}}} = row;"] * bool(inputs)),
        "CHECKS": _block(5, _checks(plan, signals)),
        "FORBIDDEN": _block(3, (f'forbid_signal({number}, "{name}");' for number, name in enumerate(signals))),
        "LOAD": _block(2, _loading(plan)),
    }
    return _BLANK.sub(lambda blank: blanks[blank[1] or blank[2]], source("tb"))


def _block(depth: int, lines: Iterable[str]) -> str:
    return "".join(folded(line, "    " * depth) + "\n" for line in lines)


def _ports(plan: Plan) -> Iterator[str]:
    bits = plan.weight_format.bits
    settings = {knob: literal(int(encode(number, plan.weight_format)), bits) for knob, number in plan.knobs.items()}
    for direction, name, width, _ in ports_of(plan):
        yield (
            f"reg {span(width)}{name} = {settings.get(name, 0)};"
            if direction == "input"
            else f"wire {span(width)}{name};"
        )
    if plan.weight_count:
        yield f"reg {span(bits)}weights [0:{plan.weight_count - 1}];"
    yield f"{plan.top} chip ({connections({port.name: port.name for port in ports_of(plan)})});"


def _checks(plan: Plan, signals: list[str]) -> Iterator[str]:
    def check(port: str, reading: str, fraction_bits: int = plan.format.fraction_bits, before: str = "") -> str:
        return f'"{port}": begin {before}found = $signed({reading}); compare({fraction_bits}); end'

    for number, name in enumerate(signals):
        yield f'"{name}": require_signal({number});'
    for result in plan.row_results:
        yield check(result.port, f"{result.port}[index*BITS +: BITS]")
    if plan.circuit.objective:
        yield check("loss", "loss")
    for port in plan.page_sums:
        yield check(port, port, before="address = index; #1 ")
    if plan.learns:
        yield check("weight", "weight", plan.weight_format.fraction_bits, before="address = index; #1 ")


def _loading(plan: Plan) -> Iterator[str]:
    if plan.weight_count:
        yield '$readmemh("weights.hex", weights);'
        yield "load = 1;"
        yield f"for (i = 0; i < {plan.weight_count}; i = i + 1) begin"
        yield from ("    address = i;", "    load_weight = weights[i];", "    pulse;", "end", "load = 0;")
