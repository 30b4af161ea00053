"""An analysis as tables, with the notes that say how to read them."""

import math
from collections.abc import Sequence
from functools import cached_property

from covocab_leaderboard.correlation.analysis import Analysis
from covocab_leaderboard.render.table import Column, Row, Table, defined, interval, number, pvalue, tabulate, text
from covocab_leaderboard.stats import holm

_FAMILIES = "No test here allows for language families: related languages make p-values too small."
OVERLAP = "type_overlap"
"""The predictor that the project is about."""


def adjusted(rows: Sequence[Row]) -> list[Row]:
    """With Holm's p, as one family of tests."""
    found = holm([math.nan if row["p"] is None else row["p"] for row in rows])
    return [row | {"p_holm": defined(p)} for row, p in zip(rows, found, strict=True)]


def significant(row: Row) -> bool:
    return row["p_holm"] is not None and row["p_holm"] < 0.05


class Correlation(Analysis):
    def beats(self, first: str, second: str) -> bool:
        """Whether the table of differences finds the first the better predictor."""
        for row in filter(significant, self.differences.data):
            if {row["first"], row["second"]} == {first, second}:
                return bool((row["difference"] > 0) == (row["first"] == first))
        return False

    def tables(self) -> list[Table]:
        return [table for table in (self.correlations, self.partials, self.differences, self.choices) if table.cells]

    def _table(self, name: str, subject: str, rows: list[Row], columns: Sequence[Column], note: str) -> Table:
        if rows and "p" in rows[0]:
            rows = adjusted(rows)
        title = f"{self.data.name}: {subject}" if self.data.name else subject[0].upper() + subject[1:]
        rows = [{"group": self.data.name or None} | row for row in rows]
        return tabulate(name, title, rows, [*columns, text("Note", "reason")], note)

    @property
    def _columns(self) -> list[Column]:
        named = [text("Predictor", "predictor"), text("Closer is", "closer"), number("ρ", "rho", 3, sign=True)]
        tests = [interval(2), pvalue("p", "p"), pvalue("Holm p", "p_holm"), text("Test", "test")]
        return [*named, *tests, pvalue("Textbook p*", "p_textbook"), number("Rows", "n")]

    @property
    def _method(self) -> str:
        if not self.dependent:
            return "Rows are taken as independent." + (f" {_FAMILIES}" if self.data.sources else "")
        if self.by_family:
            return (
                "Intervals and p leave out whole language families. * Assumes independent pairs, which these are not."
            )
        few = len({*(self.data.sources or ()), *(self.data.targets or ())}) < 8
        return (
            "Intervals leave out whole languages; p permutes them where the grid is complete. * Assumes independent "
            f"pairs, which these are not. {_FAMILIES}" + " With under 8 languages the error rates are not known." * few
        )

    @cached_property
    def correlations(self) -> Table:
        opening = f"Spearman's ρ, best first; a {'lower' if self.score in self.lower else 'higher'} score is better."
        note = " ".join([opening, *self.data.notes, self._method])
        columns = [*self._columns, number("Mean ρ per target", "rho_per_target", 3, sign=True)]
        return self._table("correlations", f"correlation with {self.score}", self.correlation_rows, columns, note)

    @cached_property
    def partials(self) -> Table:
        rows = [row | {"controls": list(self.controls)} for row in self.ranked(self.controls)] if self.controls else []
        return self._table(
            "partial_correlations", f"with {', '.join(self.controls)} held fixed", rows, self._columns, self._method
        )

    @cached_property
    def differences(self) -> Table:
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
            f"The interval and p leave out whole {'language families' if self.by_family else 'languages'}. "
            "* Assumes independent pairs, which these are not."
            if self.dependent
            else "p is from Steiger's z."
        )
        return self._table("differences", "one predictor against another", self.difference_rows(), columns, note)

    @cached_property
    def choices(self) -> Table:
        columns = [text("Predictor", "predictor"), number("NDCG@3 ↑", "ndcg3", 3), number("Regret ↓", "regret", 3)]
        note = (
            "Means over targets, on the rows that have every predictor. Regret is the score lost by taking the "
            "predictor's closest source, not the best. With ten sources or fewer, NDCG is high by chance."
        )
        columns += [number("Targets", "targets")]
        return self._table("choices", "choosing a source", self.choice_rows(), columns, note)
