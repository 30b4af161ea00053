"""Which predictor explains a score: correlations, their differences, and how well each picks a source."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from covocab.base.languages import families
from covocab.base.ragged import Floats
from covocab_leaderboard import stats
from covocab_leaderboard.correlation.measurements import Measurements
from covocab_leaderboard.grouping import group
from covocab_leaderboard.render.table import Row, defined

CONTROLS = ("genetic_distance", "same_script")


def _jackknife(pairs: stats.LanguagePairs) -> str:
    return "family jackknife" if pairs.by_family else "jackknife"


@dataclass(frozen=True)
class Analysis:
    """lower: the columns in which a lower value is closer or better."""

    data: Measurements
    score: str
    predictors: Sequence[str]
    controls: Sequence[str] = ()
    lower: Collection[str] = ()
    _pairs: dict[bytes, stats.LanguagePairs] = field(default_factory=dict, repr=False)

    @cached_property
    def dependent(self) -> bool:
        """Whether rows share languages. With one source or one target, each row has a language of its own."""
        sources, targets = self.data.sources or (), self.data.targets or ()
        return min(len(set(sources)), len(set(targets))) > 1 or len(sources) > max(len(set(sources)), len(set(targets)))

    @cached_property
    def _families(self) -> dict[str, str] | None:
        return families([*(self.data.sources or ()), *(self.data.targets or ())])

    @property
    def by_family(self) -> bool:
        return self.dependent and self._languages(self._known()).by_family

    def _known(self, *names: str) -> NDArray[np.bool_]:
        return np.asarray(np.isfinite([self.data.columns[name] for name in (self.score, *names)]).all(0))

    def _sign(self, name: str) -> int:
        return -1 if name in self.lower else 1

    def _oriented(self, name: str) -> Floats:
        return self._sign(name) * self.data.columns[name]

    def _languages(self, rows: NDArray[np.bool_]) -> stats.LanguagePairs:
        if (key := rows.tobytes()) not in self._pairs:
            sources, targets = (np.array(side)[rows].tolist() for side in (self.data.sources, self.data.targets))
            self._pairs[key] = stats.LanguagePairs(sources, targets, self._families)
        return self._pairs[key]

    def _correlated(self, predictor: str, controls: Sequence[str]) -> Row:
        rows = self._known(predictor, *controls)
        x, y, *held = (self.data.columns[name][rows] for name in (predictor, self.score, *controls))
        result = textbook = stats.partial_spearman(x, y, held) if held else stats.spearman(x, y)
        test = "exact" if not held and result.n <= 8 else "t"
        if self.dependent:
            pairs = self._languages(rows)
            result, test = pairs.correlation(x, y, held), "permutation" if pairs.permutes else _jackknife(pairs)
        reason = f"undefined: {result.reason}" if math.isnan(result.statistic) else result.reason
        row: Row = {"predictor": predictor, "closer": "lower" if predictor in self.lower else "higher"}
        row |= {"rho": defined(result.statistic), "low": defined(result.low), "high": defined(result.high)}
        row |= {
            "p": defined(result.pvalue),
            "test": test,
            "p_textbook": defined(textbook.pvalue) if self.dependent else None,
        }
        return row | {"n": result.n, "reason": reason}

    def ranked(self, controls: Sequence[str]) -> list[Row]:
        rows = [self._correlated(name, controls) for name in self.predictors if name not in controls]
        sign = self._sign(self.score)
        return sorted(
            rows, key=lambda r: math.inf if r["rho"] is None else -r["rho"] * sign * self._sign(r["predictor"])
        )

    def _targets(self, *predictors: str) -> list[list[int]]:
        """For each target that has several sources, its complete rows."""
        targets, sources = self.data.targets, self.data.sources
        if not targets or not sources:
            return []
        groups = group(np.flatnonzero(self._known(*predictors)).tolist(), lambda row: targets[row]).values()
        return [rows for rows in groups if len(rows) == len({sources[row] for row in rows}) > 1]

    @cached_property
    def correlation_rows(self) -> list[Row]:
        rows = self.ranked(())
        for row in rows:
            columns = self.data.columns[row["predictor"]], self.data.columns[self.score]
            each = [
                stats.partial_spearman(columns[0][own], columns[1][own], []).statistic
                for own in self._targets(row["predictor"])
            ]
            found = [rho for rho in each if not math.isnan(rho)]
            row["rho_per_target"] = fmean(found) if found else None
        return rows

    def difference_rows(self) -> list[Row]:
        rows = []
        for first, second in combinations([row["predictor"] for row in self.correlation_rows], 2):
            known = self._known(first, second)
            x1, x2, y = (self._oriented(name)[known] for name in (first, second, self.score))
            a, b, h = (stats.partial_spearman(*two, []).statistic for two in ((x1, y), (x2, y), (x1, x2)))
            z, t = stats.steiger(a, b, h, len(y)), stats.williams(a, b, h, len(y))
            test = self._languages(known).difference(x1, x2, y) if self.dependent else z
            row: Row = {"first": first, "second": second, "difference": defined(a - b), "low": defined(test.low)}
            row |= {
                "high": defined(test.high),
                "p": defined(test.pvalue),
                "test": _jackknife(self._languages(known)) if self.dependent else "steiger",
            }
            row |= {
                "steiger_z": defined(z.statistic),
                "steiger_p": defined(z.pvalue),
                "williams_t": defined(t.statistic),
            }
            rows.append(row | {"williams_p": defined(t.pvalue), "n": len(y), "reason": test.reason or z.reason})
        return rows

    def choice_rows(self) -> list[Row]:
        rows: list[Row] = []
        usable = [name for name in self.predictors if self._targets(name)]
        targets, y = self._targets(*usable), self._oriented(self.score)
        for name in usable if targets else ():
            x = self._oriented(name)
            gain, loss = (fmean(measure(x[own], y[own]) for own in targets) for measure in (stats.ndcg, stats.regret))
            rows.append({"predictor": name, "ndcg3": gain, "regret": loss, "targets": len(targets)})
        return sorted(rows, key=lambda row: -row["ndcg3"])
