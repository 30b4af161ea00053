"""The metrics of translation. Each is counted for every sentence, and scored from the sums of those counts."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from covocab.base.ragged import Floats
from covocab.base.schema import Model, Name
from covocab.records.common import Amount, Hash, Natural

if TYPE_CHECKING:
    from covocab.records.references import References

BLOCKS = 50
Scores = dict[Name, Amount]
Blocks = dict[Name, Annotated[list[list[Natural | Amount]], Field(max_length=BLOCKS)]]
"""For each metric, its counts summed over consecutive blocks of the test set, one row a block."""


@dataclass(frozen=True)
class Metric:
    """count: from the references and a model's output to (sentences, columns). formula: from (..., columns) to (...).

    The output is the translations if the metric `translates`, and otherwise the bits of each reference.
    possible: whether text could give (blocks, columns) of counts, with so many sentences in each block.
    reference: the columns that depend on the references alone. most: the highest score.
    digits, difference_digits: the decimals that are shown of a score, and of a difference of scores.
    """

    title: str
    lower_is_better: bool
    translates: bool
    columns: int
    count: Callable[["References", Any], NDArray[Any]]
    formula: Callable[[Floats], Floats]
    digits: int = 1
    difference_digits: int = 2
    possible: Callable[[Floats, Floats], bool] = lambda counts, sentences: True
    reference: slice = field(default_factory=lambda: slice(0))
    most: float = math.inf

    @property
    def heading(self) -> str:
        return f"{self.title} {'↓' if self.lower_is_better else '↑'}"

    def score(self, counts: ArrayLike) -> Floats:
        with np.errstate(all="ignore"):
            return self.formula(np.asarray(counts, dtype=np.float64))

    def fits(self, rows: Sequence[Sequence[float]], sentences: int) -> bool:
        """Whether a test set of so many sentences could give these blocks of counts."""
        if any(len(row) != self.columns for row in rows) or not np.isfinite(self.score(rows)).all():
            return False
        sizes = sentences // len(rows) + (np.arange(len(rows)) < sentences % len(rows))
        return self.possible(np.array(rows, np.float64), sizes.astype(np.float64))


def _bleu(counts: Floats) -> Floats:
    length, reference, correct, total = counts[..., 0], counts[..., 1], counts[..., 2:6], counts[..., 6:]
    smoothed = np.where(correct > 0, correct, 0.5 ** np.cumsum(correct == 0, -1))
    brevity = np.minimum(0, 1 - reference / length)
    value = 100 * np.exp(brevity + np.log(smoothed / total).mean(-1))
    return np.where(correct.any(-1) & total.all(-1), value, 0.0)


def _chrf(counts: Floats) -> Floats:
    hypothesis, reference, match = counts[..., 0::3], counts[..., 1::3], counts[..., 2::3]
    usable = (hypothesis > 0) & (reference > 0)
    precision, recall = (np.where(usable, match / side, 0).sum(-1) / usable.sum(-1) for side in (hypothesis, reference))
    return np.where(precision + recall > 0, 500 * precision * recall / (4 * precision + recall), 0.0)


def _ratio(counts: Floats) -> Floats:
    return counts[..., 0] / counts[..., 1]


def _whole(counts: Floats) -> bool:
    return bool((counts % 1 == 0).all())


def _falling(counts: Floats) -> bool:
    return bool((np.diff(counts) <= 0).all())


def _ngrams(totals: Floats, sentences: Floats) -> bool:
    """totals: (blocks, orders). Each sentence that is long enough has one n-gram fewer at the next order."""
    return _falling(np.column_stack([sentences, -np.diff(totals), 0 * sentences]))


def _bleu_possible(counts: Floats, sentences: Floats) -> bool:
    length, reference, correct, total = counts[:, 0], counts[:, 1], counts[:, 2:6], counts[:, 6:]
    within = (correct <= total).all() and (length == total[:, 0]).all()
    return bool(within) and _whole(counts) and _falling(np.c_[reference, correct]) and _ngrams(total, sentences)


def _chrf_possible(counts: Floats, sentences: Floats) -> bool:
    """A hypothesis's n-grams count only where its reference has that order, so they may fall faster."""
    hypothesis, reference, match = counts[:, 0::3], counts[:, 1::3], counts[:, 2::3]
    within = (match <= np.minimum(hypothesis, reference)).all()
    return bool(within) and _whole(counts) and _falling(np.stack([hypothesis, match])) and _ngrams(reference, sentences)


METRICS = {
    "bpc": Metric(
        "bpc",
        lower_is_better=True,
        translates=False,
        columns=2,
        count=lambda known, bits: known.bpc_counts(bits),
        formula=_ratio,
        digits=3,
        difference_digits=3,
        possible=lambda counts, _: _whole(counts[:, 1]),
        reference=slice(1, 2),
    ),
    "chrf": Metric(
        "chrF",
        lower_is_better=False,
        translates=True,
        columns=18,
        count=lambda known, lines: known.chrf_counts(lines),
        formula=_chrf,
        possible=_chrf_possible,
        reference=slice(1, None, 3),
        most=100,
    ),
    "bleu": Metric(
        "BLEU",
        lower_is_better=False,
        translates=True,
        columns=10,
        count=lambda known, lines: known.bleu_counts(lines),
        formula=_bleu,
        possible=_bleu_possible,
        reference=slice(1, 2),
        most=100,
    ),
}
"""In the order of a report's columns. Tests hold chrF and BLEU equal to sacreBLEU's."""


class Added(Model):
    """A user's metric, added to a finished case: the mean of one number a sentence.

    version: the hash of its code and of what that gave for fixed sentences. Scores are compared only where it is equal.
    blocks: the sum of the numbers in each block, and their count.
    """

    version: Hash
    lower_is_better: bool
    score: float
    blocks: Annotated[list[tuple[float, Natural]], Field(max_length=BLOCKS)]

    def metric(self, title: str) -> Metric:
        return mean_metric(title, self.lower_is_better)


def mean_metric(title: str, lower_is_better: bool) -> Metric:
    """The entry for a user's metric. Its output is the number that the user's code gave each translation."""
    return Metric(
        title,
        lower_is_better,
        translates=True,
        columns=2,
        count=lambda _, numbers: np.column_stack([numbers, np.ones(len(numbers))]),
        formula=_ratio,
        digits=4,
        difference_digits=4,
        possible=lambda counts, sentences: bool((counts[:, 1] == sentences).all()),
    )


def block_sums(counts: NDArray[Any]) -> NDArray[Any]:
    """Sum the sentences' counts over consecutive blocks, the same for every system."""
    return np.array([block.sum(0) for block in np.array_split(counts, min(BLOCKS, len(counts)))])


def in_blocks(counts: NDArray[Any]) -> list[list[float]]:
    return list(block_sums(counts).round(4).tolist())


def block_scores(blocks: Blocks) -> Scores:
    return {name: float(METRICS[name].score(np.sum(rows, 0))) for name, rows in blocks.items()}
