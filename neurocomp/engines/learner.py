"""The machine learning by itself: pages of rows, each followed by the update cycle."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neurocomp.arrays import Floats
from neurocomp.circuit.circuit import Circuit
from neurocomp.circuit.dual import wanted_names
from neurocomp.circuit.operations import ARRAYS
from neurocomp.engines.feeding import Feed, feed
from neurocomp.engines.job import Pass, Task, canonical
from neurocomp.engines.plans import Plans
from neurocomp.engines.run import Run
from neurocomp.engines.timing import Timing
from neurocomp.engines.token_pass import TokenPass
from neurocomp.engines.updating import Rule, Weights, update_page
from neurocomp.errors import DataError, OptionError
from neurocomp.hardware.arithmetic import Arithmetic
from neurocomp.hardware.formats import parse_format
from neurocomp.hardware.machine_files import MachineLike, as_machine


class Lesson(NamedTuple):
    weights: Mapping[str, Floats]
    velocities: Mapping[str, Floats]
    loss: float
    """The sum of the rows' losses, each with the weights of its own page."""
    overflows: int
    """In fixed point. In floats an overflow shows as a loss or weights that are not finite."""
    ticks: int


class _Sweep(NamedTuple):
    weights: Weights
    losses: Floats
    overflows: int


class Learner:
    """Both engines give the same bits, overflows and ticks."""

    def __init__(
        self,
        circuit: Circuit,
        machine: MachineLike = None,
        engine: str | None = None,
        threads: int | None = None,
        seed: int = 0,
    ) -> None:
        cores = threads or os.cpu_count() or 1
        self._plans = Plans(circuit, as_machine(machine), wanted_names(circuit), (), engine, cores, seed)
        machine = self._plans.machine
        self._nearest = Arithmetic(
            parse_format(machine.weight_format or machine.format, "even", machine.overflow), ARRAYS
        )

    def learn(
        self,
        values: Mapping[str, ArrayLike],
        weights: Mapping[str, ArrayLike],
        *,
        rate: float,
        page: int = 1,
        momentum: float = 0.0,
        velocities: Mapping[str, ArrayLike] | None = None,
        decay: float = 0.0,
        first_row: int = 0,
    ) -> Lesson:
        """One sweep over the rows, in order. decay · w is added to each page's mean gradient.

        The weights and velocities are first rounded to the nearest values that the weight format holds.
        """
        if page < 1:
            raise OptionError(f"A page has at least one row, not {page}.")
        plans, rule = self._plans, Rule(rate, momentum, decay)
        fed = feed(plans.given, {**values, **weights})
        if fed.absent_targets:
            raise DataError(f"Learning needs values for the target '{fed.absent_targets[0]}'.")
        if with_rows := set(fed.varying) & set(plans.learnt):
            raise DataError(f"The param '{with_rows.pop()}' is learnt, so it cannot have rows.")
        speeds = {name: (velocities or {}).get(name, 0.0) for name in plans.learnt if momentum}
        start = Weights(
            self._held(
                {name: fed.values[name] if name in fed.values else plans.given.value(name) for name in plans.learnt}
            ),
            self._held({name: plans.given.fit(name, speed) for name, speed in speeds.items()}),
        )
        rows = fed.rows or 1
        engine = plans.engine_for(2, rows)
        if engine == "compiled" and page == 1:
            sweep = self._row_by_row(fed, start, rule, first_row)
        else:
            sweep = self._page_by_page(fed, start, rule, first_row, page, engine)
        learnt = start.renewed({name: canonical(value) for name, value in sweep.weights.sources.items()})
        with np.errstate(all="ignore"):
            return Lesson(*learnt, float(sweep.losses.sum()), sweep.overflows, self._ticks(rule, rows, page))

    @cached_property
    def _timing(self) -> Timing:
        return Timing(self._plans.fitted(1), self._plans.machine)

    def _held(self, values: Mapping[str, Floats]) -> dict[str, Floats]:
        with np.errstate(all="ignore"):
            return {name: np.asarray(self._nearest.hold(value).value) for name, value in values.items()}

    def _row_by_row(self, fed: Feed, weights: Weights, rule: Rule, first_row: int) -> _Sweep:
        run = Run(self._plans, fed, "compiled", first_row=first_row)
        runner, page = run.prepare(1, None)
        learner = runner.row_learner(self._plans.update_runner(rule).task)
        return _Sweep(*learner.learn(page, weights, rule))

    def _page_by_page(self, fed: Feed, weights: Weights, rule: Rule, first_row: int, page: int, engine: str) -> _Sweep:
        losses, overflows = [], 0
        for start in range(0, fed.rows or 1, page):
            # A page of one row needs no accumulators.
            part = fed.at(start if page == 1 else slice(start, start + page)).changed(weights.values)
            run = Run(self._plans, part, engine, first_row=first_row + start)
            run.through(1)
            result = run.result()
            mean = {name: result.gradient[name] / (part.rows or 1) for name in weights.values}
            weights, in_update = self._update(weights, mean, rule, first_row + start, engine)
            losses.append(result.loss)
            overflows += in_update + _fixed_point_overflows(result.stages[0].task, result.stages[0].outcome)
        return _Sweep(weights, np.array(losses, np.float64), overflows)

    def _update(
        self, weights: Weights, mean: Mapping[str, Floats], rule: Rule, row: int, engine: str
    ) -> tuple[Weights, int]:
        runner, page = self._plans.update_runner(rule), update_page(weights, mean, rule, self._plans.seed, row)
        if engine == "compiled":
            sources, overflows = runner.updater.run(page)
            return weights.renewed(sources), overflows
        outcome = TokenPass(runner.task, page, runner.network)
        sources = {name: table[0] for name, table in zip(weights.sources, outcome.collected, strict=True)}
        return weights.renewed(sources), _fixed_point_overflows(runner.task, outcome)

    def _ticks(self, rule: Rule, rows: int, page: int) -> int:
        """A page enters when the update before it has ended."""
        cycles, update = self._timing, self._plans.update_runner(rule).compiled.timing.total_ticks(1)
        whole_pages, rest = divmod(rows, page)
        return sum(
            count * (cycles.total_ticks(size) + update)
            for count, size in ((whole_pages, page), (1, rest))
            if count * size
        )


def _fixed_point_overflows(task: Task, outcome: Pass) -> int:
    return outcome.overflows if task.machine.number_format.is_fixed else 0
