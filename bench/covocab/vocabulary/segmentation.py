"""Cut texts into pieces once, and keep the result in the cache for all cases and workers."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, islice
from pathlib import Path
from types import ModuleType
from typing import Self

import numpy as np

from covocab.base.cache import cached
from covocab.base.errors import CaseError
from covocab.base.ragged import Ragged
from covocab.base.storage import digest
from covocab.corpora.selection import Text
from covocab.vocabulary.isolation import isolated, time_limit
from covocab.vocabulary.ready import UNKNOWN_PIECE
from covocab.vocabulary.submissions import Submission
from covocab.vocabulary.tokenizers import Learn, Tokenizer, from_recipe

Texts = Mapping[str, tuple[str, Text]]
"""Texts by name, each with its language."""

_CHUNK = 10_000
_UNKNOWN = (UNKNOWN_PIECE, "[UNK]")  # a tokenizer in Python may spell it either way


@dataclass(frozen=True)
class Segmented:
    """Sentences whose ids are places in `pieces`, which lists the pieces that occur."""

    sentences: Ragged
    pieces: list[str]

    @classmethod
    def of(cls, sentences: Sequence[Sequence[str]]) -> Self:
        numbers: dict[str, int] = defaultdict(count().__next__)
        return cls(_numbered(sentences, numbers), list(numbers))

    @classmethod
    def load(cls, stem: Path) -> Self:
        return cls(Ragged.load(stem), json.loads(Path(f"{stem}.json").read_bytes()))

    def save(self, stem: Path) -> None:
        self.sentences.save(stem)
        Path(f"{stem}.json").write_text(json.dumps(self.pieces))

    @cached_property
    def counts(self) -> Counter[str]:
        """How often each piece occurs; in a share of a text, that can be 0 times.

        The unknown token is no piece: it gets no row of its own, and would make two unknown scripts look alike.
        """
        found = np.bincount(self.sentences.ids, minlength=len(self.pieces)).tolist()
        return Counter({piece: n for piece, n in zip(self.pieces, found, strict=True) if piece not in _UNKNOWN})

    @cached_property
    def fingerprint(self) -> str:
        return digest([self.pieces, self.sentences.fingerprint])

    def tolist(self) -> list[list[str]]:
        return [[self.pieces[token] for token in sentence] for sentence in self.sentences.tolist()]


def segment(
    submission: Submission, learn: Learn, texts: Texts, size: int, coverage: float, attempt: str = ""
) -> dict[str, Segmented]:
    """Train on `learn`, then cut `texts`. A new `attempt` does so again although the cache has the result."""
    if submission.per_language and len(learn) > 1:
        result: dict[str, Segmented] = {}
        for language, text in learn.items():
            own = {name: entry for name, entry in texts.items() if entry[0] == language}
            result |= segment(submission, {language: text}, own, size, coverage, attempt)
        return result

    def make(folder: Path) -> None:
        if submission.recipe:
            _encode(from_recipe(submission, learn, size, coverage), submission.path, texts, folder)
            return
        every = [*chain.from_iterable(learn.values()), *(text for _, text in texts.values())]
        seconds = time_limit(sum(text.path.stat().st_size for text in every))
        isolated(submission.path, seconds, _train_and_encode, submission.path, learn, texts, size, folder)

    learnt = [(language, [text.fingerprint for text in parts]) for language, parts in learn.items()]
    wanted = [(name, language, text.fingerprint) for name, (language, text) in texts.items()]
    key = submission.code, learnt, wanted, size, coverage, attempt
    folder = cached("segments", key, make) if submission.recipe else submission.outputs.of(key, make)
    return {name: Segmented.load(folder / name) for name in texts}


def _train_and_encode(module: ModuleType, path: Path, learn: Learn, texts: Texts, size: int, folder: Path) -> None:
    corpora = {language: list(chain.from_iterable(parts)) for language, parts in learn.items()}
    tokenizer = module.train(corpora, size)
    if not callable(getattr(tokenizer, "encode", None)):
        raise CaseError(f"{path}: `train` must return an object with a method `encode(lines, language)`.")
    _encode(tokenizer, path, texts, folder)


def _encode(tokenizer: Tokenizer, path: Path, texts: Texts, folder: Path) -> None:
    for name, (language, text) in texts.items():
        numbers: dict[str, int] = defaultdict(count().__next__)
        parts, lines = [Ragged.of([])], iter(text)
        while chunk := list(islice(lines, _CHUNK)):
            parts.append(_numbered(_checked_cut(tokenizer, path, chunk, language), numbers))
        if wrong := [piece for piece in numbers if not isinstance(piece, str) or not piece]:
            raise CaseError(f"{path}: every token must be a string that is not empty, but one is {wrong[0]!r}.")
        Segmented(Ragged.join(parts), list(numbers)).save(folder / name)


def _checked_cut(tokenizer: Tokenizer, path: Path, lines: list[str], language: str) -> list[list[str]]:
    try:
        sentences = tokenizer.encode(lines, language)
    except Exception as error:
        for line in lines:
            try:
                tokenizer.encode([line], language)
            except Exception:
                error.add_note(f"(on the {language} line {line[:80]!r})")
                break
        raise
    if not isinstance(sentences, list | tuple) or len(sentences) != len(lines):
        raise CaseError(f"{path}: `encode` must return a list with one list of tokens for each line.")
    for line, tokens in zip(lines, sentences, strict=True):
        if not isinstance(tokens, list | tuple):
            raise CaseError(f"{path}: `encode` gave a {type(tokens).__name__}, not a list, for the line {line[:80]!r}.")
        if not tokens and any(map(str.isalnum, line)):
            raise CaseError(f"{path}: no tokens for the {language} line {line[:80]!r}.")
    return sentences


def _numbered(sentences: Sequence[Sequence[str]], numbers: dict[str, int]) -> Ragged:
    ids = np.fromiter(map(numbers.__getitem__, chain.from_iterable(sentences)), np.int32)
    return Ragged.from_lengths(ids, np.fromiter(map(len, sentences), np.int64))
