"""``run --trace``"""

from typing import Any

from neurocomp import limits
from neurocomp.circuit.circuit import Circuit
from neurocomp.engines.events import Firing
from neurocomp.engines.job import Task
from neurocomp.views import trace


class Tracer:
    """An observer that prints each firing as it happens, or else keeps it for JSON."""

    def __init__(self, circuit: Circuit, rows: int, *, prints: bool) -> None:
        limits.require_within(len(circuit.graph) * rows, limits.TRACED_EVENTS, "traced firings")
        self.records: list[dict[str, Any]] = []
        self._prints, self._has_begun = prints, False

    def __call__(self, task: Task, firing: Firing) -> None:
        if not self._prints:
            self.records.append(trace.record(task, firing))
            return
        if not self._has_begun:
            print(trace.header())
            self._has_begun = True
        print(trace.line(task, firing))
