"""Each line is right, or follows from the person's own earlier values, or is wrong."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from neurocomp.arrays import Floats, Indices, Mask, subscript
from neurocomp.circuit.circuit import Role, joined
from neurocomp.errors import DataError, NeurocompError
from neurocomp.language.document import Document
from neurocomp.language.expectations import Expectation, Side, read_expectations
from neurocomp.language.expectations_spelling import RATE
from neurocomp.language.tree import Expression
from neurocomp.verify.findings import Grade, Mark, Marking
from neurocomp.verify.marking.formulas import Answer, Reading, Selection, leeway
from neurocomp.verify.marking.working import Quantity, Working, shape_of
from neurocomp.verify.precise import FULL_RANGE, floats, precision, reals
from neurocomp.verify.problem import Problem

_SHIFT = 1e-3


class _Claim(NamedTuple):
    """One answer on one line."""

    line: Expectation
    subject: Selection
    text: str
    expression: Expression
    answer: Answer
    values: Floats
    leeway: Floats
    exact: Floats

    def matches(self, values: Floats) -> Mask:
        return _close(self.values, values, self.leeway)


def mark(document: Document, problem: Problem, rate: float | None) -> Marking:
    names = {*problem.circuit.wires, *problem.circuit.constants, RATE}
    stated, skipped = read_expectations(document, names)
    with precision(FULL_RANGE), np.errstate(all="ignore"):
        if RATE not in problem.circuit.wires:
            rate = _agreed_rate(document, problem, rate, list(filter(_gives_rate, stated)))
            stated = [line for line in stated if not _gives_rate(line)]
        if not stated:
            raise document.error("There is nothing to mark but the rate.", 0, DataError)
        return Marking(document.name, _Marker(document, problem, rate, stated).marks(), skipped)


def _gives_rate(line: Expectation) -> bool:
    return [step.text for step in line.subject.expression] == [RATE]


def _agreed_rate(document: Document, problem: Problem, rate: float | None, lines: list[Expectation]) -> float | None:
    for side in (line.answers[-1] for line in lines):
        written = floats(Reading(document, Working(problem), False).answer(side.with_commas or side.expression).values)
        if written.ndim or not np.isfinite(written) or rate not in (None, written.item()):
            message = "The rate must be one number." if rate is None else f"The rate is already given as {rate:g}."
            raise document.error(message, side.position, DataError)
        rate = written.item()
    return rate


class _Marker:
    def __init__(self, document: Document, problem: Problem, rate: float | None, lines: Sequence[Expectation]) -> None:
        self._document, self._problem, self._has_rate = document, problem, rate is not None
        self._true = Working(problem, rate or 0.0)
        self._moved: dict[bytes, list[Working]] = {}
        self._written: dict[tuple[object, ...], float] = {}
        self._lines = [[self._claim(line, side) for side in line.answers] for line in lines]

    def marks(self) -> list[Mark]:
        marks = []
        for claims in self._lines:
            # Of a chain's links the worst counts, and of equals the last.
            worst = max(map(self._mark, reversed(claims)), key=lambda mark: list(Grade).index(mark.grade))
            marks.append(worst)
            self._written |= zip(self._keys(claims[-1].subject), claims[-1].values.flat, strict=True)
        return marks

    def _mark(self, claim: _Claim) -> Mark:
        return Mark(claim.line.line, claim.line.subject.text, claim.text, claim.exact, *self._graded(claim))

    def _reading(self, working: Working) -> Reading:
        return Reading(self._document, working, self._has_rate)

    def _claim(self, line: Expectation, side: Side) -> _Claim:
        reading = self._reading(self._true)
        subject = reading.subject(line.subject.expression, line.subject.position)
        exact = floats(subject.of(self._true))
        if not exact.size or not np.isfinite(exact).all():
            message = f"{line.subject.text} has no finite value here. Are all the inputs and targets given?"
            raise self._document.error(message, line.subject.position, DataError)
        failure = None
        for expression in filter(None, (side.expression, side.with_commas)):
            try:
                answer = reading.answer(expression)
                values, slack = (
                    _fitted(each, exact, answer) for each in (floats(answer.values), leeway(answer.values))
                )
            except _Misfit as misfit:
                failure = self._document.error(f"{line.subject.text} is {misfit}.", side.position, DataError)
            except NeurocompError as error:
                failure = failure or error
            else:
                if expression is side.with_commas and side.doubt:
                    raise self._document.error(side.doubt, side.position, DataError)
                return _Claim(line, subject, side.text, expression, answer, values, slack, exact)
        assert failure
        raise failure

    def _graded(self, claim: _Claim) -> tuple[Grade, str]:
        quantity, places = claim.subject
        is_weight = quantity == Quantity(quantity.name) and quantity.name in self._problem.circuit.names(Role.PARAM)
        as_update = f"write new({quantity.name}) for an update" * is_weight
        if any(each.quantity == quantity and np.isin(each.places, places).all() for each in claim.answer.mentions):
            return Grade.WRONG, as_update or "the answer uses itself"
        is_right = claim.matches(claim.exact)
        if is_right.all():
            if claim.answer.mentions and not claim.answer.is_rounded and not self._holds_nearby(claim):
                return Grade.WRONG, "the formula gives the right value here, but not at other values"
            return Grade.RIGHT, ""
        own = [floats(claim.subject.of(working)) for working in self._own_workings]
        repeated = np.reshape([self._written.get(key, np.nan) for key in self._keys(claim.subject)], places.shape)
        follows = np.any([is_right, *map(claim.matches, [*own, repeated])], axis=0)
        if follows.all():
            return Grade.FOLLOWS, "from your earlier values"
        return Grade.WRONG, "; ".join(self._hints(claim, follows, own[0])) or as_update

    @cached_property
    def _own_workings(self) -> list[Working]:
        """A person may go on with each value as they wrote it, or with their slips but otherwise all their digits."""
        workings = []
        for slips_only in (False, True):
            own: dict[Quantity, Floats] = {}
            for claim in (claims[-1] for claims in reversed(self._lines)):
                quantity, places = claim.subject
                is_taken = ~claim.matches(claim.exact) | (not slips_only and not claim.answer.mentions)
                if quantity not in own:
                    own[quantity] = np.full(shape_of(self._problem, quantity.name), np.nan)
                own[quantity].flat[places[is_taken]] = claim.values[is_taken]
            workings += [replace(self._true, own=own, slopes_from_results=each) for each in (True, False)]
        return workings

    def _keys(self, selection: Selection) -> list[tuple[object, ...]]:
        """For each element: what it is, under whatever name."""
        return [(*selection.quantity[1:], *cell) for cell in self._cells(selection)]

    def _cells(self, selection: Selection) -> Iterable[tuple[int, int]]:
        """The automaton and the row of each element."""
        automata = self._problem.circuit.wires[selection.quantity.name].automata.ravel()
        rows, places = np.divmod(selection.places.ravel(), len(automata))
        return zip(automata[places].tolist(), rows.tolist(), strict=True)

    def _holds_nearby(self, claim: _Claim) -> bool:
        """As every source changes; or, since numbers may stand for the others, as the names in the formula do."""
        circuit, graph = self._problem.circuit, self._problem.circuit.graph
        named = [*claim.answer.mentions, *[claim.subject] * (claim.subject.quantity.order > 0)]
        mentioned = np.unique([automaton for each in named for automaton, _ in self._cells(each)]).astype(int)
        downstream = graph.reach(graph.readers[np.isin(graph.writers, mentioned)])
        everything = joined(circuit.wires[name] for name in circuit.sources).automata

        def holds(working: Working) -> bool:
            true = floats(claim.subject.of(working))
            answer = self._reading(working).answer(claim.expression)
            return bool((_close(_fitted(floats(answer.values), true, answer), true, 0.0) | np.isnan(true)).all())

        return any(all(map(holds, self._moving(each))) for each in (everything, mentioned[~downstream[mentioned]]))

    def _moving(self, automata: Indices) -> list[Working]:
        """These automata a little off, to one side and to the other."""
        if (key := automata.tobytes()) not in self._moved:
            sizes = abs(floats(self._true.table[automata, :, :1]))
            amounts = np.where(sizes > 0, sizes, 1) * np.random.default_rng(0).uniform(0.3, 1, sizes.shape) * _SHIFT
            self._moved[key] = [replace(self._true, shifts=((automata, reals(sign * amounts)),)) for sign in (1, -1)]
        return self._moved[key]

    def _hints(self, claim: _Claim, follows: Mask, own: Floats) -> Iterator[str]:
        wrong = np.flatnonzero(~follows)
        if claim.answer.mentions and claim.values.size == 1:
            yield f"it gives {claim.values.item():.6g}"
        if len(wrong) < follows.size:
            yield f"at {', '.join(subscript(place, follows.shape) for place in wrong[:3])}{', ...' * (len(wrong) > 3)}"
        fitting = (hint for hint, values in self._slips(claim.subject) if claim.matches(values).all())
        if claim.values.any() and (hint := next(fitting, None)):
            yield hint
        elif len(wrong) == 1 and not _close(own, claim.exact, claim.leeway).flat[wrong[0]]:
            yield f"your earlier values give {own.flat[wrong[0]]:.6g}"

    def _slips(self, subject: Selection) -> Iterator[tuple[str, Floats]]:
        """Common slips, and what each would give."""
        circuit = self._problem.circuit
        shapes = {name: circuit.sources[name].shape for name in circuit.names(Role.PARAM)}
        squares = [name for name, shape in shapes.items() if len(shape) == 2 and shape[0] == shape[1] > 1]
        for working in self._own_workings[::2]:
            values = floats(subject.of(working))
            yield "the sign is reversed", -values
            yield "it is twice too large", 2 * values
            yield "a factor of 2 is missing", values / 2
            if values.ndim == 2 and values.shape == values.T.shape:
                yield "rows and columns are swapped", values.T
            for name in squares[:4] if subject.quantity.order == 1 else ():
                slipped = floats(subject.of(working.untransposed(name)))
                yield f"as if the signal went back through {name} untransposed", slipped


class _Misfit(Exception):
    pass


def _fitted(values: Floats, exact: Floats, answer: Answer) -> Floats:
    """In the subject's shape. A column will do for a row, and a flat list for a matrix; a formula may fill it."""
    is_same = np.squeeze(values).shape == np.squeeze(exact).shape
    if is_same or (values.ndim == 1 and values.size == exact.size):
        return values.reshape(exact.shape)
    if values.ndim == 0 and (answer.mentions or not answer.is_rounded):
        return np.full(exact.shape, values)
    needed, given = (f"of shape {list(each.shape)}" if each.ndim else "a single number" for each in (exact, values))
    fix = ". Write a dot product as a @ b" if answer.mentions and values.ndim == exact.ndim + 1 else ""
    raise _Misfit(f"{needed}, but the answer is {given}{fix}")


def _close(written: Floats, true: Floats, slack: Floats | float) -> Mask:
    """The circuit's own decimals are binary fractions, so even an exact answer is off in the last bits."""
    allowed = np.where(slack > 1e-100 * abs(written), slack, 1e-15) + 1e-12 * abs(true)
    return np.asarray((abs(written - true) <= allowed) & np.isfinite(allowed))
