"""``nc.report``: how a run used its machine, and what held it back."""

from typing import Any, cast

from neurocomp import display
from neurocomp.engines.result import Result
from neurocomp.engines.sizing.findings import Findings
from neurocomp.errors import OptionError
from neurocomp.files.strict_json import plain
from neurocomp.views.sizing_report import bottleneck_sentence, sizing_report

_KEYS = ("bottleneck", "limit", "rows", "ticks", "seconds", "steady_state", "kinds", "cycles", "storage", "remedies")


class Report(Findings):
    """Print it, read its attributes, or take them all with `to_json`."""

    @property
    def bottleneck(self) -> str:
        """One sentence."""
        return bottleneck_sentence(self)

    def to_json(self) -> dict[str, Any]:
        document = {key: getattr(self, key) for key in (*_KEYS, "critical_path")}
        return cast(dict[str, Any], plain(document | {"machine": self.machine.to_dict()}))

    def __repr__(self) -> str:
        return sizing_report(self)

    def _repr_html_(self) -> str:
        return display.html(self)


def report(result: Result) -> Report:
    """The utilisation, waits, critical path, storage, steady state and bottleneck of a run, from either engine."""
    if not isinstance(result, Result):
        raise OptionError(f"A report is made from the result of Emulator.run, not from {type(result).__name__}.")
    return Report(result)
