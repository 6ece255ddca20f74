"""Help in choosing a number format: the same job is run in many, and each is compared with float64."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

from neurocomp.engines.result import Result
from neurocomp.engines.sizing.accuracy import Trial, trial
from neurocomp.engines.sizing.narrowest import Search
from neurocomp.engines.sizing.ranges import integer_bits, spans
from neurocomp.errors import DataError
from neurocomp.hardware.formats import FLOAT64, FLOAT_FORMATS

MOST_FIRINGS_TO_TRY_ALL = 500


class BankRange(NamedTuple):
    """The range is that in float64. The counts are those in the examined format."""

    bank: str
    cycle: str
    kind: str
    low: float
    high: float
    smallest: float | None
    """The least magnitude that is not zero."""
    integer_bits: int
    overflows: int
    underflows: int


@dataclass(frozen=True, repr=False)
class Comparison:
    error: float
    """What was asked for."""
    narrowest: Trial | None
    """None if no fixed-point format was found to meet the error."""
    safe: Trial | None
    """The narrowest that meets the error and never overflows."""
    examined: Trial
    """The machine's own format or, if that is float64, the best fixed-point one."""
    exhaustive: bool
    """Whether every narrower fixed-point format was tried."""
    trials: list[Trial]
    """Every format that was run, the narrowest first."""
    banks: list[BankRange]

    @property
    def format(self) -> str | None:
        return None if self.narrowest is None else self.narrowest.format

    @classmethod
    def of(cls, reference: Result, run: Callable[[str], Result], own_format: str, error: float) -> Self:
        """`reference` is the job in float64, and `run` does it in another format."""
        if not reference.finite:
            where = (
                f" at {incident.automaton} in row {incident.row}" if (incident := reference.first_not_finite) else ""
            )
            raise DataError(f"No format can be advised, since even float64 gives a value that is not finite{where}.")
        if not reference.outputs and reference.loss is None:
            raise DataError("No format can be advised, since the circuit gives nothing without its targets.")
        exact = spans(reference)
        search = Search(lambda name: trial(run(name), reference), error)
        if exhaustive := _firings(reference) <= MOST_FIRINGS_TO_TRY_ALL:
            search.try_all()
        else:
            search.descend(max(integer_bits(span.low, span.high) for span in exact.values()))

        trials = {each.format: each for each in search.trials}
        best = search.narrowest() or min(search.trials, key=lambda each: each.error)
        for name in {*FLOAT_FORMATS, own_format} - {*trials, FLOAT64.name}:
            trials[name] = trial(run(name), reference)
        examined = trials.get(own_format, best)
        rounded, banks = spans(run(examined.format)), []
        for (cycle, bank, kind), (low, high, smallest, *_) in exact.items():
            extent = (low + 0.0, high + 0.0, smallest if low or high else None, integer_bits(low, high))
            counts = rounded[cycle, bank, kind]
            banks.append(BankRange(bank, cycle, kind, *extent, counts.overflows, counts.underflows))
        ordered = sorted(trials.values(), key=lambda each: (each.bits, each.error, each.format))
        return cls(
            error, search.narrowest(), search.narrowest(may_overflow=False), examined, exhaustive, ordered, banks
        )


def _firings(result: Result) -> int:
    return sum(len(stage.task.circuit.graph) * stage.page.rows for stage in result.stages)
