"""From text to statements."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lark import Lark, Token
from lark.exceptions import UnexpectedCharacters, UnexpectedToken

from neurocomp.errors import LimitError
from neurocomp.language import hints, limits
from neurocomp.language.document import Document as Document
from neurocomp.language.reductions import Misplaced, Reductions
from neurocomp.language.tree import Assignment, Bare, Expression, Statement, start_of
from neurocomp.language.tree import Step as Step
from neurocomp.language.tree import fold as fold

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
# What pasting from a book or a web page brings along. Each stays one character, so positions are kept.
_TYPESET = str.maketrans("−–×·⋅÷\u200b", "--***/ ")


class Equation(NamedTuple):
    left: Expression
    right: Expression
    text: str
    """The left side, as written."""
    line: int
    position: int


def parse_statements(document: Document) -> list[Statement]:
    parser = _parser().parse_interactive(document.text.translate(_TYPESET))
    open_brackets: list[Token] = []
    previous = Token("_END", "\n", 0, end_pos=0)
    try:
        for token in parser.lexer_thread.lex(parser.parser_state):  # type: ignore[no-untyped-call]
            if token == "\n" and open_brackets and open_brackets[-1] != "{":
                continue
            parser.feed_token(token)
            previous = token
            if token in _CLOSERS:
                open_brackets.append(token)
                if len(open_brackets) > limits.NESTING:
                    message = f"Brackets and loops are nested too deeply; the limit is {limits.NESTING:,}."
                    raise document.error(message, token.start_pos, LimitError)
            elif token in _CLOSERS.values():
                open_brackets.pop()
        statements: list[Statement] = parser.feed_token(Token("$END", "", previous.end_pos))
    except UnexpectedCharacters as error:
        raise document.error(hints.for_character(error.char), error.pos_in_stream or 0) from None
    except UnexpectedToken as error:
        bracket = open_brackets[-1] if open_brackets else None
        raise document.error(*hints.for_token(document, error.token, previous, bracket, error.expected)) from None
    except Misplaced as error:
        raise document.error(*error.args) from None
    return statements


def parse_expression(text: str) -> Expression:
    document = Document(text)
    match parse_statements(document):
        case [Bare(value)]:
            return tuple(_spelt_out(value))
    raise document.error("Write one expression.", 0)


def parse_equations(document: Document) -> list[Equation]:
    """A file whose lines are all ``expression = expression``. Every number is a step of its own."""
    equations = []
    for statement in parse_statements(document):
        if not isinstance(statement, Assignment) or statement.operator != "=":
            raise document.error("Write each line as NAME = VALUE.", statement.position)
        start = start_of(statement.target)
        left, right = (tuple(_spelt_out(side)) for side in (statement.target, statement.value))
        text = document.text[start : statement.position].strip()
        equations.append(Equation(left, right, text, document.line_of(start), start))
    return equations


def _spelt_out(expression: Expression) -> Iterator[Step]:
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


@cache
def _parser() -> Lark:
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", lexer="basic", start="block", transformer=Reductions())
