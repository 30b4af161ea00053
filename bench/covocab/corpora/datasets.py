"""Sentence pairs from Hugging Face data sets. The two columns are copied into the cache, so one download is enough."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from covocab.base.cache import cached
from covocab.base.errors import InputError, unknown
from covocab.base.files import read_lines
from covocab.base.languages import spelling_among
from covocab.base.storage import file_hash
from covocab.base.tables import flattened, read_table, unknown_column
from covocab.corpora.hub import commit_of
from covocab.corpora.spec import Corpus

Rows = Iterator[dict[str, Any]]


def origin(name: str, revision: str | None) -> object:
    """What pins a data set or a model: its commit on the hub, or else the content of the folder `name`."""
    if revision:
        return name, commit_of(name, revision, "dataset")  # a model's revision is a commit already
    files = {path.relative_to(name).as_posix(): path for path in Path(name).rglob("*") if path.is_file()}
    return {inner: file_hash(path) for inner, path in files.items() if "/." not in f"/{inner}"}


def identity(corpus: Corpus) -> object:
    assert corpus.dataset
    columns = corpus.columns or corpus.languages
    return origin(corpus.dataset, corpus.revision), corpus.config, corpus.split, columns, corpus.quoted


def fetch_dataset(corpus: Corpus) -> Path:
    """A file with one pair a line, as a JSON list."""

    def make(folder: Path) -> None:
        with (folder / "pairs").open("w", encoding="ascii") as stream:
            stream.writelines(json.dumps(pair) + "\n" for pair in _pairs(corpus))

    return cached("datasets", identity(corpus), make) / "pairs"


def dataset_pairs(corpus: Corpus) -> Iterator[tuple[str, str]]:
    with fetch_dataset(corpus).open(encoding="ascii") as stream:
        yield from map(json.loads, stream)


@contextmanager
def open_dataset(
    name: str, config: str | None, revision: str | None, columns: Sequence[str], quoted: bool | None
) -> Iterator[dict[str, Rows]]:
    """The rows of each split, read only when they are asked for. Labels that are stored as numbers get their names.

    columns, quoted: for a folder of CSV or TSV files. Those are read as any other table is, since `datasets`
    would take the word "null" for a gap and "007" for 7.
    """
    import datasets

    revision = revision and commit_of(name, revision, "dataset")  # so that all splits come from one commit
    try:
        if not revision and any(Path(name, marker).is_file() for marker in ("state.json", "dataset_dict.json")):
            saved = datasets.load_from_disk(name)
            splits = saved if isinstance(saved, dict) else {"train": saved}
        else:
            builder = datasets.load_dataset_builder(name, config, revision=revision)
            if builder.name == "csv" and not revision:
                files = builder.config.data_files
                yield {str(split): _table_rows(paths, columns, quoted) for split, paths in files.items()}
                return
            if builder.name == "csv":
                builder.config.keep_default_na = False
            splits = builder.as_streaming_dataset()
        yield {str(split): _with_label_names(rows) for split, rows in splits.items()}
    except InputError:
        raise
    except Exception as error:  # from the hub, Arrow or pandas, with no base class in common
        raise InputError(f"the data set {name} cannot be read: {' '.join(str(error).split())[:300]}") from None


def _table_rows(paths: Sequence[str], columns: Sequence[str], quoted: bool | None) -> Rows:
    for path in paths:
        for row in read_table(read_lines(Path(path)), path, columns, quoted=quoted):
            yield {str(column): cell for column, cell in row.cells.items()}


def _with_label_names(rows: Any) -> Rows:
    features = {column: getattr(feature, "feature", feature) for column, feature in (rows.features or {}).items()}
    names = {column: dict(enumerate(one.names)) for column, one in features.items() if hasattr(one, "names")}
    for row in rows:
        for column, named in names.items():
            label = row[column]
            row[column] = list(map(named.get, label)) if isinstance(label, list) else named.get(label)
        yield row


def _pairs(corpus: Corpus) -> Iterator[list[str]]:
    assert corpus.dataset
    columns = [str(column) for column in corpus.columns or corpus.languages or ()]
    with open_dataset(corpus.dataset, corpus.config, corpus.revision, columns, corpus.quoted) as splits:
        if corpus.split not in splits:
            raise InputError(f"the data set {corpus.dataset} cannot be read: {unknown('split', corpus.split, splits)}")
        for row in map(flattened, splits[corpus.split]):
            yield [_sentence(corpus.dataset, row, column) for column in columns]


def _sentence(name: str, row: dict[str, Any], column: str) -> str:
    if (spelt := spelling_among(column, row)) is None:
        raise unknown_column(name, column, row)
    if not isinstance(cell := row[spelt], str | int | float | None):
        raise InputError(f"{name}: the column {column!r} holds no plain text.")
    return "" if cell is None else str(cell).replace("\r\n", " ").replace("\n", " ").strip()
