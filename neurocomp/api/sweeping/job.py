"""What a sweep does at each point: a training or a run."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import joblib
import numpy as np

from neurocomp.api.answers import Answers
from neurocomp.api.data import Intake
from neurocomp.api.saving import Training
from neurocomp.api.sweeping.grid import Point
from neurocomp.api.sweeping.subject import Subject
from neurocomp.api.train import train
from neurocomp.circuit.circuit import Circuit
from neurocomp.engines.emulator import Emulator
from neurocomp.engines.feeding import feed
from neurocomp.engines.sizing.accuracy import trial
from neurocomp.errors import NeurocompError
from neurocomp.files.tables.layout import Layout
from neurocomp.files.tables.table import Table
from neurocomp.learn.settings import Settings

Figures = dict[str, Any]
OnLayout = Callable[[Layout], object] | None
DONE, FAILED = "done", "failed"


def failure(reason: str) -> Figures:
    return {"status": FAILED, "reason": reason}


def key_of(digest: str, point: Point) -> str:
    """Names a point of the job with this digest, whatever grid it is part of."""
    return str(joblib.hash((digest, point.seed, point.machine.to_dict(), point.constants, point.training)))


@dataclass(frozen=True)
class Job:
    trains: bool
    subject: Subject | None
    """None if each point builds a perceptron."""
    table: Table | None
    table_options: Mapping[str, Any]
    cycles: str | None
    engine: str | None
    threads: int

    def digest(self) -> str:
        """Of all in the job that the figures depend on. The engine and the threads change no bit."""
        columns = [
            (
                column.header,
                column.mark,
                column.cells if isinstance(column.cells, np.ndarray) else "\0".join(column.cells),
            )
            for column in (self.table.columns if self.table else ())
        ]
        parts = (version("neurocomp"), self.trains, self.subject, columns, self.table_options, self.cycles)
        return str(joblib.hash(parts))

    def rehearsed(self, points: list[Point], on_layout: OnLayout) -> list[Point]:
        """Meets the faults in the input here and at once, rather than at every point, and settles the method.

        The default method depends on the format. So that they can be compared, all points take that of the narrowest.
        """
        point = min(points, key=lambda each: (each.machine.number_format.bits, each.machine.format.startswith("f")))
        if self.trains:
            for each in points:
                Settings.of(**each.training)
            training = self._training(point._replace(training=point.training | {"epochs": 0, "folds": None}), on_layout)
            return [each._replace(training={"method": training.settings.method, **each.training}) for each in points]
        assert self.subject
        circuit, values = self.subject.built(point.seed, point.constants)
        Emulator(circuit, cycles=self.cycles, engine=self.engine)
        intake = self._intake(circuit, values)
        if intake and on_layout:
            on_layout(intake.layout)
        feed(circuit, values | intake.values if intake else values)
        return points

    def __call__(self, point: Point) -> Figures:
        try:
            figures = self._trained(point) if self.trains else self._run(point)
        except NeurocompError as error:
            return failure(str(error))
        except MemoryError:
            return failure("It needs more memory than the worker has.")
        known = {name: figure for name, figure in figures.items() if figure is not None}
        return {"bits": point.machine.number_format.bits, **known}

    def _training(self, point: Point, on_layout: OnLayout = None) -> Training:
        start = self.subject.reader(self.subject.built(point.seed, point.constants)[0]) if self.subject else None
        how: dict[str, Any] = {"engine": self.engine, "threads": self.threads, **self.table_options, **point.training}
        how["values"] = self.subject.settings if self.subject else None
        return train(start, self.table, machine=point.machine, seed=point.seed, on_layout=on_layout, **how)

    def _trained(self, point: Point) -> Figures:
        training = self._training(point)
        score, circuit = training.held_out, training.circuit
        blanks = {name: 0.0 for name, source in circuit.sources.items() if not source.has_value}
        forward = Emulator(circuit, point.machine, cycles="forward", engine=self.engine, threads=1).run(blanks)
        return {
            "parameters": training.parameter_count,
            "accuracy": score.accuracy,
            "rms_error": score.rms_error,
            "loss": score.loss,
            "scored_on": next(name for name, each in training.scores.items() if each == score),
            "ticks": training.ticks,
            "forward_ticks": forward.ticks.forward,
            "seconds": point.machine.seconds(training.ticks),
            "overflows": training.overflows,
            "trained_by": training.settings.method,
            "epochs_run": training.epochs,
            "status": "diverged" if training.diverged else DONE,
        }

    def _run(self, point: Point) -> Figures:
        assert self.subject
        circuit, values = self.subject.built(point.seed, point.constants)
        intake = self._intake(circuit, values)
        values |= intake.values if intake else {}
        how: dict[str, Any] = {
            "cycles": self.cycles,
            "engine": self.engine,
            "threads": self.threads,
            "seed": point.seed,
        }
        result = Emulator(circuit, point.machine, **how).run(values)
        exact = point.machine.changed(format="float64")
        reference = result if exact == point.machine else Emulator(circuit, exact, **how).run(values)
        errors = trial(result, reference)
        facts = Answers(result.outputs, values, self.subject.reader(circuit), intake).facts
        return {
            "parameters": sum(value.size for value in circuit.parameters.values()),
            "accuracy": facts.get("accuracy"),
            "rms_error": facts.get("rms_error"),
            "loss": None if result.loss is None else result.loss / (result.rows or 1),
            "output_error": errors.outputs,
            "gradient_error": errors.gradient,
            "back_back_error": errors.back_back,
            "ticks": result.ticks.total,
            "forward_ticks": result.ticks.forward,
            "seconds": point.machine.seconds(result.ticks.total),
            "overflows": result.overflows,
            "status": DONE if result.finite else "not finite",
        }

    def _intake(self, circuit: Circuit, given: Mapping[str, Any]) -> Intake | None:
        assert self.subject
        if self.table is None:
            return None
        return Intake(self.table, self.subject.reader(circuit), **self.table_options, given=given)
