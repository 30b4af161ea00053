"""Lines of UTF-8 text from plain files, compressed ones and archives. A file's name tells which it is."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Any, cast

from covocab.base.errors import InputError, first_line, unknown

MAX_LINE_BYTES = 20_000
MAX_FILE_BYTES = 64 * 10**9
MAX_SETTINGS_BYTES = 10**6

_COMPRESSED: dict[str, Callable[[IO[bytes]], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_TAR = (".tar", ".tgz", ".tbz2", ".txz", *(f".tar{suffix}" for suffix in _COMPRESSED))
_NOT_TEXT = {
    (".zst", ".7z", ".rar", ".lz4", ".zip", *_TAR): "is packed in a way that cannot be read here. Unpack it first.",
    (".xlsx", ".xls", ".ods", ".numbers"): "is a workbook. Save its sheet as CSV in UTF-8.",
    (".docx", ".doc", ".odt", ".pdf", ".rtf"): "is a document. Save it as plain text in UTF-8.",
    (".parquet", ".arrow"): "is not text. Export it as JSON Lines or, in a suite, give its folder as `dataset`.",
    (".pkl", ".pickle", ".feather"): "is not text. Export it as JSON Lines.",
}
_DAMAGE = (OSError, EOFError, RuntimeError, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, zlib.error)


class LongLine(InputError):
    """A line is past the limit. A reader that knows the format may know why."""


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
    member, password: for an archive. limit: the most bytes in a line.
    """
    name = name or str(path)
    with open_bytes(path, name, member, password) as stream:
        yield from stream_lines(stream, f"{name}/{member}" if member else name, limit)


def stream_lines(stream: IO[bytes], name: str, limit: int = MAX_LINE_BYTES) -> Iterator[str]:
    """As `read_lines`, from an open stream."""
    number = 0
    try:
        for number, raw in enumerate(iter(partial(stream.readline, limit + 2), b""), 1):
            if b"\0" in raw:
                raise _not_text(name, number)
            if number == 1 and not raw.endswith(b"\n") and b"\r" in raw.rstrip():
                raise InputError(f"{name}: its lines end in CR alone, as on old Macs. Save it with LF or CRLF.")
            raw = raw.removesuffix(b"\n").removesuffix(b"\r")
            if len(raw) > limit:
                raise LongLine(f"{name}, line {number:,}: longer than the limit of {limit:,} bytes.")
            yield raw.decode("utf-8").removeprefix("\ufeff")
    except UnicodeDecodeError:
        raise _not_text(name, number) from None


def _not_text(name: str, number: int) -> InputError:
    packed = " If it is compressed, its name must end in .gz, .bz2, .xz or .zip." if number == 1 else ""
    return InputError(f"{name}, line {number:,}: not valid UTF-8 text. Save the file as UTF-8.{packed}")


def format_of(name: str, known: Collection[str]) -> str | None:
    """The last of the name's suffixes that is `known`: `.csv` for `a.conll.CSV.gz`."""
    return next((suffix for suffix in map(str.lower, reversed(PurePath(name).suffixes)) if suffix in known), None)


@contextmanager
def open_bytes(path: Path, name: str, member: str | None = None, password: str | None = None) -> Iterator[IO[bytes]]:
    """A file's content, or that of an archive's member, uncompressed. The arguments are those of `read_lines`."""
    check_file(path)
    try:
        with ExitStack() as stack:
            if name.lower().endswith(".zip"):
                inner, stream = _from_zip(stack.enter_context(zipfile.ZipFile(path)), name, member, password)
            elif name.lower().endswith(_TAR):
                inner, stream = _from_tar(stack.enter_context(tarfile.open(path)), name, member)
            elif member is None:
                inner, stream = name, path.open("rb")
            else:
                raise InputError(f"{name} is not a zip or tar archive, so it has no member {member!r}.")
            stack.enter_context(stream)
            for suffixes, advice in _NOT_TEXT.items():
                if inner.lower().endswith(suffixes):
                    raise InputError(f"{inner} {advice}")
            uncompress = _COMPRESSED.get(PurePath(inner).suffix.lower())
            yield stack.enter_context(uncompress(stream)) if uncompress else stream
    except _DAMAGE as error:
        raise InputError(f"{name} cannot be read: {first_line(error).rstrip(':')}") from None


def _from_zip(archive: zipfile.ZipFile, name: str, member: str | None, password: str | None) -> tuple[str, IO[bytes]]:
    entry = archive.getinfo(_one_member(archive.namelist(), name, member))
    if entry.flag_bits & 1 and not password:
        raise InputError(f"{name} is locked; give its `password`.")
    stream = archive.open(entry, pwd=password.encode() if password else None)
    return f"{name}/{entry.filename}", io.BufferedReader(cast(io.RawIOBase, stream), 2**20)


def _from_tar(archive: tarfile.TarFile, name: str, member: str | None) -> tuple[str, IO[bytes]]:
    """A tar archive has no index, so it is read only as far as the member."""
    entries, member = {}, member and member.removeprefix("./")
    for entry in filter(tarfile.TarInfo.isfile, archive):
        entries[entry.name.removeprefix("./")] = entry
        if member in entries:
            break
    chosen = _one_member(list(entries), name, member)
    return f"{name}/{chosen}", cast(IO[bytes], archive.extractfile(entries[chosen]))


def _one_member(entries: Sequence[str], name: str, member: str | None) -> str:
    """macOS adds a `._` file for each real one."""
    members = [entry for entry in entries if not entry.endswith("/") and not PurePath(entry).name.startswith("._")]
    members = [entry for entry in members if PurePath(entry).name != ".DS_Store"]
    if member is None and len(members) != 1:
        raise InputError(f"{name} holds {len(members)} files; name one with `member`: {', '.join(members[:10])}")
    if member is not None and member not in members:
        raise InputError(f"{name}: {unknown('member', member, members)[:1000]}")
    return member or members[0]
