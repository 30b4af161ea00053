"""Text is romanised and lower-cased, and one Unigram model cuts both languages, with half the allowed pieces.

It differs from `romanised` in the algorithm alone.
"""

import io
from collections.abc import Mapping, Sequence

import sentencepiece
from romanised import Romanised, fold

AUTHOR = "covocab"
LINK = "https://github.com/anyascii/anyascii"


def train(corpora: Mapping[str, Sequence[str]], size: int) -> Romanised:
    lines, model = (fold(line) for text in corpora.values() for line in text), io.BytesIO()
    exact = {"character_coverage": 1.0, "max_sentence_length": 10**6, "hard_vocab_limit": False}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=lines, model_writer=model, vocab_size=size, num_threads=1, minloglevel=2, **exact
    )
    return Romanised(model.getvalue())
