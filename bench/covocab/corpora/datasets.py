"""Sentence pairs from Hugging Face data sets. The two columns are copied into the cache, so one download is enough."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from covocab.corpora.spec import Corpus
from covocab.errors import InputError, unknown
from covocab.storage import cached, sha256


def identity(corpus: Corpus) -> object:
    """All that decides the pairs: a hub's revision, or the content of a local folder."""
    assert corpus.dataset
    origin: object = corpus.dataset, corpus.revision
    if not corpus.revision:
        files = sorted(path for path in Path(corpus.dataset).rglob("*") if path.is_file())
        named = {path.relative_to(corpus.dataset).as_posix(): path for path in files}
        origin = {name: sha256(path) for name, path in named.items() if "/." not in f"/{name}"}
    return origin, corpus.config, corpus.split, corpus.columns, corpus.languages


def fetch_dataset(corpus: Corpus) -> Path:
    """A file with one pair a line, as a JSON list."""

    def make(folder: Path) -> None:
        with (folder / "pairs").open("w", encoding="ascii") as stream:
            stream.writelines(json.dumps(_pair(corpus, row)) + "\n" for row in _rows(corpus))

    return cached("datasets", identity(corpus), make) / "pairs"


def dataset_pairs(corpus: Corpus) -> Iterator[tuple[str, str]]:
    with fetch_dataset(corpus).open(encoding="ascii") as stream:
        yield from map(json.loads, stream)


def _rows(corpus: Corpus) -> Iterator[dict[str, Any]]:
    import datasets

    try:
        yield from datasets.load_dataset(
            corpus.dataset, corpus.config, split=corpus.split, revision=corpus.revision, streaming=True
        )
    except Exception as error:  # from the hub, Arrow or pandas, with no base class in common
        cause = " ".join(str(error).split())[:300]
        raise InputError(f"the data set {corpus.dataset} cannot be read: {cause}") from None


def _pair(corpus: Corpus, row: dict[str, Any]) -> list[str]:
    """Columns by name, or else the languages' entries in the column `translation`."""
    nested = row.get("translation")
    cells = row | nested if isinstance(nested, dict) else row
    pair = []
    for column in map(str, corpus.columns or corpus.languages or ()):
        if column not in cells:
            raise InputError(f"{corpus.dataset}: {unknown('column', column, cells)}")
        if not isinstance(cells[column], str | int | float | None):
            raise InputError(f"{corpus.dataset}: the column {column!r} holds no plain text.")
        pair.append("" if cells[column] is None else str(cells[column]).replace("\n", " ").strip())
    return pair
