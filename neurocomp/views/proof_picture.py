"""Pictures of a proof: the shrinking balls and their radii, or what a search found in its box."""

from __future__ import annotations

import os
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle
from matplotlib.ticker import MaxNLocator

from neurocomp.arrays import Floats
from neurocomp.ball import Ball, Intervals
from neurocomp.ball.answer import Answer
from neurocomp.ball.system import System
from neurocomp.errors import OptionError
from neurocomp.files.atomic import replacing
from neurocomp.views.terminal import safe

_SUFFIXES = (".svg", ".png", ".pdf")
_STYLE = {"text.parse_math": False, "svg.hashsalt": "neurocomp", "axes.titlelocation": "left", "axes.titlesize": 11}
_BLUE, _ORANGE, _RED, _GREY = "#1f6fb2", "#d9730d", "#c0272d", "#8a8a8a"
_MARKERS = {None: "o", "minimum": "v", "maximum": "^", "saddle": "D", "unknown": "s"}
_SAMPLES = 160


def require_drawable(path: str | os.PathLike[str], sides: int | None) -> None:
    """`sides` counts the unknowns, if it is a box that will be drawn."""
    if Path(str(path)).suffix.lower() not in _SUFFIXES:
        raise OptionError(f"The picture '{path}' must end in {', '.join(_SUFFIXES[:-1])} or {_SUFFIXES[-1]}.")
    if sides not in (None, 2):
        raise OptionError(f"A box can be drawn only for two unknowns, but this has {sides:,}.")


def draw_proof(answer: Answer, system: System, path: str | os.PathLike[str]) -> None:
    with matplotlib.rc_context(_STYLE), np.errstate(all="ignore"), replacing(path) as draft:  # type: ignore[arg-type]
        panels = 2 if answer.steps and system.size == 2 else 1
        figure = Figure(figsize=(5.2 * panels, 5.0), layout="constrained")
        axes = figure.subplots(1, panels, squeeze=False)[0]
        if answer.box:
            _box(axes[0], answer, system, answer.box)
        else:
            _radii(axes[-1], answer)
        if panels == 2:
            _balls(axes[0], answer, system)
        figure.savefig(draft, dpi=130, metadata={"Date": None} if draft.suffix.lower() == ".svg" else None)


def _balls(axes: Axes, answer: Answer, system: System) -> None:
    first = answer.steps[0].ball
    balls = [ball for step in answer.steps for ball in (step.ball, step.newton) if ball]
    near = Ball(first.mid, 5 * first.rad)
    extent = Intervals.joined(ball.hull()[None] for ball in balls if ball <= near).hull()
    _plane(axes, answer, system, Intervals.around(extent.mid, np.full(2, 0.54 * extent.width.max())))
    visible = [step for step in answer.steps if step.ball.rad > first.rad / 300]
    for count, (ball, _, newton) in enumerate(visible):
        axes.add_patch(_circle(ball, fc=(_BLUE, 0.12), ec=_BLUE, label=None if count else "ball"))
        if newton:
            axes.add_patch(_circle(newton, fill=False, ec=_ORANGE, ls="--", label=None if count else "Newton ball"))
        if ball.rad > first.rad / 12:
            x, y = ball.mid + ball.rad * np.sqrt(0.5) * np.array([1, -1])
            axes.annotate(str(count), (x, y), (3, -10), textcoords="offset points", color=_BLUE)
    axes.plot(*np.transpose([step.ball.mid for step in visible]), ".-", color=_BLUE, lw=0.7, ms=4)
    axes.set(aspect="equal", title="The balls")
    _finish(axes, answer, 3)


def _radii(axes: Axes, answer: Answer) -> None:
    radii = np.log10([float(step.ball.rad) for step in answer.steps])
    axes.plot(radii, "o-", color=_BLUE, ms=4)
    axes.set(xlabel="step", ylabel="radius", title="Radius against step", xlim=(-0.5, max(len(radii) - 0.5, 1.5)))
    axes.set_ylim(np.floor(radii.min()) - 0.5, np.ceil(radii.max()) + 0.5)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter("1e{x:.0f}")
    axes.grid(color="#e3e3e3")


def _box(axes: Axes, answer: Answer, system: System, box: Intervals) -> None:
    _plane(axes, answer, system, box)
    undecided = answer.undecided or box[None][:0]
    for count, (corner, sides) in enumerate(zip(undecided.low, undecided.width, strict=True)):
        label = None if count else "undecided"
        axes.add_patch(Rectangle(corner, *sides, fc=(_RED, 0.2), ec=_RED, lw=2, label=label))
        if (sides < box.width / 100).all():
            axes.plot(*(corner + sides / 2), "x", color=_RED)
    axes.set_title(f"{'The global minimum' if answer.task == 'minimum' else f'Every {answer.task}'}: {answer.status}")
    _finish(axes, answer, 7)


def _plane(axes: Axes, answer: Answer, system: System, box: Intervals) -> None:
    """The loss's contours or, for two equations, the curves on which each is met."""
    x, y = np.meshgrid(*np.linspace(box.low, box.high, _SAMPLES).T)
    loss, value, _ = system.values(Intervals.exactly(np.column_stack([x.ravel(), y.ravel()])))
    if system.is_gradient and np.isfinite(heights := loss.mid.reshape(x.shape)).any():
        levels = np.unique(np.nanquantile(heights, np.linspace(0.06, 0.98, 16) ** 2))
        axes.contour(x, y, heights, levels, colors=_GREY, linewidths=0.5, linestyles="solid")
    for equation in () if system.is_gradient else value.mid.T:
        if np.any(equation < 0) and np.any(equation > 0):
            axes.contour(x, y, equation.reshape(x.shape), [0], colors=_GREY, linewidths=1)
    across, upward = map(safe, answer.unknowns.labels())
    axes.set(xlabel=across, ylabel=upward, xlim=(box.low[0], box.high[0]), ylim=(box.low[1], box.high[1]))


def _finish(axes: Axes, answer: Answer, size: int) -> None:
    for kind, marker in _MARKERS.items():
        centres: list[Floats] = [answer.unknowns.flat(each.centre) for each in answer.solutions if each.kind == kind]
        if centres:
            axes.plot(*np.transpose(centres), marker, color="black", ms=size, label=kind or "zero", clip_on=False)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.12), ncols=4, frameon=False)


def _circle(ball: Ball, **style: object) -> Circle:
    return Circle((ball.mid[0], ball.mid[1]), float(ball.rad), **style)
