"""Several files of a folder are replaced together or not at all, and its other files are left alone.

They are written into a hidden folder, whose renaming commits them, and are then moved into place one by one. If the
program is killed among those moves, a reader finds the rest where they wait, and the next writer moves them.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from neurocomp.errors import DataError

_DRAFTS, _COMMITTED = ".drafts", ".committed"


def current(folder: Path, name: str) -> Path:
    waiting = folder / _COMMITTED / name
    return waiting if waiting.exists() else folder / name


def holds_anything(folder: Path) -> bool:
    return any(path.name != _DRAFTS for path in folder.iterdir())


@contextmanager
def replacing_files(folder: Path) -> Iterator[Path]:
    """Yields the folder to write the new files into."""
    drafts, is_new = folder / _DRAFTS, not os.path.lexists(folder)
    try:
        _move_into_place(folder)
        shutil.rmtree(drafts, ignore_errors=True)
        drafts.mkdir(parents=True)
        yield drafts
        drafts.rename(folder / _COMMITTED)
        _move_into_place(folder)
    except OSError as error:
        raise DataError(f"Cannot write the folder '{folder}': {error.strerror or error}.") from None
    finally:
        shutil.rmtree(drafts, ignore_errors=True)
        if is_new and os.path.isdir(folder) and not holds_anything(folder):
            folder.rmdir()


def _move_into_place(folder: Path) -> None:
    committed = folder / _COMMITTED
    if committed.is_dir():
        for path in list(committed.iterdir()):
            path.replace(folder / path.name)
        committed.rmdir()
