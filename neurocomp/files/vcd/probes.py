"""Which automata a waveform shows, and the tokens that they give, in the order of time."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from neurocomp import limits
from neurocomp.arrays import Indices, starts_of
from neurocomp.circuit.graph import Bank
from neurocomp.engines.inspection import snapshots
from neurocomp.engines.mishaps import own_mishaps
from neurocomp.engines.result import Stage
from neurocomp.engines.timing import Timing
from neurocomp.errors import OptionError, suggestion
from neurocomp.hardware.arithmetic import Mishap
from neurocomp.hardware.codes import codes

TOKEN = np.dtype([("tick", "i8"), ("channel", "i4"), ("row", "i4"), ("value", "f8"), ("code", "u8"), ("overflow", "?")])
_TOKENS_IN_A_LIST = 1 << 14


class Probed(NamedTuple):
    """A bank that is shown. Its automata have consecutive probes."""

    cycle: str
    bank: Bank
    positions: Indices
    first_probe: int
    bits: int


class _Watched(NamedTuple):
    stage: Stage
    automata: Indices
    probes: Indices


class Probes:
    """An automaton has one probe for all passes, and the probe has a channel for each token that it gives in one tick.

    That is more than one only where several rows are served at once.
    """

    def __init__(self, stages: Sequence[Stage], only: Sequence[str]) -> None:
        self._banks: dict[object, Probed] = {}
        self._count = 0
        wanted = _bank_pattern(stages, only)
        self._watched = [self._attach(stage, wanted) for stage in stages]
        self.token_count = sum(len(each.automata) * each.stage.page.rows for each in self._watched)
        limits.require_within(self._count, limits.WAVEFORM_AUTOMATA, "automata in one waveform (--vcd-only picks some)")
        limits.require_within(self.token_count, limits.WAVEFORM_TOKENS, "tokens in one waveform (try fewer rows)")
        most = np.zeros(self._count, np.int64)
        for watched, _, turns in self._rows():
            most[watched.probes] = np.maximum(most[watched.probes], turns)
        self.channel_starts = starts_of(most + 1)
        """By probe."""

    @property
    def banks(self) -> list[Probed]:
        return list(self._banks.values())

    def tokens(self) -> Iterator[tuple[Any, ...]]:
        """Each has the fields of `TOKEN`. Its tick is that of its arrival, counted from the start of the run."""
        pending, rows = np.empty(0, TOKEN), self._rows()
        for stage, automata, probes in self._watched:
            for snapshot in snapshots(stage):
                values = snapshot.values[automata].T
                fresh = np.empty(values.shape, TOKEN)
                for row, (_, ticks, turns) in zip(fresh, rows, strict=False):
                    row["tick"], row["channel"] = ticks, self.channel_starts[probes] + turns
                fresh["row"] = snapshot.first_row + np.arange(len(values))[:, None]
                fresh["value"], fresh["code"] = values, codes(stage.task.machine.number_format, values)
                fresh["overflow"] = own_mishaps(stage.task.circuit.graph, snapshot, Mishap.OVERFLOW)[automata].T
                pending = np.concatenate([pending, fresh.ravel()])
                pending = pending[np.argsort(pending["tick"], kind="stable")]
                # Rows never overtake one another, so no later token comes before the last row's first.
                settled = np.searchsorted(pending["tick"], fresh["tick"][-1].min()) if len(automata) else 0
                yield from _listed(pending[:settled])
                pending = pending[settled:]
        yield from _listed(pending)

    def _attach(self, stage: Stage, wanted: re.Pattern[str]) -> _Watched:
        graph, bits = stage.task.circuit.graph, stage.task.machine.number_format.bits
        probes, taken = np.full(len(graph), -1), set()
        for number, bank in enumerate(graph.banks):
            if wanted.search(bank.name):
                cycle, members = stage.task.cycle_name(bank.cycle), graph.members(number)
                key: object = (cycle, bank.name, bank.kind, bank.shape, graph.positions[members].tobytes())
                while key in taken:
                    key = (key, "again")
                taken.add(key)
                if key not in self._banks:
                    self._banks[key] = Probed(cycle, bank, graph.positions[members], self._count, bits)
                    self._count += bank.size
                probes[members] = self._banks[key].first_probe + np.arange(bank.size)
        return _Watched(stage, np.flatnonzero(probes >= 0), probes[probes >= 0])

    def _rows(self) -> Iterator[tuple[_Watched, Indices, Indices]]:
        """For each row of each pass: when each watched token arrives, and how many of its probe's came in that tick."""
        latest, turns, start = np.full(self._count, -1), np.zeros(self._count, np.int64), 0
        for watched in self._watched:
            (task, page, _), automata, probes = watched
            graph, timing = task.circuit.graph, Timing(task.circuit, task.machine)
            delays = np.array(task.machine.latencies)[graph.kinds[graph.owners[automata]]] + start
            for row in range(page.rows):
                ticks = timing.firing_ticks(page.rows, row)[automata] + delays
                turns[probes] = np.where(ticks == latest[probes], turns[probes] + 1, 0)
                latest[probes] = ticks
                yield watched, ticks, turns[probes]
            start += timing.total_ticks(page.rows)


def _bank_pattern(stages: Sequence[Stage], only: Sequence[str]) -> re.Pattern[str]:
    """``h`` stands for the banks ``h``, ``h.mul`` and ``back(h.mul).left`` alike."""
    patterns = [rf"(^|\(){re.escape(name)}($|[.)#])" for name in only]
    for name, pattern in zip(only, patterns, strict=True):
        names = [bank.name for stage in stages for bank in stage.task.circuit.graph.banks]
        if not any(map(re.compile(pattern).search, names)):
            raise OptionError(f"The run has no bank named '{name}'.{suggestion(name, dict.fromkeys(names))}")
    return re.compile("|".join(patterns))


def _listed(tokens: np.ndarray[Any, Any]) -> Iterator[tuple[Any, ...]]:
    for start in range(0, len(tokens), _TOKENS_IN_A_LIST):
        yield from tokens[start : start + _TOKENS_IN_A_LIST].tolist()
