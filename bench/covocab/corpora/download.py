"""Find a corpus file on disk, downloading it first where need be."""

import os
import re
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

from covocab.base.cache import cache_folder, check_may_build
from covocab.base.errors import InputError
from covocab.base.files import MAX_LINE_BYTES, check_file, read_lines
from covocab.base.storage import digest, file_hash, sha256, write_atomically
from covocab.corpora.network import cause_of, continue_download, http_status, is_disk_error
from covocab.corpora.spec import OPUS, File

_WEB_PAGE = re.compile(rb"(?is)(\xef\xbb\xbf)?\s*(<.*)?<(!doctype html|html|head|meta|script)\b")


def _address(file: File) -> str:
    assert file.url
    mirror = os.environ.get("COVOCAB_OPUS_MIRROR")
    return mirror.rstrip("/") + file.url.removeprefix(OPUS) if mirror and file.url.startswith(OPUS) else file.url


def _pin_path(file: File) -> Path:
    """Holds the checksum that a download had at first, where the suite gives none."""
    return cache_folder() / "checksums" / digest(_address(file))


def _pin(file: File) -> str | None:
    if file.sha256 or not _pin_path(file).exists():
        return file.sha256
    if not re.fullmatch(rb"[0-9a-f]{64}", pin := _pin_path(file).read_bytes()):
        raise InputError(f"{_pin_path(file)} should hold the checksum of {file.name}, but is damaged. Delete it.")
    return pin.decode()


def _stored(pin: str) -> Path:
    return cache_folder() / "downloads" / pin


def is_here(file: File) -> bool:
    return file.url is None or bool((pin := _pin(file)) and _stored(pin).is_file())


def checksum(file: File) -> str:
    """The file's SHA-256, downloading it only if nothing pins it yet. A local file is checked against its pin."""
    if file.path is None:
        return _pin(file) or fetch(file).name
    check_file(file.path)
    found = sha256(file.path)
    if file.sha256 not in (None, found):
        raise InputError(f"{file.name} has the checksum {found}, but the suite pins sha256 {file.sha256}.")
    return found


def file_identity(file: File) -> tuple[str, str | None, list[str]]:
    """All that decides the lines that are read from it."""
    return checksum(file), file.member, Path(file.name).suffixes


def file_lines(file: File, limit: int = MAX_LINE_BYTES) -> Iterator[str]:
    return read_lines(fetch(file), file.name, file.member, limit, file.password)


def fetch(file: File) -> Path:
    """The path of the whole, verified file."""
    if file.path:
        return file.path
    check_may_build()
    if path := _verified(file):
        return path
    from filelock import FileLock

    part = cache_folder() / "downloads" / f".{digest(_address(file))}.part"
    part.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(part.with_suffix(".lock")):
        if path := _verified(file):
            return path
        if not _pin(file) and _by_hand(file).is_file():
            return _keep(file, _by_hand(file))
        return _download(file, part)


def _verified(file: File) -> Path | None:
    pin = _pin(file)
    return _stored(pin) if pin and _stored(pin).is_file() and file_hash(_stored(pin)) == pin else None


def _by_hand(file: File) -> Path:
    """Where a user with no network puts the file."""
    pin = _pin(file)
    return _stored(pin or f"from-{digest(_address(file))}")


def _download(file: File, part: Path) -> Path:
    """What an earlier command left in `part` is built on only if a checksum can show that the pieces fit."""
    print(f"Downloading {file.name}", file=sys.stderr)
    pin = _pin(file)
    if pin and part.exists() and _continued(file, part) and sha256(part) == pin:
        return _keep(file, part)
    part.unlink(missing_ok=True)
    _continued(file, part)
    try:
        return _keep(file, part)
    finally:
        part.unlink(missing_ok=True)


def _continued(file: File, part: Path) -> bool:
    """False if the server has nothing past the end of `part`."""
    try:
        continue_download(_address(file), file.name, part)
    except Exception as error:
        if is_disk_error(error):
            raise
        status = http_status(error)
        if status == 416 and part.stat().st_size:
            return False
        if not (_pin(file) and part.stat().st_size):
            part.unlink()
        raise InputError(f"{file.name} could not be downloaded ({cause_of(error)}). {_advice(file, status)}") from None
    return True


def _advice(file: File, status: int | None) -> str:
    if status == 404 and not _pin(file):
        return "Check its name, version and languages."
    if status == 429:
        return f"The server limits requests. Try again later, or get the file elsewhere and put it at {_by_hand(file)}"
    if _by_hand(file).exists():
        return f"The copy at {_by_hand(file)} is another file, or is damaged."
    return f"With no network, get the file elsewhere and put it at {_by_hand(file)}"


def _keep(file: File, path: Path) -> Path:
    """Move what has come to its place, if it is the file."""
    pin, found = _pin(file), sha256(path)
    if found != pin and (fault := _wrong_kind(file, path)):
        source = str(path) if path == _by_hand(file) else f"what {file.name} sent"
        raise InputError(
            f"{source} is {fault}. Open the address in a browser: it may want a login, or have moved. "
            "If this is the right file after all, give its `sha256` in the suite."
        )
    if pin and found != pin:
        origin = "the suite pins" if file.sha256 else f"its first download had, which {_pin_path(file)} holds"
        raise InputError(f"{file.name} does not have the checksum that {origin}: sha256 {pin}.")
    stored = path.replace(_stored(found))
    if not pin:
        write_atomically(_pin_path(file), found)
        print(f"{file.name} has no published checksum, so this one is kept: sha256 {found}", file=sys.stderr)
    return stored


def _wrong_kind(file: File, path: Path) -> str | None:
    """Servers and proxies send these in a file's place, and call it a success."""
    with path.open("rb") as stream:
        start = stream.read(1024)
    if not start:
        return "empty"
    if _WEB_PAGE.match(start):
        return "a web page, not the file"
    if start.startswith(b"version https://git-lfs."):
        return "a Git LFS pointer, not the file"
    if file.name.lower().endswith(".zip") and not zipfile.is_zipfile(path):
        return "not a whole zip archive"
    return None
