"""A language model's arrays: each sentence's rows, and beside each row the number of its language."""

import math
from functools import cached_property
from pathlib import Path
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from covocab.base.errors import CaseError, InputError
from covocab.base.ragged import Floats, Ragged
from covocab.experiment.cases import Case
from covocab.experiment.cutting import Cutting
from covocab.experiment.encoded import Arrays, built, store
from covocab.experiment.texts import Role
from covocab.vocabulary.lossless import loss_of_text
from covocab.vocabulary.rows import END, UNKNOWN, Rows, assign_rows, by_frequency, to_rows
from covocab.vocabulary.segmentation import Segmented

BITS_A_BYTE = math.log2(257)
"""A piece with no row is the unknown row, and then its bytes and an end mark, all equally likely."""


class Encoded(Arrays):
    @cached_property
    def own_rows(self) -> NDArray[np.bool_]:
        """(languages, rows)"""
        rows = self.rows
        own = np.zeros((len(rows.of), len(rows.names)), bool)
        for place, pieces in enumerate(rows.of.values()):
            own[place, [END, UNKNOWN, *pieces.values()]] = True
        return own

    def spelling(self, role: Role) -> Floats:
        """(sentences,): the bits that spell the pieces with no row."""
        return np.asarray(np.load(self.folder / f"{role}.spelling.npy"))


def encode(case: Case) -> Encoded:
    return Encoded(built(case, _build))


def _build(cutting: Cutting, folder: Path) -> None:
    """A language has a row for each piece of its own text and no other, so every regime gives it as many."""
    source = cutting.setting.source
    if source not in cutting.learn:
        raise InputError(f"a language model needs some text in {source}: give it `train`, or `tokenizer_text`.")
    for name in cutting.named(language=source):
        if loss := loss_of_text(cutting.sources[name], cutting.sets[name].source):
            raise CaseError(f"{cutting.case.tokenizer.path} loses text, so its bpc would be no code length: {loss}.")
    sources, ties = cutting.under_regime()
    counts = {cutting.parts[name].language: sources[name].counts for name in cutting.named("train")}
    seen = {language: by_frequency(own) for language, own in (counts | {source: cutting.own_counts}).items()}
    every = assign_rows(seen, ties)
    rows = Rows(every.names, {code: {piece: every.of[code][piece] for piece in own} for code, own in seen.items()})
    pairs = {}
    for name, part in cutting.parts.items():
        text = to_rows(sources[name], rows.of[part.language])
        pairs[name] = Ragged(np.full_like(text.ids, cutting.languages.index(part.language)), text.offsets), text
    store(cutting, folder, sources, rows, pairs)
    for role in get_args(Role)[1:]:
        parts = [_spelling(sources[name], rows.of[cutting.parts[name].language]) for name in cutting.named(role)]
        np.save(folder / f"{role}.spelling.npy", np.concatenate(parts))


def _spelling(text: Segmented, rows: dict[str, int]) -> Floats:
    sizes = [0 if piece in rows else len(piece.encode(errors="surrogatepass")) + 1 for piece in text.pieces]
    sentences = text.sentences
    return np.asarray(BITS_A_BYTE * np.bincount(sentences.owners, np.take(sizes, sentences.ids), len(sentences)))
