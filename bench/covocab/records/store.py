"""Records on disk: JSON Lines files, read strictly."""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from covocab.base.errors import InputError
from covocab.base.files import read_lines
from covocab.base.schema import explain
from covocab.base.storage import write_atomically
from covocab.records.common import FORMAT, Record
from covocab.records.experiment import ExperimentRecord
from covocab.records.transfer import TransferRecord
from covocab.records.upgrade import upgrade

MAX_RECORD_BYTES = 10**6
_WAY_OUT = "If it was a case's record, delete the file, and `covocab run` trains that case again."


@cache
def _adapter() -> TypeAdapter[Record]:
    return TypeAdapter(Annotated[ExperimentRecord | TransferRecord, Field(discriminator="kind")])


def schema() -> dict[str, Any]:
    """The JSON Schema of a record, which docs/record.schema.json publishes."""
    return _adapter().json_schema()


def record_files(path: Path) -> list[Path]:
    """The file itself, or every records file below a folder."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    return sorted(path.rglob("[!.]*.jsonl")) if path.is_dir() else [path]


def numbered_lines(file: Path) -> list[tuple[str, str]]:
    """Each line that is not blank, with the words that say where it is."""
    lines = [
        (f"{file}, line {number}", line) for number, line in enumerate(read_lines(file, limit=MAX_RECORD_BYTES), 1)
    ]
    if not (filled := [(place, line) for place, line in lines if line.strip()]):
        raise InputError(f"{file} is empty. {_WAY_OUT}")
    return filled


def parse_record(place: str, line: str) -> Record:
    try:
        content = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place}: not a valid record: Invalid JSON: {error}. {_WAY_OUT}") from None
    stated = content.get("format") if isinstance(content, dict) else None
    if isinstance(stated, int) and stated > FORMAT:
        raise InputError(
            f"{place}: the record has format {stated}, and this release reads up to {FORMAT}. Upgrade covocab."
        )
    try:
        return _adapter().validate_python(upgrade(content) if stated else content)
    except ValidationError as error:
        raise InputError(f"{place}: not a valid record: {explain(error)}") from None


def read_records(path: Path) -> list[Record]:
    """Every record in a file or below a folder. A broken one is an error, never passed over."""
    return [parse_record(place, line) for file in record_files(path) for place, line in numbered_lines(file)]


def dump_records(records: Iterable[Record]) -> str:
    """One line of ASCII a record, so that no token can look like a line break to any reader."""
    return "".join(json.dumps(record.model_dump(mode="json"), separators=(",", ":")) + "\n" for record in records)


def write_records(path: Path, records: Iterable[Record]) -> None:
    write_atomically(path, dump_records(records))
