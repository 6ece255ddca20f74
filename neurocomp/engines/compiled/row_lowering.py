"""From a task to a program for one row, whose lanes are neighbouring automata of a bank."""

from collections.abc import Iterator

import numpy as np

from neurocomp.arrays import Indices, Mask, ranges
from neurocomp.circuit.circuit import Role, joined
from neurocomp.circuit.formula import Formula
from neurocomp.circuit.graph import NONE, Kind
from neurocomp.engines.compiled.dataflow import Dataflow, Terms
from neurocomp.engines.compiled.kernels import Convert, Form
from neurocomp.engines.compiled.native import register_lanes
from neurocomp.engines.compiled.packing import LONGEST_STRIDE, Runs, find_runs, lay_out, packed
from neurocomp.engines.compiled.program import NUMBER, READS, WRITES, Instructions
from neurocomp.engines.compiled.selection import Elementwise, Sums, elementwise, elementwise_instructions, like_rows
from neurocomp.engines.compiled.stepping import FIRST_FREE_CELL, Stepping
from neurocomp.engines.compiled.transfers import Load, Store
from neurocomp.engines.compiled.workbench import Style
from neurocomp.engines.job import Task
from neurocomp.engines.updating import SEED_OFFSET

OWN_VALUES, RULE, LOSSES, FIRST_VARYING = range(4)
"""The tables."""
_COPY = Formula.trace(lambda x: x, 1)


