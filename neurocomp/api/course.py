"""One training from its first epoch to its result, with the saving on the way."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

from neurocomp import display
from neurocomp.api.material import Material
from neurocomp.api.saving import Keeper
from neurocomp.arrays import Floats
from neurocomp.circuit.circuit import Circuit
from neurocomp.files.model.checkpoint import Checkpoint
from neurocomp.files.model.circuits import recipe_for
from neurocomp.files.model.model import Model
from neurocomp.learn.advice import advice_for
from neurocomp.learn.loop import Record
from neurocomp.learn.outcome import Outcome, outcome_of
from neurocomp.learn.settings import Layers
from neurocomp.learn.study import Bookmark, Moment, Standing, Study
from neurocomp.views.training_report import training_report


@dataclass(frozen=True, repr=False, kw_only=True)
class Training(Outcome):
    """What `train` gives: the model, and how it did."""

    model: Model

    @property
    def circuit(self) -> Circuit:
        return self.model.circuit

    def __repr__(self) -> str:
        return training_report(self)

    def _repr_html_(self) -> str:
        return display.html(self)


class Epoch(NamedTuple):
    """What `on_epoch` is told."""

    record: Record
    limit: int | None
    """The most epochs that there can be."""
    hidden: Layers | None
    fold: tuple[int, int] | None
    """Which of how many, during cross-validation."""


@dataclass
class Course:
    study: Study
    material: Material
    source: str | None
    """The table's file, which resuming reads again."""
    keeper: Keeper | None
    on_epoch: Callable[[Epoch], object] | None
    _saved: Standing | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self._recipe_for = cache(recipe_for)

    def run(self, bookmark: Bookmark | None) -> Training:
        try:
            standing = self.study.train(self._observe, bookmark)
            weights = standing.bookmark.progress.best_weights
            conclusion = standing.fit.method.conclude(weights)
            if conclusion and conclusion.weights is not None:
                weights = conclusion.weights
            folds = self.study.cross_validate(self._observe)
            outcome = outcome_of(standing, weights, finished=True)
            outcome = replace(outcome, folds=folds, conclusion=conclusion)
            last_weights = standing.bookmark.progress.state.weights
            outcome = replace(outcome, advice=advice_for(standing.fit, last_weights, outcome, self._number_columns()))
            self._save(standing, weights, outcome)
        except BaseException:
            self._save_unfinished()
            raise
        return Training(**vars(outcome), model=self._model(standing, weights))

    def _observe(self, moment: Moment) -> None:
        if self.keeper and self.keeper.is_due:
            self._save_unfinished()
        if self.on_epoch:
            record = moment.progress.records[moment.progress.state.epoch]
            self.on_epoch(Epoch(record, self.study.settings.epochs, moment.fit.network.layers, moment.fold))

    def _save_unfinished(self) -> None:
        standing = self.study.standing
        if self.keeper and standing and standing is not self._saved and standing.bookmark.progress.state.epoch:
            weights = standing.bookmark.progress.best_weights
            self._save(standing, weights, outcome_of(standing, weights, finished=False))

    def _save(self, standing: Standing, weights: Floats, outcome: Outcome) -> None:
        if self.keeper is None:
            return
        study, (fit, bookmark) = self.study, standing
        circuit = fit.network.circuit
        recipe = self._recipe_for(circuit, fit.bench.seed, is_as_written=fit.network.layers is not None)
        first_weights = fit.bench.flat(circuit.parameters)
        checkpoint = Checkpoint(
            bookmark, first_weights, study.settings, study.settles, self.source, self.material.digest
        )
        self.keeper.save(self._model(standing, weights), recipe, checkpoint, outcome)
        self._saved = standing

    def _model(self, standing: Standing, weights: Floats) -> Model:
        fit, bench = standing.fit, standing.fit.bench
        circuit = fit.network.circuit.with_values(bench.named(weights))
        return Model(circuit, fit.coding, self.material.layout, bench.machine, bench.seed)

    def _number_columns(self) -> dict[str, Floats]:
        """The inputs of a built network that hold plain numbers. A user's own circuit is taken to want its columns."""
        layout = self.material.layout
        if not (layout and self.study.settings.hidden):
            return {}
        rows = self.material.examples.values["x"]
        return {f.header: rows[:, f.start] for f in layout.fields if f.source == "x" and not f.labels}
