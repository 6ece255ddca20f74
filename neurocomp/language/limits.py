"""The stated limits of circuit files."""

FILE_SIZE = 16_000_000
NESTING = 20_000
LOOP_STEPS = 1_000_000
