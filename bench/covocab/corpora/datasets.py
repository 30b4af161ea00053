"""Sentence pairs from Hugging Face data sets. The two columns are copied into the cache, so one download is enough."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from covocab.base.cache import cached
from covocab.base.errors import InputError, unknown
from covocab.base.storage import file_hash
from covocab.corpora.spec import Corpus


def origin(name: str, revision: str | None) -> object:
    """What pins a data set or a model: its revision on the hub, or else the content of the folder `name`."""
    if revision:
        return name, revision
    files = {path.relative_to(name).as_posix(): path for path in Path(name).rglob("*") if path.is_file()}
    return {inner: file_hash(path) for inner, path in files.items() if "/." not in f"/{inner}"}


def identity(corpus: Corpus) -> object:
    assert corpus.dataset
    return origin(corpus.dataset, corpus.revision), corpus.config, corpus.split, corpus.columns, corpus.languages


def fetch_dataset(corpus: Corpus) -> Path:
    """A file with one pair a line, as a JSON list."""

    def make(folder: Path) -> None:
        with (folder / "pairs").open("w", encoding="ascii") as stream:
            stream.writelines(json.dumps(_pair(corpus, row)) + "\n" for row in _rows(corpus))

    return cached("datasets", identity(corpus), make) / "pairs"


def dataset_pairs(corpus: Corpus) -> Iterator[tuple[str, str]]:
    with fetch_dataset(corpus).open(encoding="ascii") as stream:
        yield from map(json.loads, stream)


@contextmanager
def open_dataset(name: str, config: str | None, revision: str | None, split: str | None = None) -> Iterator[Any]:
    """Streams one split, or all of them by name."""
    import datasets

    try:
        yield datasets.load_dataset(name, config, split=split, revision=revision, streaming=True)
    except InputError:
        raise
    except Exception as error:  # from the hub, Arrow or pandas, with no base class in common
        raise InputError(f"the data set {name} cannot be read: {' '.join(str(error).split())[:300]}") from None


def _rows(corpus: Corpus) -> Iterator[dict[str, Any]]:
    assert corpus.dataset
    with open_dataset(corpus.dataset, corpus.config, corpus.revision, corpus.split) as rows:
        yield from rows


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
