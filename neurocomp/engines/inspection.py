"""Every automaton's value in a pass that has run."""

from collections.abc import Iterator

import numpy as np

from neurocomp.engines.job import Snapshot
from neurocomp.engines.plans import FIRINGS_BEFORE_COMPILING
from neurocomp.engines.result import Stage
from neurocomp.engines.tokens import Row, TokenEngine


def snapshots(stage: Stage) -> Iterator[Snapshot]:
    """Runs the pass again, and gives its rows in order, a few at a time."""
    task, page, _ = stage
    if len(task.circuit.graph) * page.rows >= FIRINGS_BEFORE_COMPILING:
        from neurocomp.engines.compiled.inspector import Inspector

        yield from Inspector(task).snapshots(page, 0, page.rows)
        return
    values = np.empty((len(task.circuit.graph), page.rows))
    mishaps = np.zeros(values.shape, np.int8)

    def keep(row: Row) -> None:
        values[:, row.number] = row.values
        mishaps[list(row.mishaps), row.number] = list(row.mishaps.values())

    TokenEngine(task, page, on_leave=keep).finish()
    yield Snapshot(0, values, mishaps)
