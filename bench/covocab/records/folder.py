"""The files that lie beside a case's record in a results folder. They are never published."""

import json
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from covocab.base.storage import when_free, write_atomically


@dataclass(frozen=True)
class CaseFolder:
    results: Path
    case_id: str

    @property
    def path(self) -> Path:
        return self.results / "cases" / self.case_id

    @property
    def log(self) -> Path:
        """Why the case failed. Its first line is the cause."""
        return self.path / "failure.log"

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.pt"

    @property
    def superseded(self) -> Path:
        """Its record, once the same case has run on corrected files or edited code. Reports pass over it here."""
        return self.path / "superseded.json"

    @property
    def weights(self) -> Path:
        return self.path / "model.safetensors"

    @property
    def translations(self) -> Path:
        return self.path / "translations.txt"

    @property
    def sentences(self) -> Path:
        """The scores of each test sentence."""
        return self.path / "sentences.json"

    def tidy(self) -> None:
        """Remove what only an unfinished run needs, and the half-written files of runs that were killed."""
        for path in (*self.path.glob(".*.draft"), self.log, self.checkpoint):
            when_free(partial(path.unlink, missing_ok=True))

    def report_progress(self, share: float, seconds: float) -> None:
        with suppress(PermissionError):  # on Windows a reader may hold it open, and no case should fail for that
            write_atomically(self.path / "progress.json", json.dumps([share, seconds]))

    @property
    def progress(self) -> tuple[float, float]:
        """The share of its updates that an unfinished case has made, and the seconds that they took."""
        try:
            share, seconds = json.loads((self.path / "progress.json").read_bytes())
        except (OSError, ValueError):  # not yet written, being replaced, or damaged; it is only ever shown
            return 0.0, 0.0
        return share, seconds
