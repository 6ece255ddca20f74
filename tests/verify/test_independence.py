"""The second opinion knows every primitive, and none of the machine's rules."""

import ast
from pathlib import Path

import mpmath
import numpy as np
import pytest
import sympy

from neurocomp import verify
from neurocomp.circuit.converters import define
from neurocomp.circuit.primitives import PRIMITIVES
from neurocomp.circuit.terms import Term
from neurocomp.verify import algebra, precise

MEANINGS = {
    "sigmoid": lambda x: 1 / (1 + mpmath.exp(-x)),
    "softplus": lambda x: mpmath.log(1 + mpmath.exp(x)),
    "bell": lambda x: mpmath.exp(x) / (1 + mpmath.exp(x)) ** 2,
    "tilt": lambda x: 2 / (1 + mpmath.exp(-x)) - 1,
    "abs": abs,
    **{name: getattr(mpmath, name) for name in ("tanh", "exp", "sin", "cos", "atan", "erf")},
}


def test_every_primitive_has_a_meaning():
    assert {*precise.SMOOTH, *precise.PIECEWISE} == set(algebra.EXPRESSIONS) == set(PRIMITIVES)


def test_no_rule_is_asked_for():
    for path in Path(verify.__file__).parent.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        assert not {node.attr for node in nodes if isinstance(node, ast.Attribute)} & {"partial", "partials"}
        modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
        assert not modules & {"neurocomp.circuit.primitives", "neurocomp.circuit.reversal"}


@pytest.mark.parametrize("name", MEANINGS)
@pytest.mark.parametrize("x", [-9.5, -0.3, 2.25])
def test_values_and_slopes_match_mpmath(name, x):
    formula, operand = define(name, lambda s: Term(name, s)).formula, precise.reals([[[x]]])
    symbol = sympy.Symbol("s")
    with mpmath.workdps(80), precise.precision(256):
        value, slope = (pytest.approx(float(mpmath.diff(MEANINGS[name], x, n)), rel=1e-15, abs=0) for n in (0, 1))
        assert float(precise.convert(formula, [operand]).values.item()) == value
        assert float(precise.slope(formula, [operand], 0).values.item()) == slope
        assert (
            float(algebra.value_of(algebra.EXPRESSIONS[name](symbol).diff(symbol), {symbol: operand}).item()) == slope
        )


def test_a_difference_never_straddles_a_kink():
    relu = define("relu", lambda s: Term("max", 0, s)).formula
    found = precise.slope(relu, [precise.reals(np.reshape([-1e-300, 0, 1e-300], (3, 1, 1)))], 0)
    assert precise.floats(found.values).ravel().tolist() == [0, 0, 1]
    assert found.kinks.ravel().tolist() == [False, True, False]
