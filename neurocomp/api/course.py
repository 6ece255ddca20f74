"""One training from its first epoch to its result, with the saving on the way."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from neurocomp.api.material import Material
from neurocomp.api.saving import Keeper, Training
from neurocomp.arrays import Floats
from neurocomp.files.model.checkpoint import Checkpoint
from neurocomp.files.model.model import Model
from neurocomp.learn.advice import advice_for
from neurocomp.learn.loop import Record
from neurocomp.learn.outcome import Outcome, outcome_of
from neurocomp.learn.settings import Layers
from neurocomp.learn.study import Bookmark, Moment, Standing, Study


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
            return self._kept(standing, weights, outcome)
        except BaseException:
            self._save_unfinished()
            raise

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
            self._kept(standing, weights, outcome_of(standing, weights, finished=False))

    def _kept(self, standing: Standing, weights: Floats, outcome: Outcome) -> Training:
        """The training as it stands, which is saved if there is a folder for it."""
        study, (fit, bookmark) = self.study, standing
        circuit, bench = fit.network.circuit, fit.bench
        model = Model(
            circuit.with_values(bench.named(weights)), fit.coding, self.material.layout, bench.machine, bench.seed
        )
        checkpoint = Checkpoint(
            bookmark, bench.flat(circuit.parameters), study.settings, study.settles, self.source, self.material.digest
        )
        training = Training(**vars(outcome), model=model, checkpoint=checkpoint)
        if self.keeper:
            self.keeper.save(training)
            self._saved = standing
        return training

    def _number_columns(self) -> dict[str, Floats]:
        """The inputs of a built network that hold plain numbers. A user's own circuit is taken to want its columns."""
        layout = self.material.layout
        if not (layout and self.study.settings.hidden):
            return {}
        rows = self.material.examples.values["x"]
        return {f.header: rows[:, f.start] for f in layout.fields if f.source == "x" and not f.labels}
