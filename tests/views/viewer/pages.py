"""The viewer in a real browser, and what the token engine's trace says that it should show."""

from collections import defaultdict

import neurocomp as nc
from neurocomp.circuit.graph import Kind
from neurocomp.hardware.arithmetic import Mishap

_EVERYTHING_SHOWN = """() => {
    const all = (selector, read) => [...document.querySelectorAll(selector)].map(read);
    const texts = (nodes) => [...nodes].map((node) => node.textContent);
    return {
        parts: all("g.part", (node) => [node.querySelector("title").textContent, node.dataset.state,
                                        texts(node.querySelectorAll(".value"))]),
        tokens: all(".token", (node) => [node.classList.contains("moving"), Number(node.dataset.count)]),
        loads: all("#loads [data-kind]", (node) => [node.dataset.kind, node.textContent]),
    };
}"""


class Page:
    def __init__(self, tab):
        self.tab = tab
        self.press, self.click = tab.keyboard.press, tab.click

    @property
    def tick(self):
        return int(self.tab.input_value("#tick"))

    @property
    def view(self):
        return [float(number) for number in self.tab.get_attribute("#stage svg", "viewBox").split()]

    def go(self, tick):
        self.tab.fill("#tick", str(tick))
        self.press("Enter")

    def find(self, name):
        self.tab.fill("#search", name)
        self.press("Enter")

    def texts(self, selector):
        return self.tab.locator(selector).all_text_contents()

    def shown(self):
        return self.tab.evaluate(_EVERYTHING_SHOWN)


class Trace:
    """The firings of a run's last pass, as an observer of the token engine sees them."""

    def __init__(self, circuit, values=None, machine=None, **options):
        seen = []
        emulator = nc.Emulator(nc.load(circuit), machine, engine="tokens", **options)
        result = emulator.run(values, observer=lambda task, firing: seen.append((task, firing)))
        task = result.stages[-1].task
        self.graph, self.machine, self.end = task.circuit.graph, emulator.machine, result.ticks.total
        self.rows = defaultdict(dict)
        for firing in (firing for each, firing in seen if each is task):
            self.rows[firing.row][firing.automaton] = firing
        self.start = min(firing.tick for firing in self.rows[0].values())
        self.numbers = {self.graph.name_of(n): n for n in range(len(self.graph))}

    def rows_at(self, tick):
        entered = [row for row in self.rows.values() if min(f.tick for f in row.values()) <= tick]
        return [row for row in entered if tick < max(f.arrival for f in row.values())] or entered[-1:]

    def state(self, automaton, tick):
        states = {self._state(row, automaton, tick) for row in self.rows_at(tick)}
        return next(state for state in ("overflowed", "firing", "unit", "token", "idle") if state in states)

    def latest(self, automaton, tick):
        fired = [row[automaton] for row in self.rows_at(tick) if row[automaton].tick <= tick]
        return fired[-1] if fired else None

    def resting_tokens(self, tick):
        graph = self.graph
        wires = list(zip(graph.writers[graph.carries_tokens], graph.readers[graph.carries_tokens], strict=True))
        return sum(row[w].arrival <= tick < row[r].tick for row in self.rows_at(tick) for w, r in wires)

    def load(self, word, tick):
        """Units that are busy, and automata that wait for one."""
        kind = Kind[word.upper()]
        firings = [f for row in self.rows.values() for f in row.values() if self.graph.kinds[f.automaton] == kind]
        interval = self.machine.units_for(kind).interval
        return sum(f.tick <= tick < f.tick + interval for f in firings), sum(f.ready <= tick < f.tick for f in firings)

    def _state(self, row, automaton, tick):
        firing, ports = row[automaton], self.graph.ports(automaton)
        if tick < firing.ready:
            writers = self.graph.writers[ports][self.graph.carries_tokens[ports]]
            return "token" if any(row[writer].arrival <= tick for writer in writers) else "idle"
        if tick < firing.tick:
            return "unit"
        if any(f.mishaps & Mishap.OVERFLOW for n, f in row.items() if self.graph.owners[n] == automaton):
            return "overflowed"
        return "firing" if tick == firing.tick or tick < firing.arrival else "idle"
