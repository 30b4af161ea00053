"""Corpus scores from summed counts, for many sets of counts at once. Tests hold them equal to sacreBLEU's."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from covocab.records import BLOCKS, METRICS, Blocks, Metric, Scores

Floats = NDArray[np.float64]
LOWER_IS_BETTER: dict[str, bool] = {"bleu": False, "chrf": False, "bpc": True}


def score(metric: Metric, counts: ArrayLike) -> Floats:
    """counts: (..., columns), as in a record's blocks. Returns (...)."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return {"bleu": _bleu, "chrf": _chrf, "bpc": _bpc}[metric](np.asarray(counts, dtype=np.float64))


def in_blocks(counts: NDArray[Any]) -> list[list[float]]:
    """Sum the sentences' counts over consecutive blocks, the same for every system."""
    return [block.sum(0).round(4).tolist() for block in np.array_split(counts, min(BLOCKS, len(counts)))]


def block_scores(blocks: Blocks) -> Scores:
    return Scores(**{metric: float(score(metric, np.sum(getattr(blocks, metric), 0))) for metric in METRICS})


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


def _bpc(counts: Floats) -> Floats:
    return counts[..., 0] / counts[..., 1]
