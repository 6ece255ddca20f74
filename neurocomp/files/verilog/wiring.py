"""How tokens and latched values wait between their writer and their reader."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from neurocomp.errors import MachineError
from neurocomp.files.verilog.module import CLOCK, Module, all_of

LONGEST_DELAY_LINE = 64


class Writer(NamedTuple):
    """An automaton's output."""

    value: str
    valid: str
    cycle: int
    arrival: int
    """The tick in which a lone row's result arrives."""
    holds: bool
    """The value stays until the next row's arrives."""
    steady: bool
    """The value is the same for all the rows of a page."""


class Reader(NamedTuple):
    """An automaton, or the beginning or the end of a cycle."""

    name: str
    cycle: int
    tick: int
    """In which it takes a lone row's values."""


class Wiring(ABC):
    def __init__(self, module: Module, bits: int, in_flight: int, skipping: str = "") -> None:
        """`skipping` is high when a row leaves before back-back, and so abandons what it has latched for that cycle."""
        self._module, self._bits, self._in_flight, self._skipping = module, bits, in_flight, skipping

    @abstractmethod
    def receive(self, reader: Reader, writers: Sequence[Writer], interval: int) -> tuple[str, list[str]]:
        """The condition on which an automaton fires, and its tokens at that moment."""

    @abstractmethod
    def await_all(self, reader: Reader, valids: Sequence[tuple[str, int]]) -> str:
        """The condition that a row has had each of these (valid, arrival). The reader's name is its signal."""

    @abstractmethod
    def latched(self, reader: Reader, fire: str, writer: Writer) -> str:
        """The row's own value of a result that has arrived by the time of `fire`."""

    def _taking(self, reader: Reader, fire: str, writer: Writer) -> str:
        return f"{fire} || {self._skipping}" if self._skipping and writer.cycle < reader.cycle == 2 else fire


class FixedWiring(Wiring):
    """Where no automaton ever waits for its unit, all rows keep the same times, so every wait has a known length."""

    def __init__(self, module: Module, bits: int, in_flight: int, skipping: str = "") -> None:
        super().__init__(module, bits, in_flight, skipping)
        self._delay_lines: dict[str, list[str]] = {}
        self._kept: dict[tuple[str, int, int] | str, str] = {}

    def receive(self, reader: Reader, writers: Sequence[Writer], interval: int) -> tuple[str, list[str]]:
        latest = [writer.valid for writer in writers if writer.arrival == reader.tick]
        return all_of(latest), [self.latched(reader, latest[0], writer) for writer in writers]

    def await_all(self, reader: Reader, valids: Sequence[tuple[str, int]]) -> str:
        return all_of(valid for valid, arrival in valids if arrival == reader.tick)

    def latched(self, reader: Reader, fire: str, writer: Writer) -> str:
        wait = reader.tick - writer.arrival
        if not wait or writer.steady:
            return writer.value
        if self._in_flight == 1:
            return writer.value if writer.holds else self._held(writer)
        if wait <= min(self._in_flight, LONGEST_DELAY_LINE):
            return self._delayed(writer, wait)
        key = (writer.value, reader.cycle, reader.tick)
        if key not in self._kept:
            inputs = {**CLOCK, "put": writer.valid, "a": writer.value, "take": self._taking(reader, fire, writer)}
            depth = {"DEPTH": min(self._in_flight, wait)}
            self._kept[key] = self._module.result("queue", f"{writer.value}_after_{wait}", self._bits, inputs, depth)
        return self._kept[key]

    def _held(self, writer: Writer) -> str:
        if writer.value not in self._kept:
            name = f"{writer.value}_held"
            self._kept[writer.value] = self._module.register(name, self._bits, writer.value, writer.valid)
        return self._kept[writer.value]

    def _delayed(self, writer: Writer, wait: int) -> str:
        line = self._delay_lines.setdefault(writer.value, [writer.value])
        while len(line) <= wait:
            line.append(self._module.register(f"{writer.value}_after_{len(line)}", self._bits, line[-1]))
        return line[wait]


class MailboxWiring(Wiring):
    """Where rows queue for units that take a firing only now and then, each port has a mailbox."""

    def receive(self, reader: Reader, writers: Sequence[Writer], interval: int) -> tuple[str, list[str]]:
        module = self._module
        fire = module.declare(f"{reader.name}_fire")
        mailboxes = {writer: self._mailbox(reader, fire, writer) for writer in dict.fromkeys(writers)}
        ready = all_of(valid for valid, _ in mailboxes.values())
        if interval > 1:
            inputs = {**CLOCK, "page_done": "page_done", "ready": ready}
            settings = {"INTERVAL": interval, "AT_ENTRY": int(reader.tick == 0)}
            module.instance("interval", fire, inputs, {"fire": fire}, settings)
        else:
            module.statement(f"assign {fire} = {ready};")
        return fire, [mailboxes[writer][1] for writer in writers]

    def await_all(self, reader: Reader, valids: Sequence[tuple[str, int]]) -> str:
        if any(arrival == 0 for _, arrival in valids):
            # One row's entry would decide, within the tick, whether another leaves to make room for it.
            raise MachineError(
                "branch.latency = 0 cannot go with an interval above 1 here, since a branch point ends the forward "
                "cycle with no other automaton before it. Set branch.latency = 1."
            )
        return all_of([self._tally(valid, reader.name) for valid, _ in valids])

    def latched(self, reader: Reader, fire: str, writer: Writer) -> str:
        return writer.value if writer.steady else self._mailbox(reader, fire, writer)[1]

    def _mailbox(self, reader: Reader, fire: str, writer: Writer) -> tuple[str, str]:
        """Whether a token is there, and the token."""
        if writer.steady:
            return self._tally(writer.valid, fire), writer.value
        value = self._module.declare(f"{writer.value}_mail", self._bits)
        valid = self._module.declare(f"{value}_valid")
        inputs = {**CLOCK, "put": writer.valid, "a": writer.value, "take": self._taking(reader, fire, writer)}
        self._module.instance("mailbox", value, inputs, {"valid": valid, "y": value})
        return valid, value

    def _tally(self, put: str, take: str) -> str:
        return self._module.result("tally", f"{put}_waits", 0, {**CLOCK, "put": put, "take": take})
