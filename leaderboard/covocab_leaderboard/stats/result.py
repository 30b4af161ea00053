"""What every test returns, and what all of them share."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np


@dataclass(frozen=True)
class Result:
    """A statistic with its two-sided p-value and 95% interval. What is undefined is NaN, and `reason` says why."""

    statistic: float = math.nan
    pvalue: float = math.nan
    low: float = math.nan
    high: float = math.nan
    se: float = math.nan
    df: float = math.nan
    n: int = 0
    reason: str | None = None


def t_pvalue(t: float, df: float) -> float:
    from scipy.special import stdtr

    return float(2 * stdtr(df, -abs(t)))


def t_result(estimate: float, se: float, df: float, n: int) -> Result:
    """The test against zero, and the interval, of an estimate whose error follows Student's t."""
    from scipy.special import stdtrit

    if se == 0 and estimate != 0:
        return Result(estimate, n=n, reason="no variation, so no interval")
    margin = float(stdtrit(df, 0.975)) * se
    return Result(estimate, t_pvalue(estimate / se, df) if se else 1.0, estimate - margin, estimate + margin, se, df, n)


def holm(pvalues: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given. NaN stays NaN, and is no part of the family."""
    values = np.array(pvalues, dtype=float)
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    values[order] = np.minimum(1, np.maximum.accumulate(values[order] * np.arange(len(order), 0, -1)))
    return list(values.tolist())


def open_ranks(size: int, pvalue: Callable[[int, int], float]) -> list[tuple[tuple[int, int], list[int]]]:
    """For things in order, best first: the best and worst rank that pairwise tests leave open, and whom each beats."""
    pairs = list(combinations(range(size), 2))
    clear = [pair for pair, p in zip(pairs, holm([pvalue(*pair) for pair in pairs]), strict=True) if p < 0.05]
    below = [[loser for winner, loser in clear if winner == place] for place in range(size)]
    return [((1 + sum(place in others for others in below), size - len(own)), own) for place, own in enumerate(below)]
