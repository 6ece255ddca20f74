"""The progress bar of a search of a box."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from neurocomp.ball.cells import Progress, Watcher


@contextmanager
def search_progress() -> Iterator[Watcher | None]:
    """Yields the function to call after each round. The bar goes to standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import console, progress

    columns = (progress.SpinnerColumn(), "{task.description}", progress.BarColumn(24), progress.TimeElapsedColumn())
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("proving", total=None)

        def show(state: Progress) -> None:
            text = f"{state.examined:,} of at most {state.budget:,} cells, {state.waiting:,} waiting"
            bar.update(task, completed=state.examined, total=state.budget, description=text)

        yield show
