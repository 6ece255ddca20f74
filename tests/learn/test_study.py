import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import neurocomp as nc
from neurocomp.learn.examples import Examples, folds_of, recommended_share
from tests import needs
from tests.learn.tasks import digits, iris, parity, weights_of


def test_the_sets_are_apart_stratified_and_seeded():
    split = nc.train(data=iris(), hidden=8, epochs=0).split
    assert sorted(np.concatenate(split)) == list(range(150))
    assert [np.bincount(rows // 50).tolist() for rows in split] == [[36] * 3, [4] * 3, [10] * 3]
    assert np.array_equal(nc.train(data=iris(), hidden=5, epochs=0).split.test, split.test)
    assert not np.array_equal(nc.train(data=iris(), hidden=2, epochs=0, seed=1).split.test, split.test)


def test_a_small_table_is_learnt_whole():
    training = nc.train(data=parity(2))
    assert (training.train.rows, training.train.accuracy, training.validation, training.test) == (4, 1, None, None)


def test_test_rows_have_no_effect_and_validation_rows_none_on_the_scaling():
    features, species = iris()
    plain = nc.train(data=iris(), hidden=3)
    spoiled = features.copy()
    spoiled[plain.split.test] *= 100
    assert weights_of(nc.train(data=(spoiled, species), hidden=3)) == weights_of(plain)
    assert plain.model.coding.scalings["x"].offset == pytest.approx(features[plain.split.estimation].mean(axis=0))


def test_early_stopping_restores_the_best_weights():
    features, _ = iris()
    training = nc.train(data=iris(), hidden=8, decay=0, patience=7)
    losses = [record.validation_loss for record in training.history]
    assert (training.stopped, training.best_epoch) == ("early", np.argmin(losses))
    assert training.best_epoch < training.epochs

    rows = training.split.validation
    w1, b1, w2, b2 = training.circuit.parameters.values()
    offset, scale = training.model.coding.scalings["x"]
    powers = np.exp(np.tanh((features[rows] - offset) / scale @ w1.T + b1) @ w2.T + b2)
    chances = powers[np.arange(len(rows)), rows // 50] / powers.sum(axis=1)
    assert -np.log(chances).mean() == pytest.approx(min(losses)) == training.validation.loss


def test_the_recommended_share():
    assert recommended_share(100) == pytest.approx(0.0662, abs=5e-5)
    # 67 weights give a share of 0.0798.
    assert nc.train(data=iris(), hidden=8, epochs=0, test=0, validation="recommended").validation.rows == 12


def test_folds_hold_each_row_out_once():
    answers = np.arange(23) % 3
    folds = list(folds_of(Examples({"x": answers}, answers), np.arange(23), 4, seed=0))
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(23))
    assert all(sorted([*kept, *held]) == list(range(23)) and set(answers[held]) == {0, 1, 2} for kept, held in folds)


def test_leaving_one_out_of_a_mean():
    values = np.array([1.0, 2.0, 4.0, 9.0, 3.0])
    circuit = nc.parse("target t\nparam m = 0\noutput y = m + 0\nloss E = (y - t)**2")
    errors = values - (values.sum() - values) / 4
    score = nc.train(circuit, {"t": values}, folds="loo").cross_validation
    assert (score.rows, score.loss, score.rms_error) == pytest.approx(
        (5, np.mean(errors**2), np.mean(errors**2) ** 0.5)
    )


def test_cross_validation_is_not_fooled_by_noise():
    rng = np.random.default_rng(0)
    training = nc.train(data=(rng.normal(size=(36, 20)), np.arange(36) % 2), hidden=8, folds=6)
    assert training.train.accuracy == 1
    assert training.cross_validation.accuracy < 0.75


@pytest.mark.parametrize("network", [{"hidden": 4, "ignore": "year"}, {"hidden": 8}, {"circuit": "elections"}])
def test_leaving_one_election_out(network):
    score = nc.train(data=needs.shared("data/elections.csv"), folds="loo", **network).cross_validation
    assert score.rows == 31
    assert round(31 * score.accuracy) >= 28


def test_the_hidden_size_is_chosen_by_validation():
    points = np.random.default_rng(0).uniform(-1, 1, (300, 2))
    training = nc.train(data=(points, np.hypot(*points.T) < 0.7), hidden="0,1,8")
    assert training.hidden == (8,)
    assert training.validation.loss == min(trial.validation_loss for trial in training.trials)
    assert training.ticks == sum(trial.cost.ticks for trial in training.trials)
    assert training.test.accuracy > 0.9


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("task", "hidden"), [(iris, 8), (digits, 32)])
def test_the_defaults_are_as_accurate_as_scikit_learn(task, hidden):
    features, labels = task()
    gains = []
    for seed in range(5):
        ours = nc.train(data=task(), hidden=hidden, seed=seed)
        known, test = np.concatenate(ours.split[:2]), ours.split.test
        peer = make_pipeline(StandardScaler(), MLPClassifier([hidden], random_state=seed))
        gains.append(ours.test.accuracy - peer.fit(features[known], labels[known]).score(features[test], labels[test]))
    assert np.mean(gains) >= -0.01


def test_digits_learn_nearly_as_well_in_16_bit_fixed_point():
    def accuracy(number_format):
        runs = (nc.train(data=digits(), hidden=32, format=number_format, seed=seed) for seed in range(3))
        return np.mean([run.test.accuracy for run in runs])

    assert accuracy("q4.12") >= accuracy("float64") - 0.02


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"folds": 9}, "only 4 rows"), ({"hidden": "2,3", "validation": 0}, "chosen by validation")],
)
def test_divisions_that_cannot_be(settings, message):
    with pytest.raises(nc.NeurocompError, match=message):
        nc.train(data=parity(2), **{"hidden": 2} | settings)
