"""All that the page replays, as plain data. The page looks things up in it, and computes no value and no tick."""

from typing import Any

import numpy as np

from neurocomp.arrays import Indices
from neurocomp.circuit.graph import FIRING_KINDS, Kind
from neurocomp.views.diagram.picture import Picture
from neurocomp.views.diagram.scene import colours
from neurocomp.views.diagram.schematic import cycle_title
from neurocomp.views.readings import Excerpt
from neurocomp.views.terminal import safe
from neurocomp.views.viewer.catalogue import Catalogue
from neurocomp.views.viewer.moments import moments
from neurocomp.views.viewer.tallies import mean_load, tally

_MOST_BARS = 600
_LONGEST_LINE = 240


class Recorder:
    def __init__(self, excerpt: Excerpt, picture: Picture) -> None:
        self._excerpt, self._picture, self._graph = excerpt, picture, excerpt.circuit.graph
        self._moments = list(moments(excerpt))
        self._start = self._moments[0].cycle_starts[0]
        self._end = max(each.cycle_starts[-1] for each in self._moments)
        self._catalogue = Catalogue(picture, excerpt.readings)
        links = picture.sheet.links
        self._ports: Indices = np.concatenate([np.empty(0, np.int64), *(link.ports for link in links)])
        self._link_of_port = np.repeat(np.arange(len(links)), [len(link.ports) for link in links])

    def recording(self) -> dict[str, Any]:
        circuit, parts = self._excerpt.circuit, self._catalogue.parts()
        lines, wanted = circuit.text.split("\n"), {line for part in parts if part for line in part["lines"]}
        return {
            "start": self._start,
            "end": self._end,
            "cycles": [{"name": cycle_title(n), "colour": colours(n).line} for n in range(len(circuit.duals) + 1)],
            "lines": {n: _shortened(lines[n - 1]) for n in sorted(wanted) if circuit.text and 0 < n <= len(lines)},
            "parts": parts,
            "automata": self._catalogue.automata(),
            "links": self._links(),
            "units": [self._units(kind) for kind in FIRING_KINDS if (self._graph.kinds == kind).any()],
            "rows": [self._row(index) for index in range(len(self._moments))],
        }

    def _links(self) -> list[dict[str, int]]:
        latencies = np.zeros(len(self._picture.sheet.links), np.int64)
        kinds = self._graph.kinds[self._graph.writers[self._ports]]
        np.maximum.at(latencies, self._link_of_port, np.array(self._excerpt.machine.latencies)[kinds])
        return [
            {"tail": link.tail, "head": link.head, "latency": latency}
            for link, latency in zip(self._picture.sheet.links, latencies.tolist(), strict=True)
        ]

    def _row(self, index: int) -> dict[str, Any]:
        row, when = self._excerpt.readings[index], self._moments[index]
        sheet, graph = self._picture.sheet, self._graph
        stages = {"firstToken": when.first_token, "ready": when.ready, "fired": when.fired}
        # What takes no time is still seen at work for a tick.
        stages["finished"] = np.maximum(when.arrival, when.fired + 1)
        parts = {name: tally(sheet.part_of, ticks, len(sheet.parts)) for name, ticks in stages.items()}
        flagged = np.unique(graph.owners[row.flagged.automata])
        parts["flagged"] = tally(sheet.part_of[flagged], when.fired[flagged], len(sheet.parts))
        writers, readers = graph.writers[self._ports], graph.readers[self._ports]
        journeys = {"sent": when.fired[writers], "arrived": when.arrival[writers], "taken": when.fired[readers]}
        readouts = self._picture.symbols.readouts
        return {
            "number": int(self._excerpt.rows[index]),
            "cycleStarts": when.cycle_starts,
            "parts": parts,
            "links": {name: tally(self._link_of_port, ticks, len(sheet.links)) for name, ticks in journeys.items()},
            "readouts": [readout.texts[index] for readout in readouts],
            "readoutTicks": [int(when.fired[readout.wires.automata].max()) for readout in readouts],
            "firings": self._catalogue.firings(row, when),
        }

    def _units(self, kind: Kind) -> dict[str, Any]:
        """How one kind's units are used: exact counts, and bars for the timeline."""
        hardware, automata = self._excerpt.machine.units_for(kind), np.flatnonzero(self._graph.kinds == kind)
        ready = np.concatenate([when.ready[automata] for when in self._moments])
        fired = np.concatenate([when.fired[automata] for when in self._moments])
        cycles = np.tile(self._graph.cycles[automata], len(self._moments))
        stages = {"ready": ready, "fired": fired, "released": fired + hardware.interval}
        width = -(-(self._end - self._start + 1) // _MOST_BARS)
        edges = np.arange(self._start, self._end + 1 + width, width)
        busy = [
            mean_load(fired[cycles == cycle], stages["released"][cycles == cycle], edges)
            for cycle in range(len(self._excerpt.circuit.duals) + 1)
        ]
        peak = float(np.sum(busy, axis=0).max())
        return {
            "kind": kind.word,
            "count": hardware.units or len(automata),
            "tallies": {name: tally(np.zeros(len(ticks), np.int8), ticks, 1) for name, ticks in stages.items()},
            "barWidth": width,
            # A pool is drawn against its size. Units that automata own are never all busy, so against their peak.
            "bars": (np.array(busy) / (hardware.units or peak)).round(3).tolist(),
            "queued": (mean_load(ready, fired, edges) > 0).astype(int).tolist(),
        }


def _shortened(line: str) -> str:
    line = safe(line.replace("\t", " ").strip())
    return line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + "…"
