"""Is the machine's error mere rounding? It is if no firing missed its exact result by more than that."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from neurocomp.arrays import Floats, Mask
from neurocomp.circuit.converters import Converter
from neurocomp.circuit.graph import Kind, Wires
from neurocomp.engines.inspection import snapshots
from neurocomp.engines.job import Snapshot
from neurocomp.engines.result import Result
from neurocomp.hardware.formats import FixedFormat, FloatFormat
from neurocomp.verify.evaluation import fed_sources, operands_of, signed, terms_of
from neurocomp.verify.findings import Fault
from neurocomp.verify.precise import rounded_spread
from neurocomp.verify.problem import Problem
from neurocomp.verify.rules import as_operands, distinct, sample


class Audit:
    """Goes through the run's last pass, which has all its cycles, and keeps the first fault of each kind."""

    def __init__(self, problem: Problem, result: Result) -> None:
        self._problem, self._result, self._stage = problem, result, result.stages[-1]
        self._circuit, self._format = self._stage.task.circuit, self._stage.task.machine.number_format
        self._faults: dict[str, Fault] = {}
        self._operands: dict[int, list[Floats]] = defaultdict(list)
        self._signals: dict[tuple[int, str], list[Floats]] = defaultdict(list)
        for snapshot in snapshots(self._stage):
            self._inspect(snapshot)
        for fault in (*self._inaccurate_converters(), *self._misreported()):
            self._faults.setdefault(fault.kind, fault)

    @property
    def faults(self) -> list[Fault]:
        return list(self._faults.values())

    @property
    def operands(self) -> Mapping[str, Floats]:
        """What the forward cycle's converters read, by the bank's name: [port, element, row]."""
        banks = self._circuit.graph.banks
        return {banks[number].name: np.concatenate(parts, axis=-1) for number, parts in self._operands.items()}

    def _inspect(self, snapshot: Snapshot) -> None:
        graph, table = self._circuit.graph, snapshot.values
        rows = slice(snapshot.first_row, snapshot.first_row + table.shape[1])
        fed = fed_sources(self._circuit, self._stage.page.values, rows)
        for number, bank in enumerate(graph.banks):
            members, slack = graph.members(number), None
            if bank.kind == Kind.SUMMATOR:
                terms, starts = terms_of(graph, number, table)
                exact = np.add.reduceat(terms, starts)
                slack = 2 * graph.fan_ins[members, None] * self._unit(np.add.reduceat(abs(terms), starts))
                slack = np.zeros(1) if self._format.is_fixed else slack
            elif not graph.fan_ins[members.start]:
                exact = fed[number][:, 0] if number in fed else graph.values[members, None]
            else:
                operands = operands_of(graph, number, table)
                if isinstance(self._format, FixedFormat):
                    # Negating the lowest value saturates or wraps, and that is the branch point's overflow.
                    self._note_overflow(number, rows, np.maximum.reduce(operands) > self._format.largest, operands[0])
                exact = bank.converter(*operands) if bank.converter else np.multiply.reduce(operands)
                if bank.kind == Kind.CONVERTER and bank.cycle == 0:
                    self._operands[number].append(np.array(operands))
            slack = self._unit(exact) if slack is None else slack
            self._compare(number, rows, table[members], np.broadcast_to(exact, table[members].shape), slack)
        for order, dual in enumerate(self._circuit.duals, 1):
            for name, wires in dual.derivatives.items():
                self._collect((order, name), wires, table, keeps_rows=self._problem.has_rows(name))
        if loss := self._circuit.objective:
            self._collect((0, loss), self._circuit.wires[loss], table, keeps_rows=False)

    def _collect(self, key: tuple[int, str], wires: Wires, table: Floats, *, keeps_rows: bool) -> None:
        """Keeps what arrives on these wires, and its magnitude."""
        values, earlier = signed(table, wires.automata.ravel(), wires.signs.ravel()), self._signals[key]
        both = np.array([values, abs(values)])
        earlier[:] = [*earlier, both] if keeps_rows else [both.sum(axis=2, keepdims=True) + sum(earlier)]

    def _unit(self, exact: Floats) -> Floats:
        """At least the gap between neighbouring numbers of the format, here."""
        number_format = self._format
        if isinstance(number_format, FixedFormat):
            return np.full(1, number_format.step)
        assert isinstance(number_format, FloatFormat)
        return np.maximum(abs(exact), number_format.smallest_normal) * 2.0**-number_format.fraction_bits

    def _compare(self, bank: int, rows: slice, given: Floats, exact: Floats, slack: Floats) -> None:
        is_off = abs(given - exact) > slack
        if isinstance(self._format, FixedFormat):
            is_off |= np.isnan(exact)
        if not is_off.any():
            return
        if isinstance(self._format, FixedFormat):
            step = self._format.step
            outside = ~((exact <= self._format.largest) & (exact >= self._format.lowest))
            self._note_overflow(bank, rows, outside & ~(abs(given - exact) <= step), exact)
            is_off &= ~outside
        elif not np.isfinite(given[is_off]).all():
            self._note_overflow(bank, rows, is_off & ~np.isfinite(given), exact)
            is_off &= np.isfinite(given)
        if is_off.any() and "automaton" not in self._faults and "overflow" not in self._faults:
            name, line, place, index = self._first(bank, rows, is_off)
            shown_given, shown_exact = distinct(given[index], exact[index])
            message = f"{place} should give {shown_exact}, but gave {shown_given}. That is more than rounding."
            self._faults["automaton"] = Fault("automaton", name, line, message)

    def _note_overflow(self, bank: int, rows: slice, where: Mask, exact: Floats) -> None:
        if "overflow" not in self._faults and where.any():
            name, line, place, index = self._first(bank, rows, where)
            message = f"{place} overflows: {self._format.name} cannot hold {exact[index]:.6g}. Use a wider format."
            self._faults["overflow"] = Fault("overflow", name, line, message)

    def _first(self, bank: int, rows: slice, where: Mask) -> tuple[str, int, str, tuple[int, int]]:
        graph = self._circuit.graph
        row, element = np.argwhere(where.T)[0]
        name = graph.name_of(graph.members(bank).start + element)
        place = name if self._problem.rows is None else f"{name} at row {rows.start + row}"
        return name, graph.banks[bank].line, place, (element, row)

    def _inaccurate_converters(self) -> Iterator[Fault]:
        """The firings were compared with the converters' own float64 steps, so those are compared with the truth."""
        graph = self._circuit.graph
        met: dict[Converter, list[Floats]] = defaultdict(list)
        named = self.operands
        for number, bank in enumerate(graph.banks):
            if bank.converter:
                # A latch reads what its converter reads.
                owner = graph.bank_of(int(graph.owners[graph.members(number).start]))
                met[bank.converter].append(named[owner.name].reshape(bank.converter.arity, -1))
        for converter, parts in met.items():
            points = sample(np.concatenate(parts, axis=1))
            exact, spread = (each.ravel() for each in rounded_spread(converter.formula, as_operands(points)))
            given = converter(*points)
            # A float64 step may overflow or vanish on the way to a tiny result.
            for place in np.flatnonzero(np.isfinite(given) & (abs(given - exact) > spread + 1e-100))[:1]:
                shown_given, shown_exact = distinct(given[place], exact[place])
                call = f"{converter.name}({', '.join(f'{operand:.6g}' for operand in points[:, place])})"
                yield Fault("automaton", converter.name, 0, f"{call} is {shown_exact}, but came out as {shown_given}.")

    def _misreported(self) -> Iterator[Fault]:
        """The reported loss and derivatives must be what arrived on their wires, summed over the page."""
        rows, gradient = self._problem.rows or 1, self._result.gradient
        direction = self._problem.along or gradient
        decay = self._problem.decay_figures(direction)
        share = 2.0**-52 if self._format.is_fixed or self._format.bits == 64 else 2.0**-23
        for (order, name), parts in self._signals.items():
            reported = self._result.derivatives[order - 1][name] if order else np.asarray(self._result.loss)
            arrived, size = (each.T.reshape(reported.shape) for each in np.concatenate(parts, axis=2))
            added = decay[order].get(name if order else self._problem.objective, 0.0)
            is_off = abs(arrived + added - reported) > (rows + 2) * share * (size + abs(added))
            if is_off.any() and "overflow" not in self._faults:
                message = f"What is reported for {name} is not the sum of the tokens that arrived there."
                yield Fault("automaton", name, 0, message)
        feeds = self._circuit.duals[-1].feeds if len(self._circuit.duals) > 1 else {}
        for name, source in feeds.items():
            fed = self._stage.page.values[source]
            if not self._format.is_stochastic and not np.array_equal(fed, direction[name], equal_nan=True):
                yield Fault("automaton", source, 0, f"Back-back was fed something other than its direction for {name}.")
