"""What is derived from corpora and models: built once among all processes, and kept under a hash of its inputs."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from platformdirs import user_cache_path

from covocab.base.storage import digest

LAYOUT = 2
"""Rises when a change of code alters what some input builds, so that no earlier entry is taken for it."""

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


def cache_folder() -> Path:
    return Path(os.environ.get("COVOCAB_CACHE") or user_cache_path("covocab")).expanduser().absolute()


def cached(kind: str, key: object, make: Callable[[Path], object]) -> Path:
    """The folder that `make` fills for `key`. It is built once among all processes, and appears whole."""
    folder = cache_folder() / kind / digest([LAYOUT, key])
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
