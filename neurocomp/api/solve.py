"""Zeros and minima, with proof."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from math import isfinite
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neurocomp.api.loading import Loadable, load
from neurocomp.arrays import Floats
from neurocomp.ball import iteration, local, regions
from neurocomp.ball.answer import Answer
from neurocomp.ball.cells import Domain, Watcher
from neurocomp.ball.system import System, automata_of
from neurocomp.ball.unknowns import Unknowns, Within
from neurocomp.circuit.circuit import Circuit, Role
from neurocomp.engines.feeding import feed
from neurocomp.errors import CircuitError, DataError, OptionError, suggestion

OPERATORS = ("refreshed", "fixed")
Values = Mapping[str, ArrayLike]


def solve(
    circuit: Loadable,
    data: Any = None,
    *,
    start: Values | None = None,
    within: Within | None = None,
    ball: float | None = None,
    operator: str | None = None,
    wrt: str | Iterable[str] | None = None,
    decay: float = 0.0,
    budget: int | None = None,
    picture: str | os.PathLike[str] | None = None,
    on_progress: Watcher | None = None,
) -> Answer:
    """Zeros of the outputs in the parameters or, if a loss is written, of its gradient.

    By default one zero is reached from the parameters' values, or from `start`, and then proved. `within` maps each
    parameter to (low, high), and finds every zero in that box. `ball` is a radius around the start for the pure ball
    method, whose `operator` is "refreshed" or "fixed". `budget` limits the steps, or the cells of a box.

    `data` is a table, a pair (X, y), or a mapping from sources to values with or without an axis of rows. `wrt` names
    other sources as the unknowns. `picture` is a file in which to draw the balls or the box.
    """
    options = _Options(within, ball, operator, decay, budget, picture)
    forward = load(circuit).forward
    system_and_start = _system(forward, _values(circuit, forward, data), start, wrt, options, forward.loss is not None)
    return options.answer(*system_and_start, on_progress, is_minimum=False)


def minimize(
    circuit: Loadable,
    data: Any = None,
    *,
    start: Values | None = None,
    within: Within | None = None,
    ball: float | None = None,
    operator: str | None = None,
    wrt: str | Iterable[str] | None = None,
    decay: float = 0.0,
    budget: int | None = None,
    picture: str | os.PathLike[str] | None = None,
    on_progress: Watcher | None = None,
) -> Answer:
    """A local minimum of the loss, summed over the rows of `data`, or with `within` the global one on a box.

    The keywords are those of `solve`. For a sum of squares, the answer's `fit` has the standard deviations.
    """
    options = _Options(within, ball, operator, decay, budget, picture)
    forward = load(circuit).forward
    if forward.objective is None:
        raise CircuitError("There is nothing to minimize. Add a loss: loss E = ...")
    system_and_start = _system(forward, _values(circuit, forward, data), start, wrt, options, True)
    return options.answer(*system_and_start, on_progress, is_minimum=True)


class _Options:
    def __init__(
        self,
        within: Within | None,
        radius: float | None,
        operator: str | None,
        decay: float,
        budget: int | None,
        picture: str | os.PathLike[str] | None,
    ) -> None:
        if within is not None and radius is not None:
            raise OptionError("Choose a box to search (--within) or a ball for the pure method (--ball), not both.")
        if radius is not None and not (_is_number(radius) and 1e-100 <= radius <= 1e100):
            raise OptionError(f"The radius of the ball must be a number from 1e-100 to 1e100, not {radius!r}.")
        if operator is not None and operator not in OPERATORS:
            raise OptionError(f"There is no operator '{operator}'.{suggestion(operator, OPERATORS)}")
        if operator is not None and radius is None:
            raise OptionError("An operator is chosen only for the pure method. Add --ball RADIUS.")
        if not _is_number(decay):
            raise OptionError(f"The decay must be a finite number, not {decay!r}.")
        if budget is not None and not (isinstance(budget, int | np.integer) and budget > 0):
            raise OptionError(f"The budget must be a whole number above 0, not {budget!r}.")
        if picture is not None and within is None and radius is None:
            raise OptionError("A picture shows the balls of --ball or the box of --within. Add one of the two.")
        self.within, self.radius, self.decay = within, radius, float(decay)
        self._refreshed, self._budget, self._picture = operator != "fixed", budget, picture

    def answer(self, system: System, start: Floats, watcher: Watcher | None, *, is_minimum: bool) -> Answer:
        if self._picture is not None:
            from neurocomp.views.proof_picture import draw_proof, require_drawable

            require_drawable(self._picture, system.size if self.within is not None else None)
        with np.errstate(all="ignore"):
            if self.within is not None:
                search = regions.minimum_in_box if is_minimum else regions.zeros_in_box
                domain = Domain(*system.unknowns.bounds(self.within))
                answer = search(system, domain, self._budget, watcher)
            elif self.radius is not None:
                pure = regions.minimum_in_ball if is_minimum else regions.zero_in_ball
                steps = self._budget or iteration.STEPS
                answer = pure(system, start, float(self.radius), refreshed=self._refreshed, budget=steps)
            else:
                reach = local.minimum_from if is_minimum else local.zero_from
                answer = reach(system, start, self._budget)
        if self._picture is not None:
            draw_proof(answer, system, self._picture)
        return answer


def _system(
    circuit: Circuit,
    values: Values,
    start: Values | None,
    wrt: str | Iterable[str] | None,
    options: _Options,
    is_gradient: bool,
) -> tuple[System, Floats]:
    """The system, and where to start."""
    unknowns = Unknowns(circuit, wrt)
    if not isinstance(start, Mapping | None):
        raise OptionError('A start is a mapping from names to values, such as {"x": [1, 2]}.')
    for name in start or ():
        if name not in unknowns.shapes:
            raise OptionError(f"The start names '{name}', which is no unknown.{suggestion(name, unknowns.shapes)}")
    # A box needs no start.
    unused = dict.fromkeys(unknowns.shapes, 0.0) if options.within is not None else {}
    fed = feed(circuit, {**unused, **values, **(start or {})})
    if is_gradient and fed.absent_targets:
        raise DataError(f"The loss needs values for the target '{fed.absent_targets[0]}'.")
    for name, value in fed.values.items():
        if name in fed.varying and name in unknowns.shapes:
            raise DataError(f"'{name}' is an unknown, so it cannot have a value for each row.")
        if not np.isfinite(value).all():
            raise DataError(f"A value of '{name}' is not finite.")

    point = unknowns.flat(
        {name: fed.values[name] if name in fed.values else circuit.value(name) for name in unknowns.shapes}
    )
    fixed = {name: value for name, value in fed.values.items() if name not in (*fed.varying, *unknowns.shapes)}
    if not is_gradient:
        _require_equations(circuit, unknowns, fed.rows, fed.absent_targets, options.decay)
    rows = {name: fed.values[name] for name in fed.varying}
    held = _holding(circuit, fixed) if fixed else circuit
    return System(held, unknowns, rows, is_gradient=is_gradient, decay=options.decay), point


def _holding(circuit: Circuit, values: Values) -> Circuit:
    """A given value stands for itself, even if the circuit had worked out the same float for that source."""
    if folded := circuit.folded:
        kept = ~np.isin(folded.automata, automata_of(circuit, tuple(values)))
        folded = folded._replace(automata=folded.automata[kept], numbers=folded.numbers[kept])
    return replace(circuit, folded=folded).with_values(values)


def _values(source: Loadable, circuit: Circuit, data: Any) -> Values:
    if data is None or (isinstance(data, Mapping) and data.keys() <= circuit.sources.keys()):
        return data or {}
    from neurocomp.api.data import read_data
    from neurocomp.files.model.arrays import table_for_training

    if isinstance(data, tuple):
        table, targets = table_for_training(data, circuit)
        return read_data(table, source, target=targets)
    # A trained model scales its table, and only its folder knows how.
    return read_data(data, source)


def _require_equations(
    circuit: Circuit, unknowns: Unknowns, rows: int | None, absent: tuple[str, ...], decay: float
) -> None:
    if decay:
        raise OptionError("The decay is added to a loss, but this circuit has none.")
    if absent:
        raise DataError(f"The equations need values for the target '{absent[0]}'.")
    count = sum(circuit.wires[name].automata.size for name in circuit.outputs) * (rows or 1)
    if count != unknowns.size:
        has_params = bool(circuit.names(Role.PARAM))
        fix = "For the best fit, write a loss and use minimize." if count > unknowns.size else ""
        fix = fix or f"Add outputs, or {'choose fewer unknowns' if has_params else 'name the unknowns'} with --wrt."
        raise CircuitError(
            f"solve needs as many equations as unknowns, but the outputs give {count:,} for {unknowns.size:,}. {fix}"
        )


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | np.integer | np.floating) and isfinite(value)
