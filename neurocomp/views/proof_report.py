"""The report of `solve` and `minimize`: what was proved, in words, and then the numbers."""

from __future__ import annotations

from textwrap import fill

from neurocomp.ball.answer import PROVED, UNCERTIFIED, Answer, Solution
from neurocomp.views.enclosures import ball_text, bound_text, interval_text
from neurocomp.views.numbers import number
from neurocomp.views.terminal import counted, heading, paint, sections, table

_MOST_ROWS = 40
_MOST_SIDE_BY_SIDE = 3
REASONS = {
    "start": "The circuit or its derivatives are not finite at the start. Choose another with --set.",
    "stalled": "The steps came to rest where the equations are not met. Try another start, or a box with --within.",
    "steps": "The steps ran out, so there may be nothing to reach. Try another start, or a larger --budget.",
    "runaway": "The steps ran off to where the function flattens out. Try another start, or a box with --within.",
    "size": "So many unknowns on so many rows would take too long to prove.",
    "budget": "The budget ran out. Try a smaller box, or a larger --budget.",
    "domain": "A pole, a kink, a threshold, an overflow or the edge of a function's domain may lie there.",
    "singular": "The matrix of derivatives is singular there, or too nearly so: such a point cannot be proved.",
    "boundary": "A solution is so close to the boundary that it may lie on either side. Move the boundary a little.",
    "ratio": "λ is not below 1 on this ball. Try a smaller radius, or leave out --ball.",
    "kind": "The ball holds exactly one stationary point, but it is not proved to be a minimum.",
}


def proof_report(answer: Answer) -> str:
    verdict = paint(answer.status.capitalize() + ":", "green" if answer.status == PROVED else "yellow")
    sentences = f"{_claim(answer)} {REASONS.get(answer.reason or '', '')}"
    words = fill(sentences, 100, initial_indent=" " * (verdict.width + 1))
    return sections(
        _steps(answer),
        f"{verdict} {words.lstrip()}",
        _solutions(answer),
        _stopping_point(answer),
        _totals(answer),
        _leftover(answer),
    )


def _claim(answer: Answer) -> str:
    count, task = len(answer.solutions), answer.task
    if answer.status == UNCERTIFIED:
        return f"the steps converged, but the point is not proved to be a {task}."
    if answer.scope == "box":
        return _claim_on_box(answer)
    if answer.scope == "ball" and answer.status == PROVED:
        thing = "local minimum" if task == "minimum" else task
        return f"the ball holds exactly one {thing}." if count else f"the ball holds no {thing}."
    if answer.status != PROVED:
        return f"no {task} was proved."
    if task == "minimum":
        return "a strict local minimum lies within these radii. There may be lower ones elsewhere."
    return f"exactly one {task} lies within these radii. There may be others elsewhere."


def _claim_on_box(answer: Answer) -> str:
    count, task = len(answer.solutions), answer.task
    if task == "minimum":
        if answer.status != PROVED:
            return "the global minimum on the box is not pinned down; only its bounds below are proved."
        places = "within these radii" if count == 1 else f"at one or more of these {count:,} places"
        return f"the global minimum on the box is taken {places}, and nowhere else."
    if answer.status == PROVED:
        return f"the box holds exactly {counted(count, task)}." if count else f"the box holds no {task}."
    if inside := sum(not solution.on_boundary for solution in answer.solutions):
        return f"the box holds at least {counted(inside, task)}."
    return f"the box may or may not hold a {task}."


def _solutions(answer: Answer) -> str:
    labels, solutions = answer.unknowns.labels(), answer.solutions
    if len(solutions) > 1 and len(labels) <= _MOST_SIDE_BY_SIDE:
        rows = [[*(" ± ".join(pair) for pair in _coordinates(answer, each)), _note(answer, each)] for each in solutions]
        return _shortened(rows, labels)
    blocks = [_solution(answer, each, place) for place, each in enumerate(solutions[:_MOST_ROWS], 1)]
    return sections(*blocks, _more(len(solutions) - len(blocks)))


