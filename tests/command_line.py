"""Runs the command line inside the test's own process."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

from neurocomp.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        def refuse(constant):
            raise AssertionError(f"{constant} is not strict JSON")

        assert self.out, self.err
        return json.loads(self.out, parse_constant=refuse)


def neurocomp(*words):
    """``neurocomp("run", path, "--json").json``"""
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        status = main([str(word) for word in words])
    return Outcome(status, out.getvalue(), err.getvalue())


def refusal(*words):
    """The message for bad input, which must come with status 2 and no result."""
    outcome = neurocomp(*words)
    assert (outcome.status, outcome.out) == (2, ""), outcome
    return outcome.err
