"""Automata that nobody writes: branch points, and trees in place of wide summators."""

from dataclasses import replace

import numpy as np

from neurocomp.arrays import Indices, ranges, runs_of, starts_of
from neurocomp.circuit.draft import Draft
from neurocomp.circuit.graph import Bank, Graph, Kind, Wires

DEEPEST_TREE = 32


def tree_level(bank: Bank) -> int:
    """1 for the summators at the leaves of a tree, and so on. A root, like any other bank, has `DEEPEST_TREE`."""
    _, found, level = bank.name.rpartition(".level")
    return min(int(level), DEEPEST_TREE) if found and level.isdecimal() and len(level) < 3 else DEEPEST_TREE


def place_branch_points(graph: Graph) -> tuple[Graph, Indices]:
    """Gives each value that has several readers a branch point. Also returns the automata's new numbers."""
    reader_counts = np.bincount(graph.writers[graph.carries_tokens], minlength=len(graph))
    shared = np.flatnonzero((reader_counts > 1) & (graph.kinds != Kind.BRANCH))
    outlets = np.arange(len(graph))
    outlets[shared] = len(graph) + np.arange(len(shared))
    draft = Draft(replace(graph, writers=np.where(graph.carries_tokens, outlets[graph.writers], graph.writers)))

    def describe(bank: Bank, size: int) -> Bank:
        return Bank(f"{bank.name}.branch", Kind.BRANCH, bank.cycle, bank.shape, size, bank.line)

    writer_banks = draft.add_for(graph, shared, describe, 1, Wires.of(shared))
    return draft.sorted(np.concatenate([np.arange(len(graph.banks)), writer_banks]))


def limit_fan_in(graph: Graph, fan_in: int) -> tuple[Graph, Indices]:
    """Turns each wider summator into a tree of neighbours, left to right. Also returns the automata's new numbers."""
    new_numbers: Indices = np.arange(len(graph))
    level = 0
    while graph.fan_ins.max(initial=0) > fan_in:
        level += 1
        graph, moved = _add_tree_level(graph, fan_in, level)
        new_numbers = moved[new_numbers]
    return graph, new_numbers


def _add_tree_level(graph: Graph, fan_in: int, level: int) -> tuple[Graph, Indices]:
    """Each `fan_in` neighbouring ports of a wide summator move to a summator of their own; a lone last one stays."""
    wide = np.flatnonzero(graph.fan_ins > fan_in)
    widths = graph.fan_ins[wide]
    group_counts = widths // fan_in + (widths % fan_in > 1)
    roots = np.repeat(wide, group_counts)
    ordinals = ranges(np.zeros_like(wide), group_counts)
    first_ports = graph.port_starts[roots] + ordinals * fan_in
    group_widths = np.minimum(fan_in, graph.port_starts[roots + 1] - first_ports)
    moved = ranges(first_ports, group_widths)

    kept = np.ones(len(graph.writers), bool)
    kept[moved] = False
    kept[first_ports] = True
    writers, signs = graph.writers.copy(), graph.signs.copy()
    writers[first_ports], signs[first_ports] = len(graph) + np.arange(len(roots)), 1
    fan_ins = np.diff(starts_of(kept.astype(np.int8))[graph.port_starts])
    draft = Draft(replace(graph, fan_ins=fan_ins, writers=writers[kept], signs=signs[kept]))

    starts, sizes = runs_of(graph.bank_numbers[roots])
    root_banks = graph.bank_numbers[roots[starts]]
    depths = np.maximum.reduceat(ordinals, starts) + 1
    models = [graph.banks[bank] for bank in root_banks.tolist()]
    banks = [
        model._replace(name=f"{model.name}.level{level}", shape=(*model.shape, depth), size=size)
        for model, depth, size in zip(models, depths.tolist(), sizes.tolist(), strict=True)
    ]
    positions = graph.positions[roots] * np.repeat(depths, sizes) + ordinals
    draft.add(banks, group_widths, Wires(graph.writers, graph.signs).at(moved), positions, graph.origins[roots])
    return draft.sorted(np.concatenate([2 * np.arange(len(graph.banks)), 2 * root_banks - 1]))
