"""Pieces that cross words, after SuperBPE (Liu et al. 2025): BPE within words first, and then over whole lines.

One vocabulary serves both languages. The last tenth of its pieces may hold spaces.
"""

from collections.abc import Mapping, Sequence
from itertools import groupby

from _merges import Merges

AUTHOR = "covocab, after Liu et al."
LINK = "https://arxiv.org/abs/2503.13423"
FIRST_SYMBOL = 0xF0000
"""The second stage reads each piece of the first as one character, from Unicode's private planes."""


class Superwords:
    def __init__(self, corpora: Mapping[str, Sequence[str]], size: int) -> None:
        self.within = Merges(corpora, size - size // 10)
        cut = {code: self.within.encode(lines, code) for code, lines in corpora.items()}
        known = {piece for sentences in cut.values() for pieces in sentences for piece in pieces}
        self.symbols = {piece: chr(FIRST_SYMBOL + place) for place, piece in enumerate(sorted(known))}
        self.pieces = {ord(symbol): piece for piece, symbol in self.symbols.items()}
        spelt = {code: ["".join(map(self.symbols.__getitem__, own)) for own in cut[code]] for code in cut}
        self.across = Merges(spelt, 256 + len(known) + size // 10, split=lambda line, _: [line])

    def encode(self, lines: Sequence[str], language: str) -> list[list[str]]:
        return [self._joined(pieces) for pieces in self.within.encode(lines, language)]

    def _joined(self, pieces: list[str]) -> list[str]:
        """A piece that the first stage never gave in training stands alone."""
        tokens: list[str] = []
        for known, run in groupby(pieces, self.symbols.__contains__):
            if known:
                (cut,) = self.across.encode(["".join(map(self.symbols.__getitem__, run))], "")
                tokens += (token.translate(self.pieces) for token in cut)
            else:
                tokens += run
        return tokens


def train(corpora: Mapping[str, Sequence[str]], size: int) -> Superwords:
    return Superwords(corpora, size * len(corpora))
