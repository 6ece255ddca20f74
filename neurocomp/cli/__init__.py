"""The command line. Each command is a module with `configure(parser)` and `execute(args)`, imported only when used."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from neurocomp.errors import NeurocompError
from neurocomp.views.terminal import warn

DONE, FAILED, BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 0, 1, 2, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command and returns its exit status."""
    try:
        from neurocomp.cli.dispatch import dispatch

        status = dispatch(sys.argv[1:] if argv is None else list(argv))
        sys.stdout.flush()
        return status
    except NeurocompError as error:
        return _refuse(str(error))
    except KeyboardInterrupt:
        warn("Interrupted.", label="")
        return INTERRUPTED
    except BrokenPipeError:
        _abandon_output()
        return PIPE_CLOSED
    except MemoryError:
        return _refuse("This job needs more memory than the computer has. Try a smaller circuit or fewer rows.")
    except OSError as error:
        if error.filename:
            return _refuse(f"Cannot use '{error.filename}': {error.strerror}.")
        _abandon_output()
        return _refuse(f"Input or output failed: {error.strerror or error}.")


def _refuse(message: str) -> int:
    warn(message, label="error")
    return BAD_INPUT


def _abandon_output() -> None:
    """Python flushes standard output once more as it exits, and would complain a second time."""
    with suppress(OSError):
        try:
            sys.stdout.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
