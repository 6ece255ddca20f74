"""A circuit's automata as instances, cycle by cycle and bank by bank."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from neurocomp.circuit.circuit import Circuit
from neurocomp.circuit.graph import FIRING_KINDS, Bank, Kind, Wires
from neurocomp.engines.timing import Timing
from neurocomp.files.verilog.codes import encode, literal
from neurocomp.files.verilog.converters import Converters
from neurocomp.files.verilog.module import CLOCK, Module
from neurocomp.files.verilog.names import quoted, stem
from neurocomp.files.verilog.wiring import Reader, Wiring, Writer
from neurocomp.hardware.formats import FixedFormat
from neurocomp.hardware.machine import Machine

_SIGNS_IN_A_LITERAL = 64


class Supply(NamedTuple):
    """What a source holds."""

    expression: str
    steady: bool = True


class Datapath:
    def __init__(
        self,
        module: Module,
        circuit: Circuit,
        machine: Machine,
        wiring: Wiring,
        converters: Converters,
        *,
        states_format: bool = False,
    ) -> None:
        """With `states_format`, each instance is told the machine's format, which is not the parts' default."""
        assert isinstance(machine.number_format, FixedFormat)
        self._module, self._machine, self._wiring, self._converters = module, machine, wiring, converters
        self._graph = graph = circuit.graph
        self._format = machine.number_format
        self._width = {"BITS": self._format.bits} if states_format else {}
        self._point = {"FRACTION": self._format.fraction_bits} if states_format else {}

        timing = Timing(circuit, machine)
        self._ends: list[int] = np.cumsum(timing.cycle_ticks()).tolist()
        self._firings: list[int] = timing.firing_ticks(1, 0).tolist()
        self._latencies: list[int] = np.array(machine.latencies)[graph.kinds[graph.owners]].tolist()
        self._constants: list[int] = encode(graph.values, self._format).tolist()
        self._starts: list[int] = graph.port_starts.tolist()
        columns = (graph.writers, graph.signs < 0, graph.carries_tokens)
        self._ports: list[tuple[int, bool, bool]] = list(zip(*(column.tolist() for column in columns), strict=True))

        self._writers: dict[int, Writer] = {}
        self._firing_of: dict[int, tuple[str, list[str], bool]] = {}
        """For each converter, and so for its latches: the condition, the operands, and whether they are steady."""
        self._negatives: dict[str, str] = {}
        self._begins: dict[int, str] = {}
        self._done: dict[int, str] = {}

    def add_cycle(self, cycle: int, prefix: str, begin: str, done: str, supplies: Mapping[int, Supply]) -> None:
        """The automata that fire between `begin` and `done`, which this drives."""
        graph = self._graph
        self._begins[cycle], self._done[cycle] = begin, done
        for number, bank in enumerate(graph.banks):
            if bank.cycle == cycle:
                self._module.comment(_describe(bank))
                members = graph.members(number)
                positions = graph.positions[members]
                indices = np.transpose(np.unravel_index(positions, bank.shape)).tolist() if bank.shape else [[]]
                for automaton, index in zip(range(members.start, members.stop), indices, strict=True):
                    name = "_".join([prefix, stem(bank.name), *map(str, index)])
                    if bank.kind == Kind.SOURCE:
                        self._writers[automaton] = self._source(automaton, name, cycle, supplies.get(automaton))
                    else:
                        self._writers[automaton] = self._automaton(automaton, name, bank)
        self._end_cycle(cycle)

    def on_arrival(self, wires: Wires) -> list[tuple[str, str]]:
        """Each wire's valid signal, and its value at that moment."""
        return [(writer.valid, self._signed(writer.value, negated)) for writer, negated in self._writers_of(wires)]

    def at_end(self, wires: Wires, cycle: int) -> list[str]:
        """Each wire's value as a row ends the cycle."""
        end = Reader(self._done[cycle], cycle, self._ends[cycle])
        return [self._signed(self._wiring.latched(end, end.name, w), negated) for w, negated in self._writers_of(wires)]

    def _writers_of(self, wires: Wires) -> list[tuple[Writer, bool]]:
        pairs = zip(wires.automata.ravel().tolist(), wires.signs.ravel().tolist(), strict=True)
        return [(self._writers[automaton], sign < 0) for automaton, sign in pairs]

    def _source(self, automaton: int, name: str, cycle: int, supply: Supply | None) -> Writer:
        module, bits, begin = self._module, self._format.bits, self._begins[cycle]
        beginning, ports = Reader(name, cycle, self._firings[automaton]), self._ports_of(automaton)
        if supply is None and ports:
            writer, negated = self._writers[ports[0][0]], ports[0][1]
            supply = Supply(self._signed(self._wiring.latched(beginning, begin, writer), negated), writer.steady)
        elif supply is None:
            supply = Supply(literal(self._constants[automaton], bits))
        elif cycle and not supply.steady:
            # It comes in with the row, and has to wait for its cycle.
            early = module.wire(f"{name}_at_entry", bits, supply.expression)
            writer = Writer(early, self._begins[0], 0, 0, holds=False, steady=False)
            supply = Supply(self._wiring.latched(beginning, begin, writer), steady=False)
        value = module.wire(name, bits, supply.expression)
        return Writer(value, begin, cycle, beginning.tick, holds=False, steady=supply.steady)

    def _automaton(self, automaton: int, wanted: str, bank: Bank) -> Writer:
        module = self._module
        if bank.kind == Kind.LATCH:
            fire, operands, steady = self._firing_of[int(self._graph.owners[automaton])]
        else:
            fire, operands, steady = self._gather(automaton, wanted, bank)
        inputs = {**CLOCK, "fire": fire, **dict(zip("ab", operands, strict=False))}
        parameters: dict[str, object] = dict(self._width)
        if bank.kind == Kind.SUMMATOR:
            inputs = {**CLOCK, "fire": fire, "terms": f"{{{', '.join(operands)}}}"}
            parameters |= _summator_parameters([negated for _, negated, _ in self._ports_of(automaton)])
        elif bank.kind == Kind.MULTIPLIER:
            parameters |= self._point
        elif bank.kind == Kind.CONVERTER:
            self._firing_of[automaton] = fire, operands, steady

        value = module.declare(wanted, self._format.bits)
        valid = module.declare(f"{value}_valid")
        part = self._converters.part(bank.converter) if bank.converter else bank.kind.word
        module.instance(part, value, inputs, {"valid": valid, "y": value}, parameters)
        latency = self._latencies[automaton]
        return Writer(value, valid, bank.cycle, self._firings[automaton] + latency, holds=latency > 0, steady=steady)

    def _gather(self, automaton: int, name: str, bank: Bank) -> tuple[str, list[str], bool]:
        """When an automaton fires, its operands, and whether they are steady."""
        reader, ports = Reader(name, bank.cycle, self._firings[automaton]), self._ports_of(automaton)
        # One that reads only latches waits for its cycle to begin, as if that sent it a token.
        senders = [self._writers[writer] for writer, _, carries_tokens in ports if carries_tokens]
        senders = senders or [Writer("", self._begins[bank.cycle], bank.cycle, reader.tick, holds=True, steady=True)]
        fire, received = self._wiring.receive(reader, senders, self._machine.units_for(bank.kind).interval)
        tokens, operands = iter(received), []
        for writer, negated, carries_tokens in ports:
            value = next(tokens) if carries_tokens else self._wiring.latched(reader, fire, self._writers[writer])
            operands.append(self._signed(value, negated and bank.kind != Kind.SUMMATOR))
        return fire, operands, all(self._writers[writer].steady for writer, _, _ in ports)

    def _end_cycle(self, cycle: int) -> None:
        graph, begin, done = self._graph, self._begins[cycle], self._done[cycle]
        is_last = (graph.cycles == cycle) & np.isin(graph.kinds, FIRING_KINDS)
        is_last[graph.writers[graph.carries_tokens]] = False
        valids = [(self._writers[each].valid, self._writers[each].arrival) for each in np.flatnonzero(is_last).tolist()]
        self._module.comment("The cycle ends when its last result arrives.")
        condition = self._wiring.await_all(Reader(done, cycle, self._ends[cycle]), valids) if valids else begin
        self._module.statement(f"assign {done} = {condition};")

    def _ports_of(self, automaton: int) -> list[tuple[int, bool, bool]]:
        """(writer, whether negated, whether it carries tokens)"""
        return self._ports[self._starts[automaton] : self._starts[automaton + 1]]

    def _signed(self, value: str, negated: bool) -> str:
        if negated and value not in self._negatives:
            name = f"{value}_negative"
            self._negatives[value] = self._module.result("negate", name, self._format.bits, {"a": value}, self._width)
        return self._negatives[value] if negated else value


def _describe(bank: Bank) -> str:
    shape = f" {list(bank.shape)}" if bank.shape else ""
    return f"{bank.kind.word.capitalize()} {quoted(bank.name)}{shape}{f', line {bank.line}' if bank.line else ''}"


def _summator_parameters(negated: Sequence[bool]) -> dict[str, object]:
    if not any(negated):
        return {"TERMS": len(negated)}
    digits = "".join("01"[each] for each in negated)
    pieces = [digits[start : start + _SIGNS_IN_A_LITERAL] for start in range(0, len(digits), _SIGNS_IN_A_LITERAL)]
    literals = ", ".join(f"{len(piece)}'b{piece}" for piece in pieces)
    return {"TERMS": len(negated), "MINUS": literals if len(pieces) == 1 else f"{{{literals}}}"}
