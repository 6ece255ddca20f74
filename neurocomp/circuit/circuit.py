"""A circuit: a graph of automata, and the names by which people know its parts."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neurocomp import display
from neurocomp.arrays import Floats, Indices, Mask, Shape
from neurocomp.circuit.graph import FIRING_KINDS, Graph, Kind, Wires
from neurocomp.errors import CircuitError, DataError, OptionError, suggestion

if TYPE_CHECKING:
    import networkx

    from neurocomp.circuit.constants import Folded


def cycle_name(cycle: int) -> str:
    return ("forward", "backward", "back_back")[cycle] if cycle < 3 else f"dual_{cycle}"


class Role(StrEnum):
    INPUT = "input"
    TARGET = "target"
    PARAM = "param"
    SIGNAL = "signal"
    """Feeds μ into a dual cycle."""


class Source(NamedTuple):
    """A named array of sources."""

    role: Role
    automata: Indices
    has_value: bool

    @property
    def shape(self) -> Shape:
        return self.automata.shape


class Dual(NamedTuple):
    """What one application of the dual has added."""

    primal: Circuit
    derivatives: Mapping[str, Wires]
    """What arrives at each wanted source."""
    signals: Wires
    """For each automaton of the earlier cycles: where its μ arrives, or NONE."""
    feeds: Mapping[str, str]
    """If μ is fed from outside: the name of the source that feeds each differentiated array."""


@dataclass(frozen=True, eq=False, repr=False)
class Circuit:
    graph: Graph
    sources: Mapping[str, Source]
    wires: Mapping[str, Wires]
    """Every named value, sources included."""
    outputs: tuple[str, ...]
    loss: str | None
    """The name of the loss, if one is written."""
    duals: tuple[Dual, ...] = ()
    name: str = "circuit"
    text: str = ""
    """The circuit file, if it came from one. Banks refer to its lines."""
    constants: Mapping[str, Floats] = field(default_factory=dict)
    """The file's ``const`` values, as they were when it was built."""
    labels: tuple[str | int, ...] = ()
    """For an imported classifier: the class that each element of its first output stands for."""
    folded: Folded | None = None
    """For proofs: how the sources that hold worked-out constants got their values."""

    def __repr__(self) -> str:
        return f"<Circuit {self.name!r}: {len(self.graph):,} automata in {', '.join(self.cycle_names)}>"

    @property
    def cycle_names(self) -> list[str]:
        return [cycle_name(cycle) for cycle in range(len(self.duals) + 1)]

    @property
    def forward(self) -> Circuit:
        """The circuit before any dual."""
        return self.duals[0].primal if self.duals else self

    @property
    def objective(self) -> str | None:
        """The name of E: the loss, or else a single scalar output."""
        if self.loss is None and len(self.outputs) == 1 and self.wires[self.outputs[0]].automata.size == 1:
            return self.outputs[0]
        return self.loss

    def names(self, role: Role) -> tuple[str, ...]:
        return tuple(name for name, source in self.sources.items() if source.role == role)

    @property
    def parameters(self) -> dict[str, Floats]:
        return {name: self.value(name) for name in self.names(Role.PARAM)}

    def source(self, name: str) -> Source:
        if name not in self.sources:
            raise DataError(f"The circuit has no source named '{name}'.{suggestion(name, self.sources)}")
        return self.sources[name]

    def wire(self, name: str) -> Wires:
        if name not in self.wires:
            stem = str(name).partition("[")[0]
            fix = f" Name the whole array, '{stem}'." if stem in self.wires else suggestion(name, self.wires)
            raise CircuitError(f"The circuit has no value named '{name}'.{fix}")
        return self.wires[name]

    def holds_constant(self, name: str) -> bool:
        """Whether any element is a constant. Each use of one is a source of its own, so it has no derivative."""
        automata = self.wire(name).automata
        if name in self.sources or not len(held := automata[self.graph.fan_ins[automata] == 0]):
            return False
        return not np.isin(held, np.concatenate([[], *(each.automata.ravel() for each in self.sources.values())])).all()

    def value(self, name: str) -> Floats:
        """What a source holds unless it is fed."""
        source = self.source(name)
        if not source.has_value:
            ways = f"Give it one in the circuit, or feed it: --set {name}=0, or --data TABLE."
            raise DataError(f"The {source.role} '{name}' has no value. {ways}")
        return np.asarray(self.graph.values[source.automata])

    def fit(self, name: str, value: ArrayLike, *, rows: bool = False) -> Floats:
        return fitted(value, self.source(name).shape, f"The value of '{name}'", rows=rows)

    def with_values(self, values: Mapping[str, ArrayLike]) -> Circuit:
        """The same circuit with other values in some of its sources."""
        held, sources = self.graph.values.copy(), dict(self.sources)
        for name, value in named(values, "Values").items():
            held[self.source(name).automata] = self.fit(name, value)
            sources[name] = sources[name]._replace(has_value=True)
        duals = tuple(
            dual._replace(primal=dual.primal.with_values({n: v for n, v in values.items() if n in dual.primal.sources}))
            for dual in self.duals
        )
        return replace(self, graph=replace(self.graph, values=held), sources=sources, duals=duals)

    def renumbered(self, graph: Graph, new_numbers: Indices) -> Circuit:
        """The same names on a graph into which automata have been inserted."""

        def moved(arrays: Mapping[str, Wires]) -> dict[str, Wires]:
            return {name: wires.renumbered(new_numbers) for name, wires in arrays.items()}

        def moved_signals(signals: Wires) -> Wires:
            places = new_numbers[: len(signals.automata)]
            spread = Wires.of(np.full(int(places.max(initial=-1)) + 1, -1))
            spread.automata[places], spread.signs[places] = signals.renumbered(new_numbers)
            return spread

        return replace(
            self,
            graph=graph,
            sources={n: s._replace(automata=np.asarray(new_numbers[s.automata])) for n, s in self.sources.items()},
            wires=moved(self.wires),
            folded=self.folded and self.folded._replace(automata=new_numbers[self.folded.automata]),
            duals=tuple(
                d._replace(derivatives=moved(d.derivatives), signals=moved_signals(d.signals)) for d in self.duals
            ),
        )

    @cached_property
    def counts(self) -> dict[str, dict[str, int]]:
        """The number of automata of each kind in each cycle."""
        counts = {name: dict.fromkeys((kind.word for kind in FIRING_KINDS), 0) for name in self.cycle_names}
        totals = np.bincount(
            self.graph.cycles.astype(int) * len(Kind) + self.graph.kinds, minlength=len(counts) * len(Kind)
        )
        for name, row in zip(counts, totals.reshape(-1, len(Kind)).tolist(), strict=True):
            counts[name] = {kind.word: row[kind] for kind in FIRING_KINDS}
        return counts

    @cached_property
    def negating(self) -> Mask:
        """For each automaton: whether it is a branch point that has to work out the negative of its token."""
        graph = self.graph
        negating = np.zeros(len(graph), bool)
        negating[graph.writers[(graph.signs < 0) & (graph.kinds != Kind.SUMMATOR)[graph.readers]]] = True
        for dual in self.duals:
            for wires in dual.derivatives.values():
                negating[wires.automata[wires.signs < 0]] = True
        return negating

    def _repr_html_(self) -> str:
        return display.html(self)

    def to_networkx(self) -> networkx.MultiDiGraph:
        """The graph of automata. See `neurocomp.circuit.exchange` for the attributes."""
        from neurocomp.circuit.exchange import to_networkx

        return to_networkx(self.graph, self.cycle_names)


