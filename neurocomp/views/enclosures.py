"""Enclosures as text. The digits are rounded outward, so what is printed is as true as what was proved."""

from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from math import isfinite

_EXACT = Context(prec=2000)
"""Enough digits for any sum of floats."""


def ball_text(centre: Sequence[float], radius: float, digits: int = 2) -> tuple[str, ...]:
    """The centre's coordinates, to the digits that are worth showing, and then a radius that makes up for the rest."""
    reach, texts = Decimal(radius), []
    for exact in map(Decimal, centre):
        shown = exact
        if radius and exact:
            place = max(Decimal(radius).adjusted() + 1 - digits, exact.adjusted() - 16)
            shown = _EXACT.quantize(exact, Decimal(1).scaleb(place))
        reach = _EXACT.add(reach, _EXACT.abs(_EXACT.subtract(exact, shown)))
        texts.append(_text(shown))
    return *texts, _text(Context(prec=digits, rounding=ROUND_CEILING).plus(reach))


def interval_text(low: float, high: float) -> str:
    """Both ends, to two digits past the first at which they differ."""
    digits = 6
    if isfinite(high - low) and (size := max(abs(low), abs(high))):
        digits = min(17, max(3, Decimal(size).adjusted() - Decimal(high - low).adjusted() + 2)) if high > low else 17
    return f"[{bound_text(low, digits, upward=False)}, {bound_text(high, digits)}]"


def bound_text(bound: float, digits: int = 2, *, upward: bool = True) -> str:
    if not isfinite(bound):
        return str(bound)
    return _text(Context(prec=digits, rounding=ROUND_CEILING if upward else ROUND_FLOOR).plus(Decimal(bound)))


def _text(number: Decimal) -> str:
    number = _EXACT.normalize(number)
    return "0" if not number else format(number, "f" if -5 <= number.adjusted() < 15 else "e")
