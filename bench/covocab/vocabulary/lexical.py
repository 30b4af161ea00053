"""Which pieces of two languages translate alike, judged through the target side of their training text."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from covocab.base.ragged import Floats, Ints, Ragged
from covocab.vocabulary.segmentation import Segmented

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_LINKS = 20_000_000
ALIKE, UNLIKE = 0.5, 0.1
"""Similarities at which two pieces are true friends, and below which they are false ones."""


@dataclass(frozen=True)
class Language(Segmented):
    """A language's training text in pieces, with its translation.

    translation: the target side, in ids that both languages share. target_pieces: the piece for each id.
    """

    translation: Ragged
    target_pieces: list[str]

    @cached_property
    def meanings(self) -> "csr_array":
        """(pieces, target pieces): the square root of IBM Model 1's translation probabilities, so of unit length."""
        return translation_table(self.sentences, self.translation, len(self.pieces), len(self.target_pieces)).sqrt()

    @cached_property
    def places(self) -> dict[str, int]:
        return {piece: place for place, piece in enumerate(self.pieces)}


def _sample(source: Ragged, target: Ragged) -> Ints:
    """The sentences to learn from. Past `MAX_LINKS`, only those go whose pieces are all common in the rest."""
    links = (source.lengths + 1) * target.lengths
    if links.sum() <= MAX_LINKS:
        return np.arange(len(source))
    shuffled = np.random.RandomState(0).permutation(len(source))
    text = source.take(shuffled)
    by_piece = np.argsort(text.ids, kind="stable")
    earlier = np.arange(len(by_piece)) - np.searchsorted(text.ids[by_piece], text.ids[by_piece])
    rarest = np.full(len(text), len(by_piece))  # for each sentence, the fewest times that one of its pieces came before
    np.minimum.at(rarest, text.owners[by_piece], earlier)
    order = np.argsort(rarest, kind="stable")
    return np.sort(shuffled[order[(rarest[order] == 0) | (np.cumsum(links[shuffled[order]]) <= MAX_LINKS)]])


def _model_1(source: Ragged, target: Ragged, rounds: int) -> tuple[Ints, Ints, Floats, Ints, Ints]:
    """IBM Model 1, on a sample of a large corpus that has every piece. The source piece -1 is the null word.

    Returns the source piece, target piece and P(target | source) of each pair that meets; and, for each possible
    link in the corpus, its pair and its target token.
    """
    sample = _sample(source, target)
    source, target = source.take(sample).ended(-1), target.take(sample)
    candidates = source.take(target.owners)
    token, width = candidates.owners, int(target.ids.max()) + 1
    pairs, link = np.unique((candidates.ids.astype(np.int64) + 1) * width + target.ids[token], return_inverse=True)
    rows, columns = np.divmod(pairs, width)
    table = np.ones(len(pairs))
    for _ in range(rounds):
        weights = table[link]
        counts = np.bincount(link, weights / np.bincount(token, weights)[token])
        table = counts / np.bincount(rows, counts)[rows]
    return rows - 1, columns, table, link, token


def translation_table(source: Ragged, target: Ragged, n_source: int, n_target: int) -> "csr_array":
    """(n_source, n_target): P(target piece | source piece), where it is over 1%."""
    from scipy.sparse import csr_array

    rows, columns, table, _, _ = _model_1(source, target, rounds=8)
    kept = (table > 0.01) & (rows >= 0)
    return csr_array((table[kept], (rows[kept], columns[kept])), shape=(n_source, n_target))


def alignment_cost(source: Ragged, target: Ragged) -> float:
    """The mean over target tokens of minus the log-probability of the best link. Lower is easier to align."""
    *_, table, link, token = _model_1(source, target, rounds=5)
    return float(-np.log(np.maximum.reduceat(table[link], np.flatnonzero(np.diff(token, prepend=-1)))).mean())


def friendship(source: Language, auxiliary: Language) -> dict[str, float]:
    """For each piece of both languages, how alike it translates: the Bhattacharyya coefficient, from 0 to 1.

    A piece of whose meaning one side knows nothing is left out, and so is neither a true friend nor a false one.
    """
    common = sorted(source.counts.keys() & auxiliary.counts.keys())
    if not common:
        return {}
    left, right = (side.meanings[[side.places[piece] for piece in common]] for side in (source, auxiliary))
    known = left.sum(1) * right.sum(1) > 0
    return dict(compress(zip(common, left.multiply(right).sum(1).tolist(), strict=True), known))


def nearest_meanings(source: Language, auxiliary: Language, least_count: int) -> dict[str, tuple[str, float]]:
    """For each auxiliary piece, the source piece that translates most alike, and their similarity."""
    left, right = (
        [piece for piece, n in side.counts.items() if n >= max(1, least_count)] for side in (source, auxiliary)
    )
    if not left:
        return {}
    candidates = source.meanings[[source.places[piece] for piece in left]].T.tocsr()
    nearest = {}
    for start in range(0, len(right), 1000):
        pieces = right[start : start + 1000]
        similarity = (auxiliary.meanings[[auxiliary.places[piece] for piece in pieces]] @ candidates).toarray()
        for piece, row in zip(pieces, similarity, strict=True):
            nearest[piece] = left[row.argmax()], float(row.max())
    return nearest
