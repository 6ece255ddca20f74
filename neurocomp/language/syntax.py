"""From text to statements."""

from functools import cache
from pathlib import Path

from lark import Lark, Token
from lark.exceptions import UnexpectedCharacters, UnexpectedToken

from neurocomp import limits
from neurocomp.errors import LimitError
from neurocomp.language import hints
from neurocomp.language.document import Document
from neurocomp.language.reductions import Misplaced, Reductions
from neurocomp.language.tree import Statement

# What pasting from a book or a web page brings along. Each stays one character, so positions are kept.
_TYPESET = str.maketrans("−–×·⋅÷\u200b", "--***/ ")


def parse_statements(document: Document) -> list[Statement]:
    parser = _parser().parse_interactive(document.text.translate(_TYPESET))
    open_brackets: list[Token] = []
    previous = Token("_END", "\n", 0, end_pos=0)
    try:
        for token in parser.lexer_thread.lex(parser.parser_state):  # type: ignore[no-untyped-call]
            if token == "\n" and open_brackets and open_brackets[-1] != "{":
                continue
            if token.type == "NAME" and len(token) > limits.NAME_CHARACTERS:
                message = f"This name is too long; the limit is {limits.NAME_CHARACTERS} characters."
                raise document.error(message, token.start_pos, LimitError)
            parser.feed_token(token)
            previous = token
            if token in hints.CLOSERS:
                open_brackets.append(token)
                if len(open_brackets) > limits.NESTING:
                    message = f"Brackets and loops are nested too deeply; the limit is {limits.NESTING:,}."
                    raise document.error(message, token.start_pos, LimitError)
            elif token in hints.CLOSERS.values():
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


@cache
def _parser() -> Lark:
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", lexer="basic", start="block", transformer=Reductions())
