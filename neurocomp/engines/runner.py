"""One task, ready for either engine."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import TYPE_CHECKING

from neurocomp.engines.events import Firing
from neurocomp.engines.job import Page, Pass, Task
from neurocomp.engines.token_pass import TokenPass

if TYPE_CHECKING:
    from neurocomp.engines.compiled.engine import CompiledEngine

ENGINES = ("tokens", "compiled")
Key = tuple[str | int, str]
"""What a result is (a derivative's order, or a word) and its name."""


@dataclass
class Runner:
    task: Task
    keys: list[Key]
    """For the task's collected wires, and then for its summed ones."""
    threads: int

    @cached_property
    def compiled(self) -> CompiledEngine:
        # Imported here so that a small run never loads a compiler.
        from neurocomp.engines.compiled.engine import CompiledEngine

        return CompiledEngine(self.task, self.threads)

    def run(self, page: Page, engine: str, observer: Callable[[Firing], None] | None, shuffle: Random | None) -> Pass:
        return TokenPass(self.task, page, observer, shuffle) if engine == "tokens" else self.compiled.run(page)