def _solution(answer: Answer, solution: Solution, place: int) -> str:
    header = ["", "value"] if solution.radius is None else ["", "centre", "radius"]
    rows = [
        [label, *pair] for label, pair in zip(answer.unknowns.labels(), _coordinates(answer, solution), strict=True)
    ]
    if answer.fit:
        header.append("standard deviation")
        for row, deviation in zip(rows, answer.unknowns.flat(answer.fit.deviation), strict=True):
            row.append(number(deviation))
    title = ", ".join(filter(None, [f"Solution {place}" * (len(answer.solutions) > 1), _note(answer, solution)]))
    if len(answer.solutions) > 1:
        return f"{heading(title)}\n{_shortened(rows, header)}"
    return _shortened(rows, header) + (f"\n\n  It is {title}." if title else "")


def _coordinates(answer: Answer, solution: Solution) -> list[tuple[str, ...]]:
    centres = answer.unknowns.flat(solution.centre).tolist()
    if solution.radius is None:
        return [(number(centre, 12),) for centre in centres]
    radii = answer.unknowns.flat(solution.radius).tolist()
    return [ball_text([centre], radius) for centre, radius in zip(centres, radii, strict=True)]


def _note(answer: Answer, solution: Solution) -> str:
    says_kind = solution.radius is not None and (answer.task, solution.kind) != ("minimum", "minimum")
    kind = {None: "", "unknown": "of unknown kind"}.get(solution.kind, f"a {solution.kind}") if says_kind else ""
    place = "on the boundary" if answer.task == "minimum" else "possibly outside the box"
    return ", ".join(filter(None, [kind, place * solution.on_boundary]))


def _stopping_point(answer: Answer) -> str:
    if answer.stopped_at is None:
        return ""
    values = (number(value, 12) for value in answer.unknowns.flat(answer.stopped_at))
    return _shortened([list(row) for row in zip(answer.unknowns.labels(), values, strict=True)], ["", "stopped at"])


def _totals(answer: Answer) -> str:
    rows = []
    if answer.minimum:
        rows.append(["global minimum" if answer.scope == "box" else "local minimum", interval_text(*answer.minimum)])
    if answer.fit:
        freedom = counted(answer.fit.degrees_of_freedom, "degree of freedom", "degrees of freedom")
        rows.append(["residual deviation", f"{number(answer.fit.residual_deviation)} ({freedom})"])
    if answer.cells is not None:
        rows.append(["cells examined", f"{answer.cells:,}"])
    return table(rows, indent=2)


def _leftover(answer: Answer) -> str:
    if not answer.undecided:
        return ""
    title = "It can lie only in" if answer.task == "minimum" else "Nothing is known about"
    labels, boxes = answer.unknowns.labels(), answer.undecided
    rows = [
        list(map(interval_text, low, high)) for low, high in zip(boxes.low.tolist(), boxes.high.tolist(), strict=True)
    ]
    return f"{heading(title)}\n{_shortened(rows, labels)}"


def _steps(answer: Answer) -> str:
    """Every ball. Of a centre with many coordinates, only the first are shown."""
    labels = answer.unknowns.labels()
    shown = labels if len(labels) <= _MOST_SIDE_BY_SIDE else labels[:2]
    is_cut = len(shown) < len(labels)
    rows = []
    for count, (ball, ratio, _) in enumerate(answer.steps):
        *centre, radius = ball_text(ball.mid[: len(shown)].tolist(), float(ball.rad), 3)
        rows.append([count, *centre, *["..."] * is_cut, radius, "" if ratio is None else bound_text(ratio, 3)])
    return table(rows, ["step", *shown, *[""] * is_cut, "radius", "λ"], align=">", indent=2) if rows else ""


def _shortened(rows: list[list[str]], header: list[str]) -> str:
    return "\n".join(filter(None, [table(rows[:_MOST_ROWS], header, indent=2), _more(len(rows) - _MOST_ROWS)]))


def _more(count: int) -> str:
    return f"  ... and {count:,} more; --json lists them all" if count > 0 else ""
