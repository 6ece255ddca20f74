"""While one block of rows is worked on, the next is fetched from memory a little at a time."""

from neurocomp.engines.compiled.lanes import DOUBLE, Value
from neurocomp.engines.compiled.native import Code, Memory
from neurocomp.engines.compiled.workbench import Frame
from neurocomp.engines.compiled.workspace import CACHE_LINE

# A longer burst would stall the processor, and more in all would push the cells in use out of the cache.
_BYTES_AT_ONCE, _MOST_BYTES = 16 * CACHE_LINE, 1 << 17


def aim_past(code: Code, frame: Memory, row: Value) -> None:
    """At the block after the one that starts in this row."""
    table, lanes = frame[frame[Frame.WIDEST_TABLE] + int(Frame.TABLES)], frame[Frame.LANES]
    frame[Frame.FETCHED] = table + (row + lanes) * frame[Frame.ROW_BYTES]
    frame[Frame.FETCH_END] = frame[Frame.FETCHED] + code.least(lanes * frame[Frame.ROW_BYTES], _MOST_BYTES)


def fetch_some(code: Code, frame: Memory) -> None:
    stop = code.least(frame[Frame.FETCHED] + _BYTES_AT_ONCE, frame[Frame.FETCH_END])
    for address in code.range(frame[Frame.FETCHED], stop, CACHE_LINE):
        Memory(address, DOUBLE).prefetch()
    frame[Frame.FETCHED] = stop
