"""Converters as tables, which the emulator's own arithmetic fills."""

import numpy as np

from neurocomp import limits
from neurocomp.arrays import Indices
from neurocomp.circuit.formula import Formula
from neurocomp.circuit.operations import ARRAYS
from neurocomp.errors import MachineError
from neurocomp.files.verilog.codes import encode, hex_lines, literal
from neurocomp.files.verilog.converters.steps import arguments_of
from neurocomp.files.verilog.module import Module, span
from neurocomp.hardware.formats import FixedFormat

_CODES_AT_A_TIME = 2**16


class TableError(Exception):
    """The table would be too large."""

    def __init__(self, number_format: FixedFormat, arguments: int) -> None:
        self._format, self._arguments = number_format, arguments

    def naming(self, converter: str) -> MachineError:
        bits = (limits.VERILOG_TABLE_ENTRIES.bit_length() - 1) // self._arguments
        return MachineError(
            f"format = '{self._format.name}' is too wide for Verilog: the converter '{converter}' would need a table "
            f"of more than {limits.VERILOG_TABLE_ENTRIES:,} entries. Any format of up to {bits} bits will do."
        )


def table_logic(module: Module, formula: Formula, number_format: FixedFormat, files: dict[str, str]) -> tuple[str, int]:
    """Adds the table to the module and its file to `files`. Returns the result's signal, and the number of entries."""
    ports = ["ab"[argument] for argument in arguments_of(formula)]
    key_bits = number_format.bits * len(ports)
    first, entries = _entries(formula, number_format, key_bits)
    place_bits = max(len(entries) - 1, 1).bit_length()

    module.wire("key", key_bits, f"{{{', '.join(ports)}}}", signed=True)
    if len(entries) < 2**key_bits:
        low, high = literal(first, key_bits), literal(first + len(entries) - 1, key_bits)
        module.comment("Beyond these keys the result no longer changes.")
        clamped = module.wire("clamped", key_bits, f"key <= {low} ? {low} : key >= {high} ? {high} : key")
    else:
        clamped = "key"
    place = module.low_bits("place", place_bits, f"{clamped} + {key_bits}'d{-first % 2**key_bits}", key_bits)
    file = f"{module.name}.hex"
    files[file] = hex_lines(entries, number_format.bits)
    module.statement(f"reg {span(number_format.bits)}entries [0:{len(entries) - 1}];")
    module.statement(f'initial $readmemh("{file}", entries);')
    return module.wire("result", number_format.bits, f"entries[{place}]"), len(entries)


def _entries(formula: Formula, number_format: FixedFormat, key_bits: int) -> tuple[int, Indices]:
    """The first key that the table needs, and the results from there to the last. Flat ends are left out."""
    too_large = TableError(number_format, key_bits // number_format.bits)
    if 2**key_bits > limits.VERILOG_TABLE_KEYS:
        raise too_large
    lowest, count = -(2 ** (key_bits - 1)), 2**key_bits
    # A sparse sample refuses a hopeless table at once.
    stride = max(count // _CODES_AT_A_TIME, 1)
    start, stop = _changing(_results(formula, number_format, np.arange(lowest, -lowest, stride)))
    if (stop - start - 3) * stride > limits.VERILOG_TABLE_ENTRIES:
        raise too_large
    pieces = np.split(np.arange(lowest, -lowest), stride)
    results = np.concatenate([_results(formula, number_format, keys) for keys in pieces])
    start, stop = _changing(results)
    if stop - start > limits.VERILOG_TABLE_ENTRIES:
        raise too_large
    return lowest + start, results[start:stop]


def _changing(results: Indices) -> tuple[int, int]:
    """The least stretch outside which the results equal those at its ends."""
    changes = np.flatnonzero(np.diff(results))
    return (int(changes[0]), int(changes[-1]) + 2) if len(changes) else (0, 1)


def _results(formula: Formula, number_format: FixedFormat, keys: Indices) -> Indices:
    """A key is one argument's code or, if the formula reads two, both codes side by side."""
    bits = number_format.bits
    codes = [keys, keys]
    if len(arguments_of(formula)) == 2:
        codes = [keys >> bits, (keys << 64 - bits) >> 64 - bits]
    with np.errstate(all="ignore"):
        return encode(formula.evaluate(ARRAYS, [code * number_format.step for code in codes]), number_format)
