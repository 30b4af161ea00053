"""The files that lie beside a case's record in a results folder. They are never published."""

import json
from dataclasses import dataclass
from pathlib import Path

from covocab.base.storage import write_atomically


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
            path.unlink(missing_ok=True)

    def report_progress(self, share: float, seconds: float) -> None:
        write_atomically(self.path / "progress.json", json.dumps([share, seconds]))

    @property
    def progress(self) -> tuple[float, float]:
        """The share of its updates that an unfinished case has made, and the seconds that they took."""
        path = self.path / "progress.json"
        share, seconds = json.loads(path.read_bytes()) if path.exists() else (0.0, 0.0)
        return share, seconds
