"""WordPiece (Schuster and Nakajima 2012), as BERT cuts with it: the longest known piece first, with ## inside a word.

One vocabulary serves both languages. As in the `tokenizers` library, its pieces are learnt by BPE. That library's
own trainer gives another vocabulary each time, so they are learnt here by ours.
A word with an unknown character is one unknown token.
"""

from collections.abc import Mapping, Sequence

from _merges import Merges
from tokenizers import models

AUTHOR = "covocab, after Schuster and Nakajima"
LINK = "https://doi.org/10.1109/ICASSP.2012.6289079"


class WordPiece:
    def __init__(self, pieces: Sequence[str]) -> None:
        vocabulary = {piece: row for row, piece in enumerate(dict.fromkeys(["[UNK]", *pieces]))}
        self.model = models.WordPiece(vocabulary, unk_token="[UNK]", max_input_chars_per_word=200)

    def encode(self, lines: Sequence[str], language: str) -> list[list[str]]:
        return [[token.value for word in line.split() for token in self.model.tokenize(word)] for line in lines]


def train(corpora: Mapping[str, Sequence[str]], size: int) -> WordPiece:
    merges = Merges(corpora, size * len(corpora))
    used = {piece for code, lines in corpora.items() for pieces in merges.encode(lines, code) for piece in pieces}
    letters = {letter for piece in used for letter in piece if not letter.isspace()} - {"▁"}
    pieces = {*used, *letters, *(f"▁{letter}" for letter in letters)} - {"▁"}
    return WordPiece([piece[1:] if piece[0] == "▁" else f"##{piece}" for piece in sorted(pieces)])
