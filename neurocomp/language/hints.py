"""What probably went wrong where the parser stopped, and how to put it right."""

from collections.abc import Collection

from lark import Token

from neurocomp.language.document import Document

_BRANCHING = "A circuit cannot compare or branch; use step, max or min."
_CHARACTERS = {
    **dict.fromkeys("<>!?&", _BRANCHING),
    **dict.fromkeys("\0\ufffd", "This is not UTF-8 text. Save the file as plain text in UTF-8."),
    **dict.fromkeys('"“”‘’`', "A circuit holds no quoted text. A comment begins with #."),
    "'": "Write the transpose as x.T, and a derivative as grad(E, x).",
    "|": "Write an absolute value as abs(x).",
    "\\": "A line continues inside brackets, so put the expression in ( ).",
}
CLOSERS = {"(": ")", "[": "]", "{": "}"}
_VALUE_STARTS = ("NAME", "NUMBER", "NUMBERS", "ROUND")


def for_character(character: str) -> str:
    shown = f"'{character}'" if character.isprintable() and character != "\ufffd" else f"U+{ord(character):04X}"
    return f"Unexpected character {shown}. {_CHARACTERS.get(character, 'Remove it, or put it in a comment after #.')}"


def for_token(
    document: Document, token: Token, previous: Token, bracket: Token | None, expected: Collection[str]
) -> tuple[str, int]:
    """A message and its position. `bracket` is the innermost one still open."""
    position = token.start_pos or 0
    if bracket:
        closer, opened = CLOSERS[bracket], bracket.start_pos or 0
        begins_line = token.line != previous.line and bracket != "{" and token.type in ("NAME", "FOR", "RBRACE")
        if token.type == "$END" or (begins_line and "NAME" not in expected) or _runs_on(token, bracket):
            return f"This '{bracket}' is never closed. Add '{closer}'.", opened
        if token in CLOSERS.values() and token != closer:
            return (
                f"'{token}' does not match the '{bracket}' of line {document.line_of(opened)}. Use '{closer}'.",
                position,
            )
    elif token in CLOSERS.values():
        return f"This '{token}' closes nothing. Remove it.", position
    what = "end of the line" if token in ("", "\n") else f"'{token[:20]}'"
    return f"Unexpected {what}. {_fix(token, previous, bracket, expected)}", position


def _runs_on(token: Token, bracket: Token) -> bool:
    """Whether a later statement has been taken for more of the bracket's contents."""
    return bracket != "{" and token.line != bracket.line and token.type in ("EQUALS", "UPDATE", "TILDE")


def _fix(token: Token, previous: Token, bracket: Token | None, expected: Collection[str]) -> str:
    in_brackets = bracket is not None and bracket != "{"
    if token == "=" and previous == "=":
        return _BRANCHING
    if previous.type == "_END" and token in ("//", "%", "/"):
        return "A comment begins with #."
    if previous.type == "_END" and token.type in ("TIMES", "POWER"):
        return "A line continues only inside brackets, so put the whole expression in ( )."
    if "IN" in expected or previous.type == "FOR" or (token in (":", "{") and not in_brackets):
        return "Write a loop as: for k in range(n) { ... }"
    if set(expected) <= {"_END", "LBRACE"} and "LBRACE" in expected:
        return "Put the body of the loop in { }."
    if token.type in ("FOR", "IN"):
        return f"'{token}' belongs to loops, and a loop begins its own line: for k in range(n) {{ ... }}"
    if token == "~":
        return "Only a declaration can draw values: param w[3] ~ uniform(-1, 1)"
    if token == ";" and in_brackets:
        return "Write a matrix as a list of rows: [[1, 2], [3, 4]]"
    if previous == ".":
        return "Write the transpose as x.T; * and / already work element by element."
    if previous == "," and token.type == "NUMBER" or token == "," and not in_brackets:
        return "Write a decimal with a point (0.5), and a list in brackets ([1, 2])."
    if "NUMBER" in expected and previous.type != "_END":
        wrap = " A line continues only inside brackets." if token in ("", "\n") else ""
        return f"A value is missing after '{previous}'.{wrap}"
    if token.type in _VALUE_STARTS:
        return f"Is {'a comma or ' if in_brackets else ''}an operator, such as * or =, missing before it?"
    if token == "=":
        return "A line has one =, with a name before it: y = ..."
    return "A line is a declaration (input x[3]), an assignment (y = ...) or a loop."
