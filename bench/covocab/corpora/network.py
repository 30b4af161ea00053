"""Bring a file over a poor network. huggingface_hub's client serves any address, and waits and resumes."""

import io
import logging
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
BUSY = (500, 502, 503, 504)
"""The HTTP statuses of a server that may answer if it is asked again."""
PAUSES = (1, 2, 4)
"""Seconds between tries, where the server names no time itself."""


def patiently(ask: Callable[[], T], statuses: Collection[int] = BUSY) -> T:
    """Ask again after each of these HTTP statuses, as late as the server's Retry-After wants."""
    from huggingface_hub.errors import HfHubHTTPError
    from urllib3 import Retry
    from urllib3.exceptions import InvalidHeader

    for pause in PAUSES:
        try:
            return ask()
        except HfHubHTTPError as error:
            if error.response.status_code not in statuses:
                raise
            try:
                time.sleep(Retry().parse_retry_after(error.response.headers.get("Retry-After", "0")) or pause)
            except InvalidHeader:
                time.sleep(pause)
    return ask()


def is_disk_error(error: BaseException) -> bool:
    """The HTTP library's errors share no base class with the hub's, so callers catch all and let these through."""
    return isinstance(error, OSError) and error.errno is not None


def cause_of(error: BaseException) -> str:
    """Why a request failed, in words that never hold its address."""
    if status := http_status(error):
        return f"HTTP {status}"
    name = type(error.__cause__ if isinstance(error, FileNotFoundError) and error.__cause__ else error).__name__
    return "HF_HUB_OFFLINE is set" if name == "OfflineModeIsEnabled" else name


def http_status(error: BaseException) -> int | None:
    """The status with which a server refused, or None where none answered."""
    for one in (error, error.__cause__):
        if (response := getattr(one, "response", None)) is not None:
            return int(response.status_code)
    return None


class _Part(io.BufferedWriter):
    """The library empties the file when a server cannot resume, and would start again for as long as any bytes come."""

    def __init__(self, path: Path) -> None:
        super().__init__(io.FileIO(path, "ab"))
        self.restarts = 0

    def truncate(self, size: int | None = None) -> int:
        self.restarts += 1
        if self.restarts > len(PAUSES):
            raise ConnectionResetError
        return super().truncate(size)


def continue_download(address: str, name: str, part: Path) -> None:
    """Add to `part` all that it lacks of the file at `address`. name: what messages call it, without secrets."""
    from huggingface_hub import constants
    from huggingface_hub.file_download import http_get

    settings: Any = constants
    settings.DOWNLOAD_CHUNK_SIZE = None  # write bytes as they come; by default a cut loses up to 10 MB
    headers = {"Accept-Encoding": "identity"}  # a range counts the bytes that are sent
    with _Part(part) as stream, _logged_as(address, name):
        patiently(
            lambda: http_get(address, stream, resume_size=stream.tell(), headers=headers, displayed_filename=name)
        )


@contextmanager
def _logged_as(address: str, name: str) -> Iterator[None]:
    """The library says why it waits, and would show the address with its password or token."""

    def reword(record: logging.LogRecord) -> bool:
        record.msg, record.args = record.getMessage().replace(address, name), None
        return True

    handlers = list(logging.getLogger("huggingface_hub").handlers)
    for handler in handlers:
        handler.addFilter(reword)
    try:
        yield
    finally:
        for handler in handlers:
            handler.removeFilter(reword)
