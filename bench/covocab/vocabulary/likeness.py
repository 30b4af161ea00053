"""How much of one language's text another's would make familiar. It needs no tokenizer, and no translations."""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Self

import regex
from anyascii import anyascii

from covocab.base.errors import InputError
from covocab.corpora.sides import read_side
from covocab.corpora.spec import File

MOST_LINES, MOST_CHARACTERS, LEAST_NGRAMS = 10_000, 10**6, 100
ORDER, COMMON = 4, 1 / 20_000
"""The length of an n-gram, and the share of a text's n-grams from which one is common in it."""
UNSEEN = 1e-5


@dataclass(frozen=True)
class Profile:
    """Counts from the start of a text, whatever its case, punctuation and Unicode form."""

    words: Counter[str]
    ngrams: Counter[str]

    @classmethod
    def of(cls, lines: Iterable[str]) -> Self:
        text = "\n".join(islice(filter(str.strip, lines), MOST_LINES))[:MOST_CHARACTERS]
        words = Counter(regex.findall(r"[\p{L}\p{M}]+", unicodedata.normalize("NFKC", text).casefold()))
        return cls(words, _ngrams(words))

    @cached_property
    def romanised(self) -> Counter[str]:
        """The n-grams of its words in plain Latin letters, by which a relative in another script can be told."""
        words: Counter[str] = Counter()
        for word, count in self.words.items():
            words[regex.sub("[^a-z]", "", anyascii(word).lower())] += count
        return _ngrams(words)

    def covered_by(self, other: "Profile") -> dict[str, float]:
        """Shares of this text's words and n-grams, so a small sample of it gives about what a large one would."""
        if not self.words:
            return {}
        return {
            "word_coverage": _share(self.words, other.words, 0),
            "ngram_coverage": _share(self.ngrams, other.ngrams, COMMON),
            "romanised_coverage": _share(self.romanised, other.romanised, COMMON),
        }


def _ngrams(words: Counter[str]) -> Counter[str]:
    ngrams: Counter[str] = Counter()
    for word, count in words.items():
        padded = f" {word} "
        for start in range(max(1, len(padded) - ORDER + 1)):
            ngrams[padded[start : start + ORDER]] += count
    return ngrams


def _share(own: Counter[str], other: Counter[str], least: float) -> float:
    """Of `own`'s occurrences, those of items that are more than the share `least` of `other`."""
    threshold = least * other.total()
    return sum(count for item, count in own.items() if other[item] > threshold) / own.total()


def likeliest(profiles: Sequence[Profile], lines: Iterable[str]) -> list[int]:
    """For each line, the place of the profile under which its n-grams are likeliest. A tie goes to the first.

    An unseen n-gram has the same small share in all, or else the shortest text would win whatever is new.
    """
    totals = [max(1, profile.ngrams.total()) for profile in profiles]

    def choose(ngrams: Counter[str]) -> int:
        merits = [
            sum(count * math.log(profile.ngrams[ngram] / total + UNSEEN) for ngram, count in ngrams.items())
            for profile, total in zip(profiles, totals, strict=True)
        ]
        return merits.index(max(merits))

    return [choose(Profile.of([line]).ngrams) for line in lines]


def profile_of(path: Path) -> Profile:
    """Of a user's file."""
    found = Profile.of(read_side(File(path=path)).lines)
    if found.ngrams.total() < LEAST_NGRAMS:
        raise InputError(f"{path} has too little text to judge by. Give at least some dozens of sentences.")
    return found
