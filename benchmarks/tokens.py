"""The token engine's messages per second, against SimPy with one process for each automaton."""

import math

import numpy as np
import simpy

import neurocomp as nc
from benchmarks.harness import heading, race, require_equal, row
from benchmarks.networks import name_of, page_for, perceptron
from neurocomp.circuit.graph import Kind

# The converters of a perceptron and the slopes that they latch, as plain Python has them.
FUNCTIONS = {
    "sigmoid": lambda s: 1 / (1 + math.exp(-s)),
    "sigmoid'": lambda s: 0.25 / math.cosh(s / 2) ** 2,
    "^2": lambda x: x * x,
    "^2'": lambda x: 2 * x,
}


class Model:
    """Each automaton waits at its mailbox for its tokens, takes a tick, and posts its result to its readers."""

    def __init__(self, circuit):
        self.circuit, graph = circuit, circuit.graph
        self.environment, self.values = simpy.Environment(), graph.values.tolist()
        self.readers, self.latches, self.starters = [[] for _ in self.values], [[] for _ in self.values], [[], []]
        self.mailboxes = [simpy.Store(self.environment) for _ in self.values]
        for automaton, kind in enumerate(graph.kinds.tolist()):
            bank, ports = graph.bank_of(automaton), graph.ports(automaton)
            writers, is_wire = graph.writers[ports].tolist(), graph.carries_tokens[ports].tolist()
            for port in np.flatnonzero(is_wire).tolist():
                self.readers[writers[port]].append((self.mailboxes[automaton], port))
            if kind == Kind.SOURCE:
                self.starters[bank.cycle].append(automaton)
            elif kind == Kind.LATCH:
                self.latches[graph.owners[automaton]].append((automaton, FUNCTIONS[bank.converter.name]))
            else:
                latched = [(port, writer) for port, writer in enumerate(writers) if not is_wire[port]]
                self.environment.process(self.work(automaton, bank, graph.signs[ports].tolist(), latched))

    def work(self, automaton, bank, signs, latched):
        operands, function = [0.0] * len(signs), bank.converter and FUNCTIONS[bank.converter.name]
        while True:
            for _ in range(len(signs) - len(latched)):
                port, value = yield self.mailboxes[automaton].get()
                operands[port] = value * signs[port]
            for port, writer in latched:
                operands[port] = self.values[writer] * signs[port]
            if function:
                self.values[automaton] = function(operands[0])
                for latch, slope in self.latches[automaton]:
                    self.values[latch] = slope(operands[0])
            else:
                self.values[automaton] = operands[0] * operands[1] if bank.kind == Kind.MULTIPLIER else sum(operands)
            yield self.environment.timeout(1)
            self.post(automaton)

    def post(self, automaton):
        for mailbox, port in self.readers[automaton]:
            mailbox.put((port, self.values[automaton]))

    def run(self, page):
        """The first layer's gradient, and the ticks."""
        wanted, start, total = self.circuit.duals[0].derivatives["w0"], self.environment.now, 0
        for example in zip(*page.values(), strict=True):
            for name, given in zip(page, example, strict=True):
                for source, value in zip(self.circuit.sources[name].automata.tolist(), given.tolist(), strict=True):
                    self.values[source] = value
            for sources in self.starters:
                for source in sources:
                    self.post(source)
                self.environment.run()
            total += np.array(self.values)[wanted.automata]
        return total, self.environment.now - start


def compare(sizes, rows):
    emulator, page = nc.Emulator(perceptron(sizes), cycles="backward", engine="tokens"), page_for(sizes, rows)
    model, result = Model(emulator.circuit), emulator.run(page)
    gradient, ticks = model.run(page)
    require_equal(result.gradient["w0"], gradient)
    assert result.ticks.total == ticks
    our_time, their_time = race(lambda: emulator.run(page), lambda: model.run(page))
    messages = rows * int(emulator.circuit.graph.carries_tokens.sum())
    notes = f"{messages / our_time / 1e6:.2f} million messages a second, theirs {messages / their_time / 1e6:.2f}"
    row(f"token engine, {name_of(sizes)}, {rows} rows", our_time, "SimPy", their_time, 10, notes)


def main():
    compare((64, 32, 10), 10)
    compare((3, 2, 2, 1), 100)


if __name__ == "__main__":
    heading()
    main()