class RowLowering:
    """The cells are the tally, the rule's scalars, the weights, their velocities, their copies in the other cycles'
    format if that differs, and then the banks.
    """

    def __init__(self, task: Task, update: Task) -> None:
        circuit, graph, names = task.circuit, task.circuit.graph, update.circuit.names(Role.PARAM)
        self._task, self.style = task, Style(task.machine.number_format)
        wide = Style(update.machine.number_format, seed_offset=SEED_OFFSET)
        self._is_stochastic = self.style.format.is_stochastic or wide.format.is_stochastic
        assert circuit.objective
        gradients, loss = joined(circuit.duals[0].derivatives[name] for name in names), circuit.wires[circuit.objective]
        self.flow = flow = Dataflow(circuit, joined([gradients, loss]), merge=not self._is_stochastic)
        weights = joined(circuit.wires[name] for name in names).automata
        factors, is_product = self._merge_gradients(flow.values_on(gradients), weights)

        self.cells, self._rooms = np.zeros(len(graph), np.int64), np.zeros(len(graph), np.int64)
        span = self._lay_out_weights(weights)
        self.stepping = Stepping(update, self.cells[weights], self._rooms[weights], span)
        has_copies = wide.format != self.style.format
        self.cells[weights] += 2 * span * has_copies
        is_placed = ~flow.merged & ~flow.copies | circuit.negating
        is_placed[weights] = False
        placed = np.flatnonzero(is_placed)
        self.cells[placed], self._rooms[placed], self.cell_count = lay_out(
            graph.bank_numbers[placed], FIRST_FREE_CELL + (2 + has_copies) * span
        )

        varying = [circuit.sources[name].automata.ravel() for name in task.varying]
        self.steady = np.setdiff1d(flow.sources, np.concatenate([weights, *varying]))
        """The sources in the table of their own values."""
        steady_loads = [*self._loads(self.steady, OWN_VALUES, 0), self.stepping.scalar_loads(wide, RULE)]
        self.once, self.each_row = ([], steady_loads) if self._is_stochastic else (steady_loads, [])
        """Instructions that would do the same for every row, and the others."""
        for table, sources in enumerate(varying, FIRST_VARYING):
            self.each_row += self._loads(sources, table, len(sources))
        if has_copies:
            self.each_row += self._copies(weights)
        for work in elementwise(flow):
            self.each_row += self._elementwise(work)
        self.each_row += [*self._sums(), self._loss_store(flow.values_on(loss).ravel())]
        self.each_row += self.stepping.steps(wide, self.style.format, self.cells[factors], is_product)

    def _merge_gradients(self, gradients: Indices, weights: Indices) -> tuple[Indices, Mask]:
        """A gradient's last multiplier moves into the update, unless it reads a weight, which may have changed."""
        flow, factors = self.flow, np.column_stack([gradients, gradients])
        is_product = (
            (flow.graph.kinds[gradients] == Kind.MULTIPLIER) & (flow.uses[gradients] == 1) & (not self._is_stochastic)
        )
        is_product[is_product] = ~np.isin(flow.operands_of(gradients[is_product], 2), weights).any(axis=1)
        factors[is_product] = flow.operands_of(gradients[is_product], 2)
        flow.merged[gradients[is_product]] = True
        return factors, is_product

    def _lay_out_weights(self, weights: Indices) -> int:
        """Weights that a bank of summators takes as the same term lie side by side. Returns their count of cells."""
        flow, graph = self.flow, self.flow.graph
        summators = flow.standing(Kind.SUMMATOR)
        counts, _, first, second = flow.terms(summators[graph.cycles[summators] == 0])
        readers = np.repeat(summators[graph.cycles[summators] == 0], counts)
        places = graph.bank_numbers[readers].astype(np.int64) * len(first) + ranges(0 * counts, counts)
        keys = np.full(len(graph), NONE, np.int64)
        for factor in (first, second):
            keys[factor[second != NONE]] = places[second != NONE]
        # Weights that many summators share gain nothing from it.
        keys[flow.uses > 3] = NONE
        params = graph.bank_numbers[weights]
        order = np.lexsort([keys[weights], params])
        ordered = weights[order]
        changes = np.append(True, (np.diff(keys[ordered]) != 0) | (np.diff(params[order]) != 0))
        self.cells[ordered], self._rooms[ordered], end = lay_out(np.cumsum(changes), FIRST_FREE_CELL)
        return end - FIRST_FREE_CELL

    def _runs(self, results: Indices, operands: Indices, *alike: Indices, apart: bool = False) -> Runs:
        """Results lie side by side. So do operands, unless shared; with `apart`, one factor of a term may stride."""

        def allows(steps: Indices) -> Mask:
            if not apart:
                return np.asarray(((steps == 0) | (steps == 1)).all(axis=1))
            least, most = np.sort(steps.reshape(len(steps), operands.shape[1] // 2, 2), axis=2).transpose(2, 0, 1)
            return np.asarray(((least == 0) & (most <= LONGEST_STRIDE) | (least == 1) & (most == 1)).all(axis=1))

        ordinals = np.arange(len(results))[:, None]
        neighbours = [self.flow.graph.bank_numbers[results], self.cells[results] - ordinals, results - ordinals]
        cells = np.where(operands == NONE, 0, self.cells[operands])
        return find_runs(np.column_stack([*neighbours, *alike]), cells, allows)

    def _loads(self, sources: Indices, table: int, table_width: int) -> Iterator[Instructions]:
        runs = self._runs(sources[:, None], np.empty((len(sources), 0), np.int64))
        for width, (starts, counts, _) in runs.by_width(self._rooms[sources], register_lanes()):
            place, first = ((NUMBER, table), (NUMBER, starts), (NUMBER, table_width)), sources[starts]
            yield packed(
                Instructions.table(Load(), first, *place, (WRITES, first), (NUMBER, first)), counts, self.style, width
            )

    def _loss_store(self, loss: Indices) -> Instructions:
        words = (NUMBER, LOSSES), (NUMBER, 0), (NUMBER, 1), (READS, loss)
        return packed(Instructions.table(Store(), np.array([len(self.cells)]), *words), 1, self.style, 1)

    def _copies(self, weights: Indices) -> Iterator[Instructions]:
        order = np.argsort(self.stepping.cells)
        weights, cells = weights[order], self.stepping.cells[order]
        runs = find_runs((cells + self._rooms[weights])[:, None], cells[:, None], lambda steps: steps[:, 0] == 1)
        for width, (starts, counts, _) in runs.by_width(self._rooms[weights]):
            words = (NUMBER, cells[starts]), (WRITES, weights[starts]), (NUMBER, weights[starts])
            yield packed(Instructions.table(Convert((False,), (_COPY,)), 0 * starts, *words), counts, self.style, width)

    def _elementwise(self, work: Elementwise) -> Iterator[Instructions]:
        rooms = self._rooms[work.results].min(axis=1)
        for width, (starts, counts, steps) in self._runs(work.results, work.operands).by_width(rooms):
            for instructions, rows in elementwise_instructions(work.at(starts), steps == 0):
                yield packed(instructions, counts[rows], self.style, width)

    def _sums(self) -> Iterator[Instructions]:
        summators = self.flow.standing(Kind.SUMMATOR)
        for (fan_in,), chosen in like_rows(self.flow.graph.fan_ins[summators, None]):
            alike = summators[chosen]
            _, signs, first, second = (each.reshape(len(alike), -1) for each in self.flow.terms(alike))
            operands = np.stack([first, second], axis=2).reshape(len(alike), 2 * fan_in)
            runs = self._runs(alike[:, None], operands, signs, second == NONE, apart=True)
            strides = (runs.steps > 1).any(axis=1)
            # Gathering from more cache lines at once than a register has lanes only evicts them.
            for part, widest in (
                (runs.at(np.flatnonzero(~strides)), None),
                (runs.at(np.flatnonzero(strides)), register_lanes()),
            ):
                for width, (starts, counts, steps) in part.by_width(self._rooms[alike], widest):
                    terms = Terms(
                        np.full(len(starts), fan_in), *(each[starts].ravel() for each in (signs, first, second))
                    )
                    yield packed(_packed_sums(alike[starts], terms, steps.reshape(-1, 2)), counts, self.style, width)


def _packed_sums(summators: Indices, terms: Terms, steps: Indices) -> Instructions:
    sums = Sums.of(summators, terms, steps[:, 0] == 0, steps[:, 1] == 0)
    strides = steps.max(axis=1)
    apart = np.sign(sums.forms) * np.where(terms.second == NONE, Form.APART, Form.SHARED_TIMES_APART)
    return sums._replace(forms=np.where(strides > 1, apart, sums.forms), strides=strides * (strides > 1)).instructions()
