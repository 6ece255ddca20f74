"""The learning curves as SVG. They are redrawn at every save, so they are written directly, in a millisecond."""

from __future__ import annotations

from collections.abc import Callable
from math import ceil, floor, log10
from typing import NamedTuple

from neurocomp.learn.outcome import Outcome

_PANEL_WIDTH, _HEIGHT = 440, 300
_LEFT, _RIGHT, _TOP, _BOTTOM = 62, 420, 40, 252
_COLOURS = {"train": "#1f6fb2", "validation": "#d9730d"}
_MOST_POINTS = 1000
Curve = list[tuple[int, float]]


class Axis(NamedTuple):
    place: Callable[[float], float]
    """From a value to a coordinate."""
    marks: dict[float, str]


def learning_curves(outcome: Outcome) -> str:
    figures = ["loss", *(["accuracy"] if outcome.train.accuracy is not None else [])]
    panels = "\n".join(
        f'<g transform="translate({place * _PANEL_WIDTH})">\n{_panel(outcome, figure)}\n</g>'
        for place, figure in enumerate(figures)
    )
    width = len(figures) * _PANEL_WIDTH
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{_HEIGHT}" viewBox="0 0 {width} {_HEIGHT}" '
        'font-family="sans-serif" font-size="12" fill="#333">\n<title>Learning curves</title>\n'
        f'<rect width="100%" height="100%" fill="white"/>\n{panels}\n</svg>\n'
    )


def _panel(outcome: Outcome, figure: str) -> str:
    curves = {"train": _curve(outcome, figure), "validation": _curve(outcome, f"validation_{figure}")}
    values = [value for curve in curves.values() for _, value in curve] or [0.0]
    across = _linear(0, max(outcome.epochs, 1), _LEFT, _RIGHT, "{:,.0f}", least_step=1)
    if figure == "accuracy":
        upward = _linear(min(*values, 0.9), 1, _BOTTOM, _TOP, "{:.0%}")
    elif min(values) > 0 and max(values) > 20 * min(values):
        upward = _logarithmic(min(values), max(values))
    else:
        upward = _linear(min(*values, 0), max(values), _BOTTOM, _TOP, "{:g}")

    parts = [_text(_LEFT, 24, f'<tspan font-weight="bold">{figure}</tspan>', "start")]
    for value, label in upward.marks.items():
        y = upward.place(value)
        parts += [f'<path d="M{_LEFT} {y:.1f}H{_RIGHT}" stroke="#e3e3e3"/>', _text(_LEFT - 8, y + 4, label, "end")]
    parts += [_text(across.place(value), _BOTTOM + 18, label) for value, label in across.marks.items()]
    parts.append(_text((_LEFT + _RIGHT) / 2, _BOTTOM + 38, f"epoch (dashed: the weights kept, {outcome.best_epoch:,})"))
    best = across.place(outcome.best_epoch)
    parts.append(f'<path d="M{best:.1f} {_TOP}V{_BOTTOM}" stroke="#777" stroke-dasharray="4 3"/>')
    for name, curve in curves.items():
        points = " ".join(f"{across.place(epoch):.1f},{upward.place(value):.1f}" for epoch, value in curve)
        parts.append(f'<polyline points="{points}" fill="none" stroke="{_COLOURS[name]}" stroke-width="1.8"/>')
    legend = (f'<tspan dx="14" fill="{_COLOURS[name]}">— {name}</tspan>' for name, curve in curves.items() if curve)
    return "\n".join([*parts, _text(_RIGHT, 24, "".join(legend), "end")])


def _curve(outcome: Outcome, field: str) -> Curve:
    history = outcome.history
    shown = sorted({*range(0, len(history), 1 + len(history) // _MOST_POINTS), outcome.best_epoch, outcome.epochs})
    points = ((epoch, getattr(history[epoch], field)) for epoch in shown)
    return [(epoch, value) for epoch, value in points if value is not None and abs(value) < 1e200]


def _linear(low: float, high: float, start: float, end: float, form: str, least_step: float = 1e-300) -> Axis:
    rough = max((high - low) / 6 or 0.2, least_step)
    step = min(size for factor in (1, 2, 5, 10) if (size := factor * 10.0 ** floor(log10(rough))) >= rough)
    first = floor(low / step + 1e-9)
    last = max(ceil(high / step - 1e-9), first + 1)
    marks = {count * step: form.format(count * step) for count in range(first, last + 1)}
    return Axis(lambda value: start + (end - start) * (value / step - first) / (last - first), marks)


def _logarithmic(low: float, high: float) -> Axis:
    powers = _linear(log10(max(low, 1e-200)), log10(min(high, 1e200)), _BOTTOM, _TOP, "", least_step=1)
    return Axis(lambda value: powers.place(log10(value)), {10.0**power: f"{10.0**power:g}" for power in powers.marks})


def _text(x: float, y: float, content: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{content}</text>'
