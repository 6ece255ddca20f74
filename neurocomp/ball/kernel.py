"""Outward-rounded interval arithmetic, and the compiled loop that runs a tape on many boxes and rows at a time.

Both ends of a result are finite, or both are NaN: a pole, a step outside a domain, an overflow or the slope of a
threshold poisons it, and all that reads it. The four operations and the square root are rounded exactly, by the sign of
their rounding error. The C library's functions are widened by `PAD`.

Numba's cache notices changes to this file only, so everything that the loop calls is here.
"""

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import intrinsic

from neurocomp.arrays import Floats, Indices

OPERATIONS = (
    *("add", "subtract", "multiply", "negate", "square", "divide", "power", "sqrt", "abs", "max", "min", "shift"),
    *("above", "jump", "sin", "cos", "bell", "log_of_base", "log", "exp", "softplus", "sigmoid", "tanh", "tilt"),
    *("erf", "atan"),
)
(ADD, SUBTRACT, MULTIPLY, NEGATE, SQUARE, DIVIDE, POWER, SQRT, ABS, MAX, MIN, SHIFT) = range(12)
(ABOVE, JUMP, SIN, COS, BELL, LOG_OF_BASE, LOG, EXP, SOFTPLUS, SIGMOID, TANH, TILT, ERF, ATAN) = range(12, 26)

PAD = 2.0**-49
"""At least 8 units in the last place. It is enough if the library errs by no more than 4."""
_UNIT = 2.0**-53 * (1 + 2.0**-52)
"""Adding this share of a float to it gives the next float."""
_LEAST = 2.0**-1022
_SAFE = 2.0**-900
"""Below this, the rounding error of a product may itself be lost."""
_POISON = (math.nan, math.nan)

Pair = tuple[float, float]
Function = TypeVar("Function", bound=Callable[..., Any])


def _compiled(function: Function, **options: bool) -> Function:
    return cast(Function, numba.njit(_nrt=False, error_model="numpy", no_cfunc_wrapper=True, **options)(function))


def _inner(function: Function) -> Function:
    return _compiled(function, no_cpython_wrapper=True)


def _inlined(function: Function) -> Function:
    return _compiled(function, no_cpython_wrapper=True, forceinline=True)


def _cached(function: Function) -> Function:
    try:
        return _compiled(function, nogil=True, cache=True)
    except RuntimeError:
        # Neither the installation nor the user's cache folder can be written to.
        return _compiled(function, nogil=True)


def _fused(context: Any, a: Any, b: Any, c: Any) -> Any:
    return numba.float64(a, b, c), lambda context, builder, signature, operands: builder.fma(*operands)


_fma: Callable[[float, float, float], float] = intrinsic(_fused)


@_inlined
def _bracket(rounded: float, error: float) -> Pair:
    """The floats on either side of rounded + error. With a NaN error, its sign counts as unknown."""
    gap = abs(rounded) * _UNIT + _LEAST
    return rounded if error >= 0 else rounded - gap, rounded if error <= 0 else rounded + gap


@_inlined
def _checked(low: float, high: float) -> Pair:
    poison = (low - low) + (high - high)
    return low + poison, high + poison


@_inlined
def _sum(a: float, b: float) -> Pair:
    total = a + b
    part = total - a
    return _bracket(total, (a - (total - part)) + (b - part))


@_inlined
def _product(a: float, b: float) -> Pair:
    rounded = a * b
    is_safe = (abs(rounded) >= _SAFE) | (a == 0) | (b == 0)
    return _bracket(rounded, _fma(a, b, -rounded) if is_safe else math.nan)


@_inlined
def _quotient(a: float, b: float) -> Pair:
    rounded = a / b
    is_safe = ((abs(rounded) >= _SAFE) & (abs(a) >= _SAFE)) | (a == 0)
    return _bracket(rounded, _fma(-rounded, b, a) * math.copysign(1.0, b) if is_safe else math.nan)


@_inlined
def _root(x: float) -> Pair:
    rounded = math.sqrt(x)
    return _bracket(rounded, _fma(-rounded, rounded, x) if x >= _SAFE or x == 0 else math.nan)


