"""What may have kept a training from doing better. Each piece of advice is given only where it applies."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from math import log2

import numpy as np

from neurocomp.arrays import Floats
from neurocomp.circuit.operations import ARRAYS
from neurocomp.hardware.arithmetic import Arithmetic
from neurocomp.hardware.formats import parse_format
from neurocomp.hardware.machine import Machine
from neurocomp.learn.backprop import weight_format
from neurocomp.learn.fit import Fit
from neurocomp.learn.loop import BUDGET, EPOCHS, GOAL
from neurocomp.learn.method import CONVERGED, setting
from neurocomp.learn.outcome import Advice, Outcome

_FLAT = 0.04
"""A unit is saturated where its slope is below this share of its steepest: sigmoid · (1 - sigmoid) < 0.01."""
_SAMPLED_ROWS = 16
_FEWEST_FOR_AN_IDENTIFIER = 10
_WANTED_ERROR_RATE = 0.1
_GAP = 0.1
"""Between the accuracies on estimation and on held-out rows."""
_FAR = 50
"""An outlier lies this many times as far from the median as the middle 90% of its column are wide."""
_FEWEST_TO_JUDGE = 20
_LEAST_GAIN = 0.05


def advice_for(fit: Fit, last_weights: Floats, outcome: Outcome, columns: Mapping[str, Floats]) -> list[Advice]:
    """`columns` are the inputs that hold plain numbers, by header."""
    with np.errstate(all="ignore"):
        texts = {
            "divergence": _divergence(outcome),
            "paralysis": _paralysis(fit, last_weights, outcome),
            "rounding": _rounded_updates(fit, outcome),
            "overflow": _overflows(fit, outcome),
            "epochs": _still_learning(outcome),
        }
        columns_advice = [*_identifiers(columns), *_outliers(columns)]
    # These are vaguer, so each speaks only if nothing else explains a high error.
    for topic, cause in (("progress", _no_progress), ("baseline", _no_better_than_guessing), ("capacity", _capacity)):
        texts[topic] = None if any(texts.values()) else cause(fit, outcome)
    texts["rows"] = _too_few_rows(fit, outcome)
    texts["imbalance"] = _rare_class(outcome)
    return [*columns_advice, *(Advice(topic, text) for topic, text in texts.items() if text)]


def _identifiers(columns: Mapping[str, Floats]) -> Iterator[Advice]:
    for header, values in columns.items() if len(columns) > 1 else ():
        if len(values) < _FEWEST_FOR_AN_IDENTIFIER or values[0] % 1 or values[0] == values[1]:
            continue
        steps, ordered_steps = np.diff(values), np.diff(np.sort(values))
        counts_rows = np.all(steps > 0) or np.all(steps < 0) or np.median(ordered_steps) == 1
        if counts_rows and ordered_steps.all() and not np.any(values % 1):
            yield Advice(
                "identifier",
                f"'{header}' looks like an identifier: it holds a different whole number in each row. A network can "
                f"learn the order of the rows from it, and then fail on new ones. Leave it out with --ignore.",
            )


def _outliers(columns: Mapping[str, Floats]) -> Iterator[Advice]:
    if len(next(iter(columns.values()), ())) < _FEWEST_TO_JUDGE:
        return
    ordered = np.sort(list(columns.values()))
    edge = ordered.shape[1] // 20
    least, low, median, high, most = ordered[:, [0, edge, ordered.shape[1] // 2, -1 - edge, -1]].T
    is_far = (np.maximum(most - median, median - least) > _FAR * (high - low)) & (high > low)
    for place, header in enumerate(columns):
        if is_far[place]:
            row = int(np.abs(columns[header] - median[place]).argmax())
            yield Advice(
                "outlier",
                f"'{header}' is {columns[header][row]:g} in row {row + 1:,}, while most rows lie between "
                f"{low[place]:g} and {high[place]:g}. Scaled with it, they all look alike. Correct that cell, or take "
                "logarithms.",
            )


def _no_progress(fit: Fit, outcome: Outcome) -> str | None:
    if outcome.best_epoch or outcome.stopped in (CONVERGED, GOAL) or not outcome.epochs:
        return None
    first, rate = outcome.history[0].loss, outcome.settings.rate
    if not rate or min(record.loss for record in outcome.history) < first:
        return "No epoch did better than the start, so the weights are unchanged."
    return f"No epoch did better than the start, so the weights are unchanged. Try a lower rate: --rate {rate / 100:g}."


def _no_better_than_guessing(fit: Fit, outcome: Outcome) -> str | None:
    score = outcome.held_out
    if score is outcome.train or score.baseline is None or score.rows < _FEWEST_TO_JUDGE or not outcome.epochs:
        return None
    error, guess = (
        (score.rms_error, score.baseline) if score.accuracy is None else (1 - score.accuracy, 1 - score.baseline)
    )
    if error is None or not error > (1 - _LEAST_GAIN) * guess:
        return None
    answer = "mean" if score.accuracy is None else "commonest class"
    return (
        f"On rows that it has not seen, the model does hardly better than always answering the {answer}. "
        "The inputs may say little about the target; check --target and --ignore."
    )


def _rare_class(outcome: Outcome) -> str | None:
    score = outcome.held_out
    rare = [tally for tally in score.by_class if 0 < 2 * tally.rows * len(score.by_class) < score.rows]
    worst = min(rare, key=lambda tally: tally.right / tally.rows, default=None)
    if worst is None or worst.rows - worst.right < 2 or worst.right / worst.rows > (score.accuracy or 0) - _GAP:
        return None
    kind = "training" if score is outcome.train else "held-out"
    return (
        f"The accuracy hides a rare class: of {worst.rows:,} {kind} rows of '{worst.label}', the model gets "
        f"{worst.right:,} right. --json counts each class."
    )


def _divergence(outcome: Outcome) -> str | None:
    if not outcome.diverged:
        return None
    rate = outcome.settings.rate
    remedy = f"--resume goes on from them with --rate {rate / 10:g}." if rate else "Try --decay or a wider format."
    return f"The training diverged, and the best weights before that were kept. {remedy}"


def _has_learnt_little(fit: Fit, outcome: Outcome) -> bool:
    if outcome.train.accuracy is not None:
        return outcome.train.accuracy < 1 - _WANTED_ERROR_RATE
    targets = [fit.problem.values[name] for name in fit.coding.estimates if name in fit.problem.values]
    if targets and outcome.train.rms_error is not None and not fit.coding.output_scalings:
        return bool(outcome.train.rms_error > np.mean([target.std(axis=0).mean() for target in targets]) / 2)
    return outcome.train.loss > outcome.history[0].loss / 4


def _paralysis(fit: Fit, weights: Floats, outcome: Outcome) -> str | None:
    if outcome.diverged or fit.problem.by_verdicts or not outcome.epochs or not _has_learnt_little(fit, outcome):
        return None
    share = _saturated_share(fit, weights)
    if share <= 0.5:
        return None
    remedy = "a lower --rate or some --decay" if fit.network.layers is not None else "smaller inputs or first weights"
    return (
        f"The network looks paralysed: its error is high, and {share:.0%} of its sigmoid and tanh units are saturated, "
        f"so that hardly any gradient passes them. Try {remedy}."
    )


def _saturated_share(fit: Fit, weights: Floats) -> float:
    from neurocomp.engines.inspection import snapshots

    problem = fit.problem.on(np.arange(0, fit.problem.rows, 1 + fit.problem.rows // _SAMPLED_ROWS))
    stage = problem.result(weights).stages[0]
    graph, slopes = stage.task.circuit.graph, []
    units = [(graph.members(number), bank.converter) for number, bank in enumerate(graph.banks) if bank.converter]
    units = [(members, unit) for members, unit in units if unit.name in ("sigmoid", "tanh", "shifted")]
    for snapshot in snapshots(stage) if units else ():
        for members, unit in units:
            sums = snapshot.values[graph.writers[graph.port_starts[members]]]
            slopes.append(np.ravel(unit.partials[0](sums) / unit.partials[0](0.0)))
    return float(np.mean(np.concatenate(slopes) < _FLAT)) if slopes else 0.0


def _rounded_updates(fit: Fit, outcome: Outcome) -> str | None:
    machine, settings = fit.bench.machine, outcome.settings
    number_format = weight_format(machine)
    if settings.method != "backprop" or number_format.bits > 32 or number_format.is_stochastic or outcome.diverged:
        return None
    # Late in any training most steps are tiny, so it is the first ones that tell.
    first = fit.bench.flat(fit.network.circuit.parameters)
    page = fit.problem.on(np.arange(min(settings.page or 1, fit.problem.rows)))
    exact = replace(fit.bench, machine=Machine())
    steps = setting(settings.rate) / page.rows * exact.flat(exact.run(exact.backward, page.values, first).gradient)
    held = Arithmetic(parse_format(number_format.name), ARRAYS)
    start = held.hold(first).value
    lost = (held.hold(start - held.hold(steps).value).value == start)[steps != 0]
    if not len(lost) or lost.mean() <= 0.5:
        return None
    remedies = "a higher --rate, --method adam, or a machine with a wider weight_format"
    if number_format.is_fixed:
        remedies += ' or with rounding = "stochastic"'
    return f"{number_format.name} rounds {lost.mean():.0%} of the first updates to nothing. Try {remedies}."


def _overflows(fit: Fit, outcome: Outcome) -> str | None:
    if not outcome.overflows or outcome.diverged or not _has_learnt_little(fit, outcome):
        return None
    return (
        f"{fit.bench.machine.format} overflowed {outcome.overflows:,} times. "
        "'neurocomp run MODEL --data TABLE --advise' finds a format that is wide enough."
    )


def _too_few_rows(fit: Fit, outcome: Outcome) -> str | None:
    rows, count, held_out = outcome.train.rows, outcome.parameter_count, outcome.held_out
    if not fit.problem.values or rows >= count / _WANTED_ERROR_RATE:
        return None
    if held_out is outcome.train:
        is_suspect = rows < count
        evidence = "No rows were held out, so the score says nothing about new ones; --folds loo would."
    else:
        is_suspect = _is_overfitted(outcome)
        evidence = "The model does much worse on rows that it has not seen. Try fewer weights or more --decay."
    if not is_suspect:
        return None
    return (
        f"{rows:,} rows are few for {count:,} weights: as a rule of thumb, an error rate of {_WANTED_ERROR_RATE:.0%} "
        f"takes about {round(count / _WANTED_ERROR_RATE):,}. {evidence}"
    )


def _is_overfitted(outcome: Outcome) -> bool:
    train, held_out = outcome.train, outcome.held_out
    if held_out.accuracy is not None and train.accuracy is not None:
        return train.accuracy - held_out.accuracy >= _GAP
    return held_out.loss > 2 * train.loss > 0 and held_out.loss > outcome.history[0].loss / 10


def _capacity(fit: Fit, outcome: Outcome) -> str | None:
    classes, rows = fit.coding.classes, outcome.train.rows
    if not (classes and outcome.hidden and len(outcome.hidden) == 1 and outcome.stopped not in (EPOCHS, BUDGET)):
        return None
    least = outcome.parameter_count / classes.width
    if least <= 2 or rows <= least or not _has_learnt_little(fit, outcome):
        return None
    return (
        f"This network can hold between {least:,.0f} and {least * log2(least):,.0f} arbitrary patterns, and it gets "
        f"{1 - (outcome.train.accuracy or 0):.0%} of its {rows:,} rows wrong. Unless the classes overlap, a larger "
        "--hidden will do better; --hidden auto tries several sizes."
    )


def _still_learning(outcome: Outcome) -> str | None:
    is_cut_short = outcome.stopped in (EPOCHS, BUDGET) and outcome.best_epoch == outcome.epochs >= 10
    earlier = outcome.history[outcome.epochs * 9 // 10].loss
    if not is_cut_short or outcome.train.loss > earlier - 0.01 * abs(outcome.history[0].loss):
        return None
    return f"The loss was still falling. --resume with a larger --{outcome.stopped} goes on from here."
