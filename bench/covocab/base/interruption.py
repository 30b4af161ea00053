"""Let a signal, or the end of the command that started this worker, stop training between two updates."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGUSR2") if hasattr(signal, name)]
"""Ctrl-C, `kill` or `scancel`, and the warning that submitit has Slurm send before the time limit."""


class Stop:
    """leash: a lock that the starting command holds for as long as it wants the work to go on."""

    def __init__(self, leash: Path | None = None) -> None:
        self.signal: int | None = None
        self._leash, self._released = leash, False

    @property
    def requested(self) -> bool:
        if self._leash and not self._released:
            try:
                with FileLock(self._leash, timeout=0):
                    self._released = True
            except Timeout:
                pass
        return self._released or self.signal is not None

    @contextmanager
    def noting_signals(self) -> Iterator[None]:
        """Inside, a signal only requests the stop."""

        def note(number: int, frame: object) -> None:
            self.signal = self.signal or number

        numbers = SIGNALS if threading.current_thread() is threading.main_thread() else []
        before = {number: signal.signal(number, note) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
