"""MASSIVE: the same sentences in 52 locales, of which any two make a corpus."""

import json
import os
from collections.abc import Collection, Iterator
from pathlib import Path

from covocab.base.cache import cached
from covocab.base.errors import InputError
from covocab.base.storage import digest
from covocab.corpora.download import checksum, file_lines
from covocab.corpora.spec import File, catalog

_FIELDS = ("partition", "scenario", "utt")


def massive_pairs(locales: tuple[str, str], split: str, scenarios: Collection[str] | None) -> Iterator[tuple[str, str]]:
    """In the order of their ids, whatever the archive's."""
    source, target = (json.loads(fetch_locale(locale).read_bytes()) for locale in locales)
    for key, (partition, scenario, sentence) in target.items():
        if key in source and partition == split and (scenarios is None or scenario in scenarios):
            yield source[key][-1], sentence


def fetch_locale(locale: str) -> Path:
    """A file with the fields of each sentence, by its id. It is made from the makers' archive, or from a local copy."""
    entry = catalog()["massive"]

    def make(folder: Path) -> None:
        copy = os.environ.get("COVOCAB_MASSIVE")
        archive = File.model_validate(
            ({"path": copy} if copy else entry["archive"]) | {"member": f"1.1/data/{locale}.jsonl"}
        )
        sentences = _read(archive)
        if digest(sentences) != entry["locales"][locale] and checksum(archive) != entry["archive"]["sha256"]:
            raise InputError(f"{archive.full_name} does not have the text of MASSIVE 1.1. Check COVOCAB_MASSIVE.")
        (folder / "sentences").write_text(json.dumps(sentences))

    return cached("massive", entry["locales"][locale], make) / "sentences"


def _read(archive: File) -> dict[int, list[str]]:
    rows = (json.loads(line) for line in file_lines(archive) if line.strip())
    try:
        return dict(sorted((int(row["id"]), [" ".join(row[field].split()) for field in _FIELDS]) for row in rows))
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{archive.full_name} is not in MASSIVE's format.") from None
