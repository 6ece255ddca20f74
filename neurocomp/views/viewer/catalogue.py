"""What the viewer can say about the parts of a diagram, and about the automata that can be looked at one by one."""

from functools import cache
from typing import Any

import numpy as np

from neurocomp.arrays import Floats, Indices, ranges
from neurocomp.circuit.graph import NONE, Kind, Wires
from neurocomp.hardware.arithmetic import Mishap
from neurocomp.views.diagram.captions import converter_text, figures, shape_text
from neurocomp.views.diagram.picture import Picture
from neurocomp.views.diagram.sheet import Part
from neurocomp.views.readings import Readings
from neurocomp.views.terminal import safe
from neurocomp.views.viewer.moments import Moments

Entry = dict[str, Any]

_MEMBERS_IN_ALL, _FIRINGS_OF_MEMBERS = 2_500, 20_000
_FEWEST_MEMBERS, _MOST_MEMBERS = 4, 128
_OPERANDS_OF_A_SYMBOL, _OPERANDS_OF_A_MEMBER = 256, 12


class Catalogue:
    """Lists each automaton that has its own symbol, and some members of each folded part, those with mishaps first."""

    def __init__(self, picture: Picture, rows: list[Readings]) -> None:
        self._picture, self._sheet, self._graph = picture, picture.sheet, picture.sheet.circuit.graph
        self._shown = [part for part in self._sheet.parts if part.shown]
        self._members = self._choose_members(rows)
        self.listed: Indices = np.concatenate([np.empty(0, np.int64), *self._members.values()])
        self._entry_of = np.full(len(self._graph), NONE)
        self._entry_of[self.listed] = np.arange(len(self.listed))
        is_folded = np.array([part.folded for part in self._sheet.parts], bool)[self._sheet.part_of[self.listed]]
        most = np.where(is_folded, _OPERANDS_OF_A_MEMBER, _OPERANDS_OF_A_SYMBOL)
        self._port_counts = np.minimum(self._graph.fan_ins[self.listed], most)
        self._ports = ranges(self._graph.port_starts[self.listed], self._port_counts)
        self._primals, self._duals = self._dual_pairs()

    def parts(self) -> list[Entry | None]:
        """By their numbers in the diagram; None for one that is not drawn."""
        pairs = self._sheet.part_of[self._primals].astype(np.int64) * len(self._sheet.parts)
        pairs += self._sheet.part_of[self._duals]
        drawn = (self._sheet.part_of[self._primals] != NONE) & (self._sheet.part_of[self._duals] != NONE)
        entries = [self._part(part) if part.shown else None for part in self._sheet.parts]
        for pair in np.unique(pairs[drawn]).tolist():
            primal, dual = divmod(pair, len(entries))
            if (first := entries[primal]) and (second := entries[dual]) and primal != dual:
                first["duals"].append(self._part_reference(dual))
                second["primals"].append(self._part_reference(primal))
        return entries

    def automata(self) -> list[Entry]:
        graph, captions = self._graph, self._picture.captions
        reference = cache(self._reference)
        operand = cache(lambda writer: {**reference(writer), "name": self._operand_name(writer)})
        ports = iter(self._ports.tolist())
        entries = []
        for automaton, port_count in zip(self.listed.tolist(), self._port_counts.tolist(), strict=True):
            bank = graph.bank_of(automaton)
            operands = [
                {
                    **operand(int(graph.writers[port])),
                    "sign": int(graph.signs[port]),
                    "latched": not graph.carries_tokens[port],
                }
                for port in (next(ports) for _ in range(port_count))
            ]
            entries.append(
                {
                    **reference(automaton),
                    "caption": captions.name(np.array([automaton])),
                    "kind": bank.kind.word,
                    "function": bank.converter and converter_text(bank.converter),
                    "line": bank.line,
                    "operands": operands,
                    "fanIn": int(graph.fan_ins[automaton]),
                    "primals": [],
                    "duals": [],
                }
            )
        for key, ours, theirs in (("duals", self._primals, self._duals), ("primals", self._duals, self._primals)):
            listed = self._entry_of[ours] != NONE
            for entry, partner in zip(self._entry_of[ours[listed]].tolist(), theirs[listed].tolist(), strict=True):
                entries[entry][key].append(reference(partner))
        return entries

    def firings(self, row: Readings, moments: Moments) -> Entry:
        """For one row: a column for each field of the listed automata's firings. Operands are joined end to end."""
        graph, ports = self._graph, self._ports
        # A summator's signs are its own, so its operands arrive as they were sent.
        signs = np.where(graph.kinds[graph.readers[ports]] == Kind.SUMMATOR, 1, graph.signs[ports])
        mishaps = np.zeros(len(graph), np.int8)
        np.bitwise_or.at(mishaps, graph.owners[row.flagged.automata], row.flagged.mishaps.astype(np.int8))
        return {
            "firstToken": moments.first_token[self.listed].tolist(),
            "ready": moments.ready[self.listed].tolist(),
            "fired": moments.fired[self.listed].tolist(),
            "arrival": moments.arrival[self.listed].tolist(),
            "value": _in_full(row.values[self.listed]),
            "mishap": [_mishap_text(flags) for flags in mishaps[self.listed].tolist()],
            "operands": _in_full(row.read(Wires(graph.writers[ports], signs))),
            # A latch can be read from the moment that it is filled.
            "operandTicks": np.where(
                graph.carries_tokens[ports], moments.arrival[graph.writers[ports]], moments.fired[graph.writers[ports]]
            ).tolist(),
            "ranges": {part.number: figures(row.values[part.automata]) for part in self._shown if part.folded},
        }

    def _choose_members(self, rows: list[Readings]) -> dict[int, Indices]:
        folded_count = sum(part.folded for part in self._shown)
        in_all = min(_MEMBERS_IN_ALL, _FIRINGS_OF_MEMBERS // len(rows))
        share = min(max(in_all // max(folded_count, 1), _FEWEST_MEMBERS), _MOST_MEMBERS)
        is_flagged = np.zeros(len(self._graph), bool)
        for row in rows:
            is_flagged[self._graph.owners[row.flagged.automata]] = True
        members = {}
        for part in self._shown:
            flagged = is_flagged[part.automata]
            members[part.number] = np.concatenate([part.automata[flagged][:share], part.automata[~flagged]])[:share]
        return members

    def _dual_pairs(self) -> tuple[Indices, Indices]:
        """Automata, and their duals. A source has none, so its partner is the automaton that gives its μ."""
        graph = self._graph
        duals = np.flatnonzero((graph.origins != NONE) & (graph.kinds != Kind.LATCH))
        pairs = [(graph.owners[graph.origins[duals]], duals)]
        for dual in self._sheet.circuit.duals:
            signals = dual.signals.automata
            is_given = (graph.kinds == Kind.SOURCE) & (graph.fan_ins == 0)
            sources = np.flatnonzero((signals != NONE) & is_given[: len(signals)])
            sources = sources[graph.origins[signals[sources]] != sources]
            pairs.append((sources, signals[sources]))
        return np.concatenate([pair[0] for pair in pairs]), np.concatenate([pair[1] for pair in pairs])

    def _part(self, part: Part) -> Entry:
        captions = [each.text for each in self._picture.symbols.results.get(part.number, [])]
        if not part.group:
            naming = self._picture.captions
            captions += filter(None, [naming.name(part.automata), naming.passed_on(part.automata)])
        lines = {self._graph.banks[bank].line for bank in np.unique(self._graph.bank_numbers[part.automata]).tolist()}
        return {
            **self._part_reference(part.number),
            "captions": list(dict.fromkeys(captions)),
            "cycle": part.bank.cycle,
            "kind": None if part.group else part.bank.kind.word,
            "shape": shape_text(part.bank.shape) if part.folded and not part.group else None,
            "size": len(part.automata),
            "openedBy": safe(self._sheet.name_of(self._sheet.parts[part.home])) if part.folded else None,
            "lines": sorted(lines),
            "members": self._entry_of[self._members[part.number]].tolist(),
            "primals": [],
            "duals": [],
        }

    def _part_reference(self, number: int) -> Entry:
        return {"name": safe(self._sheet.name_of(self._sheet.parts[number])), "part": number, "entry": None}

    def _reference(self, automaton: int) -> Entry:
        """Its name, and where the viewer can show it: its part and its entry, if it has them."""
        owner = self._graph.owners[automaton]
        part, entry = int(self._sheet.part_of[owner]), int(self._entry_of[owner])
        return {
            "name": safe(self._graph.name_of(automaton)),
            "part": part if part != NONE and self._sheet.parts[part].shown else None,
            "entry": None if entry == NONE else entry,
        }

    def _operand_name(self, writer: int) -> str:
        captions = self._picture.captions
        source = captions.behind_branches(np.array([writer]))
        return "constant" if captions.is_constant(int(source[0])) else captions.operand(source)


def _in_full(values: Floats) -> list[str]:
    """The shortest text that gives each number back exactly."""
    return [repr(value).removesuffix(".0") for value in values.tolist()]


def _mishap_text(flags: int) -> str | None:
    return "overflowed" if flags & Mishap.OVERFLOW else "not finite" if flags else None