def named(given: Mapping[str, ArrayLike], subject: str) -> Mapping[str, ArrayLike]:
    if not isinstance(given, Mapping):
        raise DataError(f"{subject} are given as a mapping from names to numbers, not as {type(given).__name__}.")
    return given


def require_circuit(circuit: object, user: str) -> None:
    if not isinstance(circuit, Circuit):
        raise OptionError(f"{user} needs a circuit, not {type(circuit).__name__}. Use nc.load or nc.parse.")


def as_names(names: str | Iterable[str] | None, option: str) -> tuple[str, ...]:
    listed = [names] if isinstance(names, str) or not isinstance(names, Iterable | None) else list(names or ())
    if not all(isinstance(name, str) for name in listed):
        raise OptionError(f"{option} takes a name or a list of names, not {names!r}.")
    return tuple(dict.fromkeys(map(str, listed)))


def fitted(value: ArrayLike, shape: Shape, subject: str, *, rows: bool = False) -> Floats:
    """A value in a shape, which a scalar fills. With `rows`, it may have one more, leading, axis."""
    array = as_numbers(value, subject)
    if array.shape == shape or (rows and array.ndim and array.shape[1:] == shape):
        return array
    if rows and not shape and array.shape[1:] == (1,):
        return array[:, 0]
    if array.ndim == 0:
        return np.full(shape, array)
    page = f", or [{', '.join(map(str, ['rows', *shape]))}] for a page" if rows else ""
    needed = f"the shape {list(shape)}" if shape else "a single number"
    raise DataError(f"{subject} has the shape {list(array.shape)}, but {needed} is needed{page}.")


def as_numbers(value: ArrayLike, subject: str) -> Floats:
    if type(value) is np.ndarray and value.dtype == np.float64:
        return value
    try:
        if np.any(getattr(value, "_mask", False)):
            raise DataError(f"{subject} has masked entries. Fill them, or leave their rows out.")
        array = np.asarray(value)
        if array.dtype.kind not in "biufO" or (array.dtype.kind == "O" and None in array):
            raise TypeError
        return np.asarray(array, np.float64)
    except (TypeError, ValueError, OverflowError):
        raise DataError(f"{subject} must be a real number or a rectangular array of them.") from None


def joined(arrays: Iterable[Wires]) -> Wires:
    """Several arrays of wires as one flat array."""
    parts = [Wires.of(np.empty(0, np.int32)), *arrays]
    return Wires(*(np.concatenate([array.ravel() for array in column]) for column in zip(*parts, strict=True)))


def parted(values: Floats, arrays: Iterable[Wires]) -> list[Floats]:
    """The values of `joined` wires, in the shapes that those had."""
    parts, start = [], 0
    for wires in arrays:
        parts.append(values[start : start + wires.automata.size].reshape(wires.shape))
        start += wires.automata.size
    return parts
