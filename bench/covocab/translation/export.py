"""Write cases as files from which another trainer can train. No file that is there is ever changed."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import get_args

import numpy as np

from covocab import __version__
from covocab.base.errors import InputError
from covocab.base.ragged import Ints, Ragged
from covocab.base.storage import digest, write_atomically
from covocab.corpora.selection import Text
from covocab.experiment.cases import Case
from covocab.experiment.cutting import Cutting
from covocab.experiment.texts import Role
from covocab.translation.encoding import Encoded, encode
from covocab.translation.exported import ExportedCase, source_words, target_words
from covocab.translation.trainers import marian_settings, transformers_settings

MARK = ".covocab-export"
_CHUNK = 10_000

Content = tuple[str, Callable[[], Iterable[str]]]
"""A file's hash, which is had without making it, and what makes its text."""


def check_destination(out: Path) -> None:
    if out.exists() and not (out / MARK).exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} holds files that covocab did not export. Choose a new or empty folder with --out.")


def restricted(cases: Sequence[Case]) -> list[str]:
    """The corpora whose entries forbid showing their text."""
    corpora = (corpus for case in cases for part in case.parts for corpus in part.corpus.walk())
    return list(dict.fromkeys(corpus.name for corpus in corpora if corpus.show_text is False))


def export_cases(cases: Sequence[Case], out: Path) -> list[Path]:
    """One folder a case. Files with equal content, as the seeds' are, are hard links where the disk allows."""
    from tqdm import tqdm

    folders = [ExportedCase(out, case) for case in cases]
    for folder in folders:
        if folder.path.exists() and any(folder.path.glob("[!.]*")):
            folder.check("Choose another folder with --out.")
    out.mkdir(parents=True, exist_ok=True)
    (out / MARK).touch()
    _write(out / ".gitignore", _small("*\n"), {})
    written: dict[str, Path] = {}
    configurations: dict[Path, tuple[dict[str, Content], dict[str, object]]] = {}
    for folder in tqdm(folders, "Exporting", unit="case", leave=False, disable=None, delay=1):
        case, data = folder.case, encode(folder.case)
        if data.folder not in configurations:
            configurations[data.folder] = _data_files(case, data)
        files, facts = configurations[data.folder]
        folder.path.mkdir(exist_ok=True)
        for name, text in _settings_files(case, data, facts).items():
            _write(folder.path / name, _small(text), {})  # never linked, since people edit them
        for name, content in files.items():
            _write(folder.path / name, content, written)
        if not (folder.path / "target.model").exists():
            write_atomically(folder.path / "target.model", (data.folder / "target.model").read_bytes())
    return [folder.path for folder in folders]


def _small(text: str) -> Content:
    return digest(text), lambda: [text]


def _write(path: Path, content: Content, written: dict[str, Path]) -> None:
    """The file appears whole or not at all, so the same command completes an export that was stopped."""
    if path.exists():
        return
    key, make = content
    draft = path.with_name(f".{path.name}.draft")
    draft.unlink(missing_ok=True)
    try:
        os.link(written[key], draft)
    except (KeyError, OSError):
        with draft.open("w", encoding="utf-8", newline="\n") as stream:
            stream.writelines(make())
    written[key] = draft.rename(path)


def _data_files(case: Case, data: Encoded) -> tuple[dict[str, Content], dict[str, object]]:
    """What all seeds of a configuration have in common: files by name, and what case.json says of them."""
    cutting, words = Cutting(case), {"source": source_words(case, data), "target": target_words(data)}
    files = {f"{side}.vocab": _small("".join(f"{word}\n" for word in own)) for side, own in words.items()}
    used = {name: cutting.lines_used(name) for name in cutting.parts}
    for role in get_args(Role):
        sides = dict(zip(words, data.pairs(role), strict=True))
        hashes = {side: sentences.fingerprint for side, sentences in sides.items()}
        files[f"{role}.jsonl"] = digest(hashes), partial(_ids, *sides.values())
        for side, sentences in sides.items():
            files[f"{role}.{side}.pieces"] = (
                digest([hashes[side], words[side]]),
                partial(_pieces, sentences, words[side]),
            )
            texts = [(getattr(cutting.sets[name], side), used[name]) for name in cutting.named(role)]
            key = digest([(text.fingerprint, lines.tolist()) for text, lines in texts])
            files[f"{role}.{side}.txt"] = key, partial(_text, texts)
    parts = [
        {"role": part.role, "language": part.language, "lines": len(used[name])} for name, part in cutting.parts.items()
    ]
    return files, {"parts": parts, "never_produced": data.target.banned}


def _settings_files(case: Case, data: Encoded, facts: dict[str, object]) -> dict[str, str]:
    """case.json comes first, since it tells whose the other files are."""
    description = {
        "case": case.name,
        "id": case.id,
        "suite": case.suite_name,
        "covocab": __version__,
        "source": case.suite.source,
        "target": case.suite.target,
        "auxiliaries": case.auxiliaries,
        "tokenizer": case.tokenizer.facts.name,
        "regime": case.regime.regime.label,
        "seed": case.seed,
        "recipe": case.recipe.model_dump(),
    }
    longest = max(int(side.lengths.max(initial=0)) for role in get_args(Role) for side in data.pairs(role))
    model = transformers_settings(case.recipe, data.vocabulary.merged, data.vocabulary.target, longest)
    marian = marian_settings(case.recipe, case.seed)
    terms = dict.fromkeys(corpus.terms for part in case.parts for corpus in part.corpus.walk() if corpus.terms)
    notes = ["This folder holds the text of corpora, and their terms apply to it.", *terms]
    notes += [f"The text of {name} must not be republished." for name in restricted([case])]
    return {
        "case.json": json.dumps(description | facts, indent=1) + "\n",
        "config.json": json.dumps(model, indent=1) + "\n",
        "marian.yml": "".join(f"{key}: {json.dumps(value)}\n" for key, value in marian.items()),
        "TERMS.txt": "".join(f"{note}\n" for note in notes),
    }


def _text(texts: Sequence[tuple[Text, Ints]]) -> Iterator[str]:
    for text, used in texts:
        lines = list(text)
        yield from (f"{lines[number]}\n" for number in used.tolist())


def _pieces(sentences: Ragged, words: Sequence[str]) -> Iterator[str]:
    """Without `</s>`, which Marian adds."""
    return (" ".join(sentence[:-1]) + "\n" for sentence in _spelt(sentences, words))


def _ids(source: Ragged, target: Ragged) -> Iterator[str]:
    numerals = [str(row) for row in range(max(side.ids.max(initial=0) for side in (source, target)) + 1)]
    for inputs, labels in zip(_spelt(source, numerals), _spelt(target, numerals), strict=True):
        yield f'{{"input_ids":[{",".join(inputs)}],"labels":[{",".join(labels)}]}}\n'


def _spelt(sentences: Ragged, words: Sequence[str]) -> Iterator[list[str]]:
    """A chunk at a time, so that memory does not grow with the corpus."""
    table = np.array(words, object)
    for start in range(0, len(sentences), _CHUNK):
        offsets = sentences.offsets[start : start + _CHUNK + 1]
        spelt = table[sentences.ids[offsets[0] : offsets[-1]]].tolist()
        yield from (spelt[first:last] for first, last in pairwise((offsets - offsets[0]).tolist()))
