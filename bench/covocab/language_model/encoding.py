"""A language model's arrays: each sentence's rows, and beside each row the number of its language."""

from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from covocab.base.ragged import Ragged
from covocab.experiment.cases import Case
from covocab.experiment.cutting import Cutting
from covocab.experiment.encoded import Arrays, built, store
from covocab.experiment.produced import produced_rows
from covocab.vocabulary.rows import END, UNKNOWN, to_rows


class Encoded(Arrays):
    @cached_property
    def own_rows(self) -> NDArray[np.bool_]:
        """(languages, rows)"""
        rows = self.rows
        own = np.zeros((len(rows.of), len(rows.names)), bool)
        for place, pieces in enumerate(rows.of.values()):
            own[place, [END, UNKNOWN, *pieces.values()]] = True
        return own


def encode(case: Case) -> Encoded:
    return Encoded(built(case, _build))


def _build(cutting: Cutting, folder: Path) -> None:
    sources, rows = produced_rows(cutting, folder)
    pairs = {}
    for name, part in cutting.parts.items():
        text = to_rows(sources[name], rows.of[part.language])
        pairs[name] = Ragged(np.full_like(text.ids, cutting.languages.index(part.language)), text.offsets), text
    store(cutting, folder, sources, rows, pairs)
