"""The stated limits. Input past one is refused before the memory is taken."""

from neurocomp.errors import LimitError

AUTOMATA = 30_000_000
WIRES = 3 * AUTOMATA
BANKS = 3_000_000
AXES = 16
FORMULA_STEPS = 10_000
CIRCUIT_CHARACTERS = 16_000_000
NESTING = 20_000
UNROLLED_LINES = 1_000_000
NAMED_VALUES = 60_000_000
SWEEP_POINTS = 100_000
TABLE_BYTES = 2**30
TABLE_VALUES = 2**29
UNKNOWNS = 3_000
PROVED_AUTOMATA = 1_000_000
TRACED_EVENTS = 5_000_000
CHECKED_AUTOMATA = 3_000_000
MARKED_CELLS = 1_000_000
PLAYED_ROWS = 200
WAVEFORM_AUTOMATA = 2_000_000
WAVEFORM_TOKENS = 100_000_000
VERILOG_AUTOMATA = 2_000_000
VERILOG_PAGE = 2**20
VERILOG_TABLE_ENTRIES = 2**20
VERILOG_TABLE_KEYS = 2**24
VERILOG_TEST_NUMBERS = 50_000_000


def require_within(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise LimitError(f"This needs {count:,} {what}; the limit is {limit:,}.")
