"""Check records against themselves and against each other, and merge them into the published ones."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from covocab.base.errors import InputError
from covocab.base.storage import bundled
from covocab.records.common import Record
from covocab.records.consistency import disagreements
from covocab.records.store import numbered_lines, parse_record, record_files, write_records
from covocab_leaderboard.grouping import group, replication_order

FAR_APART = 0.05
"""Replications whose main score differs by more than this share are flagged. Seeds move bpc by about 1%."""

_ID = re.compile(r'"id":\s*"(\w+)"')

Placed = tuple[str, Record]


@dataclass
class Findings:
    """faults make the records invalid; flags ask for a look. parsed: the record of each line that was read."""

    records: list[Placed] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    parsed: dict[str, Record] = field(default_factory=dict)

    def valid(self) -> list[Record]:
        if self.faults:
            more = [f"and {len(self.faults) - 20} more"] if len(self.faults) > 20 else []
            raise InputError("\n".join(self.faults[:20] + more))
        return [record for _, record in self.records]


def load(paths: Sequence[Path]) -> Findings:
    """Read every record below the paths, and check each against itself and against those with the same test set."""
    findings, sound = Findings(), []
    for file in {file.resolve(): file for path in paths for file in record_files(path)}.values():
        for place, line in numbered_lines(file):
            try:
                record = findings.parsed[line] = parse_record(place, line)
            except InputError as error:
                findings.faults.append(str(error))
                continue
            faults = [f"{place}: {fault}" for fault in record.faults()]
            findings.faults += faults
            findings.records.append((place, record))
            sound += [] if faults else [(place, record)]
    findings.faults += disagreements(sound)
    return findings


def check(paths: Sequence[Path]) -> Findings:
    """`load`, and then look for duplicates and for replications that lie far apart."""
    findings = load(paths)
    for copies in group(findings.records, lambda placed: (*placed[1].names, placed[1].id)).values():
        for same in group(copies, lambda placed: placed[1].run).values():
            findings.faults += [f"{place}: a duplicate of {same[0][0]}" for place, _ in same[1:]]
        (low, best), *_, (high, worst) = sorted([*copies, copies[0]], key=lambda placed: _score(placed[1]))
        if _score(worst) > (1 + FAR_APART) * _score(best):
            findings.flags.append(f"{high}: the score {_score(worst):.3f} lies far from {_score(best):.3f} in {low}")
    return findings


def publish(source: Path, folder: Path) -> tuple[int, int]:
    """Add the records below `source` to one sorted file a suite. Returns how many were new, and how many were not.

    A published record takes over the metrics that were added to its copy since, and then counts as new.
    """
    from filelock import FileLock

    incoming = load([source])
    if not incoming.valid():
        raise InputError(f"{source} holds no records.")
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        published = check([folder])
        published.valid()
        Findings(faults=list(disagreements(published.records + incoming.records))).valid()
        known = {record.run: (place, record) for place, record in published.records}
        added = {}
        for place, record in incoming.records:
            there, old = known.setdefault(record.run, (place, record))
            if (extended := old.merged(record)) is None:
                raise InputError(
                    f"{place}: the same case on the same machine has other scores in {there}. Nothing was published; "
                    "if that record is wrong, remove it first."
                )
            if old is record or extended != old:
                known[record.run] = there, extended
                added[record.run] = extended.public()
        files = group(added.values(), lambda record: re.sub(r"[^\w@-]+", "_", record.suite).lower()[:100])
        for name, new in files.items():
            path = folder / f"{name}.jsonl"
            kept = [old for old in (load([path]).valid() if path.exists() else []) if old.run not in added]
            write_records(path, sorted(kept + new, key=lambda r: (*r.names, r.id, replication_order(r))))
    return len(added), len(incoming.records) - len(added)


def _score(record: Record) -> float:
    return next(iter(record.test_scores.values()))


def published_folders() -> list[Path]:
    return [bundled("leaderboard/records"), Path("leaderboard/records")]


def gather(folders: Sequence[Path]) -> tuple[list[Record], list[Record]]:
    """The user's records in the folders, and all the published ones."""
    theirs, mine = load(_published_files()), load(folders)
    published = list({record.run: record.public() for record in theirs.valid()}.values())
    known = set(map(_fingerprint, published))
    own = {key: record for record in mine.valid() if (key := _fingerprint(record)) not in known}
    Findings(faults=list(disagreements(theirs.records + mine.records))).valid()
    return list(own.values()), published


def by_origin(
    records: Sequence[Record], parsed: Mapping[str, Record] | None = None
) -> tuple[list[Record], list[Record]]:
    """The user's and the published among these records. A copy of a published record is published, wherever it lies.

    parsed: lines that need not be parsed again.
    """
    ids, parsed = {record.id for record in records}, parsed or {}
    lines = (placed for file in _published_files() for placed in numbered_lines(file))
    namesakes = ((place, line) for place, line in lines if ids.intersection(_ID.findall(line)))
    known = {_fingerprint(parsed.get(line) or parse_record(place, line)) for place, line in namesakes}
    sides = group(records, lambda record: _fingerprint(record) in known)
    return sides.get(False, []), sides.get(True, [])


def _published_files() -> list[Path]:
    folders = {path.resolve(): path for path in published_folders() if path.is_dir()}
    return [file for folder in folders.values() for file in record_files(folder)]


def _fingerprint(record: Record) -> object:
    """Tells a copy of a record from a rerun, even one on the same machine with the same scores."""
    return record.run, record.date, record.duration, tuple(record.test_scores.values())
