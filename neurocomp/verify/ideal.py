"""The machine's own circuit, duals included, run without rounding.

If this agrees with the independent derivatives, then the rules and the wires are right, and what separates the
machine's figures from them can only be its arithmetic. If not, the wire at fault is found by bisection.
"""

from bisect import bisect_left

import numpy as np

from neurocomp.arrays import Floats, Indices
from neurocomp.circuit.circuit import Circuit, joined
from neurocomp.circuit.graph import NONE, Kind
from neurocomp.verify.evaluation import Adjustment, Trace, evaluate, shifting, stretches
from neurocomp.verify.findings import Fault
from neurocomp.verify.precise import ONE, ZERO, Reals, floats, precision, reals
from neurocomp.verify.problem import Arrays, Figures, Problem
from neurocomp.verify.rules import distinct

_ROWS_SEARCHED = 4


def ideal_figures(problem: Problem, circuit: Circuit, direction: Arrays, bits: int) -> tuple[Figures, Figures]:
    """The figures; and again with the rules disturbed as far as their float64 constants could."""
    noise = np.random.default_rng(0)
    total = reals(np.zeros(2))
    parts: dict[tuple[int, str], list[Reals]] = {}
    with precision(bits):
        for rows in stretches(problem.rows or 1, 2 * len(circuit.graph)):
            trace = evaluate(circuit, problem.values, rows, 2, _feeding(problem, circuit, direction, rows), noise)
            total += problem.total(trace, circuit)
            for order, dual in enumerate(circuit.duals, 1):
                for name, wires in dual.derivatives.items():
                    values, earlier = trace.read(wires), parts.setdefault((order, name), [])
                    if not problem.has_rows(name):
                        earlier[:] = [values.sum(axis=2, keepdims=True) + sum(earlier)]
                    else:
                        earlier.append(values)

    def variant(index: int) -> Figures:
        figures: list[dict[str, Floats]] = [{problem.objective: floats(total[index])}, {}, {}]
        for (order, name), pieces in parts.items():
            figures[order][name] = floats(np.concatenate(pieces, axis=2)[:, index].T).reshape(problem.shape(name))
        added = problem.decay_figures(direction)
        return [{n: v + more.get(n, 0.0) for n, v in each.items()} for each, more in zip(figures, added, strict=True)]

    return variant(0), variant(1)


def wrong_wire(problem: Problem, circuit: Circuit, order: int, direction: Arrays, bits: int) -> Fault | None:
    """The wire nearest the loss whose μ in the dual of this order is not the derivative of the cycles before it."""
    dual, rows = circuit.duals[order - 1], slice(0, min(problem.rows or 1, _ROWS_SEARCHED))
    primal, graph = dual.primal, dual.primal.graph
    is_opaque = [bool(bank.converter and bank.converter.opaque) for bank in graph.banks]
    opaque = graph.spread(is_opaque, bool).astype(bool)
    wanted = joined(primal.wires[name] for name in problem.wrt).automata
    automata = np.flatnonzero(graph.reach(wanted, through=~opaque[graph.readers]))
    weights = reals(np.random.default_rng(0).uniform(0.5, 1, len(automata)))

    def objective(trace: Trace) -> Reals:
        if order == 1:
            return problem.total(trace)
        gradient = primal.duals[0].derivatives
        terms = (trace.read(gradient[n]) * reals(problem.by_row(n, direction[n], rows)) for n in problem.wrt)
        return np.asarray(sum(term.sum(axis=(0, 2)) for term in terms))

    def true_signal(chosen: Indices, amounts: Reals) -> float:
        step = ONE / 2 ** (bits // 2)
        shift = shifting(graph, [(chosen, amounts[:, None, None] * np.array([[ZERO], [step]]))])
        trace = evaluate(primal, problem.values, rows, 2, lambda b, v: v[:, :1] if is_opaque[b] else shift(b, v))
        return float(np.diff(objective(trace))[0] / step)

    def is_right_from(first: int) -> bool:
        terms = floats(signals[first:] * weights[first:])
        return bool(
            abs(true_signal(automata[first:], weights[first:]) - terms.sum()) <= 1e-12 * abs(terms).sum() + 1e-25
        )

    with precision(bits):
        trace = evaluate(circuit, problem.values, rows, 1, _feeding(problem, circuit, direction, rows))
        arrivals = dual.signals.at(automata)
        signals = np.where(arrivals.automata == NONE, ZERO, trace.read(arrivals).sum(axis=(1, 2)))
        last = bisect_left(range(len(automata)), True, key=is_right_from) - 1
        if last < 0:
            return None
        given, true = distinct(float(signals[last]), true_signal(automata[last : last + 1], reals([1.0])))
    name, cycle = graph.name_of(int(automata[last])), ("backward", "back-back")[order - 1]
    message = f"The {cycle} cycle first goes wrong at the wire {name}: its signal is {true}, not {given}."
    return Fault("wire", name, graph.bank_of(int(automata[last])).line, message)


def _feeding(problem: Problem, circuit: Circuit, direction: Arrays, rows: slice) -> Adjustment:
    """Back-back takes `direction`, whether its sources are fed or copy the gradient."""
    banks = [n for n, bank in enumerate(circuit.graph.banks) if bank.cycle == 2 and bank.kind == Kind.SOURCE]
    fed = {bank: reals(problem.by_row(n, direction[n], rows)) for bank, n in zip(banks, problem.wrt, strict=False)}
    return lambda bank, values: fed.get(bank, values)
