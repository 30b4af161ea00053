"""A suite's records as the site sees them: with their addresses, and whose they are."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from covocab.base.storage import digest
from covocab.records.experiment import MAIN, ExperimentRecord
from covocab_leaderboard.experiments.comparisons import FLAWS, UNDECIDED, better
from covocab_leaderboard.experiments.report import Report
from covocab_leaderboard.grouping import PUBLISHED, YOURS
from covocab_leaderboard.render.names import named
from covocab_leaderboard.render.table import Row
from covocab_leaderboard.site.page import Page

MENUS = {YOURS: "Your runs", PUBLISHED: "Results"}
HELPS, HURTS, FIRST, SECOND = "sharing helps", "sharing hurts", "first is better", "second is better"
UNTESTED = "1 seed, no interval"


def slug(name: str) -> str:
    """A file name that no other name gives, on any file system."""
    plain = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:40]
    return plain if plain == name and name not in ("index", "readme") else f"{plain}_{digest(name)[:8]}"


def address(suite: str, beside_published: bool) -> str:
    """A user's pages of a published suite have names of their own. No slug has two hyphens in a row."""
    return slug(suite) + f"--{YOURS}" * beside_published


@dataclass(frozen=True)
class Board:
    report: Report

    @cached_property
    def slug(self) -> str:
        return address(self.report.suite, self.report.published is not None)

    @property
    def name(self) -> str:
        return self.report.suite + f" ({YOURS})" * self.report.marked

    @property
    def path(self) -> str:
        return f"suites/{self.slug}.md"

    @cached_property
    def cases(self) -> list[ExperimentRecord]:
        """A record of each configuration."""
        return [config.first for config in self.report.configs]

    @property
    def translates(self) -> bool:
        return any(case.translates for case in self.cases)

    @property
    def unit(self) -> str:
        """What its corpora are counted in."""
        return "sentence pairs" if self.translates else "sentences"

    @property
    def metric(self) -> str:
        return self.report.main_metric

    @property
    def deltas(self) -> Sequence[Row]:
        return self.report.deltas[self.metric].data

    @property
    def weight(self) -> tuple[object, ...]:
        """Real text comes before invented text, then intervals, then more runs with them. A result never counts."""
        seeds = [row["n"] for row in self.deltas]
        plain = len({one.tokenizer for one in self.report.configs}) == 1
        tested = sum(count for count in seeds if count > 1)
        real, paper = not self.report.invented, self.report.suite == "paper"
        return bool(seeds), real, bool(tested), paper, plain, self.metric == "chrf", tested, len(seeds)

    def page(self, path: str, title: str) -> Page:
        return Page(path, title, f"../records/{self.slug}.html")

    def label(self, row: Row) -> str:
        """Names a row of a comparison by all that tells it from the others."""
        cells = (show(row) for _, show in reversed(self.report.labels))
        labels = [named(cell.text) if cell.coded else cell.text for cell in cells if cell.text not in ("", MAIN)]
        setting = labels[0] + f" ({', '.join(labels[1:])})" * (len(labels) > 1) if labels else ""
        versus = row.get("part") or (f"{row['first']} − {row['second']}" if row.get("first") else "")
        return ": ".join(filter(None, [setting, named(versus) if row.get("kind") == "claim" else versus]))

    def points(self, rows: Sequence[Row]) -> list[Row]:
        """The rows of a comparison, for a forest plot."""
        return [
            {"name": self.label(row), "estimate": row["mean"], "low": row["low"], "high": row["high"]}
            | {"verdict": verdict(row), "clear": verdict(row) in (HELPS, HURTS, FIRST, SECOND)}
            for row in rows
        ]


def verdict(row: Row) -> str:
    """Of a comparison, in words that do not depend on its labels."""
    if row["better"] in (*FLAWS, UNDECIDED):
        return str(row["better"])
    if row["p"] is None:
        return UNTESTED if row["n"] < 2 else UNDECIDED
    return ((FIRST, SECOND) if "first" in row else (HELPS, HURTS))[not better(row["lower_is_better"], row["mean"])]
