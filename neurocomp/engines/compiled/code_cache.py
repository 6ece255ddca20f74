"""Machine code kept on disk from one process to the next. Without the folder, it is merely compiled again."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from uuid import uuid4

import llvmlite
from platformdirs import user_cache_path

_CHECKSUM_BYTES = sha256().digest_size


def name_for(description: str) -> str:
    """A name that changes with the description, the compiler and any line of this package."""
    return "kernel_" + sha256(_sources_digest() + description.encode()).hexdigest()[:32]


def cached(name: str, compile_code: Callable[[], bytes]) -> bytes:
    path = user_cache_path("neurocomp") / name
    with suppress(OSError):
        stored = path.read_bytes()
        # A damaged file would crash the process.
        if sha256(code := stored[_CHECKSUM_BYTES:]).digest() == stored[:_CHECKSUM_BYTES]:
            return code
    code, draft = compile_code(), path.with_name(f"draft_{uuid4().hex}")
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(sha256(code).digest() + code)
            os.replace(draft, path)
        finally:
            draft.unlink(missing_ok=True)
    return code


@cache
def _sources_digest() -> bytes:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[2].rglob("*.py")))
    return sha256(llvmlite.__version__.encode() + b"".join(sources)).digest()
