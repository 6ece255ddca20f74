"""The text of one generated Verilog module."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from neurocomp.files.verilog.names import Names

WIDTH = 120
CLOCK = {"clk": "clk", "rst": "rst"}
_IDENTIFIER = re.compile(r"\w+")


class Port(NamedTuple):
    direction: str
    name: str
    bits: int = 0
    """0 for a single condition."""
    meaning: str = ""
    """For the comment beside it."""


def span(bits: int) -> str:
    return f"[{bits - 1}:0] " if bits else ""


def all_of(conditions: Iterable[str]) -> str:
    # One reduction, because a long chain of && nests too deeply for some parsers.
    distinct = list(dict.fromkeys(conditions))
    return " && ".join(distinct) if len(distinct) < 3 else f"&{{{', '.join(distinct)}}}"


def folded(line: str, indent: str = "    ") -> str:
    """Breaks a long line after commas."""
    if len(line) + len(indent) <= WIDTH:
        return indent + line
    first, *others = line.split(", ")
    lines = [indent + first]
    for piece in others:
        if len(lines[-1]) + len(piece) + 3 > WIDTH:
            lines[-1] += ","
            lines.append(f"{indent}    {piece}")
        else:
            lines[-1] += f", {piece}"
    return "\n".join(lines)


def connections(signals: Mapping[str, object]) -> str:
    return ", ".join(f".{name}({signal})" for name, signal in signals.items())


class Module:
    """Statements in order. Methods that make a signal take the name wanted and return the name given."""

    def __init__(self, chip: str, part: str, ports: Sequence[Port]) -> None:
        self._chip = chip
        self.name = f"{chip}_{part}"
        self.names = Names([*(port.name for port in ports), "unused"])
        self.description: list[str] = []
        self.parts: dict[str, None] = {}
        """The modules of which this one has instances, without the chip's name that begins theirs."""
        self._ports = ports
        self._lines: list[str] = []
        self._unread = {port.name: None for port in ports if port.direction == "input"}

    def comment(self, text: str, *, heading: bool = False) -> None:
        self._lines.append(f"\n    // {f'{text} '.ljust(WIDTH - 7, '=') if heading else text}")

    def statement(self, text: str) -> None:
        self._lines.append(folded(text))
        self._note_reading(text)

    def declare(self, wanted: str, bits: int = 0, kind: str = "wire") -> str:
        """With no bits, it is a single condition."""
        name = self.names.claim(wanted)
        self._lines.append(f"    {kind} {span(bits)}{name};")
        self._unread[name] = None
        return name

    def wire(self, wanted: str, bits: int, expression: str, *, signed: bool = False) -> str:
        name = self.names.claim(wanted)
        self._lines.append(folded(f"wire {'signed ' * signed}{span(bits)}{name} = {expression};"))
        self._unread[name] = None
        self._note_reading(expression)
        return name

    def low_bits(self, wanted: str, bits: int, expression: str, width: int) -> str:
        """The lowest `bits` of an expression that is `width` bits wide."""
        if bits == width:
            return self.wire(wanted, bits, expression)
        spare, name = self.declare(f"{wanted}_spare", width - bits), self.declare(wanted, bits)
        self._lines.append(folded(f"assign {{{spare}, {name}}} = {expression};"))
        self._note_reading(expression)
        return name

    def register(self, wanted: str, bits: int, expression: str, enable: str = "") -> str:
        name = self.declare(wanted, bits, "reg")
        self._lines.append(f"    always @(posedge clk) {f'if ({enable}) ' if enable else ''}{name} <= {expression};")
        self._note_reading(f"clk {enable} {expression}")
        return name

    def instance(
        self,
        part: str,
        wanted: str,
        inputs: Mapping[str, str],
        outputs: Mapping[str, str],
        parameters: Mapping[str, object] | None = None,
    ) -> None:
        self.parts[part] = None
        settings = f"#({connections(parameters)}) " if parameters else ""
        name = self.names.claim(f"{wanted}_unit")
        self._lines.append(folded(f"{self._chip}_{part} {settings}{name} ({connections({**inputs, **outputs})});"))
        self._note_reading(" ".join(inputs.values()))

    def result(
        self,
        part: str,
        wanted: str,
        bits: int,
        inputs: Mapping[str, str],
        parameters: Mapping[str, object] | None = None,
    ) -> str:
        """The output of an instance that has only one, `y`."""
        name = self.declare(wanted, bits)
        self.instance(part, name, inputs, {"y": name}, parameters)
        return name

    def text(self) -> str:
        heading = "".join(f"// {line}".rstrip() + "\n" for line in self.description)
        return f"{heading}module {self.name} (\n{self._port_list()}\n);\n" + "\n".join(
            [*self._lines, *self._loose_ends(), "endmodule\n"]
        )

    def _port_list(self) -> str:
        spans = [span(port.bits) for port in self._ports]
        room = max(map(len, spans))
        lines = [f"    {p.direction:6} wire {bits:{room}}{p.name}," for p, bits in zip(self._ports, spans, strict=True)]
        lines[-1] = lines[-1].rstrip(",")
        room = max(map(len, lines))
        remarks = (f"  // {port.meaning}" if port.meaning else "" for port in self._ports)
        return "\n".join(f"{line:{room}}{remark}".rstrip() for line, remark in zip(lines, remarks, strict=True))

    def _note_reading(self, expression: str) -> None:
        for name in _IDENTIFIER.findall(expression):
            self._unread.pop(name, None)

    def _loose_ends(self) -> list[str]:
        """Linters take a signal that is called ``unused`` as a statement of intent."""
        if not self._unread:
            return []
        return ["\n    // Nothing needs these.", folded(f"wire unused = &{{1'b0, {', '.join(self._unread)}}};")]
