"""What a user may set for a training. None leaves the choice to the method."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, replace
from math import isfinite
from numbers import Integral, Real
from typing import Any

from neurocomp.errors import OptionError, suggestion

Layers = tuple[int, ...]
"""The sizes of a perceptron's hidden layers."""

RECOMMENDED, LEAVE_ONE_OUT, AUTO = "recommended", "loo", "auto"
CHOICES = {
    "activation": ("tanh", "relu", "sigmoid", "shifted-sigmoid"),
    "encoding": ("one-hot", "binary", "confidence"),
    "task": ("classes", "numbers"),
    "punishment": ("fixed", "ball"),
}
LIMITS = ("epochs", "budget", "patience", "goal")
"""These only say when to stop, so a resumed training may change them."""
METHOD_OPTIONS = ("rate", "page", "momentum", "rate_decay", "kicks", "temperature", "punishment")
"""These have a meaning for some methods only."""
USUAL_HIDDEN = 16
_AUTO_SIZES = (2, 4, 8, 16, 32, 64)


@dataclass(frozen=True, kw_only=True)
class Settings:
    method: str | None = None
    seed: int | None = None

    epochs: int | None = None
    budget: int | None = None
    """The most evaluations: one is one row through one cycle."""
    patience: int | None = None
    """How many epochs without a better model end the training."""
    goal: float | None = None
    """A loss per estimation row that is good enough."""

    rate: float | None = None
    page: int | None = None
    momentum: float | None = None
    rate_decay: float | None = None
    kicks: int | None = None
    temperature: float | None = None
    punishment: str | None = None
    decay: float | None = None

    validation: float | str | None = None
    test: float | None = None
    folds: int | str | None = None

    hidden: tuple[Layers, ...] | None = None
    """The candidates, if a perceptron is to be built."""
    activation: str | None = None
    encoding: str | None = None
    task: str | None = None

    @staticmethod
    def of(**given: Any) -> Settings:
        """Checked, and in plain Python types."""
        known = [field.name for field in fields(Settings)]
        for name in given.keys() - known:
            raise OptionError(f"Training has no option '{name}'.{suggestion(name, known)}")
        return Settings(**{name: _checked(name, value) for name, value in given.items() if value is not None})

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def filled(self, **defaults: Any) -> Settings:
        return replace(self, **defaults | self.given)


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def layers_text(layers: Layers) -> str:
    return "x".join(map(str, layers)) or "0"


_Rule = tuple[type, Callable[[Any], bool], str]
_FROM_0: _Rule = (int, lambda n: 0 <= n < 2**63, "a whole number from 0 up")
_FROM_1: _Rule = (int, lambda n: 0 < n < 2**63, "a whole number above 0")
_POSITIVE: _Rule = (float, lambda x: x > 0, "a number above 0")
_NOT_NEGATIVE: _Rule = (float, lambda x: x >= 0, "a number from 0 up")
_SHARE: _Rule = (float, lambda x: 0 <= x < 1, "a share from 0 to below 1, such as 0.2")
_RULES: dict[str, _Rule] = {
    **dict.fromkeys(("seed", "epochs", "kicks"), _FROM_0),
    **dict.fromkeys(("budget", "patience", "page"), _FROM_1),
    **dict.fromkeys(("rate", "temperature"), _POSITIVE),
    **dict.fromkeys(("rate_decay", "decay"), _NOT_NEGATIVE),
    "goal": (float, lambda x: True, "a finite number"),
    "momentum": (float, _SHARE[1], "a number from 0 to below 1, such as 0.9"),
    "test": _SHARE,
    "validation": (float, _SHARE[1], f"{_SHARE[2]}, or '{RECOMMENDED}'"),
    "folds": (int, lambda n: n > 1, f"a whole number from 2 up, or '{LEAVE_ONE_OUT}' to leave one out"),
}


def _checked(name: str, value: Any) -> Any:
    if name == "hidden":
        return _candidates(value)
    if name not in _RULES:
        if name in CHOICES and str(value) not in CHOICES[name]:
            raise OptionError(f"There is no {name} '{value}'.{suggestion(value, CHOICES[name])}")
        return str(value)
    if isinstance(value, str) and (name, value) in (("validation", RECOMMENDED), ("folds", LEAVE_ONE_OUT)):
        return value
    kind, holds, wanted = _RULES[name]
    is_number = isinstance(value, Integral) if kind is int else isinstance(value, Real) and isfinite(value)
    if not (is_number and holds(value)):
        raise OptionError(f"{flag(name)} must be {wanted}, not {value!r}.")
    return kind(value)


def _candidates(hidden: Any) -> tuple[Layers, ...]:
    """From 8, "16x8", "4,8,16", "auto", or a list of such. A tuple of sizes is layers, as in scikit-learn."""
    if isinstance(hidden, tuple) and all(isinstance(size, Integral) for size in hidden):
        hidden = [hidden]
    candidates: list[Layers] = []
    for item in hidden if isinstance(hidden, Iterable) and not isinstance(hidden, str) else [hidden]:
        text = layers_text(tuple(item)) if isinstance(item, list | tuple) else str(item)
        for word in text.lower().split(","):
            sizes = [size.strip() for size in word.split("x")]
            if sizes == [AUTO]:
                candidates += [(size,) for size in _AUTO_SIZES]
            elif sizes == ["0"]:
                candidates.append(())
            elif all(size.isdecimal() and len(size) < 10 and int(size) for size in sizes):
                candidates.append(tuple(map(int, sizes)))
            else:
                raise OptionError(
                    f"--hidden must be a size (8), layers (16x8), sizes to try (4,8,16) or {AUTO}, not '{text}'."
                )
    if not candidates:
        raise OptionError("--hidden needs at least one size.")
    return tuple(dict.fromkeys(candidates))
