"""The tokenizers that recipes describe, behind the interface that Python submissions have too."""

import io
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

from covocab.base.cache import cached
from covocab.base.errors import InputError
from covocab.base.files import MAX_LINE_BYTES
from covocab.corpora.selection import Text
from covocab.records.experiment import Normalization
from covocab.vocabulary.ready import Cutter, hugging_face_cutter, ready_cutter, sentencepiece_cutter
from covocab.vocabulary.submissions import Submission

Learn = Mapping[str, Sequence[Text]]
"""For each language, the text that its tokenizer learns from."""
ESCAPED_MARK = "\0"
"""Stands for a ▁ in the text, which SentencePiece would give back as a space. No line can hold a NUL of its own."""


class Tokenizer(Protocol):
    def encode(self, lines: Sequence[str], language: str) -> list[list[str]]: ...


@dataclass(frozen=True)
class _SameForAll:
    cut: Cutter

    def encode(self, lines: Sequence[str], language: str) -> list[list[str]]:
        return self.cut(list(lines))


def from_recipe(submission: Submission, learn: Learn, size: int, coverage: float) -> Tokenizer:
    """One tokenizer for all the languages in `learn`, with `size` pieces for each."""
    recipe = submission.recipe
    assert recipe
    if recipe.algorithm == "characters":
        return _SameForAll(lambda lines: [_characters(line, recipe.normalization) for line in lines])
    if recipe.algorithm == "byte-bpe":
        return _SameForAll(hugging_face_cutter(_train_byte_bpe(learn, size * len(learn), recipe.normalization)))
    if recipe.algorithm:
        model = train_sentencepiece(recipe.algorithm, learn, size * len(learn), coverage, recipe.normalization)
        return _SameForAll(sentencepiece_cutter(model, ESCAPED_MARK if recipe.normalization == "none" else "▁"))
    return _SameForAll(ready_cutter(submission))


def _characters(line: str, normalization: Normalization) -> list[str]:
    exact = normalization == "none"
    words = line.replace("▁", ESCAPED_MARK).split(" ") if exact else unicodedata.normalize("NFKC", line).split()
    return list("▁".join(["", *words]))


def train_sentencepiece(algorithm: str, learn: Learn, size: int, coverage: float, normalization: Normalization) -> Path:
    """The paper's settings: byte fallback, and SentencePiece's defaults. With no normalization it loses no text."""
    exact: dict[str, Any] = (
        {"normalization_rule_name": "identity", "remove_extra_whitespaces": False} if normalization == "none" else {}
    )
    texts = list(chain.from_iterable(learn.values()))

    def make(folder: Path) -> None:
        import sentencepiece

        model = io.BytesIO()
        try:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=chain.from_iterable(texts),
                model_writer=model,
                model_type=algorithm,
                vocab_size=size,
                character_coverage=coverage,
                byte_fallback=True,
                max_sentence_length=MAX_LINE_BYTES,
                num_threads=1,
                minloglevel=2,
                **exact,
            )
        except (RuntimeError, ValueError) as error:
            raise InputError(_why_not(str(error), learn, size)) from None
        (folder / "pieces.model").write_bytes(model.getvalue())

    key = algorithm, [text.fingerprint for text in texts], size, coverage, normalization
    return cached("tokenizers", key, make) / "pieces.model"


def _why_not(error: str, learn: Learn, size: int) -> str:
    origins = ", ".join(dict.fromkeys(text.origin for texts in learn.values() for text in texts))
    subject = f"The text for {' and '.join(learn)} ({origins}) cannot give a vocabulary of {size:,} pieces"
    if most := re.search(r"value <= (\d+)", error):
        return f"{subject}: at most {int(most[1]):,} are possible. Lower `vocabulary_size`, or add text."
    if least := re.search(r"required_chars\. \d+ vs (\d+)", error):
        return (
            f"{subject}: its characters and the 256 bytes need at least {int(least[1]):,}. "
            "Raise `vocabulary_size`, or lower `character_coverage`."
        )
    return f"{subject}: {error.strip()}"


def _train_byte_bpe(learn: Learn, size: int, normalization: Normalization) -> Any:
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

    model = Tokenizer(models.BPE())
    model.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    if normalization == "nfkc":
        model.normalizer = normalizers.NFKC()
    trainer = trainers.BpeTrainer(
        vocab_size=size, initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), show_progress=False
    )
    model.train_from_iterator((line for texts in learn.values() for text in texts for line in text), trainer)
    if (found := model.get_vocab_size()) != size:
        raise InputError(_why_not(f"the nearest possible size is {found:,}.", learn, size))
    return model
