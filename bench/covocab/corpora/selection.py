"""Choose a corpus's pairs: drop blank and leaked ones, sample, and keep the result in the cache."""

import heapq
import json
import random
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import regex

from covocab.base.cache import cached
from covocab.base.errors import InputError
from covocab.base.storage import digest, file_hash, sha256
from covocab.corpora import datasets
from covocab.corpora.download import checksum, file_identity
from covocab.corpora.invented import invent
from covocab.corpora.massive import fetch_locale
from covocab.corpora.reading import Pair, read_pairs
from covocab.corpora.sides import read_side
from covocab.corpora.size import check_size, too_large
from covocab.corpora.spec import MAX_PAIRS, Corpus, File

_SIDES = ("source", "target")
_NOT_WORDS = regex.compile(r"[^\p{L}\p{N}\p{M}]+")
_ASCII_MARKS = bytes(code for code in range(128) if _NOT_WORDS.match(chr(code)))


@dataclass(frozen=True)
class Text:
    """One side of a selection: a file of lines, a hash of them, and what messages call their corpus."""

    path: Path
    fingerprint: str
    origin: str

    def __iter__(self) -> Iterator[str]:
        with self.path.open(encoding="utf-8", newline="\n") as stream:
            for line in stream:
                yield line[:-1]


@dataclass(frozen=True)
class Selection:
    """The chosen pairs of a corpus, in the corpus's order. Its own weight is not yet applied."""

    corpus: Corpus
    source: Text
    target: Text
    pairs: int
    leaked: int
    blank: int

    @property
    def fingerprint(self) -> str:
        return digest([self.source.fingerprint, self.target.fingerprint])


class _Banned(NamedTuple):
    """The keys of held-out sentences: of both sides, and of the target's alone, by which MASSIVE is cleared."""

    either: set[str]
    targets: set[str] | None


def sentence_key(line: str) -> str:
    """Equal for sentences that differ only in case, spacing, punctuation or Unicode form."""
    if line.isascii():
        return line.encode().translate(None, _ASCII_MARKS).lower().decode() or line
    return str(_NOT_WORDS.sub("", unicodedata.normalize("NFKC", line).casefold())) or line


def select(corpus: Corpus, language: str, held_out: Sequence[Selection] = (), source_scored: bool = False) -> Selection:
    """The pairs of `corpus` that share no sentence with `held_out`, sampled as its entry says.

    source_scored: a model is scored on the source side, so a multi-parallel corpus is cleared by that as well.
    """

    def make(folder: Path) -> None:
        check_size(corpus)
        sources, targets = ({sentence_key(line) for one in held_out for line in getattr(one, side)} for side in _SIDES)
        banned = _Banned(sources | targets, None if source_scored else targets)
        counts: Counter[str] = Counter()
        _write(folder, corpus, _chosen(corpus, language, banned, counts), counts)

    key = [_identity(corpus), language, [other.fingerprint for other in held_out], source_scored]
    folder = cached("corpora", key, make)
    facts = json.loads((folder / "facts.json").read_bytes())
    source, target = (Text(folder / side, facts[side], corpus.name) for side in _SIDES)
    return Selection(corpus, source, target, facts["pairs"], facts["leaked"], facts["blank"])


def text_of(path: Path) -> Text:
    """The sentences of a user's file, line for line."""

    def make(folder: Path) -> None:
        with (folder / "text").open("wb") as stream:
            stream.writelines(f"{line.strip()}\n".encode() for line in read_side(File(path=path)).lines)

    copy = cached("corpora", [checksum(File(path=path)), path.suffixes], make) / "text"
    return Text(copy, sha256(copy)[:24], str(path))


def _identity(corpus: Corpus) -> object:
    settings = {"columns", "languages", "quoted", "invented", "lines", "seed", "weight", "drop_leaks"}
    settings |= {"locales", "split", "scenarios"}
    parts = [(part.model_dump(include=settings), len(part.parts or ())) for part in corpus.walk()]
    files = [file_identity(file) for file in corpus.files()]
    locales = [file_hash(fetch_locale(locale)) for part in corpus.walk() for locale in part.locales or ()]
    return parts, files, locales, [datasets.identity(part) for part in corpus.walk() if part.dataset]


def _chosen(corpus: Corpus, language: str, banned: _Banned, counts: Counter[str]) -> Iterable[Pair]:
    if corpus.lines == 0:
        return ()
    banned = banned if corpus.drop_leaks else _Banned(set(), set())
    if corpus.parts:
        pairs: Iterable[Pair] = (
            pair
            for part in corpus.parts
            for pair in _chosen(part, language, banned, counts)
            for _ in range(part.weight)
        )
    elif corpus.invented:
        assert corpus.lines
        pairs = _cleared(invent(corpus.invented, language, corpus.seed, 2 * corpus.lines + 100), banned.either, counts)
    elif corpus.locales and banned.targets is not None:
        pairs = _cleared(read_pairs(corpus), banned.targets, counts, both_sides=False)
    else:
        pairs = _cleared(read_pairs(corpus), banned.either, counts)
    if corpus.lines is None:
        return pairs
    # The pairs with the lowest draws: one pass, bounded memory, and a smaller sample lies within a larger one.
    draw = random.Random(corpus.seed).random
    sample = heapq.nsmallest(corpus.lines, ((draw(), number, pair) for number, pair in enumerate(pairs)))
    if len(sample) < corpus.lines:
        raise InputError(
            f"{corpus.name}: `lines` asks for {corpus.lines:,} pairs, but only {len(sample):,} are left "
            f"after dropping {counts['blank']:,} blank and {counts['leaked']:,} held-out ones."
        )
    return [pair for _, _, pair in sorted(sample, key=lambda drawn: drawn[1])]


def _cleared(pairs: Iterable[Pair], banned: set[str], counts: Counter[str], both_sides: bool = True) -> Iterator[Pair]:
    """A multi-parallel corpus is cleared by its target side alone, so that each language keeps the same sentences."""
    for source, target in pairs:
        if not source or not target:
            counts["blank"] += 1
        elif banned and (sentence_key(target) in banned or (both_sides and sentence_key(source) in banned)):
            counts["leaked"] += 1
        else:
            yield source, target


def _write(folder: Path, corpus: Corpus, pairs: Iterable[Pair], counts: Counter[str]) -> None:
    written = 0
    with (folder / "source").open("wb") as sources, (folder / "target").open("wb") as targets:
        for written, (source, target) in enumerate(pairs, 1):
            if written * corpus.weight > MAX_PAIRS:
                raise too_large(corpus)
            sources.write(f"{source}\n".encode())
            targets.write(f"{target}\n".encode())
    if not written and counts["leaked"]:
        raise InputError(
            f"{corpus.name}: no pair is left, since all {counts['leaked']:,} are in the validation or test set. "
            "To split one corpus, give the test and validation sets `lines`."
            + " An auxiliary also leaves out the source's text, so give that `lines` too."
            * corpus.multi_parallel
        )
    if not written and not corpus.is_empty:
        raise InputError(
            f"{corpus.name}: the corpus is empty; no line has text{'' if corpus.text else ' on both sides'}."
        )
    facts = {side: sha256(folder / side)[:24] for side in _SIDES}
    sizes = {"pairs": written, "leaked": counts["leaked"], "blank": counts["blank"]}
    (folder / "facts.json").write_text(json.dumps(facts | sizes))
