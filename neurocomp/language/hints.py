"""What probably went wrong in a file, and how to put it right."""

import re
from collections.abc import Collection

from lark import Token

from neurocomp.circuit.converters import BUILT_IN
from neurocomp.errors import suggestion
from neurocomp.language.document import Document

_BRANCHING = "A circuit cannot compare or branch; use step, max or min."
_LOOP = "Write a loop as: for k in range(n) { ... }"
_POWER = "Write a power as x**2."
_FIRST_WORDS = {
    **dict.fromkeys(("if", "else", "elif"), _BRANCHING),
    **dict.fromkeys(("def", "function", "lambda"), "Define a function as: converter f(s) = ..."),
    **dict.fromkeys(("import", "from"), "A circuit file imports nothing; its functions are built in."),
    "return": "Mark a result as: output y = ...",
    "while": _LOOP,
}
_OTHER_FUNCTIONS = {
    **dict.fromkeys(("σ", "sigma", "logistic", "expit"), "sigmoid(x)"),
    **dict.fromkeys(("uniform", "random", "rand"), "~ in place of =, in a declaration: param w[3] ~ uniform(-1, 1)"),
    **dict.fromkeys(("normal", "randn"), "~ in place of =, in a declaration: param w[3] ~ normal(0, 1)"),
    "ln": "log(x)",
    "mse": "mean((y - t)**2)",
    "cross_entropy": "logsumexp(y) - t @ y",
    "leaky_relu": "max(x, 0.01 * x)",
    "norm": "sqrt(x @ x)",
    "outer": "a[:, None] * b",
    "arctan": "atan(x)",
    "tan": "sin(x) / cos(x)",
    "th": "tanh(x)",
    "maximum": "max(a, b)",
    "minimum": "min(a, b)",
    "dot": "a @ b",
    "matmul": "a @ b",
    "pow": "a ** b",
    "square": "x ** 2",
    "transpose": "x.T",
    "range": "arange(n) outside the head of a loop",
}
_CHARACTERS = {
    "√": "Write a square root as sqrt(x).",
    **dict.fromkeys("<>!?&", _BRANCHING),
    **dict.fromkeys("\0\ufffd", "This is not UTF-8 text. Save the file as plain text in UTF-8."),
    **dict.fromkeys('"“”‘’`', "A circuit holds no quoted text. A comment begins with #."),
    "'": "Write the transpose as x.T, and a derivative as grad(E, x).",
    "|": "Write an absolute value as abs(x).",
    "\\": "A line continues inside brackets, so put the expression in ( ).",
}
CLOSERS = {"(": ")", "[": "]", "{": "}"}
_VALUE_STARTS = ("NAME", "NUMBER", "NUMBERS", "ROUND")


def for_name(name: str, known: Collection[str]) -> str:
    if name in ("np", "numpy", "math", "torch"):
        return f"Functions and pi need no '{name}.' before them."
    if name[-1] in "²³":
        return _POWER
    if name[0] in "½⅓¼":
        return "Write a fraction as 1/2."
    if "." in name:
        fix = " Earlier values are numbered only in options and reports. To use one, give it a name of its own."
    elif same_letters := [each for each in known if each.lower() == name.lower()]:
        fix = f" Did you mean '{same_letters[0]}'?" + " For a power of e, write exp(x)." * (name == "e")
    elif name == "e":
        fix = " For a power of e, write exp(x)."
    elif "?" not in (fix := suggestion(name, known)):
        fix = f" Declare it (input {name}, param {name} = 0) or assign it on an earlier line."
    return f"'{name}' has no value here.{fix}"


def for_function(name: str, known: Collection[str]) -> str:
    fix = f" Use {_OTHER_FUNCTIONS[name]}." if name in _OTHER_FUNCTIONS else suggestion(name.lower(), known)
    if fix.startswith(" Choose"):
        fix = f" Define it above: converter {name}(s) = ..."
    return f"There is no function '{name}'.{fix}"


