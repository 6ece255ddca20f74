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
        return _end(BAD_INPUT, str(error))
    except KeyboardInterrupt:
        return _end(INTERRUPTED, "Interrupted.", label="")
    except BrokenPipeError:
        return _end(PIPE_CLOSED)
    except MemoryError:
        return _end(BAD_INPUT, "This job needs more memory than the computer has. Try a smaller circuit or fewer rows.")
    except OSError as error:
        what = f"Cannot use '{error.filename}'" if error.filename else "Input or output failed"
        return _end(BAD_INPUT, f"{what}: {error.strerror or error}.")


def _end(status: int, message: str = "", label: str = "error") -> int:
    """Either stream may be the thing that failed."""
    if message:
        with suppress(OSError):
            warn(message, label)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            # Python flushes once more as it exits, and would complain a second time.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return status
