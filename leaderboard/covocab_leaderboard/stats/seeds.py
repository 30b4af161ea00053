"""Differences between trained models, with errors that cover both the seeds and the test sentences."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from covocab.base.ragged import Floats
from covocab.records.metrics import Metric
from covocab_leaderboard.stats.result import Result, t_result

LEAST_PAIRED = 3
"""Two pairs leave one degree of freedom, and then the interval covers as little as 87%."""


def without_each_block(metric: Metric, counts: ArrayLike) -> Floats:
    """counts: (..., blocks, columns). Returns (..., blocks): the corpus score with each block left out."""
    array = np.asarray(counts, dtype=float)
    return metric.score(array.sum(-2, keepdims=True) - array)


def sentence_variance(left_out: Floats) -> float:
    """The jackknife variance of a statistic, from its value with each block left out."""
    return float((len(left_out) - 1) * left_out.var())


def combine(terms: Sequence[tuple[float, ArrayLike]], sentences: float = 0.0, paired: bool = False) -> Result:
    """A weighted sum of the mean scores. terms: pairs of a weight and a configuration's scores, one a seed.

    The variance is Welch's plus `sentences`, the variance that comes from the choice of test sentences.
    paired: every term has the same seeds in the same order. With enough of them, each seed's sum is one observation.
    """
    samples = [(weight, np.asarray(scores, dtype=float)) for weight, scores in terms]
    if paired and len(samples[0][1]) >= LEAST_PAIRED:
        samples = [(1, np.sum([weight * scores for weight, scores in samples], 0))]
    mean = math.fsum(weight * scores.mean() for weight, scores in samples)
    n = min(len(scores) for _, scores in samples)
    if n < 2:
        return Result(mean, n=n, reason="1 seed, no interval")
    parts = [(weight**2 * scores.var(ddof=1) / len(scores), len(scores) - 1) for weight, scores in samples]
    variance = sum(part for part, _ in parts) + sentences
    spread = sum(part**2 / df for part, df in parts)
    return t_result(mean, math.sqrt(variance), float(variance**2 / spread) if spread else math.inf, n)
