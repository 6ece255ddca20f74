"""What a parsed file consists of. Expressions are flat, so that nothing has to recurse over them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Step(NamedTuple):
    """One operation, on the results of the `arity` operands before it.

    `op` is an operator's sign, or: number, numbers, name, negate, call, keyword, list, tuple, attribute, index, slice,
    none, ellipsis. `text` is the number or the name, as written.
    """

    op: str
    arity: int
    text: str
    position: int


Expression = Sequence[Step]
"""Steps in postfix order."""


def fold(expression: Expression, apply: Callable[[Step, list[T]], T]) -> T:
    """The expression's value in any algebra, given how that applies a step to its operands."""
    stack: list[T] = []
    for step in expression:
        first = len(stack) - step.arity
        stack[first:] = [apply(step, stack[first:])]
    return stack[-1]


def operands(expression: Expression) -> list[Expression]:
    """The expressions that the last step is applied to."""
    starts: list[int] = []
    for place, step in enumerate(expression[:-1]):
        first = len(starts) - step.arity
        starts[first:] = starts[first : first + 1] or [place]
    return [expression[start:end] for start, end in zip(starts, [*starts[1:], -1], strict=False)]


def start_of(expression: Expression) -> int:
    return min(step.position for step in expression)


class Declaration(NamedTuple):
    """``param w[2, 3] ~ normal(0, 1)``"""

    word: str
    name: str
    shape: Sequence[Expression] | None
    value: Expression | None
    is_drawn: bool
    position: int


class Definition(NamedTuple):
    """``converter f(s) = ...`` or ``derivative f(s) = ...``"""

    word: str
    name: str
    arguments: Sequence[Expression]
    values: Sequence[Expression]
    position: int


class Assignment(NamedTuple):
    target: Expression
    operator: str
    value: Expression
    position: int
    """Of the operator."""


class Loop(NamedTuple):
    name: str
    over: Expression
    body: Sequence[Statement]
    position: int


class Bare(NamedTuple):
    """An expression on a line of its own."""

    value: Expression
    position: int


Statement = Declaration | Definition | Assignment | Loop | Bare
