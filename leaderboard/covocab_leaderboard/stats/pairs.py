"""Correlations over language pairs. Rows that share a language are not independent, so the language is the unit."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import permutations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from covocab.base.ragged import Floats
from covocab_leaderboard.stats.result import Result, t_result
from covocab_leaderboard.stats.textbook import Undefined, is_perfect, rank_residuals

EXACT_LANGUAGES = 7
LEAST_UNITS = 4


class LanguagePairs:
    """The source and the target of each row. Every column passed to a method has one value for each of them.

    families: a key for each language that its relatives have too. If they make enough families, those are the unit.
    """

    def __init__(
        self, sources: Sequence[str], targets: Sequence[str], families: Mapping[str, str] | None = None
    ) -> None:
        self.languages, numbers = np.unique([*sources, *targets], return_inverse=True)
        self.source, self.target = np.split(numbers, 2)
        keys = [families[code] for code in self.languages] if families else []
        self.by_family = len(set(keys)) >= LEAST_UNITS
        self.units = np.unique(keys if self.by_family else self.languages, return_inverse=True)[1]
        self._known: dict[bytes, Floats] = {}

    @property
    def complete(self) -> bool:
        """Whether the rows are each ordered pair of different languages, once."""
        size = len(self.languages)
        distinct = len(np.unique(self.source * size + self.target))
        return len(self.source) == distinct == size * (size - 1) and not (self.source == self.target).any()

    @property
    def permutes(self) -> bool:
        """Relabelling is the sharper test, but it needs the complete grid and takes no account of families."""
        return self.complete and not self.by_family

    def correlation(
        self, x: ArrayLike, y: ArrayLike, controls: Sequence[ArrayLike] = (), resamples: int = 9999
    ) -> Result:
        """Spearman's or the partial correlation: the jackknife's interval, and its p unless `permutes`."""
        result = self.jackknife(x, y, controls)
        if self.permutes and not math.isnan(result.statistic):
            return replace(result, pvalue=self.permutation_pvalue(x, y, controls, resamples))
        return result

    def jackknife(self, x: ArrayLike, y: ArrayLike, controls: Sequence[ArrayLike] = ()) -> Result:
        """Leave out one language, or one family, at a time. `se` is on Fisher's z scale."""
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

    def mean(self, values: Floats, rows: NDArray[np.bool_], minus: NDArray[np.bool_] | None = None) -> Result:
        """The mean of some rows, or how far it exceeds that of others. The jackknife leaves out the units they have."""
        terms = [(1, rows)] if minus is None else [(1, rows), (-1, minus)]

        def within(kept: NDArray[np.bool_]) -> float:
            return sum(sign * float(values[own & kept].mean()) for sign, own in terms)

        samples = [kept for _, kept in self._without_each() if any((own & ~kept).any() for _, own in terms)]
        estimate = within(np.ones_like(rows))
        if len(samples) < 3 or not all((own & kept).any() for _, own in terms for kept in samples):
            return Result(estimate, n=int(rows.sum()), reason="too few languages, so no interval")
        return self._summarise(estimate, np.array([within(kept) for kept in samples]))

    def _without_each(self) -> Iterator[tuple[str, NDArray[np.bool_]]]:
        """Each unit's languages, and the rows that have none of them."""
        for unit in np.unique(self.units):
            own = self.units == unit
            yield ", ".join(map(str, self.languages[own])), ~own[self.source] & ~own[self.target]

    def _left_out(self, x: ArrayLike, y: ArrayLike, controls: Sequence[ArrayLike]) -> Floats:
        if len(self.languages) < LEAST_UNITS:
            raise Undefined(f"fewer than {LEAST_UNITS} languages, so no interval")
        columns = np.array([x, y, *controls], dtype=float)
        if (key := columns.tobytes()) not in self._known:
            values = []
            for language, rows in self._without_each():
                kept = columns[:, rows]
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
