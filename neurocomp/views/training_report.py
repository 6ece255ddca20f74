"""How a training went, as text."""

from __future__ import annotations

from collections.abc import Mapping
from textwrap import TextWrapper, fill

from neurocomp.arrays import Floats
from neurocomp.learn.outcome import Outcome
from neurocomp.learn.problem import Score
from neurocomp.learn.settings import layers_text
from neurocomp.views.numbers import array_lines, number
from neurocomp.views.terminal import counted, heading, safe, sections, table

_REASONS = {
    "epochs": "the last epoch had been reached",
    "budget": "the budget of evaluations was spent",
    "goal": "the goal had been reached",
    "early": "the validation loss had stopped falling",
    "settled": "the loss had stopped falling",
    "converged": "no step lowered the loss any further",
    "diverged": "the loss was no longer finite",
}
_WIDTH = 100


def training_report(outcome: Outcome) -> str:
    return sections(
        _summary(outcome),
        _candidates(outcome),
        _scores(outcome),
        _named_values("Outputs", outcome.outputs or {}),
        _named_values("Parameters", outcome.parameters or {}),
        outcome.conclusion and fill(outcome.conclusion.text, _WIDTH),
        _advice(outcome),
    )


def _summary(outcome: Outcome) -> str:
    hidden = "" if outcome.hidden is None else f" (--hidden {layers_text(outcome.hidden)})"
    kept = f" The weights are those of epoch {outcome.best_epoch:,}." if outcome.best_epoch != outcome.epochs else ""
    costs = [counted(outcome.ticks, "tick"), counted(outcome.evaluations, "evaluation")]
    if outcome.overflows:
        costs.append(counted(outcome.overflows, "overflow"))
    return (
        f"Trained {counted(outcome.parameter_count, 'parameter')}{hidden} by {outcome.settings.method} "
        f"for {counted(outcome.epochs, 'epoch')}: {', '.join(costs)}.\n"
        f"Stopped because {_REASONS.get(outcome.stopped, outcome.stopped)}.{kept}"
    )


def _candidates(outcome: Outcome) -> str | None:
    if not outcome.trials:
        return None
    rows = [
        (
            layers_text(trial.layers or ()),
            number(trial.validation_loss or 0.0, 4),
            _percentage(trial.validation_accuracy),
            "chosen" if trial.layers == outcome.hidden else "",
        )
        for trial in sorted(outcome.trials, key=lambda trial: trial.layers or ())
    ]
    accuracy = "" if outcome.train.accuracy is None else "accuracy"
    return table(rows, ("hidden", "validation loss", accuracy), align=">>>")


def _scores(outcome: Outcome) -> str:
    scores = {name.replace("_", "-"): _figures(score) for name, score in outcome.scores.items() if score}
    headers = [header for header in scores["train"] if header != "baseline" or len(scores) > 1]
    rows = [(name, *(figures[header] for header in headers)) for name, figures in scores.items()]
    return table(rows, ("", *headers), align="<>>>>>")


def _figures(score: Score) -> dict[str, str]:
    """By their headers."""
    figures = {"rows": f"{score.rows:,}", "loss": number(score.loss)}
    if score.accuracy is not None:
        figures["accuracy"] = _percentage(score.accuracy)
        figures[""] = f"{round(score.accuracy * score.rows):,} of {score.rows:,}"
    if score.rms_error is not None:
        figures["rms error"] = number(score.rms_error, 4)
    if score.baseline is not None:
        figures["baseline"] = _percentage(score.baseline) if score.by_class else number(score.baseline, 4)
    return figures


def _percentage(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"


def _named_values(title: str, named: Mapping[str, Floats]) -> str | None:
    rows = [
        ("" if place else name, line)
        for name, values in named.items()
        for place, line in enumerate(array_lines(values))
    ]
    return f"{heading(title)}\n{table(rows, indent=2)}" if rows else None


def _advice(outcome: Outcome) -> str | None:
    wrapper = TextWrapper(_WIDTH, initial_indent="  - ", subsequent_indent="    ", break_on_hyphens=False)
    pieces = [wrapper.fill(safe(advice.text)) for advice in outcome.advice]
    return "\n".join([heading("Advice"), *pieces]) if pieces else None
