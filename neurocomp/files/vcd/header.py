"""The declarations of a dump: a scope for each cycle, bank and element, under names that every viewer accepts."""

import json
import re
from collections.abc import Iterator, Sequence

import numpy as np

from neurocomp.files.vcd.probes import Probed, Probes

VALID, VALUE, BITS, ROW, OVERFLOW = "vrbno"
"""The first letter of a signal's identifier. The rest stands for its channel."""
# Without the dollar sign, no identifier can spell a keyword.
_DIGITS = [chr(code) for code in range(33, 127) if chr(code) != "$"]


def identifier(channel: int) -> str:
    higher, digit = divmod(channel, len(_DIGITS))
    return _DIGITS[digit] + (identifier(higher - 1) if higher else "")


def header(title: str, probes: Probes, clock_mhz: float | None) -> Iterator[str]:
    tick = f", which takes {1000 / clock_mhz:g} ns at {clock_mhz:g} MHz" if clock_mhz else ""
    yield f"$version neurocomp $end\n$comment One unit of time is one tick{tick}. $end\n$timescale 1 ns $end\n"
    yield _scope(_plain(title), title)
    for cycle in dict.fromkeys(probed.cycle for probed in probes.banks):
        yield _scope(cycle)
        banks = [probed for probed in probes.banks if probed.cycle == cycle]
        for probed, name in zip(banks, _distinct([probed.bank.name for probed in banks]), strict=True):
            yield _scope(name, probed.bank.name)
            yield from _elements(probed, probes)
            yield "$upscope $end\n"
        yield "$upscope $end\n"
    yield "$upscope $end\n$enddefinitions $end\n"


def _elements(probed: Probed, probes: Probes) -> Iterator[str]:
    starts = probes.channel_starts[probed.first_probe : probed.first_probe + probed.bank.size + 1].tolist()
    if not probed.bank.shape:
        yield _signals(range(starts[0], starts[-1]), probed.bits)
        return
    indices = np.transpose(np.unravel_index(probed.positions, probed.bank.shape)).tolist()
    for index, start, stop in zip(indices, starts, starts[1:], strict=False):
        yield f"{_scope('_'.join(['at', *map(str, index)]))}{_signals(range(start, stop), probed.bits)}$upscope $end\n"


def _signals(channels: range, bits: int) -> str:
    lines = []
    for turn, channel in enumerate(channels):
        code, suffix = identifier(channel), f"_{turn + 1}" if turn else ""
        lines.append(
            f"$var wire 1 {VALID}{code} valid{suffix} $end\n"
            f"$var real 64 {VALUE}{code} value{suffix} $end\n"
            f"$var wire {bits} {BITS}{code} bits{suffix} [{bits - 1}:0] $end\n"
            f"$var integer 32 {ROW}{code} row{suffix} $end\n"
            f"$var wire 1 {OVERFLOW}{code} overflow{suffix} $end\n"
        )
    return "".join(lines)


def _scope(name: str, true_name: str | None = None) -> str:
    """A name that had to be changed is kept in a comment, as a JSON string."""
    if true_name in (None, name):
        return f"$scope module {name} $end\n"
    quoted = json.dumps(true_name).replace("$", r"\u0024")
    return f"$scope module {name} $end\n$comment {quoted} $end\n"


def _plain(name: str) -> str:
    """Viewers read dots as levels and brackets as indices, and the format has no way to escape them."""
    spelled = "".join(f"u{ord(letter):04x}" if letter.isalnum() and not letter.isascii() else letter for letter in name)
    words = "_".join(re.findall(r"[A-Za-z0-9_]+", spelled))
    return words if re.match(r"[A-Za-z_]", words) else f"_{words}"


def _distinct(names: Sequence[str]) -> list[str]:
    """A name that is plain already keeps its spelling; the others make way for it."""
    plain = [_plain(name) for name in names]
    counts: dict[str, int] = {}
    for index in sorted(range(len(names)), key=lambda index: plain[index] != names[index]):
        stem = plain[index]
        while plain[index] in counts:
            counts[stem] += 1
            plain[index] = f"{stem}_{counts[stem]}"
        counts[plain[index]] = 1
    return plain
