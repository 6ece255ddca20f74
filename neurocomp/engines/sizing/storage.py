"""The bits that a machine has to hold during a run."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neurocomp.circuit.circuit import Role
from neurocomp.circuit.graph import Kind
from neurocomp.engines.job import Task
from neurocomp.engines.result import Stage
from neurocomp.engines.timing import Usage
from neurocomp.hardware.formats import Format, parse_format


class Store(NamedTuple):
    values: int
    width: int
    bits: int


class Storage(NamedTuple):
    """Each at its peak. `total` adds up their bits."""

    weights: Store
    latches: Store
    tokens: Store
    accumulators: Store
    total: int


def storage(stages: Sequence[Stage], usages: Sequence[Usage]) -> Storage:
    circuit, machine = stages[0].task.circuit, stages[0].task.machine
    weights = sum(circuit.sources[name].automata.size for name in circuit.names(Role.PARAM))
    latches, tokens, accumulators = [], [], []
    for (task, page, _), usage in zip(stages, usages, strict=True):
        number_format = task.machine.number_format
        latches.append(_store(_latched_values(task, usage.peak_rows), number_format.bits))
        tokens.append(_store(usage.peak_tokens, number_format.bits))
        sums = sum(wires.automata.size for wires in task.summed)
        accumulators.append(_store(sums, _accumulator_width(number_format, page.rows)))
    stores = [_store(weights, parse_format(machine.weight_format or machine.format).bits)]
    stores += [max(passes, key=lambda store: store.bits) for passes in (latches, tokens, accumulators)]
    return Storage._make([*stores, sum(store.bits for store in stores)])


def _store(values: int, width: int) -> Store:
    return Store(values, width, values * width)


def _latched_values(task: Task, rows_inside: int) -> int:
    """What later cycles read. A value counts once however many read it; weights and constants need no latch."""
    circuit, graph = task.circuit, task.circuit.graph
    latched = graph.writers[~graph.carries_tokens & (graph.kinds != Kind.LATCH)[graph.readers]]
    while (copies := graph.kinds[latched] == Kind.BRANCH).any():
        latched[copies] = graph.writers[graph.port_starts[latched[copies]]]
    counts = np.where(graph.fan_ins > 0, rows_inside, 0)
    for name, source in circuit.sources.items():
        if name in task.varying:
            counts[source.automata] = rows_inside
        elif source.role != Role.PARAM:
            counts[source.automata] = 1
    is_latched = np.zeros(len(graph), bool)
    is_latched[latched] = True
    return int(counts[is_latched].sum())


def _accumulator_width(number_format: Format, rows: int) -> int:
    if number_format.is_fixed:
        return number_format.bits + (rows - 1).bit_length()
    return 32 if number_format.bits < 32 else 64
