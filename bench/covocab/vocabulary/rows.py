"""Give each piece its row of an embedding table."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from covocab.base.ragged import Ragged
from covocab.records.overlap import SPECIALS
from covocab.vocabulary.segmentation import Segmented

END, UNKNOWN = 0, 1


def by_frequency(counts: Counter[str]) -> list[str]:
    """Commonest first, ties in byte order, as `marian-vocab` has it."""
    return sorted(counts, key=lambda piece: (-counts[piece], piece))


@dataclass(frozen=True)
class Rows:
    """names: one for each row, from which it is seeded. source, auxiliary: each language's pieces' rows."""

    names: list[str]
    source: dict[str, int]
    auxiliary: dict[str, int]


def assign_rows(source: Iterable[str], auxiliary: Iterable[str], ties: Mapping[str, str]) -> Rows:
    """One row for each piece seen in training, except that tied pieces share one.

    ties: from an auxiliary piece to the source piece whose row it uses. Either may be unseen in its own language,
    and then takes the other's row instead of `<unk>`. A row is named for its first owner, so a source piece starts
    alike under every regime, and an auxiliary piece with a row of its own never starts as the source's twin.
    """
    source_rows = {piece: row for row, piece in enumerate(source, len(SPECIALS))}
    names = [*SPECIALS, *(f"source {piece}" for piece in source_rows)]
    auxiliary_rows = {piece: source_rows[partner] for piece, partner in ties.items() if partner in source_rows}
    for piece in auxiliary:
        if piece not in auxiliary_rows:
            row = source_rows.setdefault(ties[piece], len(names)) if piece in ties else len(names)
            auxiliary_rows[piece] = row
            if row == len(names):
                names.append(f"auxiliary {piece}")
    return Rows(names, source_rows, auxiliary_rows)


def to_rows(text: Segmented, rows: Mapping[str, int]) -> Ragged:
    """Sentences of row numbers, each ending in `</s>`."""
    table = np.array([rows.get(piece, UNKNOWN) for piece in text.pieces], np.int32)
    return text.sentences.mapped(table).ended(END)