@_inlined
def _hull(a: Pair, b: Pair, c: Pair, d: Pair) -> Pair:
    # The least and the greatest may pass over a NaN; the widths cannot.
    poison = ((a[1] - a[0]) + (b[1] - b[0]) + (c[1] - c[0]) + (d[1] - d[0])) * 0.0
    return min(min(a[0], b[0]), min(c[0], d[0])) + poison, max(max(a[1], b[1]), max(c[1], d[1])) + poison


@_inlined
def _add(a_low: float, a_high: float, b_low: float, b_high: float) -> Pair:
    return _checked(_sum(a_low, b_low)[0], _sum(a_high, b_high)[1])


@_inlined
def _multiply(a_low: float, a_high: float, b_low: float, b_high: float) -> Pair:
    return _hull(_product(a_low, b_low), _product(a_low, b_high), _product(a_high, b_low), _product(a_high, b_high))


@_inlined
def _abs(low: float, high: float) -> Pair:
    return 0.0 if low < 0 < high else min(abs(low), abs(high)), max(abs(low), abs(high))


@_inlined
def _square(low: float, high: float) -> Pair:
    least, most = _abs(low, high)
    return _checked(max(_product(least, least)[0], 0.0), _product(most, most)[1])


@_inlined
def _divide(a_low: float, a_high: float, b_low: float, b_high: float) -> Pair:
    b_low = b_low if (b_low > 0) | (b_high < 0) else math.nan
    return _hull(_quotient(a_low, b_low), _quotient(a_low, b_high), _quotient(a_high, b_low), _quotient(a_high, b_high))


@_inner
def _whole_power(x: float, exponent: int) -> Pair:
    """x ** exponent by repeated squaring, for an exponent that is not negative."""
    low, high, base_low, base_high = 1.0, 1.0, abs(x), abs(x)
    is_negative = x < 0 and exponent & 1
    while exponent:
        if exponent & 1:
            low, high = max(_product(low, base_low)[0], 0.0), _product(high, base_high)[1]
        base_low, base_high = _square(base_low, base_high)
        exponent >>= 1
    return (-high, -low) if is_negative else (low, high)


@_inlined
def _padded(value: float) -> Pair:
    gap = abs(value) * PAD + _LEAST
    return value - gap, value + gap


@_inner
def _real_power(base: float, exponent: float) -> Pair:
    return (base, base) if base == 0 or base == 1 else _padded(math.pow(base, exponent))


@_inner
def _power(a_low: float, a_high: float, b_low: float, b_high: float) -> Pair:
    if b_low == b_high and abs(b_low) < 2.0**30 and b_low == int(b_low):
        exponent = int(abs(b_low))
        if b_low < 0:
            a_low, a_high = _divide(1.0, 1.0, a_low, a_high)
        if exponent & 1 == 0:
            a_low, a_high = _abs(a_low, a_high)
        return _whole_power(a_low, exponent)[0], _whole_power(a_high, exponent)[1]
    if not (a_low > 0 or (a_low == 0 and b_low > 0)):
        return _POISON
    low, high = _hull(
        _real_power(a_low, b_low), _real_power(a_low, b_high), _real_power(a_high, b_low), _real_power(a_high, b_high)
    )
    return max(low, 0.0), high


@_inner
def _function(operation: int, x: float) -> Pair:
    """A function of the C library at a point, or a few well-conditioned steps on one."""
    if LOG_OF_BASE <= operation <= LOG:
        return (0.0, 0.0) if x == 1 else _padded(math.log(x))
    if operation == SOFTPLUS:
        return _padded(max(x, 0.0) + math.log1p(math.exp(-abs(x))))
    if operation == SIGMOID or operation == BELL:  # noqa: SIM109 (Numba compiles this form faster)
        decay = math.exp(-abs(x))
        value = (1.0 if x > 0 else decay) / (1 + decay) if operation == SIGMOID else decay / (1 + decay) ** 2
    elif operation == EXP:
        value = math.exp(x)
    elif operation == TANH:
        value = math.tanh(x)
    elif operation == TILT:
        value = math.tanh(x / 2)
    elif operation == ERF:
        value = math.erf(x)
    elif operation == ATAN:
        value = math.atan(x)
    else:
        value = math.sin(x) if operation == SIN else math.cos(x)
    return (value, value) if x == 0 else _padded(value)


