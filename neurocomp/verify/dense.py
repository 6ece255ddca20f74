"""Dense layers, whose products FLINT works out as one matrix product, several times faster than one by one."""

from typing import NamedTuple

import numpy as np
from flint import arb_mat

from neurocomp.arrays import Indices
from neurocomp.circuit.circuit import Circuit, joined
from neurocomp.circuit.graph import NONE, Kind
from neurocomp.verify.precise import Reals

_FEWEST_INPUTS = _FEWEST_NEURONS = _FEWEST_ROWS = 4


class Layer(NamedTuple):
    """A bank of multipliers in which each neuron's products, of the same inputs, all go to one summator."""

    multipliers: Indices
    """[neuron, input]"""
    weights: Indices
    """[neuron, input]: automata whose values are the same in every row."""
    inputs: Indices

    def sums(self, table: Reals) -> Reals:
        """Each neuron's sum of products, [neuron, variant, row]."""
        _, variants, rows = table.shape
        products = (
            arb_mat(table[self.weights, variant, 0].tolist()) * arb_mat(table[self.inputs, variant].tolist())
            for variant in range(variants)
        )
        return np.stack([np.fromiter(each.entries(), object).reshape(-1, rows) for each in products], axis=1)


def dense_layers(circuit: Circuit, varying: list[str], rows: int) -> dict[int, Layer]:
    """By bank. `varying` names the wires that are given other values in each row."""
    if rows < _FEWEST_ROWS:
        return {}
    graph = circuit.graph
    varies = graph.reach(joined(circuit.wires[name] for name in varying).automata)
    # The summator that adds each automaton's value, if that is all that becomes of it.
    adders = np.full(len(graph), NONE)
    adding = (graph.kinds[graph.readers] == Kind.SUMMATOR) & (graph.signs > 0)
    adders[graph.writers[adding]] = graph.readers[adding]
    adders[joined(circuit.wires.values()).automata] = NONE
    layers = {}
    for number, bank in enumerate(graph.banks):
        width = bank.shape[-1] if bank.kind == Kind.MULTIPLIER and bank.shape else 0
        if width < _FEWEST_INPUTS or bank.size < _FEWEST_NEURONS * width or bank.size % width:
            continue
        multipliers = np.arange(graph.bank_starts[number], graph.bank_starts[number + 1]).reshape(-1, width)
        ports = graph.port_starts[multipliers] + np.arange(2)[:, None, None]
        summators = adders[multipliers]
        if (summators != summators[:, :1]).any() or (summators == NONE).any() or (graph.signs[ports] < 0).any():
            continue
        for weights, inputs in (graph.writers[ports], graph.writers[ports[::-1]]):
            if (inputs == inputs[0]).all() and not varies[weights].any():
                layers[number] = Layer(multipliers, weights, inputs[0])
    return layers
