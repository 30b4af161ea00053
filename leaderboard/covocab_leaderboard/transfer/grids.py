"""Transfer records as grids: one model, task and way of training, over all pairs of languages."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np

from covocab.records.transfer import TransferRecord
from covocab_leaderboard.correlation.analysis import CONTROLS
from covocab_leaderboard.correlation.directions import lower_by_name
from covocab_leaderboard.correlation.measurements import Measurements
from covocab_leaderboard.correlation.tables import Correlation
from covocab_leaderboard.grouping import YOURS, group, replication_order, setting_facts, told_apart
from covocab_leaderboard.render.table import Row, Table, languages, number, tabulate, text
from covocab_leaderboard.transfer.versions import by_version

_LABELS = {"suite", "mode", "model", "task", "metric", "source", "target", "origin"}
_SCORES = {"score", "n", "majority", "published", "accuracy", "F1"}


def _column(predictor: str) -> str:
    """A user's predictor is named for its file, and must not take the place of a score or a label."""
    return f"{predictor} (predictor)" if predictor in _LABELS | _SCORES else predictor


@dataclass(frozen=True, eq=False)
class Grid:
    """One model on one task, over pairs of languages. runs: its records, with replications.

    published: where the runs are a user's, the published score of each pair that has the same setting and text.
    """

    suite: str
    model: str
    task: str
    runs: Sequence[TransferRecord]
    origin: str
    published: Mapping[object, float]

    @cached_property
    def pairs(self) -> dict[tuple[str, str], list[TransferRecord]]:
        """For each source and target, its records: the earliest of each seed."""
        return {
            pair: [min(copies, key=replication_order) for copies in group(own, lambda r: r.definition.seed).values()]
            for pair, own in sorted(group(self.runs, _pair).items())
        }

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
        return list(dict.fromkeys(_column(name) for record in self.runs for name in record.predictors))

    @cached_property
    def rows(self) -> list[Row]:
        """One for each pair, with the mean over its seeds."""
        names = {"suite": self.suite, "mode": self.mode, "model": self.model, "task": self.task, "metric": self.metric}
        measured: dict[tuple[str, str], Row] = {}
        for record in sorted(self.runs, key=replication_order, reverse=True):
            measured.setdefault(_pair(record), {}).update({_column(k): v for k, v in record.predictors.items()})
        return [
            names
            | {"source": source, "target": target, "score": fmean(record.score for record in own), "n": len(own)}
            | {"majority": own[0].majority}
            | dict.fromkeys(self.predictors)
            | measured[source, target]
            | {"origin": self.origin, "published": self.published.get(_case(own[0]))}
            for (source, target), own in self.pairs.items()
        ]

    @cached_property
    def across(self) -> list[Row]:
        return [row for row in self.rows if row["source"] != row["target"]]

    @cached_property
    def lower(self) -> set[str]:
        """The predictors that are distances. A user's own says so itself, whatever its name."""
        own = {_column(name) for record in self.runs for name in record.definition.predictors}
        stated = {_column(name) for record in self.runs for name in record.lower}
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
        columns = [languages("Target", "target"), text("Predictor", "predictor")]
        columns += [languages("Its pick", "pick"), number("Loss ↓", "loss", 1), languages("Best sources", "best")]
        note = f"Loss: the best source's {self.metric} minus the pick's. The best is known only in hindsight."
        return tabulate("picks", "Sources for a target", rows, columns, note)


def grids(records: Iterable[TransferRecord], origin: str = YOURS, published: Sequence[Grid] = ()) -> list[Grid]:
    """Records that share names are never mixed if their settings, modes or versions of data or predictors differ."""
    scores = {_case(own[0]): fmean(r.score for r in own) for grid in published for own in grid.pairs.values()}
    named = group(records, lambda record: (record.suite, record.definition.setting.mode, record.task, record.model))
    return [
        Grid(suite, model_label, task_label, runs, origin, scores)
        for (suite, _, task, model), own in sorted(named.items())
        for model_label, members in told_apart(own, model, setting_facts)
        for task_label, runs in by_version(members, task)
    ]


def _pair(record: TransferRecord) -> tuple[str, str]:
    return record.definition.source.language, record.definition.target.language


def _case(record: TransferRecord) -> object:
    """All that decides a pair's score, but for the seed."""
    return str(setting_facts(record)), record.definition.source, record.definition.target


def overview(found: Sequence[Grid], marked: bool = False) -> Table:
    """For the grids of one suite, mode and origin. Its data has a row for each pair, which `correlate` can read."""

    def mean(rows: Sequence[Row], key: str = "score") -> float | None:
        return fmean(row[key] for row in rows) if rows else None

    def change(grid: Grid) -> float | None:
        both = [row for row in grid.rows if row["published"] is not None]
        return fmean(row["score"] - row["published"] for row in both) if both else None

    rows = [
        {"task": grid.task, "model": grid.model, "metric": grid.metric, "pairs": len(grid.across)}
        | {"within": mean([row for row in grid.rows if row["source"] == row["target"]]), "across": mean(grid.across)}
        | {"majority": mean(grid.across, "majority"), "origin": grid.origin, "change": change(grid)}
        for grid in found
    ]
    columns = [
        *[text("From", "origin")] * marked,
        text("Task", "task"),
        text("Model", "model"),
        text("Metric", "metric"),
    ]
    columns += [number("Same language ↑", "within", 1), number("Across languages ↑", "across", 1)]
    columns += [number("Majority class", "majority", 1), number("Pairs", "pairs")]
    columns += [number("Minus published, same pairs", "change", 1, sign=True)]
    note = "Means over pairs of languages, in percent. Two rows compare only if they have the same pairs."
    title = f"{found[0].suite}{f' ({YOURS})' * marked}: {found[0].mode}"
    return tabulate("transfers", title, rows, columns, note, [row for grid in found for row in grid.rows])
