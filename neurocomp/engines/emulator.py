"""The emulator: a circuit on a machine, built once and run often."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from math import isfinite
from random import Random

import numpy as np
from numpy.typing import ArrayLike

from neurocomp.arrays import Floats
from neurocomp.circuit.circuit import Circuit, as_names, cycle_name, require_circuit
from neurocomp.circuit.dual import wanted_names
from neurocomp.engines.feeding import Feed, directions, feed
from neurocomp.engines.plans import Plans
from neurocomp.engines.result import Result
from neurocomp.engines.run import Observer, Run
from neurocomp.engines.runner import ENGINES
from neurocomp.engines.tokens import TokenEngine
from neurocomp.errors import DataError, OptionError, suggestion
from neurocomp.hardware.machine_files import MachineLike, as_machine

CYCLES = ("forward", "backward", "back-back")
Values = Mapping[str, ArrayLike]


class Emulator:
    """Runs a circuit's cycles up to and including `cycles`; by default, all that the circuit and the values allow.

    `wrt` names the sources or wires to differentiate by, and `watch` those whose values are wanted besides the outputs.
    With no `engine`, the size of each job picks one. `seed` is for stochastic rounding.
    """

    def __init__(
        self,
        circuit: Circuit,
        machine: MachineLike = None,
        *,
        cycles: str | None = None,
        engine: str | None = None,
        threads: int | None = None,
        wrt: str | Iterable[str] | None = None,
        watch: str | Iterable[str] = (),
        seed: int = 0,
    ) -> None:
        require_circuit(circuit, "An emulator")
        if not isinstance(seed, int | np.integer):
            raise OptionError(f"The seed must be a whole number, not {seed!r}.")
        if engine is not None:
            _choice("engine", engine, ENGINES)
        if threads is not None and not (isinstance(threads, int | np.integer) and threads > 0):
            raise OptionError(f"The number of threads must be a whole number above 0, not {threads!r}.")
        self.machine = as_machine(machine)
        self.wrt = wanted_names(circuit, wrt)
        watched = as_names(watch, "watch")
        for name in (*self.wrt, *watched):
            circuit.wire(name)
        self._plans = Plans(
            circuit, self.machine, self.wrt, watched, engine, int(threads or os.cpu_count() or 1), int(seed)
        )

        self._cycles_are_chosen = cycles is not None
        if cycles is not None:
            self._depth = depth_of(cycles)
        elif any(each.feeds for each in circuit.duals):
            self._depth = len(circuit.duals)
        else:
            self._depth = max(len(circuit.duals), 2 if self.wrt and (circuit.objective or wrt) else 0)
        if self._depth and (cycles or wrt):
            # If there is no loss to differentiate, say so now.
            self._plans.dualised(1)

    def __repr__(self) -> str:
        return f"<Emulator of {self._plans.given.name!r} up to {cycle_name(self._depth)} on {self.machine!r}>"

    @property
    def circuit(self) -> Circuit:
        """The circuit that one row runs through: with its duals, and fitted to the machine."""
        return self._plans.fitted(self._depth)

    def run(
        self,
        values: Values | None = None,
        *,
        along: Values | None = None,
        decay: float = 0.0,
        rate: float | None = None,
        first_row: int = 0,
        observer: Observer | None = None,
        shuffle: Random | None = None,
    ) -> Result:
        """Runs one row or, if any of `values` has an extra leading axis, a page.

        Derivatives by a source that has rows keep their rows; all others, and the loss, are sums over the page.
        `along` feeds back-back a vector in place of the gradient. `decay` adds decay/2 · Σ α² to the loss, once.
        `rate` runs the update cycle in place of back-back. `observer` sees every firing, with ticks that count from the
        start of the run. It needs the token engine, as does `shuffle`, which permutes the firings within each tick.
        """
        for option, number in (("decay", decay), ("rate", 0.0 if rate is None else rate)):
            if not (isinstance(number, int | float | np.number) and isfinite(number)):
                raise OptionError(f"The {option} must be a finite number, not {number!r}.")
        fed = feed(self._plans.given, {} if values is None else values)
        depth = self._depth_for(fed, along is not None, rate is not None)
        engine = "tokens" if observer or shuffle else self._plans.engine_for(depth, fed.rows or 1)
        run = Run(self._plans, fed, engine, decay, first_row, observer, shuffle)
        run.through(depth, self._direction(run, fed, depth, along, decay))
        if rate is not None:
            run.update(rate)
        return run.result()

    def start(self, values: Values | None = None, *, along: Values | None = None) -> TokenEngine:
        """The token engine at tick 0, to be stepped by hand. For a page's back-back it is the second pass."""
        fed = feed(self._plans.given, {} if values is None else values)
        depth = self._depth_for(fed, along is not None, False)
        run = Run(self._plans, fed, self._plans.engine_for(depth, fed.rows or 1))
        runner, page = run.prepare(depth, self._direction(run, fed, depth, along, 0.0))
        return TokenEngine(runner.task, page)

    def _direction(
        self, run: Run, fed: Feed, depth: int, along: Values | None, decay: float
    ) -> Mapping[str, Floats] | None:
        """What back-back is fed from outside, which may take a first pass. None if a row's own gradient will do."""
        if along is not None:
            return directions(
                {name: self._plans.given.wire(name) for name in self._plans.dualised(1).duals[0].derivatives},
                along,
                fed.rows,
            )
        if depth == 2 and (fed.rows is not None or decay) and not self._plans.is_fed(2):
            run.through(1)
            return run.derivatives[0]
        return None

    def _depth_for(self, fed: Feed, has_direction: bool, updates: bool) -> int:
        """How many duals this run goes through."""
        if has_direction and updates:
            raise OptionError("The update cycle runs in place of back-back, so a rate cannot go with a direction.")
        needed = 2 if has_direction else 1 if updates else None
        if needed and self._cycles_are_chosen and self._depth < needed:
            raise OptionError(
                f"A {'rate' if updates else 'direction'} needs the {CYCLES[needed]} cycle, which is switched off."
            )
        depth = needed or self._depth
        if fed.absent_targets and depth:
            if needed or self._cycles_are_chosen:
                each = "" if fed.rows is None else ", one for each row"
                raise DataError(f"The backward cycle needs values for the target '{fed.absent_targets[0]}'{each}.")
            return 0
        if depth > 2 and fed.rows is not None:
            raise OptionError("A page can go through two duals at most. Run a deeper dual one row at a time.")
        return depth


def depth_of(cycles: str) -> int:
    """How many duals a run up to and including this cycle goes through."""
    return CYCLES.index(_choice("cycle", str(cycles).replace("_", "-"), CYCLES))


def _choice(what: str, chosen: str, choices: tuple[str, ...]) -> str:
    if chosen not in choices:
        raise OptionError(f"There is no {what} '{chosen}'.{suggestion(chosen, choices)}")
    return chosen
