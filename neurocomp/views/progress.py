"""The progress bar of a training."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from neurocomp.learn.loop import Record
from neurocomp.learn.settings import Layers, layers_text
from neurocomp.views.numbers import number

if TYPE_CHECKING:
    from rich.progress import Progress

_QUIET_SECONDS = 0.3
"""A training that is over sooner shows no bar."""


@contextmanager
def progress_bar() -> Iterator[Callable[[Record, int | None, Layers | None, tuple[int, int] | None], None]]:
    """Yields the function to call after each epoch. The bar goes to standard error, if that is a terminal."""
    shown_from = time.monotonic() + _QUIET_SECONDS if sys.stderr.isatty() else float("inf")
    bar = None

    def advance(record: Record, limit: int | None, hidden: Layers | None, fold: tuple[int, int] | None) -> None:
        nonlocal bar
        if time.monotonic() < shown_from:
            return
        bar = bar or stack.enter_context(_bar())
        stage = [f"fold {fold[0]}/{fold[1]}"] if fold else []
        stage += [] if hidden is None else [f"hidden {layers_text(hidden)}"]
        completed, total = (fold[0] - 1, fold[1]) if fold else (record.epoch, limit)
        description = ", ".join([*stage, f"epoch {record.epoch:,}"])
        bar.update(bar.task_ids[0], completed=completed, total=total, description=description, state=_state(record))

    with ExitStack() as stack:
        yield advance


def _bar() -> Progress:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    columns = ("{task.description}", BarColumn(24), TimeElapsedColumn(), "{task.fields[state]}")
    bar = Progress(*columns, console=Console(stderr=True), transient=True)
    bar.add_task("", state="")
    return bar


def _state(record: Record) -> str:
    text = f"loss {number(record.loss, 3)}"
    if record.validation_loss is not None:
        text += f", validation {number(record.validation_loss, 3)}"
    accuracy = record.accuracy if record.validation_accuracy is None else record.validation_accuracy
    return text if accuracy is None else f"{text}, {accuracy:.1%} right"
