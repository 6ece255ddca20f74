"""`nc.check`"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from math import isfinite
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from neurocomp.api.loading import Loadable
from neurocomp.api.readers import subject_of
from neurocomp.engines.emulator import depth_of
from neurocomp.engines.feeding import feed
from neurocomp.errors import NeurocompError, OptionError
from neurocomp.hardware.machine_files import MachineLike
from neurocomp.language.document import Document
from neurocomp.verify.checker import examine
from neurocomp.verify.examinee import Examinee, dualised
from neurocomp.verify.findings import Check, Marking
from neurocomp.verify.posing import pose, pose_exercise
from neurocomp.verify.problem import Problem

if TYPE_CHECKING:
    from neurocomp.files.model.model import Model

Path = str | os.PathLike[str]


def check(
    circuit: Loadable | Model,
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
    seed: int | None = None,
) -> Check:
    """Verifies the machine's gradient and back-back against derivatives that are found without its rules.

    `values` and the options are those of `nc.Emulator` and its `run`. `expect` is a file of a person's own working to
    mark, or its text, or several of them; `rate` is the learning rate for its ``new(...)`` lines.
    """
    loaded, values, machine, seed = subject_of(circuit, values, machine, seed)
    values = {} if values is None else values
    order = depth_of("back-back" if cycles is None else cycles)
    if not all(isinstance(number, Real) and isfinite(number) for number in (decay, 0.0 if rate is None else rate)):
        raise OptionError("The decay and the rate must be finite numbers.")
    found = Check(loaded.name, machine.format)
    papers = list(expect) if isinstance(expect, Iterable) and not isinstance(expect, str) else [expect]
    if papers:
        exercise = pose_exercise(loaded, values, wrt, along, decay)
        found = replace(found, markings=[_marking(paper, exercise, rate, len(papers) == 1) for paper in papers])
        if not (order and exercise.wrt) or feed(loaded.forward, values).absent_targets:
            return found
    elif rate is not None:
        raise OptionError("The rate is for marking lines with new(...), but there is no working to mark (--expect).")
    elif not order:
        raise OptionError("The forward cycle has no derivatives to check. Choose backward or back-back.")
    rng = np.random.default_rng(seed)
    problem = pose(loaded, values, wrt, order, along, decay, rng)
    examinee = Examinee(dualised(loaded, problem), machine, engine, threads, seed)
    return replace(examine(examinee, problem, rng), markings=found.markings)


def _marking(paper: object, exercise: Problem, rate: float | None, is_alone: bool) -> Marking:
    """One file that cannot be read does not keep the others from being marked."""
    from neurocomp.verify.marking.grading import mark

    if not isinstance(paper, str | os.PathLike):
        raise OptionError(f"expect takes files or their text, not {type(paper).__name__}.")
    is_text = isinstance(paper, str) and ("=" in paper or "\n" in paper) and not os.path.exists(paper)
    try:
        return mark(Document(str(paper)) if is_text else Document.read(paper), exercise, rate)
    except NeurocompError as error:
        if is_alone:
            raise
        return Marking("<text>" if is_text else os.fspath(paper), [], error=str(error))
