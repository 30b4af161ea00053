"""Lines of UTF-8 text from plain, gz, xz or zip files."""

import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO, cast

from covocab.base.errors import InputError, unknown

MAX_LINE_BYTES = 20_000
MAX_FILE_BYTES = 64 * 10**9
MAX_SETTINGS_BYTES = 10**6


def check_file(path: Path, limit: int = MAX_FILE_BYTES) -> None:
    """Refuse what is missing, not a file, or larger than `limit` bytes."""
    if not path.is_file():
        raise InputError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    if (size := path.stat().st_size) > limit:
        raise InputError(f"{path} has {size:,} bytes; the limit is {limit:,}.")


def read_text(path: Path) -> str:
    """A small file that a person wrote: a suite, a recipe or a submission."""
    check_file(path, MAX_SETTINGS_BYTES)
    return "".join(f"{line}\n" for line in read_lines(path, limit=MAX_SETTINGS_BYTES))


def read_lines(
    path: Path,
    name: str | None = None,
    member: str | None = None,
    limit: int = MAX_LINE_BYTES,
    password: str | None = None,
) -> Iterator[str]:
    """Stream a file's lines. Only LF ends a line; a byte-order mark and the CR of a CRLF are dropped.

    name: what messages call the file, and whose suffix tells its compression (default: the path).
    member, password: for a zip archive. limit: the most bytes in a line.
    """
    name = name or str(path)
    check_file(path)
    try:
        with ExitStack() as stack:
            yield from stream_lines(_open(stack, path, name, member, password), name, limit)
    except (OSError, EOFError, RuntimeError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{name} cannot be read: {error}") from None


def stream_lines(stream: IO[bytes], name: str, limit: int = MAX_LINE_BYTES) -> Iterator[str]:
    """As `read_lines`, from an open stream."""
    number = 0
    try:
        for number, raw in enumerate(iter(partial(stream.readline, limit + 2), b""), 1):
            if number == 1 and not raw.endswith(b"\n") and b"\r" in raw.rstrip():
                raise InputError(f"{name}: its lines end in CR alone, as on old Macs. Save it with LF or CRLF.")
            raw = raw.removesuffix(b"\n").removesuffix(b"\r")
            if len(raw) > limit:
                raise InputError(f"{name}, line {number:,}: longer than the limit of {limit:,} bytes.")
            line = raw.decode("utf-8").removeprefix("\ufeff")
            if "\0" in line:
                raise InputError(f"{name}, line {number:,}: a NUL byte, so not UTF-8 text. Save it as UTF-8.")
            yield line
    except UnicodeDecodeError:
        raise InputError(f"{name}, line {number:,}: not valid UTF-8. Save the file as UTF-8.") from None


def _open(stack: ExitStack, path: Path, name: str, member: str | None, password: str | None) -> IO[bytes]:
    suffix = Path(name).suffix.lower()
    if suffix == ".zip":
        archive = stack.enter_context(zipfile.ZipFile(path))
        members = [entry for entry in archive.namelist() if not entry.endswith("/") and "__MACOSX/" not in entry]
        if member is None and len(members) != 1:
            raise InputError(f"{name} holds {len(members)} files; name one with `member`: {', '.join(members[:10])}")
        if member is not None and member not in members:
            raise InputError(f"{name}: {unknown('member', member, members)}")
        entry = archive.getinfo(member or members[0])
        if entry.flag_bits & 1 and not password:
            raise InputError(f"{name} is locked; give its `password`.")
        stream = stack.enter_context(archive.open(entry, pwd=password.encode() if password else None))
        return io.BufferedReader(cast(io.RawIOBase, stream), 2**20)
    if member is not None:
        raise InputError(f"{name} is not a .zip file, so it has no member {member!r}.")
    if suffix == ".gz":
        return cast(IO[bytes], stack.enter_context(gzip.GzipFile(path)))
    return stack.enter_context(lzma.LZMAFile(path) if suffix == ".xz" else path.open("rb"))
