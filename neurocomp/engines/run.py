"""One run of an emulator: its passes, and what they have given so far."""

from collections.abc import Callable, Mapping
from random import Random

import numpy as np

from neurocomp.arrays import Floats
from neurocomp.circuit.circuit import Role, joined
from neurocomp.engines.events import Firing
from neurocomp.engines.feeding import Feed
from neurocomp.engines.job import Page, Pass, Task
from neurocomp.engines.plans import Plans
from neurocomp.engines.result import Result, Stage
from neurocomp.engines.runner import Key, Runner
from neurocomp.engines.token_pass import TokenPass
from neurocomp.engines.updating import Rule, Weights, update_page
from neurocomp.errors import OptionError

Observer = Callable[[Task, Firing], None]
"""Sees each firing, with the task whose circuit its automaton belongs to. Each pass has its own task."""


class Run:
    def __init__(
        self,
        plans: Plans,
        fed: Feed,
        engine: str,
        decay: float = 0.0,
        first_row: int = 0,
        observer: Observer | None = None,
        shuffle: Random | None = None,
    ) -> None:
        self.derivatives: list[dict[str, Floats]] = []
        self._plans, self._fed, self._decay, self._first_row = plans, fed, decay, first_row
        self._observer, self._shuffle = observer, shuffle
        self._engine = engine
        self._stages: list[Stage] = []
        self._read: dict[Key, Floats] = {}
        self._updated: dict[str, Floats] = {}

    def prepare(self, depth: int, direction: Mapping[str, Floats] | None) -> tuple[Runner, Page]:
        plans, fed = self._plans, self._fed
        circuit = plans.dualised(depth, direction is not None)
        values = {name: value for name, value in fed.values.items() if name in circuit.sources}
        values |= {circuit.duals[-1].feeds[name]: value for name, value in (direction or {}).items()}
        varying = tuple(n for n, source in circuit.sources.items() if n in values and values[n].shape != source.shape)
        runner = plans.runner(depth, direction is not None, varying, paged=fed.rows is not None)
        return runner, Page(fed.rows or 1, values, plans.seed, self._first_row)

    def through(self, depth: int, direction: Mapping[str, Floats] | None = None) -> None:
        """One pass through `depth` duals, the last of them fed `direction` if there is one."""
        runner, page = self.prepare(depth, direction)
        self._read = dict(zip(runner.keys, self._pass(runner, page), strict=True))
        self.derivatives = [
            {name: self._read[order, name] for name in each.derivatives}
            for order, each in enumerate(runner.task.circuit.duals)
        ]
        if self._decay:
            self._add_decay(direction)

    def update(self, rate: float) -> None:
        rule, weights = Rule(rate), Weights({name: self._parameter(name) for name in self._plans.learnt}, {})
        mean = {name: self.derivatives[0][name] / (self._fed.rows or 1) for name in weights.values}
        page = update_page(weights, mean, rule, self._plans.seed, self._first_row)
        self._updated = dict(zip(weights.values, self._pass(self._plans.update_runner(rule), page), strict=True))

    def result(self) -> Result:
        circuit, read = self._plans.given, self._read
        unknown = self._needing_absent_targets()
        outputs = {name: read["wire", name] for name in circuit.outputs if name not in unknown}
        wires = {name: read["wire", name] for name in self._plans.watch if name not in unknown}
        loss = None
        if circuit.objective and circuit.objective not in unknown:
            loss = read["loss", circuit.objective].item()
            if self._decay:
                with np.errstate(all="ignore"):
                    squares = [float(np.sum(self._parameter(name) ** 2)) for name in circuit.names(Role.PARAM)]
                loss += self._decay / 2 * sum(squares)
        return Result(outputs, loss, self.derivatives, self._updated, wires, self._fed.rows, self._engine, self._stages)

    def _add_decay(self, direction: Mapping[str, Floats] | None) -> None:
        params = self._plans.given.names(Role.PARAM)
        orders = [{name: self._parameter(name) for name in params}, direction or {}]
        with np.errstate(all="ignore"):
            for derivatives, values in zip(self.derivatives, orders, strict=False):
                for name in derivatives.keys() & values.keys() & set(params):
                    derivatives[name] = derivatives[name] + self._decay * values[name]

    def _pass(self, runner: Runner, page: Page) -> list[Floats]:
        outcome: Pass
        if self._engine == "tokens":
            outcome = TokenPass(runner.task, page, runner.network, self._observer_of(runner.task), self._shuffle)
        else:
            repeats = self._stages and not runner.task.is_update
            outcome = runner.compiled.run(page, self._stages[0].outcome if repeats else None)
        self._stages.append(Stage(runner.task, page, outcome))
        keeps_rows = self._fed.rows is not None and not runner.task.is_update
        return [*(table if keeps_rows else table[0, ...] for table in outcome.collected), *outcome.sums]

    def _observer_of(self, task: Task) -> Callable[[Firing], None] | None:
        if (observer := self._observer) is None:
            return None
        start = sum(stage.outcome.total_ticks() for stage in self._stages)
        return lambda f: observer(
            task, f._replace(tick=f.tick + start, ready=f.ready + start, arrival=f.arrival + start)
        )

    def _parameter(self, name: str) -> Floats:
        if name in self._fed.varying:
            raise OptionError(
                f"Decay and the update cycle apply once to a page, so the param '{name}' cannot have rows."
            )
        return self._fed.values[name] if name in self._fed.values else self._plans.given.value(name)

    def _needing_absent_targets(self) -> set[str]:
        if not self._fed.absent_targets:
            return set()
        circuit = self._plans.given
        reached = circuit.graph.reach(joined(circuit.wires[name] for name in self._fed.absent_targets).automata)
        names = (*circuit.outputs, *self._plans.watch, *filter(None, [circuit.objective]))
        return {name for name in names if reached[circuit.wires[name].automata].any()}
