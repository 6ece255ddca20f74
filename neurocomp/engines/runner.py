"""One task, ready for either engine."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from neurocomp.circuit.circuit import Circuit
from neurocomp.engines.automata import Network
from neurocomp.engines.job import Task

if TYPE_CHECKING:
    from neurocomp.engines.compiled.engine import CompiledEngine
    from neurocomp.engines.compiled.learning import RowLearner, Updater

ENGINES = ("tokens", "compiled")
Key = tuple[str | int, str]
"""What a result is (a derivative's order, or a word) and its name."""


@dataclass
class Runner:
    task: Task
    keys: list[Key]
    """For the task's collected wires, and then for its summed ones."""
    threads: int
    _row_learners: dict[Circuit, RowLearner] = field(default_factory=dict)

    def __reduce__(self) -> tuple[type[Runner], tuple[Task, list[Key], int]]:
        """Another process prepares its own engines."""
        return Runner, (self.task, self.keys, self.threads)

    @cached_property
    def network(self) -> Network:
        return Network(self.task.circuit, self.task.machine)

    # What needs a compiler is imported when first used, so that a small run never loads one.
    @cached_property
    def updater(self) -> Updater:
        from neurocomp.engines.compiled.learning import Updater

        return Updater(self.task)

    def row_learner(self, update: Task) -> RowLearner:
        from neurocomp.engines.compiled.learning import RowLearner

        if update.circuit not in self._row_learners:
            self._row_learners[update.circuit] = RowLearner(self.task, update)
        return self._row_learners[update.circuit]

    @cached_property
    def compiled(self) -> CompiledEngine:
        from neurocomp.engines.compiled.engine import CompiledEngine

        return CompiledEngine(self.task, self.threads)
