"""Which predictor explains a score: correlations, their differences, and how well each picks a source."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from covocab.base.errors import InputError, unknown
from covocab.base.ragged import Floats
from covocab_leaderboard import stats
from covocab_leaderboard.measurements import Measurements
from covocab_leaderboard.studies import Study, group
from covocab_leaderboard.table import Column, Row, Table, defined, interval, number, pvalue, tabulate, text

_LOWER = re.compile(
    r"(.*[\W_])?(distance|dist|divergence|jsd|ldnd|rank|loss|error|cost|fertility|bpc|perplexity)([\W_].*)?"
    r"|genetic|syntactic|featural|phonological|inventory|geographic"
)
CONTROLS = ("genetic_distance", "same_script")
LEAST_AUXILIARIES = 5
_FAMILIES = "No test here allows for language families: related languages make p-values too small."


def lower_by_name(name: str) -> bool:
    """Whether a column's name says that lower is closer, or better."""
    return bool(_LOWER.fullmatch(name.casefold()))


def directions(columns: Sequence[str], lower: Sequence[str], higher: Sequence[str]) -> set[str]:
    """The columns in which lower is closer or better: by the user's word, or else by their names."""
    for name in {*lower, *higher} - set(columns):
        raise InputError(f"--lower and --higher: {unknown('column', name, columns)}")
    return {name for name in columns if name in lower or (lower_by_name(name) and name not in higher)}


