"""Every element of the derivatives of a small circuit, from SymPy.

Each named wire is a symbol with a short formula of its own. SymPy differentiates those formulas, and the chain rule
joins them, so the results read as a person would write them and never swell.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import sympy

from neurocomp.arrays import Floats, subscript
from neurocomp.circuit.graph import Kind
from neurocomp.verify.algebra import EXPRESSIONS, Expr, text_of, value_of
from neurocomp.verify.directional import Reference
from neurocomp.verify.evaluation import plain_formula
from neurocomp.verify.precise import Reals, floats, precision, reals
from neurocomp.verify.problem import ORDER_WORDS, Arrays, Probe, Problem

_LONGEST_PART = 40
_LONGEST_OPERAND = 6
_LONGEST_INLINED_SIGNAL = 3
_LONGEST_DIFFERENTIATED = 4
_LONGEST_SHOWN = 80


class _Part(NamedTuple):
    expression: Expr
    length: float
    """Bounds both the expression and the whole numbers that SymPy may work out in it."""


class Symbolic:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._names: dict[Expr, str] = {}
        self._definitions: dict[Expr, Expr] = {}
        self._constants: dict[float, Expr] = {}
        self._count = 0
        self._parts = self._translate()
        self._signals: list[Expr] = []
        unknowns = {name: self._symbols(name) for name in problem.wrt}
        objective = sympy.Add(
            *(
                self._constant(weight).expression * symbol
                for name, weights in problem.weights.items()
                for weight, symbol in zip(weights.ravel().tolist(), self._symbols(name), strict=True)
            )
        )
        self._expressions = [{problem.objective: [objective]}, self._gradient(objective, unknowns, "grad")]
        word = "along" if problem.along else "grad"
        self._direction = {
            name: [self._symbol(f"{word}({self._names[each]})") for each in symbols]
            for name, symbols in unknowns.items()
        }
        if problem.order > 1:
            pairs = (pair for n in unknowns for pair in zip(self._direction[n], self._expressions[1][n], strict=True))
            self._expressions.append(self._gradient(sympy.Add(*(v * g for v, g in pairs)), unknowns, None))
        self.probes = [Probe(0, problem.objective, {problem.objective: np.asarray(1.0)})] + [
            Probe(order, f"{ORDER_WORDS[order]}({name}{subscript(place, shape)})", {name: weights.reshape(shape)})
            for order in range(1, problem.order + 1)
            for name, shape in ((name, problem.shape(name)) for name in problem.wrt)
            for place, weights in enumerate(np.eye(len(unknowns[name])))
        ]

    def formulas(self) -> list[str | None]:
        """For each probe."""
        expressions = [each for arrays in self._expressions for array in arrays.values() for each in array]
        expressions[0] = self._definitions.get(expressions[0], expressions[0])
        return [self._text(each) for each in expressions]

    def steps(self) -> list[tuple[str, str]]:
        """The formulas of the signals that the gradient's formulas refer to, from the loss backwards."""
        texts = ((self._names[signal], self._text(self._definitions[signal])) for signal in self._signals)
        return [(name, text) for name, text in texts if text]

    def reference(self, bits: int) -> Reference:
        problem, rows = self._problem, slice(None)
        known = {symbol: reals([[[number]]]) for number, symbol in self._constants.items()}
        for name in problem.circuit.sources:
            held = problem.values[name] if name in problem.values else problem.circuit.value(name)
            known |= zip(self._symbols(name), reals(problem.by_row(name, held, rows))[:, None], strict=True)

        def totals(order: int) -> dict[str, Floats]:
            for symbol, expression in self._definitions.items():
                if symbol not in known and expression.free_symbols <= known.keys():
                    known[symbol] = value_of(expression, known)
            return {name: self._totals(array, known) for name, array in self._expressions[order].items()}

        with precision(bits):
            figures = [totals(0), totals(1)]
            decay = problem.decay_figures({})[1]
            direction: Arrays = problem.along or {
                name: array.reshape(problem.shape(name)) + decay.get(name, 0.0) for name, array in figures[1].items()
            }
            for name, symbols in self._direction.items():
                known |= zip(symbols, reals(problem.by_row(name, direction[name], rows))[:, None], strict=True)
            figures += map(totals, range(2, problem.order + 1))
        return Reference(np.concatenate([array for arrays in figures for array in arrays.values()]), direction)

    def _totals(self, expressions: Iterable[Expr], known: dict[Expr, Reals]) -> Floats:
        shape = (1, 1, self._problem.rows or 1)
        return floats(np.array([np.broadcast_to(value_of(each, known), shape).sum() for each in expressions]))

    def _translate(self) -> list[_Part]:
        """The expression of each automaton."""
        circuit = self._problem.circuit
        graph = circuit.graph
        parts: list[_Part] = []
        labels: dict[int, str] = {}
        for name in (*circuit.sources, *circuit.wires):
            wires = circuit.wires[name]
            for place, automaton in enumerate(wires.automata.ravel().tolist()):
                labels.setdefault(automaton, name + subscript(place, wires.shape))
        given = {automaton for source in circuit.sources.values() for automaton in source.automata.ravel().tolist()}
        for automaton in range(len(graph)):
            bank, ports = graph.bank_of(automaton), graph.ports(automaton)
            read = zip(graph.writers[ports].tolist(), graph.signs[ports].tolist(), strict=True)
            operands = [_Part(sign * parts[writer].expression, parts[writer].length) for writer, sign in read]
            if automaton in given:
                parts.append(_Part(self._symbol(labels[automaton]), 1))
                continue
            if not operands:
                part = self._constant(float(graph.values[automaton]))
            elif bank.converter and bank.converter.opaque:
                # The shift of softmax and logsumexp cancels out of their formulas.
                part = self._constant(0.0)
            elif bank.converter:
                operands = [
                    self._cut(each) if _length(each.expression) > _LONGEST_OPERAND else each for each in operands
                ]
                part = plain_formula(bank.converter.formula).fold(operands, self._constant, self._apply)
            elif bank.kind == Kind.MULTIPLIER:
                part = self._apply("multiply", operands)
            else:
                part = _Part(sympy.Add(*(each.expression for each in operands)), sum(each.length for each in operands))
            if automaton in labels or part.length > _LONGEST_PART:
                part = self._cut(part, labels.get(automaton))
            parts.append(part)
        return parts

    def _apply(self, primitive: str, operands: list[_Part]) -> _Part:
        exponent = operands[-1].expression
        repeats = max(abs(float(exponent)), 1) if primitive == "power" and exponent.is_Rational else 1
        repeats *= 2 if primitive == "square" else 1
        if repeats * sum(each.length for each in operands) > _LONGEST_PART:
            operands = [each if each.length == 1 else self._cut(each) for each in operands]
        expression = EXPRESSIONS[primitive](*(each.expression for each in operands))
        return _Part(expression, 1 + repeats * sum(each.length for each in operands))

    def _gradient(self, objective: Expr, unknowns: Mapping[str, list[Expr]], word: str | None) -> dict[str, list[Expr]]:
        """A signal that grows long gets a symbol, which is called ``word(wire)`` if there is a word."""
        live = {symbol for symbols in unknowns.values() for symbol in symbols}
        for symbol, expression in self._definitions.items():
            if expression.free_symbols & live:
                live.add(symbol)
        pending = [*self._definitions.items(), (None, objective)]
        signals: dict[Expr, Expr] = defaultdict(lambda: sympy.S.Zero, {None: sympy.S.One})
        while pending:
            symbol, expression = pending.pop()
            if (signal := signals[symbol]) == 0 or not expression.free_symbols & live:
                continue
            if _length(signal) > _LONGEST_INLINED_SIGNAL:
                is_named = word and symbol in self._names
                signal = self._define(signal, f"{word}({self._names[symbol]})" if is_named else None)
                self._signals += [signal] if is_named else []
            if expression.is_Add:
                # SymPy would go through every term for each symbol.
                pieces = [(self._symbol(None), term) for term in expression.args]
                signals |= {piece: signal for piece, _ in pieces}
                pending += pieces
                continue
            if word is None and _length(expression) > _LONGEST_DIFFERENTIATED:
                named = {self._define(part): part for part in expression.args if part.args}
                live |= {piece for piece, part in named.items() if part.free_symbols & live}
                pending += named.items()
                expression = expression.xreplace({part: piece for piece, part in named.items()})
            for operand in expression.free_symbols & live:
                slope = expression.diff(operand)
                is_own = expression.is_Function and symbol in self._definitions
                signals[operand] += signal * (slope.xreplace({expression: symbol}) if is_own else slope)
        return {name: [signals[symbol] for symbol in symbols] for name, symbols in unknowns.items()}

    def _symbols(self, name: str) -> list[Expr]:
        return [self._parts[each].expression for each in self._problem.circuit.wires[name].automata.ravel().tolist()]

    def _constant(self, number: float) -> _Part:
        """Any but a simple number is a symbol: as an exact fraction it would be unreadable, and slow under a root."""
        if abs(number) <= 1000 and (number * 8).is_integer():
            return _Part(sympy.Rational(number), 1)
        if number < 0:
            return _Part(-self._constant(-number).expression, 1)
        if number not in self._constants:
            self._constants[number] = self._symbol(f"{number:.10g}")
        return _Part(self._constants[number], 1)

    def _symbol(self, name: str | None) -> Expr:
        self._count += 1
        symbol = sympy.Symbol(f"v{self._count}")
        if name is not None:
            self._names[symbol] = name
        return symbol

    def _define(self, expression: Expr, name: str | None = None) -> Expr:
        symbol = self._symbol(name)
        self._definitions[symbol] = expression
        return symbol

    def _cut(self, part: _Part, name: str | None = None) -> _Part:
        return _Part(self._define(part.expression, name), 1)

    def _text(self, expression: Expr) -> str | None:
        text = text_of(expression, self._names) if _length(expression) <= _LONGEST_SHOWN // 3 else None
        return text if text and len(text) <= _LONGEST_SHOWN else None


def _length(expression: Expr) -> int:
    return sum(part.is_Symbol for part in sympy.preorder_traversal(expression))
