"""`nc.check`"""

import os
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from neurocomp.api.loading import Loadable, load
from neurocomp.engines.emulator import CYCLES, Emulator
from neurocomp.hardware.machine_files import MachineLike
from neurocomp.verify.checker import Checker, Settings
from neurocomp.verify.findings import Check
from neurocomp.verify.posing import pose

Path = str | os.PathLike[str]


def check(
    circuit: Loadable,
    values: Mapping[str, ArrayLike] | None = None,
    *,
    machine: MachineLike = None,
    cycles: str | None = None,
    wrt: str | Iterable[str] | None = None,
    along: Mapping[str, ArrayLike] | None = None,
    decay: float = 0.0,
    expect: Path | Iterable[Path] = (),
    rate: float | None = None,
    engine: str | None = None,
    threads: int | None = None,
    seed: int = 0,
) -> Check:
    """Verifies the machine's gradient and back-back against derivatives that are found without its rules."""
    loaded = load(circuit, seed=seed)
    emulator = Emulator(loaded.forward, machine, engine=engine, threads=threads, seed=seed)
    order = 2 if cycles is None else CYCLES.index(cycles)
    rng = np.random.default_rng(seed)
    problem, notes = pose(loaded, {} if values is None else values, wrt, order, along, decay, rng)
    return Checker(loaded, problem, Settings(emulator.machine, engine, threads, seed), rng, notes).check()