@dataclass(frozen=True)
class Correlation:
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

    def tables(self) -> list[Table]:
        return [table for table in (self.correlations, self.partials, self.differences, self.choices) if table.cells]

    def _known(self, *names: str) -> NDArray[np.bool_]:
        return np.asarray(np.isfinite([self.data.columns[name] for name in (self.score, *names)]).all(0))

    def _sign(self, name: str) -> int:
        return -1 if name in self.lower else 1

    def _oriented(self, name: str) -> Floats:
        return self._sign(name) * self.data.columns[name]

    def _languages(self, rows: NDArray[np.bool_]) -> stats.LanguagePairs:
        if (key := rows.tobytes()) not in self._pairs:
            sources, targets = (np.array(side)[rows].tolist() for side in (self.data.sources, self.data.targets))
            self._pairs[key] = stats.LanguagePairs(sources, targets)
        return self._pairs[key]

    def _table(self, name: str, subject: str, rows: list[Row], columns: Sequence[Column], note: str) -> Table:
        if rows and "p" in rows[0]:
            for row, adjusted in zip(
                rows, stats.holm([math.nan if r["p"] is None else r["p"] for r in rows]), strict=True
            ):
                row["p_holm"] = defined(adjusted)
        title = f"{self.data.name}: {subject}" if self.data.name else subject[0].upper() + subject[1:]
        rows = [{"group": self.data.name or None} | row for row in rows]
        return tabulate(name, title, rows, [*columns, text("Note", "reason")], note)

    def _correlated(self, predictor: str, controls: Sequence[str]) -> Row:
        rows = self._known(predictor, *controls)
        x, y, *held = (self.data.columns[name][rows] for name in (predictor, self.score, *controls))
        result = textbook = stats.partial_spearman(x, y, held) if held else stats.spearman(x, y)
        test = "exact" if not held and result.n <= 8 else "t"
        if self.dependent:
            pairs = self._languages(rows)
            result, test = pairs.correlation(x, y, held), "permutation" if pairs.complete else "jackknife"
        reason = f"undefined: {result.reason}" if math.isnan(result.statistic) else result.reason
        row: Row = {"predictor": predictor, "closer": "lower" if predictor in self.lower else "higher"}
        row |= {"rho": defined(result.statistic), "low": defined(result.low), "high": defined(result.high)}
        row |= {
            "p": defined(result.pvalue),
            "test": test,
            "p_textbook": defined(textbook.pvalue) if self.dependent else None,
        }
        return row | {"n": result.n, "reason": reason}

    def _ranked(self, controls: Sequence[str]) -> list[Row]:
        rows = [self._correlated(name, controls) for name in self.predictors if name not in controls]
        sign = self._sign(self.score)
        return sorted(
            rows, key=lambda r: math.inf if r["rho"] is None else -r["rho"] * sign * self._sign(r["predictor"])
        )

    @property
    def _columns(self) -> list[Column]:
        named = [text("Predictor", "predictor"), text("Closer is", "closer"), number("ρ", "rho", 3, sign=True)]
        tests = [interval(2), pvalue("p", "p"), pvalue("Holm p", "p_holm"), text("Test", "test")]
        return [*named, *tests, pvalue("Textbook p*", "p_textbook"), number("Rows", "n")]

    @property
    def _method(self) -> str:
        if not self.dependent:
            return "Rows are taken as independent." + (f" {_FAMILIES}" if self.data.sources else "")
        few = len({*(self.data.sources or ()), *(self.data.targets or ())}) < 8
        return (
            "Intervals leave out whole languages; p permutes them where the grid is complete. * Assumes independent "
            f"pairs, which these are not. {_FAMILIES}" + " With under 8 languages the error rates are not known." * few
        )

    @cached_property
    def correlations(self) -> Table:
        rows = self._ranked(())
        for row in rows:
            columns = self.data.columns[row["predictor"]], self.data.columns[self.score]
            each = [
                stats.partial_spearman(columns[0][own], columns[1][own], []).statistic
                for own in self._targets(row["predictor"])
            ]
            found = [rho for rho in each if not math.isnan(rho)]
            row["rho_per_target"] = fmean(found) if found else None
        note = " ".join(
            [
                f"Spearman's ρ, best first; a {'lower' if self.score in self.lower else 'higher'} score is better.",
                *self.data.notes,
                self._method,
            ]
        )
        return self._table(
            "correlations",
            f"correlation with {self.score}",
            rows,
            [*self._columns, number("Mean ρ per target", "rho_per_target", 3, sign=True)],
            note,
        )

    @cached_property
    def partials(self) -> Table:
        rows = [row | {"controls": list(self.controls)} for row in self._ranked(self.controls)] if self.controls else []
        return self._table(
            "partial_correlations", f"with {', '.join(self.controls)} held fixed", rows, self._columns, self._method
        )

    @cached_property
    def differences(self) -> Table:
        rows = []
        for first, second in combinations([row["predictor"] for row in self.correlations.data], 2):
            known = self._known(first, second)
            x1, x2, y = (self._oriented(name)[known] for name in (first, second, self.score))
            a, b, h = (stats.partial_spearman(*two, []).statistic for two in ((x1, y), (x2, y), (x1, x2)))
            z, t = stats.steiger(a, b, h, len(y)), stats.williams(a, b, h, len(y))
            test = self._languages(known).difference(x1, x2, y) if self.dependent else z
            row: Row = {"first": first, "second": second, "difference": defined(a - b), "low": defined(test.low)}
            row |= {
                "high": defined(test.high),
                "p": defined(test.pvalue),
                "test": "jackknife" if self.dependent else "steiger",
            }
            row |= {
                "steiger_z": defined(z.statistic),
                "steiger_p": defined(z.pvalue),
                "williams_t": defined(t.statistic),
            }
            rows.append(row | {"williams_p": defined(t.pvalue), "n": len(y), "reason": test.reason or z.reason})
        star = "*" * self.dependent
        columns = [
            text("This", "first"),
            text("Minus", "second"),
            number("Δρ", "difference", 3, sign=True),
            interval(2),
        ]
        columns += [pvalue("p", "p"), pvalue("Holm p", "p_holm"), number(f"Steiger z{star}", "steiger_z", 2, sign=True)]
        columns += [pvalue("Its p*", "steiger_p")] * self.dependent
        columns += [number(f"Williams t{star}", "williams_t", 2, sign=True), pvalue(f"Its p{star}", "williams_p")]
        note = "Distances are flipped first, so that all predictors point one way. " + (
            "The interval and p leave out whole languages. * Assumes independent pairs, which these are not."
            if self.dependent
            else "p is from Steiger's z."
        )
        return self._table("differences", "one predictor against another", rows, columns, note)

    def _targets(self, *predictors: str) -> list[list[int]]:
        """For each target that has several sources, its complete rows."""
        targets, sources = self.data.targets, self.data.sources
        if not targets or not sources:
            return []
        groups = group(np.flatnonzero(self._known(*predictors)).tolist(), lambda row: targets[row]).values()
        return [rows for rows in groups if len(rows) == len({sources[row] for row in rows}) > 1]

    @cached_property
    def choices(self) -> Table:
        rows: list[Row] = []
        usable = [name for name in self.predictors if self._targets(name)]
        targets, y = self._targets(*usable), self._oriented(self.score)
        for name in usable if targets else ():
            x = self._oriented(name)
            gain, loss = (fmean(measure(x[own], y[own]) for own in targets) for measure in (stats.ndcg, stats.regret))
            rows.append({"predictor": name, "ndcg3": gain, "regret": loss, "targets": len(targets)})
        columns = [text("Predictor", "predictor"), number("NDCG@3 ↑", "ndcg3", 3), number("Regret ↓", "regret", 3)]
        note = (
            "Means over targets, on the rows that have every predictor. Regret is the score lost by taking the "
            "predictor's closest source, not the best. With ten sources or fewer, NDCG is high by chance."
        )
        rows.sort(key=lambda row: -row["ndcg3"])
        return self._table("choices", "choosing a source", rows, [*columns, number("Targets", "targets")], note)


def across_auxiliaries(study: Study) -> list[Correlation]:
    """For each tokenizer with enough auxiliaries: what predicts the gain of joint over disjoint?"""
    found = []
    for tokenizer, pairs in group(study.pairs(), lambda pair: pair[0].tokenizer).items():
        if len(pairs) < LEAST_AUXILIARIES:
            continue
        names = list(dict.fromkeys(name for joint, _ in pairs for name in joint.first.predictors))
        columns = {name: np.array([joint.first.predictors.get(name, math.nan) for joint, _ in pairs]) for name in names}
        columns["gain in bpc"] = np.array(
            [apart.scores("bpc").mean() - joint.scores("bpc").mean() for joint, apart in pairs]
        )
        languages = [str(joint.auxiliary) for joint, _ in pairs]
        source = pairs[0][0].first.definition.setting.source
        data = Measurements(f"{study.suite}, {study.variant}, {tokenizer}", columns, languages, [source] * len(pairs))
        controls = [name for name in CONTROLS if name in names]
        predictors = [name for name in names if name != "same_script"]
        found.append(Correlation(data, "gain in bpc", predictors, controls, set(filter(lower_by_name, names))))
    return found
