"""Check records against themselves and against each other, and merge them into the published ones."""

import math
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from covocab.errors import InputError
from covocab.metrics import block_scores
from covocab.records import BLOCKS, METRICS, Record
from covocab.store import AnyRecord, numbered_lines, parse_record, record_files, write_records
from covocab.transfer.records import TransferRecord, percent
from covocab.vocabulary.overlap import members
from covocab_leaderboard.studies import group, replication_order

FAR_APART = 0.05
"""Replications whose main score differs by more than this share are flagged. Seeds move bpc by about 1%."""

Placed = tuple[str, AnyRecord]


@dataclass
class Findings:
    """faults make the records invalid; flags ask for a look."""

    records: list[Placed] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)

    def valid(self) -> list[AnyRecord]:
        if self.faults:
            more = [f"and {len(self.faults) - 20} more"] if len(self.faults) > 20 else []
            raise InputError("\n".join(self.faults[:20] + more))
        return [record for _, record in self.records]


def load(paths: Sequence[Path]) -> Findings:
    """Read every record below the paths, and check each against itself."""
    findings = Findings()
    for file in {file.resolve(): file for path in paths for file in record_files(path)}.values():
        for place, line in numbered_lines(file):
            try:
                record = parse_record(place, line)
            except InputError as error:
                findings.faults.append(str(error))
                continue
            findings.faults += [f"{place}: {fault}" for fault in _inconsistencies(record)]
            findings.records.append((place, record))
    return findings


def check(paths: Sequence[Path]) -> Findings:
    """`load`, and then look for duplicates and for replications that lie far apart."""
    findings = load(paths)
    for copies in group(findings.records, lambda placed: (*_name(placed[1]), placed[1].id)).values():
        for same in group(copies, lambda placed: same_run(placed[1])).values():
            findings.faults += [f"{place}: a duplicate of {same[0][0]}" for place, _ in same[1:]]
        (low, best), *_, (high, worst) = sorted([*copies, copies[0]], key=lambda placed: _score(placed[1]))
        if _score(worst) > (1 + FAR_APART) * _score(best):
            findings.flags.append(f"{high}: the score {_score(worst):.3f} lies far from {_score(best):.3f} in {low}")
    return findings


def publish(source: Path, folder: Path) -> tuple[int, int]:
    """Add the records below `source` to one sorted file a suite. Returns how many were new, and how many were not."""
    from filelock import FileLock

    incoming = load([source])
    if not incoming.valid():
        raise InputError(f"{source} holds no records.")
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        published = check([folder])
        published.valid()
        known = {same_run(record): (place, record) for place, record in published.records}
        added = []
        for place, record in incoming.records:
            there, old = known.setdefault(same_run(record), (place, record))
            if old is record:
                added.append(record)
            elif old.blocks != record.blocks:
                raise InputError(
                    f"{place}: the same case on the same machine has other scores in {there}. Nothing was published; "
                    "if that record is wrong, remove it first."
                )
        for name, new in group(added, lambda record: re.sub(r"[^\w-]+", "_", record.suite).lower()[:100]).items():
            path = folder / f"{name}.jsonl"
            kept = load([path]).valid() if path.exists() else []
            write_records(path, sorted(kept + new, key=lambda r: (*_name(r), r.id, replication_order(r))))
    return len(added), len(incoming.records) - len(added)


def _score(record: AnyRecord) -> float:
    return record.scores.bpc if isinstance(record, Record) else record.score


def _name(record: AnyRecord) -> tuple[str, str, str]:
    if isinstance(record, TransferRecord):
        return record.suite, record.model, record.task
    return record.suite, record.variant, record.tokenizer.name


def same_run(record: AnyRecord) -> tuple[str, ...]:
    """Two records with this in common are the same run; with another machine they are replications."""
    machine = record.machine
    return (
        *_name(record),
        record.id,
        record.vocabulary.encoded if isinstance(record, Record) else "",
        machine.device,
        machine.precision,
        str(sorted(machine.versions.items())),
    )


def _inconsistencies(record: AnyRecord) -> Iterator[str]:
    if record.id != record.definition.id:
        yield f"the id is {record.id}, but its definition gives {record.definition.id}"
    if isinstance(record, Record):
        yield from _miscounted(record)
    elif any(right > min(given, gold) for right, given, gold in record.blocks):
        yield "the counts give no possible score"
    elif not math.isclose(record.score, percent(record.blocks), abs_tol=1e-9):
        yield f"{record.metric} is {record.score}, but its counts give {percent(record.blocks)}"


def _miscounted(record: Record) -> Iterator[str]:
    blocks = record.blocks
    if (
        not 2
        <= len(blocks.bleu)
        == len(blocks.chrf)
        == len(blocks.bpc)
        == min(BLOCKS, record.corpora["test"].pairs if "test" in record.corpora else 0)
    ):
        yield "the blocks of counts do not fit the size of the test set"
        return
    try:
        computed = block_scores(blocks) if all(characters for _, characters in blocks.bpc) else None
    except ValidationError:
        computed = None
    if computed is None:
        yield "the counts give no possible score"
        return
    for metric in METRICS:
        stated, found = getattr(record.scores, metric), getattr(computed, metric)
        if not math.isclose(stated, found, rel_tol=1e-9, abs_tol=1e-9):
            yield f"{metric} is {stated}, but its counts give {found}"
    if overlap := record.vocabulary.overlap:
        facts = record.vocabulary
        try:
            fits = len(members(overlap)) == (facts.source + 5) // 8 * 8
        except (ValueError, zlib.error):
            fits = False
        if not fits or overlap.tokens != facts.source + (facts.auxiliary or 0) - facts.merged:
            yield "the overlap does not fit the vocabularies' sizes"
