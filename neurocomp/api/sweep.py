"""``nc.sweep``: the same job over many machines, formats, sizes and seeds."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from typing import Any

from neurocomp.api.loading import Loadable
from neurocomp.api.sweeping.grid import Grid, Point, choices, hidden_sizes, named_machines, seeds_of
from neurocomp.api.sweeping.job import Job, OnLayout, key_of
from neurocomp.api.sweeping.outcome import Sweep
from neurocomp.api.sweeping.progress import Progress
from neurocomp.api.sweeping.subject import Subject
from neurocomp.api.sweeping.workers import on_a_cluster, on_this_computer
from neurocomp.errors import OptionError, suggestion
from neurocomp.files.model.arrays import table_for_training
from neurocomp.files.model.model import Model
from neurocomp.files.tables.matching import Names
from neurocomp.hardware.machine import Machine
from neurocomp.learn.settings import USUAL_HIDDEN, Settings, flag
from neurocomp.views.sweep.standings import COSTS

JOBS = ("train", "run")


def sweep(
    circuit: Loadable | Model | None = None,
    data: Any = None,
    *,
    machines: Any = None,
    formats: str | Iterable[str] | None = None,
    hidden: Any = None,
    seeds: int | Iterable[int] | None = None,
    vary: Mapping[str, Any] | None = None,
    job: str | None = None,
    against: str | None = None,
    output: str | os.PathLike[str] | None = None,
    processes: int | None = None,
    scheduler: str | None = None,
    values: Mapping[str, Any] | None = None,
    weights: str | os.PathLike[str] | None = None,
    loss: str | None = None,
    target: Names = (),
    ignore: Names = (),
    columns: Mapping[str, str] | None = None,
    cycles: str | None = None,
    engine: str | None = None,
    threads: int | None = None,
    on_layout: OnLayout = None,
    on_point: Callable[[int, int], object] | None = None,
    on_note: Callable[[str], object] = warnings.warn,
    **settings: Any,
) -> Sweep:
    """Trains or runs at every combination of `machines`, `formats`, `hidden`, `vary` and `seeds` (a count, or a list).

    The keywords are the command line's options; `values` is its --set, and `settings` go to `nc.train`. With `output`,
    each point is kept as it finishes, and the same call again does only those that are missing. `on_point` is told how
    many points are finished, and how many there are.
    """
    for word, known, what in ((job, JOBS, "job"), (against, COSTS, "cost")):
        if word is not None and word not in known:
            raise OptionError(f"There is no {what} '{word}'.{suggestion(word, known)}")
    if processes is not None and (scheduler is not None or not isinstance(processes, int) or processes < 1):
        raise OptionError("--processes takes a whole number above 0, and cannot go with --scheduler.")
    if circuit is None and hidden is None and data is not None:
        hidden = USUAL_HIDDEN
    if circuit is None and (hidden is None or values or weights or loss):
        raise OptionError("Give a circuit to sweep, or only --hidden 4,8,16 to build perceptrons for the table.")
    if circuit is not None and hidden is not None:
        raise OptionError("--hidden builds perceptrons in place of a circuit. To vary a const, use --vary NAME=4,8,16.")
    for name in settings.keys() & {"machine", "format", "seed"}:
        raise OptionError(f"A sweep takes '{name}s', not '{name}'.")

    subject = None if circuit is None else Subject.of(circuit, values or {}, weights, loss)
    trained = subject.trained if subject else {}
    varied = {} if hidden is None else {"hidden": hidden_sizes(hidden)}
    grid = Grid(
        named_machines(machines, trained.get("machine", Machine())),
        choices(formats, "the format"),
        varied | {key: choices(each, f"'{key}'") for key, each in (vary or {}).items()},
        seeds_of([trained.get("seed", 0)] if seeds is None else seeds),
        subject.constant_names if subject else (),
    )
    points = grid.points(Settings.of(**settings).given)
    first = subject.built(points[0].seed, points[0].constants)[0] if subject else None
    table, targets = (None, []) if data is None else table_for_training(data, first)

    is_untrained = bool(table and first and first.loss and first.parameters and not trained and weights is None)
    trains = job == "train" if job else is_untrained or bool(points[0].training)
    if trains and cycles is not None:
        raise OptionError("--cycles is for a sweep of runs, and this one trains. Add --job run.")
    if not trains and points[0].training:
        raise OptionError(f"{flag(next(iter(points[0].training)))} is for a sweep that trains, not for --job run.")

    if trained and not trains:
        cycles = cycles or "forward"

    table_options = {"target": target or targets, "ignore": ignore or [], "columns": dict(columns or {})}
    work = Job(trains, subject, table, table_options, cycles, engine, threads or 1)
    digest = work.digest()
    points = work.rehearsed(points, on_layout)
    progress = Progress([(key_of(digest, point), point) for point in points], output)
    name = first.name if first else os.path.basename(table.name if table else "")

    def saved() -> Sweep:
        cost = against or _cost_for(points)
        result = Sweep(name, "train" if trains else "run", cost, progress.finished, len(points), progress.reused)
        if progress.table and result.finished:
            result.to_csv(progress.table)
            result.plot(progress.table.with_suffix(".svg"))
        return result

    try:
        _work_through(work, progress, processes, scheduler, on_point, on_note)
    except BaseException as interruption:
        if progress.finished:
            interruption.add_note(str(saved()))
        raise
    return saved()


def _work_through(
    job: Job,
    progress: Progress,
    processes: int | None,
    scheduler: str | None,
    on_point: Callable[[int, int], object] | None,
    on_note: Callable[[str], object],
) -> None:
    if not (pending := progress.pending):
        return
    total = progress.reused + len(pending)
    results = (
        on_this_computer(job, pending, processes)
        if scheduler is None
        else on_a_cluster(job, pending, scheduler, on_note)
    )
    with closing(results):
        if on_point:
            on_point(progress.reused, total)
        for done, (key, figures) in enumerate(results, progress.reused + 1):
            progress.add(key, figures)
            if on_point:
                on_point(done, total)


def _cost_for(points: list[Point]) -> str:
    """Bits, if only the format varies."""
    others = {repr(point.choices | {"format": None}) for point in points}
    return "bits" if len(others) == 1 and len({point.machine.number_format.bits for point in points}) > 1 else "ticks"
