"""How well a predictor picks the source for one target. Higher is better for both columns; ties are averaged."""

import numpy as np
from numpy.typing import ArrayLike


def ndcg(predictor: ArrayLike, scores: ArrayLike, depth: int = 3) -> float:
    """NDCG as in LangRank (Lin et al. 2019): the best source has relevance 10, the tenth has 1, the rest none."""
    actual = np.asarray(scores, dtype=float)
    gains = 2 ** np.maximum(0, 10 - (actual > actual[:, None]).sum(1)) - 1.0
    _, tie, sizes = np.unique(-np.asarray(predictor, dtype=float), return_inverse=True, return_counts=True)
    expected = np.repeat(np.bincount(tie, gains) / sizes, sizes)[:depth]
    discounts = 1 / np.log2(2 + np.arange(len(expected)))
    return float(expected @ discounts / (np.sort(gains)[::-1][:depth] @ discounts))


def regret(predictor: ArrayLike, scores: ArrayLike) -> float:
    """The best score, less the score of the source that the predictor picks."""
    values, actual = np.asarray(predictor, dtype=float), np.asarray(scores, dtype=float)
    return float(actual.max() - actual[values == values.max()].mean())
