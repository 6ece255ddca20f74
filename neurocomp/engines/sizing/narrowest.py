"""The search for the narrowest fixed-point format that meets an error. Every answer has been run, none is estimated."""

from collections.abc import Callable, Iterable
from math import ceil, isfinite, log2

from neurocomp.engines.sizing.accuracy import Trial
from neurocomp.hardware.formats import WIDEST_FIXED


class Search:
    def __init__(self, run: Callable[[str], Trial], error: float) -> None:
        self._run, self._error = run, error
        self._trials: dict[tuple[int, int], Trial] = {}

    @property
    def trials(self) -> list[Trial]:
        return list(self._trials.values())

    def narrowest(self, *, may_overflow: bool = True) -> Trial | None:
        """Of those tried. Among equally narrow ones, it has the fewest overflows and then the least error."""
        good = [each for each in self.trials if self._meets(each) and (may_overflow or not each.overflows)]
        return min(good, key=lambda each: (each.bits, each.overflows, each.error), default=None)

    def try_all(self) -> None:
        """Every format, width by width, until one meets the error without an overflow."""
        for bits in range(1, WIDEST_FIXED + 1):
            for whole in range(1, bits + 1):
                self._try(whole, bits - whole)
            if self.narrowest(may_overflow=False):
                return

    def descend(self, whole: int) -> None:
        """For jobs too large to try everything. It starts from the `whole` bits that the values need in float64."""
        whole = self._fit_fraction(min(whole, WIDEST_FIXED))
        bits = best.bits - 1 if (best := self.narrowest()) else WIDEST_FIXED
        while bits and (found := self._move_point(bits, min(whole, bits))):
            whole, bits = found, bits - 1

    def _fit_fraction(self, whole: int) -> int:
        """Looks for the narrowest format that does not overflow. Returns its integer bits."""
        fraction = min(max(ceil(-log2(self._error)), 0) + 4, WIDEST_FIXED - whole)
        # Each bit of the fraction about halves the error.
        if (first := self._try(whole, fraction).error) and isfinite(first):
            fraction = min(max(fraction + ceil(log2(first) - log2(self._error)), 0), WIDEST_FIXED - whole)
        while whole + fraction < WIDEST_FIXED and not self._is_safe(latest := self._try(whole, fraction)):
            whole, fraction = (whole + 1, fraction) if latest.overflows else (whole, fraction + 1)
        while self._is_safe(self._try(whole, fraction)) and fraction:
            fraction -= 1
        return whole

    def _move_point(self, bits: int, start: int) -> int | None:
        """The integer bits of a format of this width that meets the error.

        The point moves left until overflows make the error worse, and right until there are no more overflows.
        """
        for whole in self._places(bits, start):
            if self._meets(self._try(whole, bits - whole)):
                return whole
        return None

    def _places(self, bits: int, start: int) -> Iterable[int]:
        previous = float("inf")
        for whole in range(start, 0, -1):
            yield whole
            latest = self._try(whole, bits - whole)
            if latest.overflows and latest.error > previous:
                break
            previous = latest.error
        for whole in range(start, bits):
            if not self._try(whole, bits - whole).overflows:
                break
            yield whole + 1

    def _try(self, whole: int, fraction: int) -> Trial:
        if (whole, fraction) not in self._trials:
            self._trials[whole, fraction] = self._run(f"q{whole}.{fraction}")
        return self._trials[whole, fraction]

    def _meets(self, trial: Trial) -> bool:
        return trial.error <= self._error

    def _is_safe(self, trial: Trial) -> bool:
        return self._meets(trial) and not trial.overflows
