"""Files are replaced whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from neurocomp.errors import DataError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yields a neighbouring path to write to, which takes the place of `path` if the block ends well."""
    destination = Path(path).resolve()
    if destination.exists() and not destination.is_file():
        raise DataError(
            f"Cannot write '{path}': it is {'a folder' if destination.is_dir() else 'not an ordinary file'}."
        )
    draft = destination.with_name(f".{os.urandom(6).hex()}{destination.suffix}")
    try:
        yield draft
        draft.replace(destination)
    except OSError as error:
        raise DataError(f"Cannot write '{path}': {error.strerror or error}.") from None
    finally:
        if os.path.lexists(draft):
            draft.unlink()
