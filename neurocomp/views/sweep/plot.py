"""Quality against cost, with the Pareto front."""

from __future__ import annotations

import os
import warnings
from itertools import cycle
from math import floor, isfinite, log10
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter, PercentFormatter
from matplotlib.transforms import Bbox

from neurocomp.files.atomic import replacing
from neurocomp.views.sweep.report import choice_text
from neurocomp.views.sweep.standings import COSTS, QUALITIES, Standing, Standings
from neurocomp.views.terminal import safe

_COLOURS = ("#1f6fb2", "#d9730d", "#2a9158", "#b8336a", "#7a5cc2", "#8a6d3b", "#17a2b8", "#555555")
_MARKERS = "osD^vP"
_MOST_LABELS = 14
_UNDATED = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}, ".png": {}}


def write_plot(standings: Standings, title: str, path: str | os.PathLike[str]) -> None:
    """The same figures give the same file."""
    style: Any = {"svg.hashsalt": "neurocomp", "svg.fonttype": "none", "text.parse_math": False, "font.size": 10}
    with matplotlib.rc_context(style), warnings.catch_warnings(), replacing(path) as draft:
        warnings.filterwarnings("ignore", "Glyph")
        suffix = Path(path).suffix.lower()
        _figure(standings, title).savefig(draft, format=suffix[1:], dpi=150, metadata=_UNDATED[suffix])


def _figure(standings: Standings, title: str) -> Figure:
    cost, quality, _ = standings
    rows = [row for row in standings.rows if isfinite(row.means[quality])]
    figure = Figure((8, 5), layout="constrained")
    axes = figure.add_subplot(xlabel=COSTS[cost], ylabel=QUALITIES[quality])
    axes.set_title(safe(title), loc="left", fontsize=11, wrap=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e8e8e8")
    axes.set_axisbelow(True)
    axes.margins(0.1)

    front = sorted((row for row in rows if row.pareto), key=lambda row: row.means[cost])
    costs, qualities = ([row.means[name] for row in front] for name in (cost, quality))
    axes.step(costs, qualities, where="post", color="#999999", linewidth=1.2, label="Pareto front")
    _scale(axes, standings, rows)
    _series(axes, standings, rows)
    if quality == "accuracy":
        low, high = axes.get_ylim()
        axes.set_ylim(low, min(high, 1 + (1 - low) / 20))
    figure.legend(loc="outside lower center", ncols=5, frameon=False)
    figure.draw_without_rendering()
    _name(axes, standings, rows if len(rows) <= _MOST_LABELS else front[:_MOST_LABELS])
    return figure


def _series(axes: Axes, standings: Standings, rows: list[Standing]) -> None:
    """The first choice that varies gives the colours. A point on the front is filled."""
    cost, quality, _ = standings
    series: dict[str, list[Standing]] = {}
    key = next(iter(standings.varied), "format")
    for row in rows:
        series.setdefault(_label(row, [key]) if _deserves_colours(standings, key) else "", []).append(row)
    for (label, members), colour, marker in zip(series.items(), cycle(_COLOURS), cycle(_MARKERS)):
        # The space keeps matplotlib from hiding a label that begins with an underscore.
        axes.plot([], [], marker, color=colour, label=label and f" {label}")
        for row in members:
            spread = row.deviation if axes.get_yscale() == "linear" else None
            fill = colour if row.pareto else "white"
            axes.errorbar(
                row.means[cost], row.means[quality], spread, fmt=marker, color=colour, mfc=fill, elinewidth=0.8
            )


def _deserves_colours(standings: Standings, key: str) -> bool:
    return len(standings.varied) > 1 and len({repr(row.choices[key]) for row in standings.rows}) <= len(_COLOURS)


def _scale(axes: Axes, standings: Standings, rows: list[Standing]) -> None:
    costs, qualities = ([row.means[name] for row in rows] for name in (standings.cost, standings.quality))
    if standings.cost == "bits":
        axes.set_xscale("log", base=2)
        axes.set_xticks(sorted(set(costs)), minor=False)
    elif _is_wide(costs) and min(costs) > 0:
        axes.set_xscale("log")
        if max(costs) < 1000 * min(costs):
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.xaxis.set_minor_formatter(NullFormatter())
    if standings.quality == "accuracy":
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    elif _is_wide(qualities) and min(qualities) >= 0:
        # Float64 is exact by definition, so the axis needs a place for 0.
        smallest = 10.0 ** floor(log10(min(value for value in qualities if value)))
        scale: dict[str, Any] = {"value": "log"} if min(qualities) else {"value": "symlog", "linthresh": smallest}
        axes.set_yscale(**scale)
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(NullFormatter())


def _is_wide(values: list[float]) -> bool:
    positive = [value for value in values if value > 0]
    return bool(positive) and max(positive) > 20 * min(positive)


def _name(axes: Axes, standings: Standings, rows: list[Standing]) -> None:
    """Writes each row's choices beside it, the front first, wherever they cover no other name."""
    taken: list[Bbox] = []
    for row in sorted(rows, key=lambda row: (not row.pareto, -row.means[standings.quality])):
        place = (row.means[standings.cost], row.means[standings.quality])
        colour = "#222222" if row.pareto else "#777777"
        for across, up in ((6, 5), (6, -12), (-6, 5), (-6, -12), (6, 16), (6, -23)):
            side = "left" if across > 0 else "right"
            text = _label(row, standings.varied)
            name = axes.annotate(text, place, (across, up), textcoords="offset points", ha=side, size=8, color=colour)
            name.set_in_layout(False)
            box = name.get_window_extent()
            if not box.count_overlaps(taken) and axes.bbox.containsx(box.x0) and axes.bbox.containsx(box.x1):
                taken.append(box)
                break
            name.remove()


def _label(row: Standing, keys: list[str]) -> str:
    words = (("" if key in ("machine", "format") else f"{key} ") + choice_text(row.choices[key]) for key in keys)
    return safe(", ".join(words))
