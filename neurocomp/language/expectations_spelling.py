"""From mathematics as people type it to the circuit language, keeping track of where each character came from."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

from neurocomp.language.document import Document

RATE = "rate"
_NAME = r"[^\W\d]\w*(?:\.\d+)?"
_INDICES = r"(?:\[[^\[\]]*\])*"
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_SUPERSCRIPTS, _SUBSCRIPTS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789"), str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")
_TYPESET = str.maketrans("−–—×·⋅\n\u200b", "---***  ") | _SUBSCRIPTS
_QUOTIENT = rf"(?<!\w)([d∂]) ?({_NAME})({_INDICES})\s*/\s*[d∂] ?(?:\(({_NAME}{_INDICES})\)|({_NAME}{_INDICES}))"
_POWER_OF_TEN = (
    r"((?:^|[\[,;])\s*[-+]?\d++\.?\d*)\s*[*x]\s*10(?:\^|\*\*)(?:\(([-+]?\d+)\)|([-+]?\d+))(?=\s*(?:[\],;]|$))"
)


class Excerpt(NamedTuple):
    text: str
    origins: Sequence[int]
    """The position in the file of each character, and then of the end."""

    @staticmethod
    def of(text: str) -> Excerpt:
        return Excerpt(text, range(len(text) + 1))

    @property
    def plain(self) -> str:
        return " ".join(self.text.split())

    def origin(self, position: int) -> int:
        return self.origins[min(position, len(self.text))]

    def part(self, start: int, end: int) -> Excerpt:
        """Without the white space around it."""
        text = self.text[start:end]
        start += len(text) - len(text.lstrip()) if text.strip() else 0
        return Excerpt(text.strip(), self.origins[start : start + len(text.strip()) + 1])

    def replaced(self, pattern: str, replacement: Callable[[re.Match[str]], str]) -> Excerpt:
        texts: list[str] = []
        origins: list[int] = []
        done = 0
        for match in re.finditer(pattern, self.text):
            if (new := replacement(match)) != match[0]:
                texts += [self.text[done : match.start()], new]
                origins += [*self.origins[done : match.start()], *[self.origins[match.start()]] * len(new)]
                done = match.end()
        return Excerpt("".join(texts) + self.text[done:], [*origins, *self.origins[done:]]) if texts else self


def with_decimal_points(excerpt: Excerpt) -> Excerpt:
    """Commas between digits become points, except in an index, and unless there are points already."""
    if re.search(r"(?<![\w.])\d*\.\d", excerpt.text):
        return excerpt
    pattern = r"(?<=[\w)])(?:\[[^\[\]]*\])+|(?<![\w,])(\d+),(\d+)(?![,\d]*,\d)"
    return excerpt.replaced(pattern, lambda match: f"{match[1]}.{match[2]}" if match[1] else match[0])


def in_circuit_language(excerpt: Excerpt, names: Container[str], document: Document) -> Excerpt:
    def derivative(match: re.Match[str]) -> str:
        is_derivative = match[1] == "∂" or match[1] + match[2] not in names
        return f"grad({match[2]}{match[3]}, {match[4] or match[5]})" if is_derivative else match[0]

    excerpt = Excerpt(excerpt.text.translate(_TYPESET), excerpt.origins)
    excerpt = excerpt.replaced("[⁻⁰¹²³⁴-⁹]+", lambda match: f"^({match[0].translate(_SUPERSCRIPTS)})")
    excerpt = excerpt.replaced("½", lambda _: "(1/2)")
    excerpt = excerpt.replaced(r"(?<![^\W\d])(?:η|eta|lr)\b", lambda match: match[0] if match[0] in names else RATE)
    excerpt = excerpt.replaced(_POWER_OF_TEN, lambda match: f"{match[1]}e{match[2] or match[3]}")
    excerpt = excerpt.replaced(_QUOTIENT, derivative).replaced(";", lambda _: ",")
    if re.fullmatch(r"[-+\d\s.,eE\[\]()]*", excerpt.text) and not re.search(r"[\d)]\s*\(|\)\s*\d", excerpt.text):
        # Numbers alone may be parted by spaces, as NumPy prints them.
        excerpt = excerpt.replaced(r"(?<=[\d.\]])\s+(?=[-+]?[\d.]|\[)", lambda _: ", ")
    return _bracketed(_with_products(excerpt, names, document))


def _with_products(excerpt: Excerpt, names: Container[str], document: Document) -> Excerpt:
    """``2x(1 - x)`` becomes ``2*x*(1 - x)``."""
    # For each open bracket: whether the product that is being written in it has a division.
    divided = [False]

    def product(match: re.Match[str]) -> str:
        token = match[0]
        if token in "([":
            divided.append(False)
        elif token in ")]" and len(divided) > 1:
            divided.pop()
        elif token in "/*+-,":
            divided[-1] = token == "/"
        ends_operand = token in ")]" or token[0] in "0123456789." or token in names or token in ("pi", "π")
        rest = match.string[match.end() : match.end() + 8].lstrip()
        if not (ends_operand and re.match(r"\(|[^\W\d]", rest)):
            return token
        if divided[-1]:
            message = "It is unclear how much of this product is divided by. Write * or brackets."
            raise document.error(message, excerpt.origin(match.end()))
        return token + "*"

    return excerpt.replaced(rf"{_NAME}|{_NUMBER}|\*\*|[-+*/,()\[\]]", product)


def _bracketed(excerpt: Excerpt) -> Excerpt:
    """``0.835, 0.826`` becomes a list."""
    depth = 0
    for mark in re.findall(r"[(\[\]),]", excerpt.text):
        depth += (mark in "([") - (mark in ")]")
        if mark == "," and depth == 0:
            return Excerpt(f"[{excerpt.text}]", [excerpt.origins[0], *excerpt.origins, excerpt.origins[-1]])
    return excerpt
