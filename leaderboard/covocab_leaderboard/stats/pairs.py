"""Correlations over language pairs. Rows that share a language are not independent, so the language is the unit."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import permutations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from covocab.base.ragged import Floats
from covocab_leaderboard.stats.result import Result, t_result
from covocab_leaderboard.stats.textbook import Undefined, is_perfect, rank_residuals

EXACT_LANGUAGES = 7
LEAST_LANGUAGES = 4


class LanguagePairs:
    """The source and the target of each row. Every column passed to a method has one value for each of them."""

    def __init__(self, sources: Sequence[str], targets: Sequence[str]) -> None:
        self.languages, numbers = np.unique([*sources, *targets], return_inverse=True)
        self.source, self.target = np.split(numbers, 2)
        self._known: dict[bytes, Floats] = {}

    @property
    def complete(self) -> bool:
        """Whether the rows are each ordered pair of different languages, once."""
        size = len(self.languages)
        distinct = len(np.unique(self.source * size + self.target))
        return len(self.source) == distinct == size * (size - 1) and not (self.source == self.target).any()

    def correlation(
        self, x: ArrayLike, y: ArrayLike, controls: Sequence[ArrayLike] = (), resamples: int = 9999
    ) -> Result:
        """Spearman's or the partial correlation: the jackknife's interval, and on a complete grid a permutation p."""
        result = self.jackknife(x, y, controls)
        if self.complete and not math.isnan(result.statistic):
            return replace(result, pvalue=self.permutation_pvalue(x, y, controls, resamples))
        return result

    def jackknife(self, x: ArrayLike, y: ArrayLike, controls: Sequence[ArrayLike] = ()) -> Result:
        """Leave out one language at a time. `se` is on Fisher's z scale."""
        r = math.nan
        try:
            r = _correlate(x, y, controls)
            left_out = self._left_out(x, y, controls)
            if any(map(is_perfect, [r, *left_out])):
                raise Undefined("perfect correlation, so no interval")
        except Undefined as error:
            return Result(r, n=len(self.source), reason=str(error))
        z = self._summarise(math.atanh(r), np.arctanh(left_out))
        return replace(z, statistic=r, low=math.tanh(z.low), high=math.tanh(z.high))

    def difference(self, x1: ArrayLike, x2: ArrayLike, y: ArrayLike) -> Result:
        """Spearman of x1 with y, minus that of x2 with y, by the same jackknife."""
        gap = math.nan
        try:
            gap = _correlate(x1, y, ()) - _correlate(x2, y, ())
            return self._summarise(gap, self._left_out(x1, y, ()) - self._left_out(x2, y, ()))
        except Undefined as error:
            return Result(gap, n=len(self.source), reason=str(error))

    def permutation_pvalue(self, x: ArrayLike, y: ArrayLike, controls: Sequence[ArrayLike], resamples: int) -> float:
        """Relabel the languages of x (the QAP test), with double semi-partialling where there are controls."""
        left, right, basis = rank_residuals(x, y, controls)
        size = len(self.languages)
        grid, weights = np.zeros((size, size)), np.zeros((size * size, 1 + basis.shape[1]))
        grid[self.source, self.target] = left
        weights[self.source * size + self.target] = np.column_stack([right, basis])
        exact, labels, extreme = size <= EXACT_LANGUAGES, _relabellings(size, resamples), 0
        for chunk in np.array_split(labels, min(len(labels), len(labels) * size * size // 200_000 + 1)):
            order = chunk.T.copy()
            products = weights.T @ grid.take((order * size)[:, None] + order).reshape(size * size, -1)
            # `right` is orthogonal to the basis, so taking the controls out of the moved x changes only its length.
            lengths = np.sqrt(np.maximum(1e-18, 1 - (products[1:] ** 2).sum(0)))
            extreme += int((np.abs(products[0]) / lengths >= abs(left @ right) - 1e-12).sum())
        return extreme / len(labels) if exact else (1 + extreme) / (1 + resamples)

    def _left_out(self, x: ArrayLike, y: ArrayLike, controls: Sequence[ArrayLike]) -> Floats:
        if len(self.languages) < LEAST_LANGUAGES:
            raise Undefined(f"fewer than {LEAST_LANGUAGES} languages, so no interval")
        columns = np.array([x, y, *controls], dtype=float)
        if (key := columns.tobytes()) not in self._known:
            values = []
            for number, language in enumerate(self.languages):
                kept = columns[:, (self.source != number) & (self.target != number)]
                try:
                    values.append(_correlate(kept[0], kept[1], list(kept[2:])))
                except Undefined as error:
                    raise Undefined(f"no interval: without {language}, {error}") from None
            self._known[key] = np.array(values)
        return self._known[key]

    def _summarise(self, estimate: float, left_out: Floats) -> Result:
        df = len(left_out) - 1
        return t_result(estimate, math.sqrt(df * left_out.var()), df, len(self.source))


@lru_cache(maxsize=4)
def _relabellings(size: int, resamples: int) -> NDArray[np.intp]:
    """(relabellings, size): every order of a few languages, or a sample of the orders of more."""
    if size <= EXACT_LANGUAGES:
        return np.array(list(permutations(range(size))))
    return np.random.RandomState(0).random_sample((resamples, size)).argsort(1)


def _correlate(x: ArrayLike, y: ArrayLike, controls: Sequence[ArrayLike]) -> float:
    left, right, _ = rank_residuals(x, y, controls)
    return float(np.clip(left @ right, -1, 1))
