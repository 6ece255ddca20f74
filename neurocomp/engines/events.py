"""The stream of firing events, from which traces, waveforms and the viewer are all made."""

from typing import NamedTuple

from neurocomp.hardware.arithmetic import Mishap


class Firing(NamedTuple):
    """One automaton at work on one row. Sources (as their cycle begins) and latches (with their converter) too."""

    tick: int
    row: int
    automaton: int
    operands: tuple[float, ...]
    """As they arrived. A summator's signs are in the graph."""
    value: float
    ready: int
    """The tick in which it could have fired, had a unit been free."""
    arrival: int
    """The tick in which the result reaches its readers."""
    mishaps: Mishap
