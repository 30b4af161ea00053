"""Seeks overlap: text is romanised and lower-cased, and one small BPE model cuts both languages.

Half the allowed pieces are enough. Shorter pieces are more often shared, and more often seen in a small corpus.
"""

import io
from collections.abc import Mapping, Sequence

import sentencepiece
from anyascii import anyascii

AUTHOR = "covocab"
LINK = "https://github.com/anyascii/anyascii"


def fold(line: str) -> str:
    return anyascii(line).lower().strip() or "?"


class Romanised:
    def __init__(self, model: bytes) -> None:
        self.pieces = sentencepiece.SentencePieceProcessor(model_proto=model, num_threads=1)

    def encode(self, lines: Sequence[str], language: str) -> list[list[str]]:
        return list(self.pieces.encode([fold(line) for line in lines], out_type=str))


def train(corpora: Mapping[str, Sequence[str]], size: int) -> Romanised:
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(fold(line) for lines in corpora.values() for line in lines),
        model_writer=model,
        model_type="bpe",
        vocab_size=size,
        character_coverage=1.0,
        max_sentence_length=10**6,  # by default, lines of over 4,192 bytes are passed over
        num_threads=1,
        minloglevel=2,
    )
    return Romanised(model.getvalue())