@_inner
def _arc(operation: int, start: float, end: float) -> Pair:
    """The sine or the cosine. Over less than half a turn, it has a peak only if its slope changes sign."""
    if end - start > 3.1:
        return -1.0, 1.0
    first, last = _function(operation, start), _function(operation, end)
    before, after = (math.cos(start), math.cos(end)) if operation == SIN else (-math.sin(start), -math.sin(end))
    low = -1.0 if before < 0 < after else max(min(first[0], last[0]), -1.0)
    return low, 1.0 if before > 0 > after else min(max(first[1], last[1]), 1.0)


@_inner
def _convert(operation: int, low: float, high: float) -> Pair:
    if operation == ABS:
        return _abs(low, high)
    if operation == SQRT:
        return (_root(low)[0], _root(high)[1]) if low >= 0 else _POISON
    if SIN <= operation <= COS:
        if high - low < 3:
            return _arc(operation, low, high)
        left, right = _arc(operation, low, low / 2 + high / 2), _arc(operation, low / 2 + high / 2, high)
        return min(left[0], right[0]), max(left[1], right[1])
    if operation == BELL:
        least, most = _abs(low, high)
        return max(_function(operation, most)[0], 0.0), _function(operation, least)[1]
    if operation == LOG_OF_BASE and low == 0 and high == 0:
        return 0.0, 0.0
    if operation <= LOG:
        return (_function(operation, low)[0], _function(operation, high)[1]) if low > 0 else _POISON
    # All the rest rise.
    low, high = _function(operation, low)[0], _function(operation, high)[1]
    floor = 0.0 if operation <= SIGMOID else -1.0 if operation <= ERF else -math.inf
    return max(low, floor), min(high, 1.0) if SIGMOID <= operation <= ERF else high


@_inner
def _apply(operation: int, a_low: float, a_high: float, b_low: float, b_high: float, is_strict: bool) -> Pair:
    if math.isnan(a_low) or math.isnan(b_low):
        return _POISON
    if operation == POWER:
        return _power(a_low, a_high, b_low, b_high)
    if operation == MAX:
        return max(a_low, b_low), max(a_high, b_high)
    if operation == MIN:
        return min(a_low, b_low), min(a_high, b_high)
    if operation == SHIFT:
        # Softmax is the same whatever it is shifted by, so one number serves the whole box.
        return max(a_high, b_high), max(a_high, b_high)
    if operation == ABOVE:
        # As the slope of a kink that may be inside the box, [0, 1] holds every slope between those on its sides.
        return 1.0 if a_low > b_high else 0.0, 0.0 if a_high <= b_low else 1.0
    if operation == JUMP:
        return (0.0, 0.0) if a_low > b_high or a_high < b_low or not is_strict else _POISON
    return _convert(operation, a_low, a_high)


@_inner
def _execute(code: Indices, start: int, stop: int, low: Floats, high: Floats, lanes: int, is_strict: bool) -> None:
    for index in range(start, stop):
        operation = code[index, 0]
        # The loops vectorise only if the slots are unsigned, and if `to` is read like the others rather than counted.
        a, b, to = np.uint64(code[index, 1]), np.uint64(code[index, 2]), np.uint64(code[index, 3])
        if operation == MULTIPLY:
            for k in range(lanes):
                low[to, k], high[to, k] = _multiply(low[a, k], high[a, k], low[b, k], high[b, k])
        elif operation == ADD:
            for k in range(lanes):
                low[to, k], high[to, k] = _add(low[a, k], high[a, k], low[b, k], high[b, k])
        elif operation == SUBTRACT:
            for k in range(lanes):
                low[to, k], high[to, k] = _add(low[a, k], high[a, k], -high[b, k], -low[b, k])
        elif operation == DIVIDE:
            for k in range(lanes):
                low[to, k], high[to, k] = _divide(low[a, k], high[a, k], low[b, k], high[b, k])
        elif operation == NEGATE:
            for k in range(lanes):
                low[to, k], high[to, k] = -high[a, k], -low[a, k]
        elif operation == SQUARE:
            for k in range(lanes):
                low[to, k], high[to, k] = _square(low[a, k], high[a, k])
        else:
            for k in range(lanes):
                ends = _apply(operation, low[a, k], high[a, k], low[b, k], high[b, k], is_strict)
                low[to, k], high[to, k] = _checked(ends[0], ends[1])


