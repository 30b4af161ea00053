"""Byte-pair encoding that counts each language apart, for entries that choose their merges in their own way."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from tokenizers import models

Split = Callable[[str, str], list[str]]
"""From a line and its language to the stretches within which pieces are merged."""
Merit = Callable[[NDArray[np.int64], NDArray[np.int64]], NDArray[np.float64] | NDArray[np.int64]]
"""From the counts (languages, pairs), and each language's number of tokens so far, to a merit for each pair."""


def words(line: str, language: str) -> list[str]:
    """Each begins with ▁, which stands for a space. A ▁ of the text itself is kept apart as a NUL."""
    return re.findall("▁[^▁]*", "▁" + line.replace("▁", "\0").replace(" ", "▁"))


def commonest(counts: NDArray[np.int64], tokens: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.asarray(counts.sum(0))


class Merges:
    """Learns `size` pieces for all the languages together. A character that it has not seen is cut into bytes."""

    def __init__(
        self, corpora: Mapping[str, Sequence[str]], size: int, merit: Merit = commonest, split: Split = words
    ) -> None:
        self.split = split
        texts = [Counter(word for line in lines for word in split(line, code)) for code, lines in corpora.items()]
        alphabet = [f"<0x{byte:02X}>" for byte in range(256)] + sorted({*"".join(word for t in texts for word in t)})
        merges = _learn(texts, size - len(alphabet), merit)
        pieces = dict.fromkeys([*alphabet, *map("".join, merges)])
        self.model = models.BPE({piece: row for row, piece in enumerate(pieces)}, merges, byte_fallback=True)

    def encode(self, lines: Sequence[str], language: str) -> list[list[str]]:
        stretches = (self.split(line, language) for line in lines)
        return [[token.value for word in own for token in self.model.tokenize(word)] for own in stretches]


def _learn(texts: Sequence[Counter[str]], count: int, merit: Merit) -> list[tuple[str, str]]:
    """After each merge, only the words that had the pair are counted again."""
    entries = [(language, list(word), n) for language, text in enumerate(texts) for word, n in text.items()]
    room = 3 * sum(len(word) for _, word, _ in entries) + 1  # a merge makes two new pairs for each that it removes
    counts, tokens = np.zeros((len(texts), room), np.int64), np.zeros(len(texts), np.int64)
    columns: dict[tuple[str, str], int] = {}
    pairs: list[tuple[str, str]] = []
    holders: dict[int, set[int]] = defaultdict(set)

    def tally(number: int, sign: int) -> None:
        language, word, n = entries[number]
        tokens[language] += sign * n * len(word)
        for pair in pairwise(word):
            if (column := columns.setdefault(pair, len(pairs))) == len(pairs):
                pairs.append(pair)
            counts[language, column] += sign * n
            holders[column].add(number)

    for number in range(len(entries)):
        tally(number, 1)
    merges: list[tuple[str, str]] = []
    while len(merges) < count and (known := counts[:, : len(pairs)]).any():
        best = int(merit(known, tokens).argmax())
        if not known[:, best].any():
            best = int(commonest(known, tokens).argmax())
        merges.append(pairs[best])
        for number in sorted(holders[best]):
            tally(number, -1)
            entries[number][1][:] = _merged(entries[number][1], *pairs[best])
            tally(number, 1)
    return merges


def _merged(word: Iterable[str], left: str, right: str) -> list[str]:
    result: list[str] = []
    for piece in word:
        if piece == right and result[-1:] == [left]:
            result[-1] += right
        else:
            result.append(piece)
    return result
