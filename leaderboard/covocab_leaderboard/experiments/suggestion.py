"""Predict an auxiliary's gain from plain text alone, by least squares on an atlas."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from covocab.base.ragged import Floats
from covocab_leaderboard.experiments.atlas import RELATEDNESS, Atlas
from covocab_leaderboard.experiments.gains import SHARING, WHOLE
from covocab_leaderboard.render.table import Row, Table, interval, number, tabulate, text
from covocab_leaderboard.stats import regret

MEASURES = ("ngram_coverage", "romanised_coverage")
"""Chosen, with the linear form, on the validation scores of the published atlas."""


@dataclass(frozen=True)
class Suggester:
    atlas: Atlas

    @staticmethod
    def fits(atlas: Atlas) -> bool:
        known = atlas.gains.predictors
        measured = all(
            name in known and np.isfinite(known[name]).all() for name in (*MEASURES, "word_coverage", RELATEDNESS)
        )
        return measured and WHOLE in atlas.gains.values and atlas.languages.by_family

    @cached_property
    def _measures(self) -> Floats:
        return np.column_stack([self.atlas.gains.predictors[name] for name in MEASURES])

    @cached_property
    def _families(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Of each pair's source, and of its auxiliary."""
        languages = self.atlas.languages
        return languages.units[languages.target], languages.units[languages.source]

    def _predict(self, measures: Floats, gain: str, rows: NDArray[np.bool_] | slice = slice(None)) -> Floats:
        """rows: the atlas's pairs to fit on. More overlap never counts against an auxiliary."""
        from scipy.optimize import lsq_linear

        known, asked = (np.column_stack([np.ones(len(one)), one]) for one in (self._measures[rows], measures))
        least = [-np.inf, *[0] * (known.shape[1] - 1)]
        return np.asarray(asked @ lsq_linear(known, self.atlas.gains.values[gain][rows], (least, np.inf)).x)

    @cached_property
    def held_out(self) -> Floats:
        """Each pair's whole gain, from a fit that saw no language of its source's family on either side."""
        sources, auxiliaries = self._families
        predicted = np.zeros(len(sources))
        for family in np.unique(sources):
            others = (sources != family) & (auxiliaries != family)
            predicted[sources == family] = self._predict(self._measures[sources == family], WHOLE, others)
        return predicted

    def suggest(self, candidates: Mapping[str, Mapping[str, float]]) -> list[Row]:
        """candidates: each file's measures. Past the closest pair of the atlas, the gain is that pair's."""
        given = np.array([[own[name] for name in MEASURES] for own in candidates.values()])
        within = np.minimum(given, self._measures.max(0))
        gains, shares = (self._predict(within, gain).tolist() for gain in (WHOLE, SHARING))
        below, above = np.quantile(self.atlas.gains.values[WHOLE] - self.held_out, [0.025, 0.975]).tolist()
        rows = [
            {"file": file, "gain": gain, "low": gain + below, "high": gain + above, "from_sharing": shared}
            | dict(measures)
            | {"beyond_atlas": bool(beyond)}
            for (file, measures), gain, shared, beyond in zip(
                candidates.items(), gains, shares, (given > within).any(1), strict=True
            )
        ]
        return sorted(rows, key=lambda row: (-row["gain"], -row["ngram_coverage"]))

    @cached_property
    def regrets(self) -> Table:
        found = self.atlas.gains
        pickers = {
            "covocab suggest": self.held_out,
            "word overlap": found.predictors["word_coverage"],
            "genetic distance": -found.predictors[RELATEDNESS],
            "chance": np.zeros(len(found.pairs)),
        }
        sources, strangers = np.array(found.sources), np.not_equal(*self._families)

        def lost(merits: Floats, offered: NDArray[np.bool_] | bool) -> float:
            choices = (own for source in np.unique(sources) if (own := (sources == source) & offered).any())
            return fmean(regret(merits[own], found.values[WHOLE][own]) for own in choices)

        rows = [
            {"picker": name, "all": lost(one, True), "strangers": lost(one, strangers)} for name, one in pickers.items()
        ]
        columns = [text("Picked by", "picker"), number("Regret ↓", "all", 2)]
        columns += [number("With no relative on offer ↓", "strangers", 2)]
        note = (
            f"Regret is the {found.title(WHOLE)} of a source's best auxiliary minus that of the one picked, as a mean "
            "over the sources. For each, suggest is fitted without the source's family. The best is known only in "
            "hindsight and is partly luck, so no picker can reach 0. Differences between pickers are not tested."
        )
        return tabulate("regrets", found.experiment.title("choosing an auxiliary"), rows, columns, note)


def suggestions(rows: Sequence[Row]) -> Table:
    columns = [text("File", "file"), number("Expected gain, chrF", "gain", 1, sign=True), interval(1)]
    columns += [number("From sharing", "from_sharing", 1, sign=True), number("Words covered", "word_coverage", 2)]
    columns += [number("N-grams", "ngram_coverage", 2), number("Romanised", "romanised_coverage", 2)]
    note = (
        "The gain is over a model with no auxiliary, in the atlas's setting: a small model, 100 pairs in your language "
        "and 9,500 in the auxiliary, all from one narrow domain. Expect less with more text of your own. The interval "
        "holds 95% of the errors on families that the fit had not seen."
    )
    if any(row["beyond_atlas"] for row in rows):
        note += " A file that is closer to yours than any pair of the atlas gets the closest pair's gain."
    return tabulate("suggestions", "Auxiliaries, best first", rows, columns, note)