@_inner
def _add_to(low_sums: Floats, high_sums: Floats, lows: Floats, highs: Floats) -> None:
    for k in range(len(low_sums)):
        low_sums[k], high_sums[k] = _add(low_sums[k], high_sums[k], lows[k], highs[k])


@_inner
def _total(lows: Floats, highs: Floats, low_sums: Floats, high_sums: Floats) -> Pair:
    """Adds one half to the other, again and again, which vectorises and keeps the rounding errors small."""
    count = len(lows)
    for k in range(count):
        low_sums[k], high_sums[k] = lows[k], highs[k]
    while count > 1:
        half = count // 2
        count -= half
        _add_to(low_sums[:half], high_sums[:half], low_sums[count:], high_sums[count:])
    return low_sums[0], high_sums[0]


@_inner
def _collect(
    slots: Indices, low: Floats, high: Floats, first: int, lanes: int, group: int, sums: Floats, at: int
) -> None:
    """Adds each lane's values to the sums of its group of rows, from column `at` on."""
    lane = 0
    while lane < lanes:
        total = (first + lane) // group
        end = min((total + 1) * group - first, lanes)
        for column in range(len(slots)):
            slot = slots[column]
            ends = low[slot, lane], high[slot, lane]
            if end - lane > 1:
                ends = _total(low[slot, lane:end], high[slot, lane:end], low[-1], high[-1])
            sums[0, total, at + column], sums[1, total, at + column] = _add(
                ends[0], ends[1], sums[0, total, at + column], sums[1, total, at + column]
            )
        lane = end


@_cached
def run(
    code: Indices,
    stages: Indices,
    value_slots: Indices,
    slope_slots: Indices,
    boxes: Floats,
    table: Floats,
    directions: Floats,
    constants: Floats,
    group: int,
    is_strict: bool,
    low: Floats,
    high: Floats,
    sums: Floats,
) -> None:
    """Each lane takes one box and one row. `Tape` tells the order of the slots and the stages.

    `boxes`, `table`, `constants` and `sums` have the two ends along their first axis. Each `group` of consecutive rows
    adds to one row of `sums`: its values, then its slopes for each direction. `low` and `high` have one spare slot.
    """
    width, rows, pairs = low.shape[1], table.shape[1], boxes.shape[1] * table.shape[1]
    # A literal 0 would make Numba compile `_collect` twice.
    start: Any = np.int64(0)
    first_column = boxes.shape[2]
    first_direction = first_column + table.shape[2]
    first_constant = first_direction + directions.shape[1]
    for index in range(constants.shape[1]):
        for k in range(width):
            low[first_constant + index, k], high[first_constant + index, k] = constants[0, index], constants[1, index]
    _execute(code, stages[0], stages[1], low, high, width, is_strict)
    for first in range(0, pairs, width):
        lanes = min(width, pairs - first)
        for k in range(lanes):
            box, row = divmod(first + k, rows)
            for index in range(first_column):
                low[index, k], high[index, k] = boxes[0, box, index], boxes[1, box, index]
            for index in range(table.shape[2]):
                low[first_column + index, k], high[first_column + index, k] = table[0, row, index], table[1, row, index]
        _execute(code, stages[1], stages[3 if len(directions) else 2], low, high, lanes, is_strict)
        _collect(value_slots, low, high, first, lanes, group, sums, start)
        for number in range(len(directions)):
            for index in range(directions.shape[1]):
                for k in range(lanes):
                    low[first_direction + index, k] = high[first_direction + index, k] = directions[number, index]
            _execute(code, stages[3], stages[4], low, high, lanes, is_strict)
            _collect(slope_slots, low, high, first, lanes, group, sums, len(value_slots) + number * len(slope_slots))
