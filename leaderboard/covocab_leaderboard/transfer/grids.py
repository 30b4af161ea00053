"""Transfer records as grids: one model, task and way of training, over all pairs of languages."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np

from covocab.records.transfer import TransferRecord
from covocab_leaderboard.correlation.analysis import CONTROLS
from covocab_leaderboard.correlation.directions import lower_by_name
from covocab_leaderboard.correlation.measurements import Measurements
from covocab_leaderboard.correlation.tables import Correlation
from covocab_leaderboard.grouping import group, replication_order, setting_facts, told_apart
from covocab_leaderboard.render.table import Row, Table, number, tabulate, text

_LABELS = {"suite", "mode", "model", "task", "metric", "source", "target"}
_SCORES = {"score", "n", "majority", "accuracy", "F1"}


def _column(predictor: str) -> str:
    """A user's predictor is named for its file, and must not take the place of a score or a label."""
    return f"{predictor} (predictor)" if predictor in _LABELS | _SCORES else predictor


@dataclass(frozen=True, eq=False)
class Grid:
    """One model on one task, over pairs of languages. runs: its records, with replications."""

    suite: str
    model: str
    task: str
    runs: Sequence[TransferRecord]

    @cached_property
    def pairs(self) -> dict[tuple[str, str], list[TransferRecord]]:
        """For each source and target, its records, one a seed."""
        return _pairs(self.runs)

    @cached_property
    def records(self) -> list[TransferRecord]:
        return [record for own in self.pairs.values() for record in own]

    @property
    def mode(self) -> str:
        return self.records[0].definition.setting.mode

    @property
    def metric(self) -> str:
        return self.records[0].metric

    @cached_property
    def predictors(self) -> list[str]:
        return list(dict.fromkeys(_column(name) for record in self.records for name in record.predictors))

    @cached_property
    def rows(self) -> list[Row]:
        """One for each pair, with the mean over its seeds."""
        names = {"suite": self.suite, "mode": self.mode, "model": self.model, "task": self.task, "metric": self.metric}
        return [
            names
            | {"source": source, "target": target, "score": fmean(record.score for record in own), "n": len(own)}
            | {"majority": own[0].majority}
            | dict.fromkeys(self.predictors)
            | {_column(name): value for name, value in own[0].predictors.items()}
            for (source, target), own in self.pairs.items()
        ]

    @cached_property
    def across(self) -> list[Row]:
        return [row for row in self.rows if row["source"] != row["target"]]

    @cached_property
    def lower(self) -> set[str]:
        """The predictors that are distances. A user's own says so itself, whatever its name."""
        own = {_column(name) for record in self.records for name in record.definition.predictors}
        stated = {_column(name) for record in self.records for name in record.lower}
        return stated | set(filter(lower_by_name, set(self.predictors) - own))

    @cached_property
    def overall(self) -> Correlation:
        return self.correlation()

    def correlation(self, same_script: bool | None = None) -> Correlation:
        """Over all pairs of different languages, or over those that do or do not share a script."""
        rows = [row for row in self.across if same_script is None or row.get("same_script") == same_script]
        named = {name: name for name in self.predictors} | {self.metric: "score"}
        columns = {
            name: np.array([math.nan if row[key] is None else row[key] for row in rows], float)
            for name, key in named.items()
        }
        data = Measurements("", columns, [row["source"] for row in rows], [row["target"] for row in rows])
        controls = [name for name in CONTROLS if name in columns and same_script is None]
        predictors = [name for name in self.predictors if name != "same_script" or same_script is None]
        return Correlation(data, self.metric, predictors, controls, self.lower)

    @cached_property
    def picks(self) -> Table:
        """For each target, its best sources, and what each predictor's pick would have lost."""
        rows = []
        for target, own in group(self.across, lambda row: row["target"]).items():
            ranked = sorted(own, key=lambda row: -row["score"])
            best = ", ".join(f"{row['source']} {row['score']:.1f}" for row in ranked[:3])
            for name in self.predictors:
                known = [row for row in ranked if row[name] is not None]
                values = [row[name] for row in known]
                if len(set(values)) > 1:
                    chosen = [row for row in known if row[name] == (min if name in self.lower else max)(values)]
                    pick = ", ".join(row["source"] for row in chosen) if len(chosen) < 4 else f"{len(chosen)} tied"
                    loss = ranked[0]["score"] - fmean(row["score"] for row in chosen)
                    rows.append({"target": target, "best": best, "predictor": name, "pick": pick, "loss": loss})
        columns = [text("Target", "target"), text("Best sources", "best"), text("Predictor", "predictor")]
        columns += [text("Its pick", "pick"), number("Loss ↓", "loss", 1)]
        note = f"Loss: the best source's {self.metric} minus the pick's. The best is known only in hindsight."
        return tabulate("picks", "Sources for a target", rows, columns, note)


def grids(records: Iterable[TransferRecord]) -> list[Grid]:
    """Records that share names but not their settings or precision are never mixed, nor are the two modes."""
    named = group(records, lambda record: (record.suite, record.definition.setting.mode, record.task, record.model))
    return [
        Grid(suite, label, task, members)
        for (suite, _, task, model), own in sorted(named.items())
        for label, members in told_apart(own, model, setting_facts)
    ]


def _pairs(records: Sequence[TransferRecord]) -> dict[tuple[str, str], list[TransferRecord]]:
    """A language with several versions of its data counts as several. Of a case's runs, the fullest stands for it."""
    sides = {side for record in records for side in (record.definition.source, record.definition.target)}
    names = {
        side: language if len(versions) == 1 else f"{language} ({side.content[:6]})"
        for language, versions in group(sides, lambda side: side.language).items()
        for side in versions
    }
    pairs = group(records, lambda record: (names[record.definition.source], names[record.definition.target]))
    return {
        pair: [
            min(runs, key=lambda record: (-len(record.predictors), replication_order(record)))
            for runs in group(own, lambda record: record.definition.seed).values()
        ]
        for pair, own in sorted(pairs.items())
    }


def overview(found: Sequence[Grid]) -> Table:
    """For the grids of one suite and mode. Its data has a row for each pair, which `covocab correlate` can read."""

    def mean(rows: Sequence[Row], key: str = "score") -> float | None:
        return fmean(row[key] for row in rows) if rows else None

    rows = [
        {"task": grid.task, "model": grid.model, "metric": grid.metric, "pairs": len(grid.across)}
        | {"within": mean([row for row in grid.rows if row["source"] == row["target"]]), "across": mean(grid.across)}
        | {"majority": mean(grid.across, "majority")}
        for grid in found
    ]
    columns = [text("Task", "task"), text("Model", "model"), text("Metric", "metric")]
    columns += [number("Same language ↑", "within", 1), number("Across languages ↑", "across", 1)]
    columns += [number("Majority class", "majority", 1), number("Pairs", "pairs")]
    note = "Means over pairs of languages, in percent. Two rows compare only if they have the same pairs."
    title = f"{found[0].suite}: {found[0].mode}"
    return tabulate("transfers", title, rows, columns, note, [row for grid in found for row in grid.rows])
