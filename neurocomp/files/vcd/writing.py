"""``nc.waveforms``: a run as a file for a waveform viewer."""

import os
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

from neurocomp.engines.result import Result
from neurocomp.errors import OptionError
from neurocomp.files.atomic import replacing
from neurocomp.files.vcd.header import BITS, OVERFLOW, ROW, VALID, VALUE, header, identifier
from neurocomp.files.vcd.probes import Probes


def waveforms(result: Result, path: str | os.PathLike[str], *, only: str | Iterable[str] = ()) -> int:
    """Streams the tokens of a run, from either engine, into a VCD file. Returns how many there were.

    `only` keeps the banks of these names, with their duals.
    """
    if not isinstance(result, Result):
        raise OptionError(f"Waveforms are made from the result of Emulator.run, not from {type(result).__name__}.")
    probes, task = Probes(result.stages, [only] if isinstance(only, str) else list(only)), result.stages[0].task
    with replacing(path) as draft, draft.open("w", encoding="ascii", newline="\n") as file:
        file.writelines(header(task.circuit.name, probes, task.machine.clock_mhz))
        file.writelines(_changes(probes))
    return probes.token_count


def _changes(probes: Probes) -> Iterator[str]:
    """The text of each tick. A channel is valid for one tick, and its other signals hold until its next token."""
    names = [f"{identifier(channel)}\n" for channel in range(probes.channel_starts[-1])]
    codes, overflows = [-1] * len(names), [-1] * len(names)
    # The channels that fall to 0 unless a token comes, and whether they stand at 1. At first none has a level.
    valid, previous = dict.fromkeys(range(len(names)), False), -1

    def ends() -> list[str]:
        return [f"0{VALID}{names[channel]}" for channel in valid]

    for tick, tokens in groupby(probes.tokens(), itemgetter(0)):
        if tick > previous + 1:
            yield "".join([f"#{previous + 1}\n", *ends()])
            valid = {}
        lines, arrived = [f"#{tick}\n"], dict[int, bool]()
        for _, channel, row, value, code, overflow in tokens:
            name, arrived[channel] = names[channel], True
            lines.append(f"b{row:b} {ROW}{name}")
            if not valid.pop(channel, False):
                lines.append(f"1{VALID}{name}")
            if code != codes[channel]:
                codes[channel] = code
                lines.append(f"r{value!r} {VALUE}{name}b{code:b} {BITS}{name}")
            if overflow != overflows[channel]:
                overflows[channel] = overflow
                lines.append(f"{overflow:d}{OVERFLOW}{name}")
        yield "".join(lines + ends())
        valid, previous = arrived, tick
    yield "".join([f"#{previous + 1}\n", *ends()])
