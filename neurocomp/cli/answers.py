"""A run's outputs as the user knows them: a trained model answers in the units and labels of its table."""

from __future__ import annotations

from typing import Any

from neurocomp.cli.inputs import Inputs
from neurocomp.engines.result import Result
from neurocomp.views import run_report


class Answers:
    def __init__(self, given: Inputs, result: Result) -> None:
        self._outputs = result.outputs

    def document(self) -> dict[str, Any]:
        return {"outputs": self._outputs}

    def text(self) -> str:
        return run_report.arrays("outputs", self._outputs)
