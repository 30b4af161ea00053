"""All the tables of one suite, each made when it is first asked for."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain

from covocab_leaderboard.experiments import comparisons
from covocab_leaderboard.experiments.atlas import Atlas
from covocab_leaderboard.experiments.auxiliaries import auxiliary_ranking
from covocab_leaderboard.experiments.claims import claims_table
from covocab_leaderboard.experiments.differences import differences
from covocab_leaderboard.experiments.gains import Gains, gains
from covocab_leaderboard.experiments.intrinsic import intrinsic_table
from covocab_leaderboard.experiments.overlap import overlaps
from covocab_leaderboard.experiments.ranking import Entry, rank
from covocab_leaderboard.experiments.ranking_table import ranking_table
from covocab_leaderboard.experiments.studies import Experiment
from covocab_leaderboard.experiments.sweeps import Curve, curves, ends_of_sweeps
from covocab_leaderboard.experiments.tables import scores, vocabularies
from covocab_leaderboard.experiments.weak import weak_models
from covocab_leaderboard.grouping import group
from covocab_leaderboard.render.table import Table

CONTRASTS = {
    "baseline": "each regime minus the baseline",
    "regime": "one regime minus another",
    "part": "the gain over the baseline, in three parts",
    "claim": "one auxiliary against another",
    "sweep": "the delta at the sweep's end, minus that at its start",
}


class Report(Experiment):
    def tables(self, brief: bool = False) -> list[Table]:
        tables = [scores(self), *self.deltas.values(), ranking_table(self, self.entries), self.weak]
        if not brief:
            tables += [intrinsic_table(self, self.entries), self.auxiliaries]
            tables += [table for one in self.atlases for table in (one.kinds, one.causes)]
            tables += [table for by_metric in self.contrasts.values() for table in by_metric.values()]
            tables += [vocabularies(self), overlaps(self), self.claims]
        return [table for table in tables if table.cells]

    @cached_property
    def deltas(self) -> dict[str, Table]:
        found = [comparison for study in self.studies for comparison in comparisons.deltas(study)]
        return self._by_metric("deltas", "joint minus disjoint", found)

    @cached_property
    def contrasts(self) -> dict[str, dict[str, Table]]:
        """By kind, then by metric. Kinds that the suite does not have are left out."""
        _ = self.claims  # the main tables test a difference first, whichever is asked for first
        found: Iterator[comparisons.Comparison]
        found = (one for study in self.studies for one in comparisons.contrasts(study) if self.concerns(one.configs))
        found = chain(found, (one for one in ends_of_sweeps(self.curves) if self.concerns(one.configs)))
        kinds = group(found, lambda comparison: str(comparison.kind))
        return {kind: self._by_metric("contrasts", CONTRASTS[kind], kinds[kind]) for kind in CONTRASTS if kind in kinds}

    @cached_property
    def claims(self) -> Table:
        _ = self.deltas
        return claims_table(self)

    @cached_property
    def auxiliaries(self) -> Table:
        return auxiliary_ranking(self)

    @cached_property
    def curves(self) -> list[Curve]:
        return list(curves(self.studies))

    @cached_property
    def gains(self) -> list[Gains]:
        return gains(self)

    @cached_property
    def atlases(self) -> list[Atlas]:
        return Atlas.among(self.gains)

    @cached_property
    def weak(self) -> Table:
        return weak_models(self)

    @cached_property
    def entries(self) -> list[Entry]:
        return [] if self.validation else list(rank(self))

    def _by_metric(self, name: str, subject: str, found: Sequence[comparisons.Comparison]) -> dict[str, Table]:
        return {metric: differences(self, name, subject, found, metric) for metric in self.metrics}
