"""Where files lie, and how they are written so that a crash or a second process does no harm."""

import hashlib
import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

T = TypeVar("T")


def bundled(name: str) -> Path:
    """A file or folder of the repository: the wheel's copy, or the checkout's own."""
    package = Path(__file__).parents[1]
    return (package / "bundled" if (package / "bundled").is_dir() else package.parents[1]) / name


def digest(value: object) -> str:
    """A 96-bit hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]


def sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def file_hash(path: Path) -> str:
    """`sha256` for a large file: a process reads it once, unless it changes."""
    status = path.stat()
    return _remembered(path.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@cache
def _remembered(path: Path, *state: int) -> str:
    return sha256(path)


def when_free(act: Callable[[], T]) -> T:
    """Windows refuses to replace or delete a file that another process is reading, and to read one being replaced."""
    for pause in (0.001, 0.01, 0.1, 0.3, 1):
        with suppress(PermissionError):
            return act()
        time.sleep(pause)
    return act()


def write_atomically(path: Path, content: str | bytes) -> None:
    """Readers see the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}.draft")
    try:
        with draft.open("wb") as stream:
            stream.write(content.encode() if isinstance(content, str) else content)
            stream.flush()
            os.fsync(stream.fileno())
        when_free(lambda: draft.replace(path))
    finally:
        draft.unlink(missing_ok=True)
