"""Names for the wires and banks of a circuit that is being built."""

from collections import defaultdict
from typing import NamedTuple

from neurocomp.arrays import Indices
from neurocomp.circuit.draft import Draft
from neurocomp.circuit.graph import Bank


class _Statement(NamedTuple):
    name: str
    version: int | None
    """Which of the name's values this is; None if it only labels banks."""
    bank_end: int
    names_last_bank: bool


class Naming:
    """A statement names the bank that it ends with. Its other banks add their own word: ``y.mul``, ``y.sum``."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._statements: list[_Statement] = []
        self.versions: defaultdict[str, list[Indices]] = defaultdict(list)

    def record(self, name: str, cells: Indices, *, is_wire: bool) -> None:
        draft = self._draft
        claimed = self._statements[-1].bank_end if self._statements else 0
        names_last_bank = (
            len(draft.banks) > claimed
            and draft.banks[-1].shape == cells.shape
            and cells.size > 0
            and int(cells.max()) == draft.size - 1
            and bool((cells[cells >= 0] >= draft.size - draft.banks[-1].size).all())
        )
        version = len(self.versions[name]) if is_wire else None
        if is_wire:
            self.versions[name].append(cells)
        self._statements.append(_Statement(name, version, len(draft.banks), names_last_bank))

    def wires(self) -> dict[str, Indices]:
        return {
            self._final(name, version): cells
            for name, versions in self.versions.items()
            for version, cells in enumerate(versions)
        }

    def banks(self) -> tuple[Bank, ...]:
        """The draft's banks, each with a name of its own."""
        banks = self._draft.banks
        names = [bank.name for bank in banks]
        start = 0
        for name, version, end, names_last_bank in self._statements:
            owner = self._final(name, version)
            names[start:end] = (f"{owner}.{word}" for word in names[start:end])
            if names_last_bank:
                names[end - 1] = owner
            start = end
        taken: set[str] = set()
        repeats: defaultdict[str, int] = defaultdict(lambda: 1)
        for index, wanted in enumerate(names):
            while names[index] in taken:
                repeats[wanted] += 1
                names[index] = f"{wanted}{'#' if wanted[-1] in '0123456789]' else ''}{repeats[wanted]}"
            taken.add(names[index])
        return tuple(Bank(name, *bank[1:]) for name, bank in zip(names, banks, strict=True))

    def _final(self, name: str, version: int | None) -> str:
        """Earlier values of ``h`` are ``h.0``, ``h.1``, ..."""
        return name if version is None or version == len(self.versions[name]) - 1 else f"{name}.{version}"
