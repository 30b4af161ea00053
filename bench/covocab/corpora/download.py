"""Find a corpus file on disk, downloading it first where need be."""

import sys
from pathlib import Path

from covocab.corpora.spec import File
from covocab.errors import InputError
from covocab.storage import cache_folder, sha256
from covocab.textfiles import check_file


def location(file: File) -> Path:
    """Where the file lies, or will lie once it is downloaded."""
    return file.path or cache_folder() / "downloads" / str(file.sha256)


def checksum(file: File) -> str:
    """The file's SHA-256, with no download. A local file is checked against its pin."""
    if file.path is None:
        return str(file.sha256)
    check_file(file.path)
    found = sha256(file.path)
    if file.sha256 not in (None, found):
        raise InputError(f"{file.name} has the checksum {found}, but the suite pins sha256 {file.sha256}.")
    return found


def fetch(file: File) -> Path:
    """The path of the whole, verified file."""
    path = location(file)
    if file.url is None or (path.is_file() and sha256(path) == file.sha256):
        return path
    import pooch

    pooch.get_logger().setLevel("WARNING")
    print(f"Downloading {file.name}", file=sys.stderr)
    try:
        pooch.retrieve(file.url, file.sha256, path.name, path.parent, progressbar=sys.stderr.isatty())
    except OSError as error:
        response = getattr(error, "response", None)
        cause = type(error).__name__ if response is None else f"HTTP {response.status_code}"
        raise InputError(f"{file.name} could not be downloaded ({cause}). With no network, put it at {path}") from None
    except ValueError:
        raise InputError(f"{file.name} does not have the pinned checksum, sha256 {file.sha256}.") from None
    return path
