"""``nc.advise``: which number format a job needs."""

from collections.abc import Iterable
from math import inf
from numbers import Real
from typing import Any, cast

from neurocomp import display
from neurocomp.api.loading import Loadable, load
from neurocomp.circuit.circuit import Circuit
from neurocomp.engines.emulator import Emulator, Values
from neurocomp.engines.feeding import feed
from neurocomp.engines.result import Result
from neurocomp.engines.sizing.advice import Comparison
from neurocomp.errors import OptionError
from neurocomp.files.strict_json import plain
from neurocomp.hardware.machine_files import MachineLike, as_machine
from neurocomp.views.format_advice import format_advice


class Advice(Comparison):
    """Print it, read its attributes, or take them all with `to_json`."""

    def to_json(self) -> dict[str, Any]:
        return cast(dict[str, Any], plain({"format": self.format, **vars(self)}))

    def __repr__(self) -> str:
        return format_advice(self)

    def _repr_html_(self) -> str:
        return display.html(self)


def advise(
    circuit: Loadable,
    values: Values | None = None,
    *,
    error: float = 0.01,
    machine: MachineLike = None,
    cycles: str | None = None,
    wrt: str | Iterable[str] | None = None,
    along: Values | None = None,
    decay: float = 0.0,
    engine: str | None = None,
    threads: int | None = None,
    seed: int = 0,
) -> Advice:
    """Finds the narrowest qM.N in which the outputs and the gradient are within a relative `error` of float64's.

    It also gives each bank's range, overflows and underflows. The machine supplies the rounding, the overflow mode and
    the fan-in. Back-back counts only if `cycles` or `along` asks for it. The rest is as for `Emulator` and its `run`.
    """
    if isinstance(error, bool) or not isinstance(error, Real) or not 0 < error < inf:
        raise OptionError(f"The error must be a number above 0, such as 0.01 for 1%, not {error!r}.")
    given, hardware = load(circuit, seed=seed), as_machine(machine)
    wanted = wrt if wrt is None or isinstance(wrt, str) else list(wrt)
    if cycles is None and along is None:
        cycles = "backward" if _has_gradient(given, values) else "forward"

    def run(source: Circuit, number_format: str) -> Result:
        target = hardware.changed(format=number_format)
        emulator = Emulator(source, target, cycles=cycles, engine=engine, threads=threads, wrt=wanted, seed=seed)
        return emulator.run(values, along=along, decay=decay)

    reference = run(given, "float64")
    # Its first pass has the backward cycle built already.
    dualised = reference.stages[0].task.circuit if hardware.fan_in is None and along is None else given
    return Advice.of(reference, lambda name: run(dualised, name), hardware.format, float(error))


def _has_gradient(circuit: Circuit, values: Values | None) -> bool:
    return circuit.objective is not None and not feed(circuit, {} if values is None else values).absent_targets
