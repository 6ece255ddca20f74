"""What a check found, as a short report."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from neurocomp.arrays import Floats
from neurocomp.verify.findings import Check, Comparison, Grade, Kink, Mark, Marking, Verdict
from neurocomp.views.numbers import DIGITS, number, summary
from neurocomp.views.terminal import Style, counted, heading, paint, safe, sections, table

_MOST_KINKS = 5
_WIDEST_CELL = 44
_METHODS = {"symbolic": "SymPy's derivatives", "directional": "high-precision derivatives along random directions u"}
_GRADE_STYLES: dict[Grade, Style] = {Grade.RIGHT: "green", Grade.FOLLOWS: "yellow", Grade.WRONG: "red"}


def check_report(check: Check) -> str:
    """With people's working to mark, the machine's own figures are shown only if they fail."""
    parts = [_marking(each) for each in check.markings if each.error is None]
    if len(check.markings) > 1:
        parts.append(_overview(check))
    if check.method and not (check.markings and check.derivatives_pass):
        parts += [_title(check), _comparisons(check), _steps(check), "\n".join(_remarks(check)), _conclusion(check)]
    return sections(*parts)


def _title(check: Check) -> str:
    against = _METHODS[check.method or ""]
    return safe(f"{check.circuit}: {counted(check.rows or 1, 'row')} in {check.format}, against {against}")


def _comparisons(check: Check) -> str:
    def row(each: Comparison) -> list[object]:
        style: Style = "green" if each.verdict == Verdict.RIGHT else "yellow" if each.verdict.passes else "red"
        error = f"{each.error:.0e}" if 0 < each.error < np.inf else "0" if each.error == 0 else "-"
        values = [number(each.exact, 10), number(each.machine, 10)]
        return [each.quantity, *values, error, paint(each.verdict, style), each.formula or ""]

    header = ["", "exact", "machine", "error", "", "formula" if any(c.formula for c in check.comparisons) else ""]
    return table(map(row, check.comparisons), header, align="<>>>")


def _steps(check: Check) -> str:
    return f"where\n{table([(name, '=', text) for name, text in check.steps], indent=2)}" if check.steps else ""


def _remarks(check: Check) -> Iterator[str]:
    yield from map(safe, check.notes)
    for kink in check.kinks[:_MOST_KINKS]:
        yield _kink(kink, has_rows=check.rows is not None)
    if len(check.kinks) > _MOST_KINKS:
        yield f"{counted(len(check.kinks) - _MOST_KINKS, 'more bank')} met kinks."
    if check.rounding and check.derivatives_pass:
        shares = " and ".join(f"{error:.2g} in {key.replace('_', '-')}" for key, error in check.rounding.items())
        shares = shares.replace("in gradient", "in the gradient")
        yield f"The differences are rounding error in {check.format}: {shares}, as a share of the largest entry."
        if max(check.rounding.values()) >= 0.5:
            yield "That leaves no right digit."
    for fault in check.faults:
        yield paint(f"{f'Line {fault.line}: ' * bool(fault.line)}{fault.message}", "red")


def _kink(kink: Kink, *, has_rows: bool) -> str:
    details = [*[f"line {kink.line}"] * bool(kink.line), *[f"row {kink.row:,}"] * has_rows]
    details += [f"and {kink.occurrences - 1:,} more"] * (kink.occurrences > 1)
    place = kink.automaton + f" ({', '.join(details)})" * bool(details)
    if kink.by_rounding:
        return safe(f"Rounding moves {place} onto or across a kink of {kink.converter}.")
    return safe(f"{place} is at a kink of {kink.converter}, where the slope is a convention.")


def _conclusion(check: Check) -> str:
    has_second = any(each.order == 2 for each in check.comparisons)
    subject = "the gradient and back-back are" if has_second else "the gradient is"
    if check.derivatives_pass:
        reservations = ["rounding"] * bool(check.rounding) + ["the kinks"] * bool(check.kinks)
        return paint(f"passed: {subject} right" + f", up to {' and '.join(reservations)}" * bool(reservations), "green")
    return paint(f"failed: {', '.join(dict.fromkeys(_failure(f.kind, f.culprit) for f in check.faults))}", "red")


def _failure(kind: str, culprit: str) -> str:
    return {
        "rule": f"a derivative of {culprit} is wrong",
        "wire": f"the signal at {culprit} is wrong",
        "automaton": f"{culprit} computes wrongly",
        "overflow": f"{culprit} overflows",
        "not finite": f"{culprit} is not finite",
    }[kind]


def _marking(marking: Marking) -> str:
    rows: list[list[object]] = [
        [m.line, m.quantity, _cut(m.written), _exact(m), paint(m.grade, _GRADE_STYLES[m.grade]), m.remark]
        for m in marking.marks
    ]
    lines = [heading(marking.file), table(rows, ["line", "", "yours", "exact"], align=">", indent=2)]
    if marking.skipped:
        lines.append(f"Not marked, for lack of '=': line {', '.join(map(str, marking.skipped))}.")
    right, follow, wrong = (marking.graded(grade) for grade in Grade)
    tally = f"{len(right)} right, {len(follow)} following from earlier values, {len(wrong)} wrong"
    where = f" ({_cut(_where(marking))})" if wrong else ""
    return "\n".join([*lines, paint(f"{'failed' if wrong else 'passed'}: {tally}{where}", "red" if wrong else "green")])


def mark_sheet(check: Check) -> dict[str, list[object]]:
    """Columns, with a row for each file that was to be marked."""
    papers = check.markings
    return {
        "file": [each.file for each in papers],
        **{grade.value: [None if each.error else len(each.graded(grade)) for each in papers] for grade in Grade},
        "outcome": ["passed" if each.passed else "not read" if each.error else "failed" for each in papers],
        "where": [_where(each) for each in papers],
    }


def _where(marking: Marking) -> str:
    """What is wrong, or why the file could not be read."""
    if marking.error:
        return marking.error.partition("\n")[0]
    return ", ".join(mark.quantity for mark in marking.graded(Grade.WRONG))


def _overview(check: Check) -> str:
    rows = [
        [file, *("-" if n is None else n for n in counts), paint(outcome, "green" if outcome == "passed" else "red")]
        for file, *counts, outcome, _ in zip(*mark_sheet(check).values(), strict=True)
    ]
    return table(rows, ["file", *Grade], align="<>>>")


def _exact(mark: Mark) -> str:
    """To as many digits as the person wrote, so that a slip in the last of them can be seen."""
    written = (len(digits.replace(".", "").lstrip("0")) for digits in re.findall(r"\d*\.\d+", mark.written))
    return _cut(_array(mark.exact, min(max(DIGITS, *written, 0), 16)))


def _array(values: Floats, digits: int) -> str:
    if values.size > 8:
        return summary(values)
    return f"[{', '.join(_array(row, digits) for row in values)}]" if values.ndim else number(values.item(), digits)


def _cut(text: str) -> str:
    return text if len(text) <= _WIDEST_CELL else text[: _WIDEST_CELL - 3] + "..."
