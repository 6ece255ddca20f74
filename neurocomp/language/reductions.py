"""What each rule of the grammar makes. The parser calls these as it reduces, so no tree is ever walked."""

from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

from lark import Token

from neurocomp.errors import suggestion
from neurocomp.language import hints
from neurocomp.language.tree import Assignment, Bare, Declaration, Definition, Loop, Statement, Step

DECLARATIONS = ("input", "target", "param", "const", "output", "loss")
DEFINITIONS = ("converter", "derivative")

Steps = deque[Step]


class Misplaced(Exception):
    """A message and a position, for what the grammar lets through only to explain it better."""


class Items(NamedTuple):
    parts: list[Steps]
    has_comma: bool


class Reductions:
    """Each method takes the parts of the rule of its name."""

    def block(self, parts: list[Any]) -> list[Statement]:
        return [statement for part in parts for statement in (part if isinstance(part, list) else [part])]

    def declaration(self, parts: list[Any]) -> list[Declaration]:
        word, *declared = parts
        if word in DEFINITIONS:
            raise Misplaced(f"A {word} needs its argument: {word} f(s) = ...", word.start_pos)
        _require_word(word, DECLARATIONS)
        return [each._replace(word=str(word)) for each in declared]

    def declared(self, parts: list[Any]) -> Declaration:
        name, shape, *rest = parts
        sizes = shape and [tuple(size) for size in _plain(shape.parts)]
        return Declaration("", _new(name), sizes, rest[-1] and tuple(rest[-1]), rest[0] == "~", name.start_pos)

    def definition(self, parts: list[Any]) -> Definition:
        word, name, arguments, _, values = parts
        if word in DECLARATIONS:
            raise Misplaced(f"A shape goes in square brackets: {word} {name}[...]", name.end_pos)
        _require_word(word, DEFINITIONS)
        names, formulas = ([tuple(part) for part in _plain(items.parts)] for items in (arguments, values))
        return Definition(str(word), _new(name), names, formulas, name.start_pos)

    def loop(self, parts: list[Any]) -> Loop:
        name, over, body = parts
        return Loop(_new(name), tuple(over), body, name.start_pos)

    def assignment(self, parts: list[Any]) -> Assignment:
        target, operator, value = parts
        return Assignment(tuple(target), str(operator), tuple(value), operator.start_pos)

    def bare(self, parts: list[Any]) -> Bare:
        return Bare(tuple(parts[0]), parts[0][-1].position)

    def binary(self, parts: list[Any]) -> Steps:
        left, operator, right = parts
        return _applied("**" if operator == "^" else str(operator), operator, [left, right])

    def signed(self, parts: list[Any]) -> Steps:
        sign, operand = parts
        return _applied("negate", sign, [operand]) if sign == "-" else operand

    def number(self, parts: list[Token]) -> Steps:
        return _applied("number", parts[0], [])

    def numbers(self, parts: list[Token]) -> Steps:
        return _applied("numbers", parts[0], [])

    def name(self, parts: list[Token]) -> Steps:
        return _applied("none" if parts[0] == "None" else "name", parts[0], [])

    def ellipsis(self, parts: list[Token]) -> Steps:
        return _applied("ellipsis", parts[0], [])

    def call(self, parts: list[Any]) -> Steps:
        name, items = parts
        return _applied("call", name, _plain(items.parts, "keyword") if items else [])

    def keyword(self, parts: list[Any]) -> Steps:
        return _applied("keyword", parts[0], parts[2:])

    def brackets(self, parts: list[Any]) -> Steps:
        bracket, items = parts
        inside = _plain(items.parts)
        return _applied("tuple", bracket, inside) if items.has_comma else inside[0]

    def literal(self, parts: list[Any]) -> Steps:
        bracket, items = parts
        return _applied("list", bracket, _plain(items.parts) if items else [])

    def index(self, parts: list[Any]) -> Steps:
        array, bracket, items = parts
        return _applied("index", bracket, [array, *_plain(items.parts, "slice", "ellipsis", "none")])

    def attribute(self, parts: list[Any]) -> Steps:
        return _applied("attribute", parts[1], parts[:1])

    def slice(self, parts: list[Any]) -> Steps:
        start, colon, stop, stride = parts
        return _applied("slice", colon, [bound or _applied("none", colon, []) for bound in (start, stop, stride)])

    def bound(self, parts: list[Steps]) -> Steps | None:
        return parts[0] if parts else None

    def items(self, parts: list[Any]) -> Items:
        return Items(parts[::2], len(parts) > 1)


def _applied(op: str, token: Token, operands: Sequence[Steps]) -> Steps:
    """The operands' steps, then one more. The longest operand grows in place, so long chains stay cheap."""
    longest = max(range(len(operands)), key=lambda place: len(operands[place]), default=0)
    steps = operands[longest] if operands else deque()
    for earlier in reversed(operands[:longest]):
        steps.extendleft(reversed(earlier))
    for later in operands[longest + 1 :]:
        steps.extend(later)
    steps.append(Step(op, len(operands), str(token), token.start_pos or 0))
    return steps


def _plain(parts: list[Steps], *allowed: str) -> list[Steps]:
    for last in (part[-1] for part in parts):
        if last.op == "keyword" and last.op not in allowed:
            raise Misplaced(f"'{last.text} =' cannot stand inside these brackets. Is one left open?", last.position)
        if last.op in ("slice", "ellipsis", "none") and last.op not in allowed:
            raise Misplaced(f"'{last.text}' can stand only in an index. For 0, 1, 2, ... use arange.", last.position)
    return parts


def _require_word(word: Token, words: Sequence[str]) -> None:
    if word not in words:
        fix = hints.for_first_word(word) or suggestion(word.lower(), (*DECLARATIONS, *DEFINITIONS, "for"))
        raise Misplaced(f"A line cannot begin with '{word}' and another name.{fix}", word.start_pos)


def _new(name: Token) -> str:
    if "." in name or name == "None":
        raise Misplaced(f"'{name}' cannot be a name. Use letters, digits and _.", name.start_pos)
    return str(name)
