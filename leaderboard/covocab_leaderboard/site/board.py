"""A suite's records as the site sees them: with their addresses, and whose they are."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from covocab.base.storage import digest
from covocab.records.common import Record
from covocab_leaderboard.experiments.comparisons import UNDECIDED
from covocab_leaderboard.experiments.report import Report
from covocab_leaderboard.render.table import Row
from covocab_leaderboard.report import analyse
from covocab_leaderboard.site.page import Page

PUBLISHED, OWN = "published", "yours"


def whose(record: Record, own: Collection[int]) -> str:
    return OWN if id(record) in own else PUBLISHED


def slug(name: str) -> str:
    """A file name that no other name gives, on any file system."""
    plain = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:40]
    return plain if plain == name and name not in ("index", "readme") else f"{plain}_{digest(name)[:8]}"


@dataclass(frozen=True)
class Board:
    """own: the `id()` of each record that is the user's and not published."""

    report: Report
    own: Collection[int]

    @cached_property
    def slug(self) -> str:
        return slug(self.report.suite)

    @cached_property
    def _origins(self) -> dict[str, set[str]]:
        return {one.anchor: {whose(record, self.own) for record in one.records} for one in self.report.configs}

    @property
    def scale(self) -> str:
        """The size of a typical model, and of its data."""
        record = max((one.first for one in self.report.studies[0].configs), key=lambda r: len(r.corpora))
        pairs = " + ".join(
            f"{record.corpora[role].pairs:,}" for role in ("train", "auxiliary") if role in record.corpora
        )
        return f"models of {record.training.parameters / 1e6:.1f} million parameters on {pairs} pairs"

    def origin(self, anchors: str | None = None) -> str:
        """Whose records are behind the configurations that a link names; by default, behind all."""
        chosen = self._origins if anchors is None else anchors.split("+")
        return " and ".join(sorted({origin for anchor in chosen for origin in self._origins.get(anchor, ())}))

    def page(self, path: str, title: str) -> Page:
        return Page(path, title, f"../records/{self.slug}.html", self.origin if self.own else None)

    def label(self, row: Row) -> str:
        """Names a row of a comparison by all that tells it from the others."""
        labels = [show(row).text for _, show in self.report.labels]
        versus = row.get("part") or (row.get("first") and f"{row['first']} − {row['second']}")
        return " · ".join(filter(None, [*labels, versus]))

    def points(self, rows: Sequence[Row]) -> list[Row]:
        """The rows of a comparison, for a forest plot."""
        return [
            {"name": self.label(row), "estimate": row["mean"], "low": row["low"], "high": row["high"]}
            | {"verdict": _verdict(row)}
            for row in rows
        ]


def make_boards(records: Sequence[Record], own: Collection[int] = ()) -> list[Board]:
    return [Board(report, own) for report in analyse(records)[0]]


def _verdict(row: Row) -> str:
    if row["p"] is None or row["better"] == UNDECIDED:
        return "1 seed, no interval" if row["n"] < 2 else UNDECIDED
    if "first" not in row:
        return f"{row['better']} is better"
    return "first is better" if row["better"] == row["first"] else "second is better"