def for_first_word(word: str) -> str:
    """For a line that begins as it would in another language; with its leading space."""
    if word in ("weight", "weights", "bias"):
        return " Declare what is learnt as: param w = ..."
    return f" {_FIRST_WORDS[word]}" if word in _FIRST_WORDS else ""


def for_character(character: str) -> str:
    shown = repr(character) if character.isprintable() and character != "\ufffd" else f"U+{ord(character):04X}"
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
    line = document.text[document.text.rfind("\n", 0, position) + 1 : position]
    first_word = next(iter(re.findall(r"\w+", line[:80])), "")
    fix = _FIRST_WORDS.get(first_word) or _FIRST_WORDS.get(token) or _fix(token, previous, bracket, expected, line)
    return f"Unexpected {what}. {fix}", position


def _runs_on(token: Token, bracket: Token) -> bool:
    """Whether a later statement has been taken for more of the bracket's contents."""
    return bracket != "{" and token.line != bracket.line and token.type in ("EQUALS", "UPDATE", "TILDE")


def _fix(token: Token, previous: Token, bracket: Token | None, expected: Collection[str], line: str) -> str:
    """`line` is what comes before the token on its line."""
    in_brackets = bracket is not None and bracket != "{"
    if token == "=" and previous == "=":
        return _BRANCHING
    if previous.type == "_END" and token in ("//", "%", "/"):
        return "A comment begins with #."
    if previous.type == "_END" and token.type in ("TIMES", "POWER"):
        return "A line continues only inside brackets, so put the whole expression in ( )."
    if "IN" in expected or previous.type == "FOR" or (token == ":" and line.lstrip().startswith("for ")):
        return _LOOP
    if token == "(" and line.endswith(f".{previous}"):
        return f"Write a function on its own, with nothing before it: {previous}(x)"
    if token == "[" and previous == "]":
        return "Put all the sizes in one pair of brackets: [2, 3]"
    if token.startswith(("²", "³")):
        return _POWER
    if token.startswith("_") and previous.type == "NUMBER":
        return "Write a number without _."
    if token == "{":
        return "Only a loop has { }. Group with ( ), and write a list in [ ]."
    if set(expected) <= {"_END", "LBRACE"} and "LBRACE" in expected:
        return "Put the body of the loop in { }."
    if token.type == "FOR" and in_brackets:
        return "Work on whole arrays, as in sum(w * x), or add up in a loop: for k in range(n) { s += x[k] }"
    if token.type in ("FOR", "IN"):
        return f"'{token}' belongs to loops, and a loop begins its own line: for k in range(n) {{ ... }}"
    if token == "~":
        return "Only a declaration can draw values: param w[3] ~ uniform(-1, 1)"
    if token == ";" and in_brackets:
        return "Write a matrix as a list of rows: [[1, 2], [3, 4]]"
    if previous == ".":
        return "Write the transpose as x.T; * and / already work element by element."
    if previous == "," and token.type == "NUMBER" and re.match(r"\s*\w+\s+\w+\s*,", line):
        return "Give each name its own value: param a = 1, b = 2"
    if (previous == "," and token.type == "NUMBER") or (token == "," and not in_brackets):
        return "Write a decimal with a point (0.5), and a list in brackets ([1, 2])."
    if "NUMBER" in expected and previous.type != "_END":
        wrap = " A line continues only inside brackets." if token in ("", "\n") else ""
        return f"A value is missing after '{previous}'.{wrap}"
    if token.type in _VALUE_STARTS:
        if previous in BUILT_IN:
            return f"A function's argument goes in brackets: {previous}(x)"
        return f"Is {'a comma or ' if in_brackets else ''}an operator, such as * or =, missing before it?"
    if token == "=":
        return "A line has one =, with a name before it: y = ..."
    if marked := re.fullmatch(r"\s*(output|loss)\s+\w+\s*", line):
        return f"A formula needs a name: {marked[1]} {'E' if marked[1] == 'loss' else 'y'} = ..."
    return "A line is a declaration (input x[3]), an assignment (y = ...) or a loop."
