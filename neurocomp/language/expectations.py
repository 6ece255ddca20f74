"""Files of a person's own working: lines such as ``grad(s1[0]) = -0.002``.

People write these as they would on paper. Each side of an equation is respelt in the circuit language, and then parsed
by that language's parser.
"""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from neurocomp.errors import CircuitError, NeurocompError
from neurocomp.language.document import Document
from neurocomp.language.expectations_spelling import Excerpt, in_circuit_language, with_decimal_points
from neurocomp.language.syntax import parse_statements
from neurocomp.language.tree import Bare, Expression, Step

_GLANCE = 100
_EQUALS = re.compile(r"[:~=]?=|[≈≃]")
_LEAD_IN = r"(?:\w[\w ]{0,40}:\s|(?i:q|question|step|part)\s?\d+[.)]\s|(?i:so|then|thus|hence|therefore)[, ])"
_MARKER = re.compile(rf"\s*(?:[-*•]\s|\d+\.\s|\d+\)|\(?[a-z]\)\s|\(\d+\))?\s*(?:{_LEAD_IN}\s*(?=[\w∂].*[=≈]))?")
_LOOKS_STATED = re.compile(
    r"(?:(?P<name>[^\W\d][\w.]*)\S*?(?:\s*(?:[:~←→]|<-|->)\s*|\s+(?:is\s+)?))?[-−+\[(]*\.?\d[-−+\d\s.,;e\[\]()]*$"
)
LEFT_SIDE = "The left side must be a name, as in y1[0], grad(s1), dE/ds1 or new(w3). A line of text begins with #."
_RIGHT_SIDE = "Write a number, a list in square brackets or a formula here. A remark goes after #."
_DECIMAL_COMMA = re.compile(r"(?<![\d,])(?:0,\d+|\d+,(?:\d{1,2}|\d{4,}))(?![\d,])")
_GROUPED_THOUSANDS = re.compile(r"(?<![\d,])[1-9]\d{0,2},\d{3}(?!\d)")


class Side(NamedTuple):
    expression: Expression
    text: str
    position: int
    with_commas: Expression | None = None
    """Another way to read it, if its commas may be decimal commas."""
    doubt: str | None = None
    """Why that other reading would be a guess."""


class Expectation(NamedTuple):
    subject: Side
    answers: list[Side]
    """More than one if the working is a chain, as in ``s = 2*0.5 + 1 = 2``."""
    line: int


class Expectations(NamedTuple):
    stated: list[Expectation]
    skipped: list[int]
    """The lines of plain text."""


class _Respelt(Document):
    """An excerpt, whose errors point into the file that it came from."""

    def __init__(self, excerpt: Excerpt, original: Document) -> None:
        super().__init__(excerpt.text, original.name)
        self._excerpt, self._original = excerpt, original

    def error(self, message: str, position: int, *kind: type[NeurocompError]) -> NeurocompError:
        if message.startswith("Unexpected"):
            # The rest is advice on writing a circuit.
            message = f"{message.partition('. ')[0]}. {_RIGHT_SIDE}"
        return self._original.error(message, self._excerpt.origin(position), *kind)


def read_expectations(document: Document, names: Container[str]) -> Expectations:
    """`names` are those that have values, which tells the product ``y(1 - y)`` from a call."""
    equations: list[list[Excerpt]] = []
    skipped = []
    for line in _lines(document):
        if _EQUALS.search(line.text):
            equations += _equations(line)
        elif (looks := _LOOKS_STATED.match(line.text[:_GLANCE])) and _is_quantity(looks["name"], names):
            raise document.error("Write each line as NAME = VALUE.", line.origin(0))
        else:
            skipped.append(document.line_of(line.origin(0)))
    if not equations:
        raise document.error("There is nothing to mark. Write lines such as y = 0.888 or grad(x) = 2*x.", 0)
    has_commas = any(_DECIMAL_COMMA.search(side.text) for _, *answers in equations for side in answers)
    stated = [
        Expectation(
            _subject(subject, document, names),
            [_answer(answer, document, names, has_commas) for answer in answers],
            document.line_of(subject.origin(0)),
        )
        for subject, *answers in equations
    ]
    return Expectations(stated, skipped)


def _is_quantity(name: str | None, names: Container[str]) -> bool:
    return name is None or name in names or name in ("grad", "new", "back_back") or name[1:] in names


