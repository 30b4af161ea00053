"""BPE that never merges across a likely boundary between morphemes, found from successor variety (Harris 1955).

A word is split where more different letters can follow its beginning, in the language's text, than one letter earlier
or later.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise

from _merges import Merges, words

AUTHOR = "covocab, after Harris"
LINK = "https://doi.org/10.2307/411036"
SHORTEST_STEM, LONGEST_WORD = 3, 40


def varieties(lines: Sequence[str]) -> Counter[str]:
    """For each beginning of a word, how many different letters follow it. The word's end counts as one."""
    known = {word[:LONGEST_WORD] + " " for line in lines for word in words(line, "")}
    return Counter(start[:-1] for start in {word[:end] for word in known for end in range(2, len(word) + 1)})


def train(corpora: Mapping[str, Sequence[str]], size: int) -> Merges:
    counted = {language: varieties(lines) for language, lines in corpora.items()}

    @cache
    def morphs(word: str, language: str) -> list[str]:
        after = [counted[language][word[:end]] for end in range(min(len(word), LONGEST_WORD) + 1)]
        peaks = [
            end for end in range(1 + SHORTEST_STEM, len(after) - 1) if after[end - 1] < after[end] > after[end + 1]
        ]
        return [word[start:end] for start, end in pairwise([0, *peaks, len(word)])]

    def split(line: str, language: str) -> list[str]:
        return [morph for word in words(line, language) for morph in morphs(word, language)]

    return Merges(corpora, size * len(corpora), split=split)
