"""What an operator is: a function of a network, then of a node's inputs, with its attributes as keywords."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


class Operator(NamedTuple):
    apply: Callable[..., Any]
    settings: Collection[int]
    """The inputs at which an initialiser is a setting, such as an exponent, and does not become a parameter."""


OPERATORS: dict[str, Operator] = {}


def operator(name: str, settings: Collection[int] = ()) -> Callable[[F], F]:
    def enter(function: F) -> F:
        OPERATORS[name] = Operator(function, settings)
        return function

    return enter
