"""A sweep's standings as a table for the terminal."""

from __future__ import annotations

from neurocomp.views.numbers import number
from neurocomp.views.sweep.standings import COSTS, QUALITIES, Standing, Standings
from neurocomp.views.terminal import table

_COUNTS = ("bits", "ticks", "forward_ticks", "overflows")


def standings_table(standings: Standings) -> str:
    cost, quality, rows = standings
    if not rows:
        return ""
    choices = standings.varied or ["machine", "format"]
    errors = [name for name in ("loss", "output_error") if name != quality]
    figures = [n for n in dict.fromkeys((quality, *errors, cost, *_COUNTS)) if all(n in row.means for row in rows)]
    has_gaps = len({row.seeds for row in rows}) > 1
    lines = [
        [
            "*" if row.pareto else "",
            *(choice_text(row.choices[key]) for key in choices),
            *([row.seeds] if has_gaps else []),
            *(_figure(row, name, quality) for name in figures),
        ]
        for row in rows
    ]
    header = ["", *choices, *(["seeds"] if has_gaps else []), *(name.replace("_", " ") for name in figures)]
    align = "<" * (1 + len(choices)) + ">" * (has_gaps + len(figures))
    return f"{table(lines, header, align=align)}\n\n* on the Pareto front of {QUALITIES[quality]} against {COSTS[cost]}"


def choice_text(choice: object) -> str:
    return "none" if choice is None else str(choice)


def _figure(row: Standing, name: str, quality: str) -> str:
    if name not in QUALITIES:
        return f"{row.means[name]:,.0f}"
    mean = f"{row.means[name]:.1%}" if name == "accuracy" else number(row.means[name], 3)
    if name != quality or row.deviation is None:
        return mean
    return f"{mean} ± {f'{100 * row.deviation:4.1f}' if name == 'accuracy' else number(row.deviation, 2)}"