def _lines(document: Document) -> Iterator[Excerpt]:
    """Without comments and list markers. An equation goes on while a bracket is open, or if a line starts with '='."""
    whole = Excerpt.of(re.sub(r"#.*", lambda comment: " " * len(comment[0]), document.text))
    start = end = depth = 0
    is_equation = False
    for line in re.finditer(r"(?m)^.*\w.*$|^[^\n]*[\[\]()].*$", whole.text):
        equals = _EQUALS.search(line[0])
        goes_on = depth > 0 if equals is None else not line[0][: equals.start()].strip()
        if not (is_equation and goes_on):
            if end:
                yield whole.part(start, end)
            marker = _MARKER.match(line[0])
            start, depth, is_equation = line.start() + (marker.end() if marker else 0), 0, equals is not None
        text, end = whole.text[max(start, line.start()) : line.end()], line.end()
        depth += sum(map(text.count, "([")) - sum(map(text.count, ")]"))
    if end:
        yield whole.part(start, end)


def _equations(line: Excerpt) -> Iterator[list[Excerpt]]:
    """The sides of each equation on a line, which may hold several: ``a = 1, b = 2``."""
    sides: list[Excerpt] = []
    start, depth, separator = 0, 0, None
    for mark in re.finditer(rf"{_EQUALS.pattern}|[(\[\]),;]", line.text):
        if mark[0] in "([])":
            depth += 1 if mark[0] in "([" else -1
        elif mark[0] in ",;":
            is_between = (
                depth == 0 and sides and re.match(r"\s*[^\s\d.+−\[(-]", line.text[mark.end() : mark.end() + _GLANCE])
            )
            separator = mark if is_between else separator
        else:
            if separator:
                yield [*sides, line.part(start, separator.start())]
                sides, start, separator = [], separator.end(), None
            sides.append(line.part(start, mark.start()))
            start = mark.end()
    yield [*sides, line.part(start, len(line.text.rstrip().rstrip(".,;")))]


def _subject(excerpt: Excerpt, document: Document, names: Container[str]) -> Side:
    try:
        return Side(_parsed(excerpt, document, names), excerpt.plain, excerpt.origin(0))
    except CircuitError:
        raise document.error(LEFT_SIDE, excerpt.origin(0)) from None


def _answer(excerpt: Excerpt, document: Document, names: Container[str], file_has_commas: bool) -> Side:
    pointed, position = with_decimal_points(excerpt), excerpt.origin(0)
    if pointed.text == excerpt.text:
        return Side(_parsed(excerpt, document, names), excerpt.plain, position)
    doubt = None
    if not file_has_commas and (grouped := _GROUPED_THOUSANDS.search(excerpt.text)):
        doubt = f"Is {grouped[0]} {grouped[0].replace(',', '.')} or {grouped[0].replace(',', '')}? Write one of those."
    other = _parsed(pointed, document, names)
    try:
        # A list without brackets has a space after each comma.
        plain = _parsed(excerpt, document, names) if re.search(r"[(\[]", excerpt.text) else ()
    except NeurocompError:
        plain = ()
    return Side(plain, excerpt.plain, position, other, doubt)


def _parsed(excerpt: Excerpt, document: Document, names: Container[str]) -> Expression:
    if not excerpt.text:
        raise document.error("One side of this equation is missing.", excerpt.origin(0))
    respelt = in_circuit_language(excerpt, names, document)
    statements = parse_statements(_Respelt(respelt, document))
    if len(statements) != 1 or not isinstance(statements[0], Bare):
        raise document.error(_RIGHT_SIDE, excerpt.origin(0))
    return [step._replace(position=respelt.origin(step.position)) for step in _spelt_out(statements[0].value)]


def _spelt_out(expression: Expression) -> Iterator[Step]:
    """The parser reads a long list of numbers as one step, but here the digits of each matter."""
    for step in expression:
        if step.op != "numbers":
            yield step
            continue
        numbers = list(re.finditer(r"([-+]?)([^\s,\[\]]+)", step.text))
        for number in numbers:
            yield Step("number", 0, number[2], step.position + number.start(2))
            if number[1] == "-":
                yield Step("negate", 1, "-", step.position + number.start())
        yield Step("list", len(numbers), "[", step.position)
