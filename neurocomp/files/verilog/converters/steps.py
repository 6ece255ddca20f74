"""A converter's formula, cut down to what its value needs."""

import numpy as np

from neurocomp.circuit.formula import Formula
from neurocomp.circuit.operations import SCALARS
from neurocomp.circuit.primitives import PRIMITIVES
from neurocomp.circuit.terms import Term, as_term


def essential(formula: Formula) -> Formula:
    """The same bits, with no declared slopes, no steps on constants and no steps that nothing reads."""

    def apply(name: str, operands: list[Term]) -> Term:
        if name == "declared":
            return operands[0]
        if name == "jump" or all(operand.primitive == "constant" for operand in operands):
            with np.errstate(all="ignore"):
                return as_term(PRIMITIVES[name].value(SCALARS, *(operand.number for operand in operands)))
        return Term(name, *operands)

    return Formula.trace(lambda *arguments: formula.fold(arguments, as_term, apply), formula.arity)


def arguments_of(formula: Formula) -> list[int]:
    """The ports that it reads."""
    return sorted({int(step.number) for step in formula.steps if step.primitive == "argument"})
