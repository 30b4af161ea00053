"""Rank correlations and their comparison, for independent rows."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from covocab.base.ragged import Floats
from covocab_leaderboard.stats.result import Result, t_pvalue

_TINY = 1e-9
EXACT_ROWS = 8


class Undefined(ArithmeticError):
    """The data cannot give the statistic; the message says why."""


def _mean_ranks(column: Floats) -> Floats:
    """As SciPy's `rankdata`, whose checks cost more than the ranking. The published site ranks 46,000 columns."""
    ordered = np.sort(column)
    return (ordered.searchsorted(column) + ordered.searchsorted(column, "right") + 1) / 2


def rank_residuals(x: ArrayLike, y: ArrayLike, controls: Sequence[ArrayLike]) -> tuple[Floats, Floats, Floats]:
    """The ranks of x and of y, less their regression on the controls' ranks, each scaled to length 1.

    Also returns an orthonormal basis, (rows, 1 + independent controls), of what was taken out.
    """
    from scipy.linalg import orth

    columns = np.array([x, y, *controls], dtype=float)
    if not np.isfinite(columns).all():
        raise Undefined("a value is missing")
    if columns.shape[1] < 3:
        raise Undefined("fewer than 3 rows")
    ranks = np.array([_mean_ranks(column) for column in columns])
    ones = np.ones((ranks.shape[1], 1))
    basis = orth(np.column_stack([ones, *ranks[2:]])) if len(controls) else ones / math.sqrt(len(ones))
    if len(basis) - 1 - basis.shape[1] < 1:
        raise Undefined("too few rows for so many controls")
    residuals = []
    for name, column in zip(("predictor", "score"), ranks, strict=False):
        if not np.ptp(column):
            raise Undefined(f"the {name} is constant")
        residual = column - basis @ (basis.T @ column)
        if np.linalg.norm(residual) < _TINY * np.linalg.norm(column):
            raise Undefined(f"the controls explain all of the {name}")
        residuals.append(residual / np.linalg.norm(residual))
    return residuals[0], residuals[1], basis


def is_perfect(r: float) -> bool:
    return abs(r) > 1 - 1e-12


def partial_spearman(x: ArrayLike, y: ArrayLike, controls: Sequence[ArrayLike]) -> Result:
    """Spearman's correlation with the `controls` (a list of columns) held fixed.

    The p-value is from Student's t, and the interval is Fisher's with Bonett and Wright's variance.
    """
    n = np.size(x)
    if any(np.shape(column) != (n,) for column in (x, y, *controls)):
        raise ValueError("x, y and each control must be columns of one length")
    try:
        left, right, basis = rank_residuals(x, y, controls)
    except Undefined as error:
        return Result(n=n, reason=str(error))
    r, df = float(left @ right), n - 1 - basis.shape[1]
    if is_perfect(r):
        return Result(math.copysign(1, r), 0.0, df=df, n=n, reason="perfect correlation, so no interval")
    result = Result(r, t_pvalue(r * math.sqrt(df / (1 - r * r)), df), df=df, n=n)
    if df < 2:
        return replace(result, reason="too few rows for an interval")
    se = math.sqrt((1 + r * r / 2) / (df - 1))
    return replace(
        result, low=math.tanh(math.atanh(r) - 1.959964 * se), high=math.tanh(math.atanh(r) + 1.959964 * se), se=se
    )


def spearman(x: ArrayLike, y: ArrayLike) -> Result:
    """Spearman's correlation. With 8 rows or fewer the p-value is exact, from all orderings."""
    result = partial_spearman(x, y, [])
    if result.n > EXACT_ROWS or math.isnan(result.statistic):
        return result
    from scipy.stats import permutation_test

    left, right, _ = rank_residuals(x, y, [])
    test = permutation_test(
        (left,),
        lambda ordered, axis: np.abs(ordered @ right).round(10),
        permutation_type="pairings",
        vectorized=True,
        n_resamples=np.inf,
        alternative="greater",
    )
    return replace(result, pvalue=float(test.pvalue))


def _cannot_compare(a: float, b: float, h: float, n: int) -> str | None:
    if not all(abs(r) <= 1 for r in (a, b, h)):
        return "a correlation is undefined"
    if n < 4:
        return "fewer than 4 rows"
    if is_perfect(h):
        return "the two predictors have the same ranks"
    if is_perfect(a) or is_perfect(b):
        return "a correlation is perfect"
    return "no data can have these three correlations" if _determinant(a, b, h) < -_TINY else None


def _determinant(a: float, b: float, h: float) -> float:
    return 1 - a * a - b * b - h * h + 2 * a * b * h


def steiger(r_y_x1: float, r_y_x2: float, r_x1_x2: float, n: int) -> Result:
    """Steiger's z for two correlations that share y. Positive where the first is larger."""
    if reason := _cannot_compare(r_y_x1, r_y_x2, r_x1_x2, n):
        return Result(n=n, reason=reason)
    square, h = ((r_y_x1 + r_y_x2) / 2) ** 2, r_x1_x2
    covariance = (h * (1 - 2 * square) - square * (1 - 2 * square - h * h) / 2) / (1 - square) ** 2
    z = (math.atanh(r_y_x1) - math.atanh(r_y_x2)) * math.sqrt((n - 3) / (2 - 2 * covariance))
    return Result(z, t_pvalue(z, math.inf), n=n)


def williams(r_y_x1: float, r_y_x2: float, r_x1_x2: float, n: int) -> Result:
    """Williams's t for the same comparison."""
    if reason := _cannot_compare(r_y_x1, r_y_x2, r_x1_x2, n):
        return Result(n=n, reason=reason)
    square, h = ((r_y_x1 + r_y_x2) / 2) ** 2, r_x1_x2
    below = 2 * max(0, _determinant(r_y_x1, r_y_x2, h)) * (n - 1) / (n - 3) + square * (1 - h) ** 3
    if not below:
        return Result(n=n, reason="the two predictors explain all of the score")
    t = (r_y_x1 - r_y_x2) * math.sqrt((n - 1) * (1 + h) / below)
    return Result(t, t_pvalue(t, n - 3), df=n - 3, n=n)
