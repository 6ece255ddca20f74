"""The converters that a file can call: the built-in ones and its own."""

from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence

from neurocomp.circuit.builder import Builder
from neurocomp.circuit.converters import BUILT_IN, Converter, define
from neurocomp.circuit.terms import Term
from neurocomp.errors import CircuitError, suggestion
from neurocomp.language.expressions import Evaluator, at
from neurocomp.language.tree import Definition, Statement, start_of
from neurocomp.language.values import Value


class Converters(Mapping[str, Converter]):
    """A declared derivative holds for every use of its converter, even one that is written above it."""

    def __init__(self, builder: Builder, statements: Sequence[Statement], names: Mapping[str, Value]) -> None:
        self._names = names
        self._known = dict(BUILT_IN)
        # Derivatives call converters as they are so far, so that one may use its own converter.
        self._plain = Evaluator(builder, self._known)
        self.evaluator = Evaluator(builder, self)
        self._waiting: dict[str, Definition] = {}
        self._undefined: set[str] = set()
        self._used: set[str] = set()
        for each in statements:
            if isinstance(each, Definition):
                with at(each.position):
                    self._announce(each)

    def __contains__(self, name: object) -> bool:
        return name in self._known

    def __getitem__(self, name: str) -> Converter:
        self._used.add(name)
        if name not in self._undefined:
            self._attach_derivative(name)
        return self._known[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._known)

    def __len__(self) -> int:
        return len(self._known)

    def run(self, statement: Definition) -> None:
        name = statement.name
        if statement.word == "derivative":
            if name in self._undefined:
                raise CircuitError(f"Put the derivative of '{name}' below its converter.")
            if name not in self._known:
                raise CircuitError(f"There is no converter '{name}'.{suggestion(name, self._known)}")
            self._attach_derivative(name)
            return
        if name in self._used:
            raise CircuitError(f"The built-in '{name}' is used above. Use another name, or move this line up.")
        if len(statement.values) > 1:
            raise CircuitError("A converter gives one number. Write a decimal with a point (0.5).")
        if name not in self._known and any((step.op, step.text) == ("call", name) for step in statement.values[0]):
            raise CircuitError(f"A converter cannot call itself. Repeat '{name}' in a loop.")
        formula = self._function(statement, self.evaluator)
        self._known[name] = define(
            name, lambda *terms: self._plain.values.term(formula(*terms)), arity=len(statement.arguments)
        )
        self._undefined.remove(name)

    def _announce(self, statement: Definition) -> None:
        is_derivative = statement.word == "derivative"
        if statement.name in (self._waiting if is_derivative else self._undefined):
            raise CircuitError(f"The {statement.word} '{statement.name}' is already defined. Remove one of the two.")
        if is_derivative:
            self._waiting[statement.name] = statement
        else:
            self._undefined.add(statement.name)

    def _attach_derivative(self, name: str) -> None:
        if (statement := self._waiting.pop(name, None)) is None:
            return
        converter = self._known[name]
        with at(statement.position):
            if len(statement.arguments) != converter.arity:
                raise CircuitError(f"The derivative of '{name}' must take as many arguments as it: {converter.arity}.")
            formula = self._function(statement, self._plain)

            def slopes(*terms: Term) -> list[Term | float]:
                given = formula(*terms)
                return [*map(self._plain.values.term, given if isinstance(given, list | tuple) else [given])]

            self._known[name] = define(name, converter, slopes, arity=converter.arity)

    def _function(self, statement: Definition, evaluator: Evaluator) -> Callable[..., Value]:
        arguments: list[str] = []
        for argument in statement.arguments:
            if argument[-1].op != "name" or argument[-1].text in arguments:
                with at(start_of(argument)):
                    raise CircuitError("Each argument must be a name of its own, as in f(a, b).")
            arguments.append(argument[-1].text)

        def function(*terms: Term) -> Value:
            names = ChainMap(dict(zip(arguments, terms, strict=True)), self._names)  # type: ignore[arg-type]
            results = [evaluator.evaluate(value, names) for value in statement.values]
            return results if len(results) > 1 else results[0]

        return function
