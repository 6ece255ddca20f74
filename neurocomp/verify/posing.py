"""From what a caller gives to the problem that is checked, with a note of whatever had to be chosen."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from neurocomp import limits
from neurocomp.arrays import Floats, Indices
from neurocomp.circuit.circuit import Circuit, Role
from neurocomp.circuit.dual import wanted_names
from neurocomp.engines.feeding import directions, feed
from neurocomp.errors import DataError, OptionError
from neurocomp.verify.problem import Problem

CELLS = 12_000_000
"""How many automata times rows are worked out in high precision. A longer page is sampled."""
_SHARES = np.array([-0.75, -0.5, -0.25, 0.25, 0.5, 0.75])


def pose(
    circuit: Circuit,
    values: Mapping[str, ArrayLike],
    wrt: str | Iterable[str] | None,
    order: int,
    along: Mapping[str, ArrayLike] | None,
    decay: float,
    rng: np.random.Generator,
) -> Problem:
    forward, notes = circuit.forward, []
    limits.require_within(len(forward.graph), limits.CHECKED_AUTOMATA, "forward automata in high precision")
    if not (names := wanted_names(circuit, wrt)):
        raise OptionError("There is nothing to differentiate by: the circuit has no param and no input.")

    unset = {}
    if isinstance(values, Mapping) and not values:
        unset = {name: source.shape for name, source in forward.sources.items() if not source.has_value}
        values = {name: rng.uniform(0.1, 0.9, shape) for name, shape in unset.items()}
        notes += [f"The circuit has no values for {', '.join(unset)}, so they were drawn at random."] * bool(unset)
    signals = {n: rng.choice(_SHARES, s.shape) for n, s in circuit.sources.items() if s.role == Role.SIGNAL}
    fed = feed(circuit, signals | dict(values) if signals else values)
    if fed.absent_targets:
        raise DataError(f"The derivatives need values for the target '{fed.absent_targets[0]}'.")

    weights: dict[str, Floats]
    if circuit.duals and circuit.duals[0].feeds:
        weights = {name: fed.values[source] for name, source in circuit.duals[0].feeds.items()}
    elif forward.objective:
        weights = {forward.objective: np.ones(forward.wires[forward.objective].shape)}
    else:
        weights = {name: rng.choice(_SHARES, forward.wires[name].shape) for name in forward.outputs}
        notes.append("There is no loss, so the outputs were summed with random weights μ.")
    given = {name: value for name, value in fed.values.items() if name in forward.sources}
    if along is None and len(circuit.duals) > 1 and order > 1 and tuple(circuit.duals[1].feeds) == names:
        along = {name: fed.values[source] for name, source in circuit.duals[1].feeds.items()}
    problem = _directed(Problem(forward, given, fed.rows, weights, names, order, None, decay), along)

    most = max(CELLS // len(forward.graph), 1)
    if fed.rows and fed.rows > most:
        notes.append(f"The page is long, so {most:,} of its {fed.rows:,} rows were picked at random.")
        problem = _with_rows(problem, np.sort(rng.choice(fed.rows, most, replace=False)))
    return replace(problem, notes=tuple(notes))


def pose_exercise(
    circuit: Circuit,
    values: Mapping[str, ArrayLike],
    wrt: str | Iterable[str] | None,
    along: Mapping[str, ArrayLike] | None,
    decay: float,
) -> Problem:
    """The problem that people have worked through, in which nothing can be chosen. Absent targets are NaN."""
    forward = circuit.forward
    fed = feed(forward, values)
    limits.require_within(len(forward.graph) * (fed.rows or 1), limits.MARKED_CELLS, "automata times rows to mark")
    given = fed.values | {name: np.full(forward.sources[name].shape, np.nan) for name in fed.absent_targets}
    return _directed(Problem(forward, given, fed.rows, {}, wanted_names(circuit, wrt), 2, None, decay), along)


def with_random_direction(problem: Problem, rng: np.random.Generator) -> Problem:
    along = {name: np.asarray(rng.choice(_SHARES, problem.shape(name))) for name in problem.wrt}
    return replace(
        problem, along=along, notes=(*problem.notes, "The gradient is 0, so back-back was fed a random vector.")
    )


def _directed(problem: Problem, along: Mapping[str, ArrayLike] | None) -> Problem:
    wires = {name: problem.circuit.wire(name) for name in problem.wrt}
    if along is None:
        return problem
    direction = directions(wires, along, problem.rows)
    for name, value in direction.items():
        if value.ndim > len(problem.shape(name)):
            raise OptionError(f"The page shares '{name}', so its direction cannot have rows.")
    return replace(problem, along={name: np.broadcast_to(v, problem.shape(name)) for name, v in direction.items()})


def _with_rows(problem: Problem, rows: Indices) -> Problem:
    def picked(arrays: Mapping[str, Floats]) -> dict[str, Floats]:
        return {n: v[rows] if v.shape != problem.circuit.wires[n].shape else v for n, v in arrays.items()}

    along = problem.along and picked(problem.along)
    return replace(problem, values=picked(problem.values), rows=len(rows), weights=picked(problem.weights), along=along)
