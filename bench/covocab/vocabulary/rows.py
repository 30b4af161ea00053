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
    """names: one for each row, from which it is seeded. of: for each language, the row of each piece."""

    names: list[str]
    of: dict[str, dict[str, int]]


def owner(place: int) -> str:
    """What a language is called by its place in a case, so that the same text starts alike under any code."""
    return ("source", "auxiliary")[place] if place < 2 else f"auxiliary{place}"


def assign_rows(seen: Mapping[str, Iterable[str]], ties: Mapping[str, Mapping[str, str]]) -> Rows:
    """One row for each piece that a language has in training, except that tied pieces share one.

    seen: by language, the source first. ties: for each auxiliary, from its piece to the source piece whose row it uses.
    Either may be unseen in its own language, and then takes the other's row instead of `<unk>`. So auxiliaries share
    with each other through the source. A row is named for its first owner: a source piece starts alike under every
    regime, and an auxiliary piece with a row of its own never starts as the source's twin.
    """
    rows, source = Rows([*SPECIALS], {}), dict[str, int]()
    for place, (language, pieces) in enumerate(seen.items()):
        tied = ties.get(language, {})
        own = rows.of[language] = {piece: source[to] for piece, to in tied.items() if to in source} if place else source
        for piece in pieces:
            if piece not in own:
                own[piece] = source.setdefault(tied[piece], len(rows.names)) if piece in tied else len(rows.names)
                if own[piece] == len(rows.names):
                    rows.names.append(f"{owner(place)} {piece}")
    return rows


def to_rows(text: Segmented, rows: Mapping[str, int]) -> Ragged:
    """Sentences of row numbers, each ending in `</s>`."""
    table = np.array([rows.get(piece, UNKNOWN) for piece in text.pieces], np.int32)
    return text.sentences.mapped(table).ended(END)
