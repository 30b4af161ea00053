"""A suite's records as the site sees them: with their addresses, and whose they are."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from covocab.base.storage import digest
from covocab.records.common import Record
from covocab_leaderboard.experiments.comparisons import FLAWS, UNDECIDED, better
from covocab_leaderboard.experiments.report import Report
from covocab_leaderboard.grouping import YOURS
from covocab_leaderboard.render.table import Row
from covocab_leaderboard.report import analyse
from covocab_leaderboard.site.page import Page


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
    def scale(self) -> str:
        """The size of a typical model, and of its data."""
        configs = self.report.configs
        record = max((one.first for one in configs if one.variant == configs[0].variant), key=lambda r: len(r.corpora))
        pairs = " + ".join(
            f"{record.corpora[role].pairs:,}" for role in ("train", "auxiliary") if role in record.corpora
        )
        if not record.training:
            return f"models that {record.trainer} trained on {pairs} pairs"
        return f"models of {record.training.parameters / 1e6:.1f} million parameters on {pairs} pairs"

    def page(self, path: str, title: str) -> Page:
        return Page(path, title, f"../records/{self.slug}.html")

    def label(self, row: Row) -> str:
        """Names a row of a comparison by all that tells it from the others."""
        labels = [show(row).text for _, show in self.report.labels]
        versus = row.get("part") or (row.get("first") and f"{row['first']} − {row['second']}")
        return " · ".join(filter(None, [*labels, versus]))

    def points(self, rows: Sequence[Row]) -> list[Row]:
        """The rows of a comparison, for a forest plot."""
        return [
            {"name": self.label(row), "estimate": row["mean"], "low": row["low"], "high": row["high"]}
            | {"verdict": verdict(row)}
            for row in rows
        ]


def make_boards(published: Sequence[Record], own: Sequence[Record] = ()) -> list[Board]:
    return [Board(report) for report in analyse(own, published)[0]]


def verdict(row: Row) -> str:
    """Of a comparison, in words that do not depend on its labels."""
    if row["better"] in (*FLAWS, UNDECIDED):
        return str(row["better"])
    if row["p"] is None:
        return "1 seed, no interval" if row["n"] < 2 else UNDECIDED
    sides = ("first", "second") if "first" in row else ("joint", "disjoint")
    return f"{sides[not better(row['lower_is_better'], row['mean'])]} is better"
