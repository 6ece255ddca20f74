"""The small written modules, in ``modules/``, as they go into one chip."""

import re
from collections.abc import Iterable
from importlib.resources import files

from neurocomp.files.verilog.plan import Plan

_PART = re.compile(r"\bnc_(\w+)")
_DEFAULT = re.compile(r"\b(parameter (\w+) = )\d+")


def source(name: str) -> str:
    return (files(__package__) / "modules" / f"{name}.v").read_text(encoding="utf-8")


def parts_for(plan: Plan, used: Iterable[str]) -> dict[str, str]:
    """The files of these parts and of all that they need.

    The prefix ``nc_`` becomes the chip's name, and the machine's settings become the parameters' defaults. So the
    netlist need not repeat them, and two chips can share a design.
    """
    texts: dict[str, str] = {}
    pending = list(used)
    while pending:
        if (part := pending.pop()) not in texts:
            texts[part] = _with_defaults(part, plan)
            pending += _PART.findall(texts[part])
    return {f"{plan.name}_{part}.v": _PART.sub(rf"{plan.name}_\1", text) for part, text in texts.items()}


def _with_defaults(part: str, plan: Plan) -> str:
    machine = plan.machine
    settings = {
        "BITS": plan.format.bits,
        "FRACTION": plan.format.fraction_bits,
        "FLOOR": int(machine.rounding == "floor"),
        "WRAP": int(machine.overflow == "wrap"),
        "IN_FLIGHT": plan.in_flight,
        "PAGE": plan.page,
        "SUM_BITS": plan.sum_bits,
        "WEIGHT_BITS": plan.weight_format.bits,
        "WEIGHT_FRACTION": plan.weight_format.fraction_bits,
    }
    if units := getattr(machine, part, None):
        settings["LATENCY"] = units.latency
    return _DEFAULT.sub(
        lambda match: f"{match[1]}{settings[match[2]]}" if match[2] in settings else match[0], source(f"nc_{part}")
    )
