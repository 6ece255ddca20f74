"""A formula: a converter's small inner circuit, as a flat list of steps."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

from neurocomp import limits
from neurocomp.circuit.operations import SCALARS, Number, Operations
from neurocomp.circuit.primitives import PRIMITIVES
from neurocomp.circuit.terms import Term, as_term, exactly

T = TypeVar("T")


class Step(NamedTuple):
    primitive: str
    operands: tuple[int, ...]
    number: float


@dataclass(frozen=True)
class Formula:
    """Steps that each read earlier ones. The last is the result."""

    arity: int
    steps: tuple[Step, ...]

    @staticmethod
    def trace(function: Callable[..., Term | float], arity: int) -> Formula:
        """From a Python function of terms. Equal steps are shared, and exact ones on constants are done now."""
        result = as_term(function(*(Term("argument", number=port) for port in range(arity))))
        steps: list[Step] = []
        known: dict[Step, int] = {}
        place: dict[Term, int] = {}
        pending = [result]
        while pending:
            term = pending[-1]
            if missing := [operand for operand in term.operands if operand not in place]:
                pending += reversed(missing)
                continue
            step = Step(term.primitive, tuple(place[operand] for operand in term.operands), term.number)
            if step.operands and all(steps[operand].primitive == "constant" for operand in step.operands):
                exact = exactly(step.primitive, *(steps[operand].number for operand in step.operands))
                step = step if exact is None else Step("constant", (), exact)
            if step not in known or term is result:
                known[step] = len(steps)
                steps.append(step)
                limits.require_within(len(steps), limits.FORMULA_STEPS, "steps in one converter")
            place[pending.pop()] = known[step]
        return Formula(arity, tuple(steps))

    def fold(self, arguments: Sequence[T], constant: Callable[[float], T], apply: Callable[[str, list[T]], T]) -> T:
        """The formula's value in any algebra, given how that makes a constant and applies a named primitive."""
        values: list[T] = []
        for primitive, operands, number in self.steps:
            if primitive == "argument":
                values.append(arguments[int(number)])
            elif primitive == "constant":
                values.append(constant(number))
            else:
                values.append(apply(primitive, [values[operand] for operand in operands]))
        return values[-1]

    def evaluate(self, ops: Operations, arguments: Sequence[Number]) -> Number:
        """The value in float64."""
        return self.fold(arguments, float, lambda name, operands: PRIMITIVES[name].value(ops, *operands))

    def on_floats(self) -> Callable[..., float]:
        """`evaluate` as a function of Python floats. Most formulas are one primitive, which is then called directly."""
        *firsts, last = self.steps
        if [step.primitive for step in firsts] == ["argument"] and last.operands == (0,) and self.arity == 1:
            return partial(PRIMITIVES[last.primitive].value, SCALARS)
        return lambda *arguments: self.evaluate(SCALARS, arguments)

    def substitute(self, arguments: Sequence[Term]) -> Term:
        return self.fold(arguments, as_term, _apply)

    def undeclared(self) -> Formula:
        """The same value, with every declared slope forgotten."""

        def apply(name: str, operands: list[Term]) -> Term:
            return operands[0] if name == "declared" else _apply(name, operands)

        return Formula.trace(lambda *arguments: self.fold(arguments, as_term, apply), self.arity)

    def partial(self, port: int) -> Formula:
        """The derivative with respect to one argument."""

        def slope(*arguments: Term) -> Term:
            pairs = [(argument, as_term(index == port)) for index, argument in enumerate(arguments)]
            return self.fold(pairs, lambda number: (as_term(number), as_term(0)), _chain_rule)[1]

        return Formula.trace(slope, self.arity)


def _apply(name: str, operands: list[Term]) -> Term:
    return operands[0] ** operands[1] if name == "power" else Term(name, *operands)


def _chain_rule(name: str, pairs: list[tuple[Term, Term]]) -> tuple[Term, Term]:
    """A step's value and slope from those of its operands."""
    operands = [value for value, _ in pairs]
    value = _apply(name, operands)
    if name == "power" and (operands[1].equals(0) or operands[1].equals(1)):
        return value, pairs[0][1] if operands[1].equals(1) else as_term(0)
    total = as_term(0)
    for outer, (_, inner) in zip(map(as_term, PRIMITIVES[name].partials(*operands)), pairs, strict=True):
        if not (inner.equals(0) or outer.equals(0)):
            product = outer if inner.equals(1) else inner if outer.equals(1) else outer * inner
            total = product if total.equals(0) else total + product
    return value, total
