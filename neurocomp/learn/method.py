"""What every training method offers to the one training loop."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from numpy.random import Generator

from neurocomp.arrays import Floats
from neurocomp.hardware.machine import Machine
from neurocomp.learn.problem import Problem
from neurocomp.learn.settings import Settings

CONVERGED = "converged"
FEWEST_IN_A_NETWORK = 12
"""A circuit with fewer parameters is a fitted curve, whose user wants the minimum itself."""


@dataclass
class State:
    """All that a method carries from one epoch to the next. Assign new arrays; never change one in place."""

    weights: Floats
    epoch: int = 0
    """How many have been completed."""
    loss: float = 0.0
    """Of the weights as the last epoch left them: summed over the estimation rows, with the decay."""
    memory: dict[str, Any] = field(default_factory=dict)
    """The method's own arrays and numbers. They are saved, so that a resumed training gives the same bits."""


class Conclusion(NamedTuple):
    """A method's last word on the best weights."""

    text: str
    facts: Mapping[str, Any]
    weights: Floats | None = None
    """Better ones, if it has found any."""


class Method(ABC):
    defaults: ClassVar[Mapping[str, Any]]
    """For the settings that it reads."""
    perceptron_defaults: ClassVar[Mapping[str, Any]] = {}
    """What suits it better on a perceptron, whose inputs are known to be scaled."""
    classifier_defaults: ClassVar[Mapping[str, Any]] = {}
    """And on one that names classes."""
    stops_early: ClassVar[bool] = True
    """If not, no validation rows are held out unasked."""
    by_verdicts: ClassVar[bool] = False

    def __init__(self, problem: Problem, settings: Settings) -> None:
        self.problem, self.settings = problem, settings

    @staticmethod
    def defaults_on(machine: Machine) -> Mapping[str, Any]:
        """What this machine calls for, whatever the network."""
        return {}

    @abstractmethod
    def epoch(self, state: State, rng: Generator) -> str | None:
        """Moves the weights. Returns the reason, if there is no point in going on."""

    def rescue(self, state: State) -> bool:
        """Called when patience has run out. Whether the method has something else to try."""
        return False

    def is_climbing(self, state: State) -> bool:
        """Whether it is raising the loss on purpose."""
        return False

    def conclude(self, weights: Floats) -> Conclusion | None:
        return None


def setting(value: float | None) -> float:
    """A setting for which the method has a default."""
    assert value is not None
    return value
