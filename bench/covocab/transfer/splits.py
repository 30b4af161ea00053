"""A language's labelled sentences in their splits, read once and kept in the cache."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from itertools import islice
from pathlib import Path

from covocab.base.cache import cached
from covocab.base.errors import InputError
from covocab.base.storage import digest, sha256
from covocab.corpora.datasets import origin
from covocab.corpora.download import file_identity
from covocab.transfer.reading import read_dataset, read_file, read_unlabelled
from covocab.transfer.sentences import MAX_SENTENCES, Sentence
from covocab.transfer.suite import SPLITS, Data, Task

MAX_LABELS = 1000


@dataclass(frozen=True)
class Split:
    path: Path
    fingerprint: str

    @cached_property
    def sentences(self) -> list[Sentence]:
        return [Sentence(*sentence) for sentence in json.loads(self.path.read_bytes())]

    @cached_property
    def labels(self) -> list[str]:
        """One for each unit of each sentence."""
        return [label for sentence in self.sentences for label in sentence.labels]


def load_splits(task: Task, language: str) -> dict[str, Split]:
    """The splits that are not empty."""
    data, task = task.languages[language], task.for_language(language)
    settings = task.model_dump(include={"type", "document", "text", "label", "id", "quoted"})
    files = [(role, *file_identity(file)) for role, file in data if file in data.files()]
    key = settings, files, data.dataset and origin(data.dataset, data.revision), data.config

    def make(folder: Path) -> None:
        for name, sentences in _read(task, data).items():
            (folder / name).write_text(json.dumps(sentences))
        (folder / "facts").write_text(json.dumps({path.name: sha256(path)[:24] for path in folder.iterdir()}))

    folder = cached("tasks", key, make)
    return {name: Split(folder / name, hashed) for name, hashed in json.loads((folder / "facts").read_bytes()).items()}


def split_of(key: str) -> str:
    """70% train, 10% valid and 20% test, by the id alone: so the cut is the same in every language."""
    draw = int(digest(key), 16) % 10
    return "train" if draw < 7 else "valid" if draw == 7 else "test"


def _read(task: Task, data: Data) -> dict[str, list[Sentence]]:
    name = data.dataset or " and ".join(file.name for file in data.files()[:3])
    found: Iterable[tuple[str, Sentence]]
    if data.dataset:
        found = read_dataset(data, task)
    elif data.all:
        found = (("", sentence) for sentence in read_file(data.all, task))
    else:
        found = ((role, one) for role in SPLITS if (file := getattr(data, role)) for one in read_file(file, task))
    pairs = list(islice(found, MAX_SENTENCES + 1))
    if not 0 < len(pairs) <= MAX_SENTENCES:
        raise InputError(f"{name}: past the limit of {MAX_SENTENCES:,} sentences." if pairs else f"{name} is empty.")
    roles, sentences = [role for role, _ in pairs], [sentence for _, sentence in pairs]
    if len({label for sentence in sentences for label in sentence.labels}) > MAX_LABELS:
        raise InputError(f"{name}: past the limit of {MAX_LABELS:,} labels. Is `label` the right column?")
    if data.ids_from:
        sentences = _with_ids(sentences, list(read_unlabelled(data.ids_from, task)), name)
    if len({sentence.id is None for sentence in sentences}) > 1:
        raise InputError(f"{name}: some sentences have an id and some have none.")
    splits: dict[str, list[Sentence]] = {}
    for role, sentence in zip(roles, sentences, strict=True):
        place = f"{role} {len(splits.get(role, ()))}" if role else str(sum(map(len, splits.values())))
        key = sentence.id[: task.document] if sentence.id else place
        splits.setdefault(role or split_of(key), []).append(sentence._replace(id=sentence.id or place))
    for members in splits.values() if task.parallel else ():
        repeated, copies = Counter(sentence.id for sentence in members).most_common(1)[0]
        if copies > 1:
            raise InputError(f"{name}: {copies} sentences have the id {repeated!r}.")
    return splits


def _with_ids(sentences: list[Sentence], others: list[Sentence], name: str) -> list[Sentence]:
    """Give each sentence the id of the other file's sentence with the same text, or with nearly the same."""
    ids: dict[str, list[str | None]] = {}
    for other in others:
        ids.setdefault("".join(other.units), []).append(other.id)
    texts = ["".join(sentence.units) for sentence in sentences]
    spare, result = ids.keys() - set(texts), []
    for sentence, text in zip(sentences, texts, strict=True):
        match = text if text in ids else next(iter(get_close_matches(text, sorted(spare)[:1000], 1, 0.8)), "")
        if not ids.get(match):
            raise InputError(f"{name}: `ids_from` has no sentence like {' '.join(sentence.units)[:80]!r}.")
        result.append(sentence._replace(id=ids[match].pop(0)))
    return result
