"""Which real number a float of the circuit or the data stands for.

A float that prints with 15 digits or fewer stands for that decimal. A longer one stands for all that rounds to it.
"""

import re
from decimal import Decimal
from functools import lru_cache

from neurocomp.circuit.terms import is_plain
from neurocomp.errors import CircuitError

_NUMBER_OR_COMMENT = re.compile(r"#.*|(?<![\w.])((?:[\d.][\d._]{15,}(?:[eE][-+]?\d+)?)|[\d.]+[eE]-\d{3,})")


def is_short(number: float) -> bool:
    text = repr(number)
    return len(text) < 16 or len(Decimal(text).normalize().as_tuple().digits) <= 15


@lru_cache(maxsize=8)
def shortened(text: str) -> frozenset[float]:
    """The sizes of the floats that print as a shorter decimal than this circuit file has for them."""
    numbers = set()
    for match in _NUMBER_OR_COMMENT.finditer(text):
        written = match[1]
        if not written or written.count(".") > 1 or not is_short(number := float(written)):
            continue
        if len(written.lower().partition("e")[2]) < 9 and Decimal(written) == Decimal(repr(number)):
            continue
        if is_plain(number):
            line = text.count("\n", 0, match.start()) + 1
            raise CircuitError(
                f"The number {written[:40]} on line {line} is too close to {number:g} for a proof to tell them apart. "
                "Write it as a sum or a product of shorter numbers."
            )
        numbers.add(number)
    return frozenset(numbers)
