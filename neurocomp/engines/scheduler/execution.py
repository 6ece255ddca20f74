"""Runs the kernel: as Python until the work would have paid for loading Numba, and compiled from then on."""

from collections.abc import Callable
from functools import cache
from inspect import isfunction
from typing import Any

import numpy as np

from neurocomp.engines.scheduler import kernel
from neurocomp.engines.scheduler.kernel import Orders, State
from neurocomp.engines.scheduler.network import Network

# Loading Numba and the cached kernel takes about as long as this many interpreted firings.
FIRINGS_BEFORE_COMPILING = 100_000
# Short enough for Ctrl-C to answer at once.
_FIRINGS_IN_A_CALL = 2_000_000


class Executor:
    def __init__(self) -> None:
        self.firings = 0

    def advance(self, network: Network, state: State, orders: Orders, firings: int) -> int:
        """`firings` is about how many the call will make."""
        self.firings += firings
        if self.firings < FIRINGS_BEFORE_COMPILING:
            return kernel.advance(_viewed(network), _viewed(state), _viewed(orders), _FIRINGS_IN_A_CALL)
        try:
            return _compiled()(network, state, orders, _FIRINGS_IN_A_CALL)
        except OSError:
            # The disk is too full for Numba's cache. The kernel has been compiled all the same.
            return _compiled()(network, state, orders, _FIRINGS_IN_A_CALL)


def _viewed(record: Any) -> Any:
    """A memoryview gives Python's own integers, which are quicker than NumPy's and never overflow."""
    return record._make(field.data if isinstance(field, np.ndarray) else field for field in record)


@cache
def _compiled() -> Callable[[Network, State, Orders, int], int]:
    import numba
    from numba.extending import register_jitable

    # The kernel allocates nothing, and counting references to its arrays would take most of its time.
    for name, function in vars(kernel).items():
        if isfunction(function) and name.startswith("_"):
            register_jitable(_nrt=False, forceinline=True)(function)
    advance: Callable[[Network, State, Orders, int], int]
    try:
        advance = numba.njit(_nrt=False, nogil=True, cache=True)(kernel.advance)
    except RuntimeError:
        # Neither the installation nor the user's cache folder can be written to.
        advance = numba.njit(_nrt=False, nogil=True)(kernel.advance)
    return advance


EXECUTOR = Executor()
