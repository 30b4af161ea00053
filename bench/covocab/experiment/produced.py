"""The rows of a model that produces the language of interest: any text of it must have a code length."""

import math
from pathlib import Path

import numpy as np

from covocab.base.errors import CaseError, InputError
from covocab.base.ragged import Floats
from covocab.experiment.cutting import Cutting
from covocab.vocabulary.lossless import loss_of_text
from covocab.vocabulary.rows import Rows, assign_rows, by_frequency
from covocab.vocabulary.segmentation import Segmented

BITS_A_BYTE = math.log2(257)
"""A piece with no row is the unknown row, and then its bytes and an end mark, all equally likely."""


def produced_rows(cutting: Cutting, folder: Path) -> tuple[dict[str, Segmented], Rows]:
    """The parts as the regime leaves them, and their rows. It saves in `folder` what `Arrays.spelling` reads.

    A language has a row for each piece of its own text and no other, so every regime gives it as many.
    """
    if cutting.own not in cutting.learn:
        raise InputError(f"the model needs some text in {cutting.own}: give it `train`, or `tokenizer_text`.")
    for name in cutting.named(language=cutting.own):
        if loss := loss_of_text(cutting.sources[name], cutting.sets[name].source):
            raise CaseError(f"{cutting.case.tokenizer.path} loses text, so its bpc would be no code length: {loss}.")
    sources, ties = cutting.under_regime()
    counts = {cutting.parts[name].language: sources[name].counts for name in cutting.named("train")}
    seen = {language: by_frequency(own) for language, own in (counts | {cutting.own: cutting.own_counts}).items()}
    every = assign_rows(seen, ties)
    rows = Rows(every.names, {code: {piece: every.of[code][piece] for piece in own} for code, own in seen.items()})
    for role, names in {"valid": cutting.named("valid"), "test": cutting.named("test")}.items():
        parts = [_spelling(sources[name], rows.of[cutting.parts[name].language]) for name in names]
        np.save(folder / f"{role}.spelling.npy", np.concatenate(parts))
    return sources, rows


def _spelling(text: Segmented, rows: dict[str, int]) -> Floats:
    sizes = [0 if piece in rows else len(piece.encode(errors="surrogatepass")) + 1 for piece in text.pieces]
    sentences = text.sentences
    return np.asarray(BITS_A_BYTE * np.bincount(sentences.owners, np.take(sizes, sentences.ids), len(sentences)))
