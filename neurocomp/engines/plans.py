"""What an emulator builds once and keeps: its dual circuits, and a runner for each way in which they are run."""

from dataclasses import dataclass
from functools import cached_property

from neurocomp.arrays import Shape
from neurocomp.circuit.circuit import Circuit, Role
from neurocomp.circuit.dual import dual, wanted_names
from neurocomp.circuit.graph import Wires
from neurocomp.engines.job import Task
from neurocomp.engines.runner import Key, Runner
from neurocomp.engines.updating import Rule, update_task
from neurocomp.errors import OptionError
from neurocomp.hardware.machine import Machine

# Importing and starting a compiler takes about as long as this many firings of the token engine.
FIRINGS_BEFORE_COMPILING = 40_000


@dataclass
class Plans:
    given: Circuit
    machine: Machine
    wrt: tuple[str, ...]
    watch: tuple[str, ...]
    engine: str | None
    threads: int
    seed: int

    def __post_init__(self) -> None:
        # Duals that the circuit already has are kept, unless they are by something else.
        chain = [*(each.primal for each in self.given.duals), self.given]
        self._chain = chain if self.wrt == wanted_names(self.given) else chain[:1]
        self._fed_duals: dict[int, Circuit] = {}
        self._fitted: dict[Circuit, Circuit] = {}
        self._runners: dict[tuple[int, bool, tuple[str, ...], bool], Runner] = {}
        self._update_runners: dict[tuple[str, ...], Runner] = {}
        self._firings = 0

    def is_fed(self, depth: int) -> bool:
        """Whether the given circuit's own dual at this depth takes its μ from sources."""
        return depth < len(self._chain) and bool(self._chain[depth].duals[-1].feeds)

    def dualised(self, depth: int, fed: bool = False) -> Circuit:
        if fed and not self.is_fed(depth):
            if depth not in self._fed_duals:
                self._fed_duals[depth] = dual(self.dualised(depth - 1), self.wrt, fed=True)
            return self._fed_duals[depth]
        while len(self._chain) <= depth:
            self._chain.append(dual(self._chain[-1], self.wrt))
        return self._chain[depth]

    def fitted(self, depth: int, fed: bool = False) -> Circuit:
        circuit = self.dualised(depth, fed)
        if circuit not in self._fitted:
            self._fitted[circuit] = self.machine.fit(circuit)
        return self._fitted[circuit]

    def engine_for(self, depth: int, rows: int) -> str:
        """The token engine, until all that it has been given, this job included, would have paid for compiling."""
        self._firings += len(self.given.forward.graph) * (1, 2, 6)[min(depth, 2)] * rows
        return self.engine or ("tokens" if self._firings < FIRINGS_BEFORE_COMPILING else "compiled")

    def runner(self, depth: int, fed: bool, varying: tuple[str, ...], *, paged: bool) -> Runner:
        key = (depth, fed, varying, paged)
        if key not in self._runners:
            circuit = self.fitted(depth, fed)
            collected: dict[Key, Wires] = {("wire", n): circuit.wires[n] for n in (*circuit.outputs, *self.watch)}
            summed: dict[Key, Wires] = {}
            if circuit.objective:
                (summed if paged else collected)["loss", circuit.objective] = circuit.wires[circuit.objective]
            for order, each in enumerate(circuit.duals):
                for name, wires in each.derivatives.items():
                    is_shared = paged and name in circuit.sources and name not in varying
                    (summed if is_shared else collected)[order, name] = wires
            task = Task(circuit, self.machine, varying, tuple(collected.values()), tuple(summed.values()))
            self._runners[key] = Runner(task, [*collected, *summed], self.threads)
        return self._runners[key]

    @cached_property
    def learnt(self) -> dict[str, Shape]:
        """The parameters that the update cycle changes."""
        shapes = {name: self.given.sources[name].shape for name in self.given.names(Role.PARAM) if name in self.wrt}
        if not shapes:
            raise OptionError("The update cycle has nothing to change: no derivative is taken by a param.")
        return shapes

    def update_runner(self, rule: Rule) -> Runner:
        terms = tuple(rule.values)
        if terms not in self._update_runners:
            self._update_runners[terms] = Runner(update_task(self.learnt, self.machine, rule), [], 1)
        return self._update_runners[terms]
