"""Find a corpus file on disk, downloading it first where need be."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from covocab.base.cache import cache_folder, check_may_build
from covocab.base.errors import InputError
from covocab.base.files import MAX_LINE_BYTES, check_file, read_lines
from covocab.base.storage import digest, file_hash, sha256, write_atomically
from covocab.corpora.spec import OPUS, File

RETRIES = 2


def _address(file: File) -> str:
    assert file.url
    mirror = os.environ.get("COVOCAB_OPUS_MIRROR")
    return mirror.rstrip("/") + file.url.removeprefix(OPUS) if mirror and file.url.startswith(OPUS) else file.url


def _pin_path(file: File) -> Path:
    """Holds the checksum that a download had at first, where the suite gives none."""
    return cache_folder() / "checksums" / digest(_address(file))


def _pin(file: File) -> str | None:
    return file.sha256 or (_pin_path(file).read_text() if _pin_path(file).exists() else None)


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

    draft = cache_folder() / "downloads" / f".{digest(_address(file))}"
    draft.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(draft.with_suffix(".lock")):
        try:
            return _verified(file) or _download(file, draft)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _verified(file: File) -> Path | None:
    pin = _pin(file)
    return _stored(pin) if pin and _stored(pin).is_file() and file_hash(_stored(pin)) == pin else None


def _download(file: File, draft: Path) -> Path:
    import pooch
    import requests

    pooch.get_logger().setLevel("WARNING")
    print(f"Downloading {file.name}", file=sys.stderr)
    pin, shown = _pin(file), sys.stderr.isatty()
    origin = pooch.create(draft, "", registry={"file": pin}, urls={"file": _address(file)}, retry_if_failed=RETRIES)
    try:
        path = Path(origin.fetch("file", downloader=pooch.HTTPDownloader(shown, chunk_size=2**20)))
    except requests.RequestException as error:
        cause = type(error).__name__ if error.response is None else f"HTTP {error.response.status_code}"
        advice = f"With no network, put it at {_stored(pin)}" if pin else "Check its name, version and languages."
        raise InputError(f"{file.name} could not be downloaded ({cause}). {advice}") from None
    except ValueError:
        origin = "the suite pins" if file.sha256 else f"its first download had, which {_pin_path(file)} holds"
        raise InputError(f"{file.name} does not have the checksum that {origin}: sha256 {pin}.") from None
    stored = path.replace(_stored(pin or sha256(path)))
    if not pin:
        write_atomically(_pin_path(file), stored.name)
        print(f"It has no published checksum, so this one is kept: sha256 {stored.name}", file=sys.stderr)
    return stored
