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
from neurocomp.learn.loop import BUDGET, EPOCHS
from neurocomp.learn.method import setting
from neurocomp.learn.outcome import Advice, Outcome

_FLAT = 0.04
"""A unit is saturated where its slope is below this share of its steepest: sigmoid · (1 - sigmoid) < 0.01."""
_SAMPLED_ROWS = 16
_FEWEST_FOR_AN_IDENTIFIER = 10
_WANTED_ERROR_RATE = 0.1
_GAP = 0.1
"""Between the accuracies on estimation and on held-out rows."""


def advice_for(fit: Fit, last_weights: Floats, outcome: Outcome, columns: Mapping[str, Floats]) -> list[Advice]:
    """`columns` are the inputs that could be identifiers."""
    with np.errstate(all="ignore"):
        texts = {
            "divergence": _divergence(outcome),
            "paralysis": _paralysis(fit, last_weights, outcome),
            "rounding": _rounded_updates(fit, outcome),
            "overflow": _overflows(fit, outcome),
            "epochs": _still_learning(outcome),
        }
    # A high error speaks of the network's size only if nothing else explains it.
    texts["capacity"] = None if any(texts.values()) else _capacity(fit, outcome)
    texts["rows"] = _too_few_rows(fit, outcome)
    return [*_identifiers(columns), *(Advice(topic, text) for topic, text in texts.items() if text)]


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
        if rows >= count:
            return None
        evidence = "No rows were held out, so the score says nothing about new ones; --folds loo would."
    elif held_out.accuracy is not None and outcome.train.accuracy is not None:
        if outcome.train.accuracy - held_out.accuracy < _GAP:
            return None
        evidence = "The model does much worse on rows that it has not seen. Try fewer weights or more --decay."
    elif held_out.loss > 2 * outcome.train.loss > 0 and held_out.loss > outcome.history[0].loss / 10:
        evidence = "The model does much worse on rows that it has not seen. Try fewer weights or more --decay."
    else:
        return None
    return (
        f"{rows:,} rows are few for {count:,} weights: as a rule of thumb, an error rate of {_WANTED_ERROR_RATE:.0%} "
        f"takes about {round(count / _WANTED_ERROR_RATE):,}. {evidence}"
    )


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
