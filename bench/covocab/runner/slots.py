"""A results folder: where each case's record and files lie, and how far each case has got."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from covocab.base.errors import InputError
from covocab.records.common import Record
from covocab.records.folder import CaseFolder
from covocab.records.store import read_records, write_records
from covocab.runner.kinds import Case, find_kind

Status = Literal["done", "running", "failed", "missing"]


@dataclass(frozen=True)
class Slot:
    """One case in one results folder. The record is SUITE/NAME-ID.jsonl, and its files lie in cases/ID."""

    results: Path
    case: Case

    @cached_property
    def record_path(self) -> Path:
        return self.results / self.case.suite_name / f"{self.case.name}-{self.case.id}.jsonl"

    @cached_property
    def folder(self) -> CaseFolder:
        return CaseFolder(self.results, self.case.id)

    @property
    def failure(self) -> str:
        """The cause, which is the log's first line."""
        return self.folder.log.read_text(encoding="utf-8").partition("\n")[0]

    def _found(self) -> Path | None:
        if self.record_path.exists():
            return self.record_path
        if self.folder.path.exists():
            elsewhere = sorted(self.results.glob(f"*/*-{self.case.id}.jsonl"))
            return next(filter(Path.exists, [*elsewhere, self.folder.superseded]), None)
        earlier = _records_at_first(self.results.absolute()).get(self.case.id)
        return earlier if earlier and earlier.exists() else None

    def record(self, copy: bool = True) -> Record | None:
        """The case's record under this suite's name. One that another suite made is copied."""
        if not (found := self._found()):
            return None
        stored = read_records(found)[0]
        record = stored.model_copy(update=self.case.labels())
        if copy and (found != self.record_path or record != stored):
            self.save(record)
        return record

    def renew(self) -> bool:
        """Bring the record up to date with what a user's code gives now. False if there is no record."""
        if not (record := self.record()):
            return False
        if (renewed := find_kind(self.case.kind).renew(self.case, record)) != record:
            self.save(renewed)
        return True

    def save(self, record: Record) -> None:
        """Store the record, and set aside any that the same case left before its files or code were changed."""
        write_records(self.record_path, [record])
        for path in self.record_path.parent.glob(f"{glob.escape(self.case.name)}-{'?' * len(record.id)}.jsonl"):
            with suppress(InputError, FileNotFoundError):  # a damaged one is for `report` to name
                earlier = read_records(path)[0]
                if earlier.id != record.id and earlier.settings() == record.settings():
                    aside = CaseFolder(self.results, earlier.id).superseded
                    aside.parent.mkdir(parents=True, exist_ok=True)
                    path.replace(aside)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other processes from training the case, or raise Timeout. A holder's death frees the lock."""
        self.folder.path.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder.path / "lock", timeout=0):
            yield

    @property
    def status(self) -> Status:
        if self._found():
            return "done"
        if not self.folder.path.exists():
            return "missing"
        try:
            with self.claimed():
                pass
        except Timeout:
            return "running"
        except OSError:  # in a folder that we may only read, nobody can tell
            pass
        return "failed" if self.folder.log.exists() else "missing"


@cache
def _records_at_first(results: Path) -> dict[str, Path]:
    """By id. One listing serves all cases, since a case that is trained after it has a folder to show for it."""
    return {path.stem.rpartition("-")[2]: path for path in sorted(results.glob("*/*.jsonl"), reverse=True)}
