"""What a sweep gives back."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from neurocomp import display
from neurocomp.api.sweeping.grid import Point
from neurocomp.api.sweeping.job import DONE, FAILED, Figures
from neurocomp.errors import OptionError
from neurocomp.files.tables.writing import write_csv
from neurocomp.views.sweep.report import choice_text, standings_table
from neurocomp.views.sweep.standings import Standings, standings
from neurocomp.views.terminal import counted, safe, sections

_MOST_TROUBLES = 5


@dataclass(frozen=True, repr=False)
class Sweep:
    name: str
    job: str
    against: str
    finished: list[tuple[Point, Figures]]
    planned: int
    reused: int
    """How many of the finished points an earlier sweep had done."""

    @property
    def points(self) -> list[dict[str, Any]]:
        """Each point's choices, seed and figures, in the order of the grid. `pandas.DataFrame` takes it."""
        on_front = {repr(row.choices) for row in self._standings.rows if row.pareto}
        return [
            _joined(point.choices, {"seed": point.seed, **figures, "pareto": repr(point.choices) in on_front})
            for point, figures in self.finished
        ]

    @property
    def summary(self) -> list[dict[str, Any]]:
        """For each combination of choices: the means over its seeds."""
        return [
            _joined(row.choices, {**row.means, "seeds": row.seeds, "deviation": row.deviation, "pareto": row.pareto})
            for row in self._standings.rows
        ]

    @property
    def front(self) -> list[dict[str, Any]]:
        """The part of the summary that is on the Pareto front, cheapest first."""
        return sorted((row for row in self.summary if row["pareto"]), key=lambda row: row[self.against])

    def to_json(self) -> dict[str, Any]:
        judged = {"job": self.job, "quality": self._standings.quality, "against": self.against}
        return judged | {"points": self.points, "summary": self.summary, "front": self.front, "reused": self.reused}

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        points = self.points
        headers = dict.fromkeys(name for point in sorted(points, key=len, reverse=True) for name in point)
        write_csv(path, {header: [point.get(header) for point in points] for header in headers})

    def plot(self, path: str | os.PathLike[str]) -> None:
        from neurocomp.views.sweep.plot import write_plot

        require_plot_suffix(path)
        write_plot(self._standings, self._title, path)

    def __repr__(self) -> str:
        return sections(safe(self._title), standings_table(self._standings), self._troubles)

    def _repr_html_(self) -> str:
        return display.html(self)

    @cached_property
    def _standings(self) -> Standings:
        return standings(
            [(p.choices, figures) for p, figures in self.finished if figures["status"] != FAILED], self.against
        )

    @property
    def _title(self) -> str:
        done = len(self.finished)
        count = counted(done, "point") if done == self.planned else f"{done:,} of {self.planned:,} points"
        methods, sets = ({f[key]: None for _, f in self.finished if key in f} for key in ("trained_by", "scored_on"))
        parts = [f"{self.name}: {count}"]
        parts += [f"trained by {' and '.join(methods)}"] if methods else []
        parts += [f"scored on the {' or '.join(sets).replace('_', '-')} rows"] if sets else []
        if (seeds := len({point.seed for point, _ in self.finished})) > 1:
            parts.append(f"means of {seeds} seeds")
        return ", ".join(parts)

    @property
    def _troubles(self) -> str:
        lines = [
            f"{', '.join(map(choice_text, point.choices.values()))}, seed {point.seed}: {figures['status']}. "
            + figures.get("reason", "")
            for point, figures in self.finished
            if figures["status"] != DONE
        ]
        if len(lines) > _MOST_TROUBLES:
            lines[_MOST_TROUBLES:] = [f"... and {len(lines) - _MOST_TROUBLES:,} more"]
        return "\n".join(safe(line.rstrip()) for line in lines)


def _joined(choices: Mapping[str, Any], figures: Figures) -> dict[str, Any]:
    """A varied const may have the name of a figure, such as bits."""
    return {f"const {key}" if key in figures else key: value for key, value in choices.items()} | figures


def require_plot_suffix(path: str | os.PathLike[str]) -> None:
    if Path(path).suffix.lower() not in (".svg", ".png", ".pdf"):
        raise OptionError(f"The plot's file must end in .svg, .png or .pdf, not '{path}'.")
