"""An atlas is a suite with many sources and auxiliaries. It can tell what overlap does from what relatedness does."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, variance

import numpy as np
from numpy.typing import NDArray

from covocab.base.languages import families
from covocab_leaderboard.correlation.tables import OVERLAP, adjusted
from covocab_leaderboard.experiments.gains import APART, SHARING, Gains
from covocab_leaderboard.experiments.studies import origin, pairable
from covocab_leaderboard.render.table import Row, Table, defined, interval, number, pvalue, tabulate, text
from covocab_leaderboard.stats import LanguagePairs, Result

LEAST_LANGUAGES = 4
RELATEDNESS = "genetic_distance"
KINDS = {
    "relatives in one script": (True, True),
    "relatives in two scripts": (True, False),
    "strangers in one script": (False, True),
    "strangers in two scripts": (False, False),
}
"""Whether the two languages are of one family, and in one script."""


def ends(result: Result, prefix: str = "") -> Row:
    return {f"{prefix}low": defined(result.low), f"{prefix}high": defined(result.high)}


@dataclass(frozen=True, eq=False)
class Atlas:
    gains: Gains

    @classmethod
    def among(cls, found: Sequence[Gains]) -> list["Atlas"]:
        return [cls(one) for one in found if min(len(set(one.sources)), len(set(one.auxiliaries))) >= LEAST_LANGUAGES]

    @cached_property
    def families(self) -> dict[str, str] | None:
        return families([*self.gains.sources, *self.gains.auxiliaries])

    @cached_property
    def languages(self) -> LanguagePairs:
        return LanguagePairs(self.gains.auxiliaries, self.gains.sources, self.families)

    @property
    def _method(self) -> str:
        return f"Intervals and p leave out whole {'language families' if self.languages.by_family else 'languages'}."

    @cached_property
    def seed_noise(self) -> float | None:
        """The SD of one seed's delta, pooled over the pairs that have several."""
        metric, validation = self.gains.experiment.main_metric, self.gains.experiment.validation
        repeated = [pair[:2] for pair in self.gains.pairs if len(pair.joint.records) > 1 and pairable(pair[:2])]
        spreads = [variance(one.scores(metric, validation) - two.scores(metric, validation)) for one, two in repeated]
        return math.sqrt(fmean(spreads)) if spreads else None

    def _of_kind(self) -> dict[str, NDArray[np.bool_]]:
        if not (keys := self.families) or (script := self.gains.predictors.get("same_script")) is None:
            return {}
        related = np.array(
            [keys[a] == keys[b] for a, b in zip(self.gains.sources, self.gains.auxiliaries, strict=True)]
        )
        found = {kind: (related == near) & (script == alike) for kind, (near, alike) in KINDS.items()}
        return {kind: rows for kind, rows in found.items() if rows.any()}

    @cached_property
    def kinds(self) -> Table:
        """Each gain's mean over each kind of pair, and how far it lies from that of the first kind."""
        rows, chosen = [], self._of_kind()
        first = next(iter(chosen), "")
        for gain, values in self.gains.values.items():
            for kind, own in chosen.items():
                mean = self.languages.mean(values, own)
                gap = self.languages.mean(values, own, chosen[first]) if kind != first else Result()
                row = self._row(gain) | {"kind": kind, "pairs": int(own.sum()), "mean": mean.statistic} | ends(mean)
                rows.append(row | {"gap": defined(gap.statistic), "p": defined(gap.pvalue)} | ends(gap, "gap_"))
        metric = self.gains.experiment.metrics[self.gains.experiment.main_metric]
        digits = metric.difference_digits
        columns = [text("Gain", "gain"), text("Pairs of", "kind"), number("Pairs", "pairs")]
        columns += [number(f"Mean, {metric.title}", "mean", digits, sign=True), interval(digits)]
        columns += [number(f"Minus {first}", "gap", digits, sign=True), interval(digits, "gap_", "Its interval")]
        note = f"Relatives are of one family, or one branch of Indo-European. Higher is better. {self._method}"
        title = self.gains.experiment.title("gains by kind of pair")
        return tabulate("kinds_of_pair", title, adjusted(rows), [*columns, pvalue("Holm p", "p_holm")], note)

    @cached_property
    def causes(self) -> Table:
        """Overlap with relatedness held fixed, and the other way round."""
        rows, measured = [], {OVERLAP, RELATEDNESS} <= self.gains.predictors.keys()
        for gain in (gain for gain in (SHARING, APART) if measured and gain in self.gains.values):
            for predictor, other in ((OVERLAP, RELATEDNESS), (RELATEDNESS, OVERLAP)):
                found = self.gains.correlation(gain, [predictor], [other, "same_script"])
                (row,) = found.ranked(found.controls)
                rows.append(self._row(gain) | row | {"held": " and ".join(found.controls)})
        columns = [text("Gain", "gain"), text("Predictor", "predictor"), text("Held fixed", "held")]
        columns += [number("ρ", "rho", 2, sign=True), interval(2), pvalue("Holm p", "p_holm"), text("Note", "reason")]
        note = f"If relatives gain more, a distance's ρ is below 0. {self._method} These tests are adjusted "
        note += "together, and apart from those that try every predictor."
        title = self.gains.experiment.title("overlap or relatedness")
        return tabulate("overlap_or_relatedness", title, adjusted(rows), columns, note)

    def _row(self, gain: str) -> Row:
        joint = self.gains.pairs[0].joint
        labels = {key: getattr(joint, key) for key in ("suite", "variant", "tokenizer")}
        labels["origin"] = origin(one for pair in self.gains.pairs for one in pair if one)
        return labels | {"metric": self.gains.experiment.main_metric, "gain": gain}
