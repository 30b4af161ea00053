"""What is derived from corpora and models: built once among all processes, and kept under a hash of its inputs."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from platformdirs import user_cache_path

from covocab.base.errors import InputError
from covocab.base.storage import digest, file_hash, sha256

LAYOUT = 3
"""Rises when a change of code alters what some input builds, so that no earlier entry is taken for it."""

_MANIFEST = ".manifest"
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
    if cache_is_read_only():
        raise InputError(f"the cache {cache_folder()} may only be read. Set COVOCAB_CACHE to a folder of your own.")


def cache_is_read_only() -> bool:
    return cache_folder().exists() and not os.access(cache_folder(), os.W_OK)


def cache_folder() -> Path:
    return Path(os.environ.get("COVOCAB_CACHE") or user_cache_path("covocab")).expanduser().absolute()


def cached(kind: str, key: object, make: Callable[[Path], object]) -> Path:
    """The folder that `make` fills for `key`. It appears whole, and is built again if one of its files is damaged."""
    folder = cache_folder() / kind / digest([LAYOUT, key])
    if _is_whole(folder):
        return folder
    check_may_build()
    from filelock import FileLock

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not _is_whole(folder):
            draft = folder.with_suffix(".draft")
            for unusable in (folder, draft):
                shutil.rmtree(unusable, ignore_errors=True)
            draft.mkdir()
            try:
                make(draft)
                (draft / _MANIFEST).write_text(json.dumps(checksums(draft)))
                draft.rename(folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    return folder


def checksums(folder: Path) -> dict[str, str]:
    return {path.relative_to(folder).as_posix(): sha256(path) for path in folder.rglob("*") if path.is_file()}


def _is_whole(folder: Path) -> bool:
    try:
        listed = json.loads((folder / _MANIFEST).read_bytes())
        return all(file_hash(folder / name) == checksum for name, checksum in listed.items())
    except (OSError, ValueError):
        return False
