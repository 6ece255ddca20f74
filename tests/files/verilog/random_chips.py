"""Seeded orders for chips, which between them use every way of building one."""

import numpy as np

import neurocomp as nc
from tests.random_circuits import moves, random_circuit, random_machine, random_page

FORMATS = ["q4.4", "q3.5", "q1.7", "q4.6", "q5.7", "q4.12", "q8.0"]
WEIGHT_FORMATS = [None, "q4.20", "q8.24", "q6.3"]
POWER = 15
"""The move with a ** b, whose table is indexed by both operands."""


def random_order(seed):
    """(circuit, the options of nc.export)"""
    rng = np.random.default_rng([seed, 7])

    def pick(*options):
        return options[rng.integers(len(options))]

    machine = random_machine(seed, FORMATS, pools=False).changed(rounding=pick("even", "floor"))
    if seed % 3 == 2:
        kinds = ("multiplier", "summator", "branch", "converter")
        machine = machine.changed(**{kind: {"interval": pick(1, 1, 2, 3, 7, 90)} for kind in kinds})
    allowed = set(range(len(moves(nc.Builder())))) - ({POWER} if machine.number_format.bits > 8 else set())
    circuit = random_circuit(seed, steps=pick(1, 2, 3), allowed=allowed)
    largest = machine.number_format.largest
    uses = [
        {"cycles": "forward"},
        {"cycles": "backward", "wrt": ["x", "a", "s"]},
        {},
        {"wrt": ["c", "x", "w"]},
        {"along": {"w": rng.uniform(-1, 1, (3, 3)), "c": 0.5}},
        {"rate": min(1, largest), "epochs": 2},
        {"rate": min(1, largest), "momentum": min(1, largest), "decay": min(1, largest)},
        {},
    ]
    options = uses[seed % len(uses)]
    if "rate" in options and (weight_format := pick(*WEIGHT_FORMATS)):
        machine = machine.changed(weight_format=weight_format)
        options |= {knob: rng.uniform(0.2, 0.9) for knob in options.keys() & {"rate", "momentum", "decay"}}
    values = {name: value * pick(1, 1, largest) for name, value in random_page(seed, pick(7, 10, 13)).items()}
    return circuit, {"machine": machine, "values": values, "page": pick(None, 1, 2, 3, 6, 12), **options}
