"""Where files lie, and how they are written so that a crash or a second process does no harm."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from uuid import uuid4

from platformdirs import user_cache_path

PROTOCOL = 1
"""Rises when a change of code moves scores. It is part of every case's id and every cache key."""


_MAY_BUILD = ContextVar("may_build", default=True)


class NotBuilt(Exception):
    """The cache lacks what was asked for inside `only_cached`."""


@contextmanager
def only_cached() -> Iterator[None]:
    """Inside, nothing is downloaded or built."""
    token = _MAY_BUILD.set(False)
    try:
        yield
    finally:
        _MAY_BUILD.reset(token)


def check_may_build() -> None:
    if not _MAY_BUILD.get():
        raise NotBuilt


def bundled(name: str) -> Path:
    """A file or folder of the repository: the wheel's copy, or the checkout's own."""
    package = Path(__file__).parent
    return (package / "bundled" if (package / "bundled").is_dir() else package.parents[1]) / name


def cache_folder() -> Path:
    return Path(os.environ.get("COVOCAB_CACHE") or user_cache_path("covocab")).expanduser().absolute()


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


def cached(kind: str, key: object, make: Callable[[Path], object]) -> Path:
    """The folder that `make` fills for `key`. It is built once among all processes, and appears whole."""
    folder = cache_folder() / kind / digest([PROTOCOL, key])
    if folder.is_dir():
        return folder
    check_may_build()
    from filelock import FileLock

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.is_dir():
            draft = folder.with_suffix(".draft")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            try:
                make(draft)
                # A node that loses power must not leave a whole folder of empty files.
                for path in filter(Path.is_file, draft.rglob("*")):
                    with path.open("r+b") as stream:
                        os.fsync(stream.fileno())
                draft.rename(folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    return folder


def write_atomically(path: Path, content: str | bytes) -> None:
    """Readers see the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}.draft")
    try:
        with draft.open("wb") as stream:
            stream.write(content.encode() if isinstance(content, str) else content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
