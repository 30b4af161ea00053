"""A ranking as tables: over all pairs of languages, and pair by pair."""

from collections.abc import Sequence
from statistics import fmean

from covocab.records.metrics import METRICS
from covocab_leaderboard.experiments.ranking import Entry
from covocab_leaderboard.experiments.studies import Configuration, Experiment
from covocab_leaderboard.grouping import group
from covocab_leaderboard.render.table import (
    DIRECTIONS,
    Cell,
    Column,
    Row,
    Table,
    defined,
    interval,
    number,
    tabulate,
    text,
)

MAX_PAIRS = 12
"""With more pairs of languages than this, they get no columns."""


def ranking_table(experiment: Experiment, entries: Sequence[Entry]) -> Table:
    rows = [_ranking_row(entry) for entry in entries]
    columns = [*experiment.mark, ranks("Rank"), ranks("Would rank", placed=True)]
    columns += [*(column for column in experiment.labels if column[0] == "Variant"), text("Tokenizer", "tokenizer")]
    columns += [_names("Beats", "beats"), _names("Beaten by", "beaten_by")]
    for name in dict.fromkeys(entry.metric for entry in entries):
        metric, arrow = METRICS[name], METRICS[name].heading[-1]
        shown = [number(f"Joint {metric.heading}", "mean", metric.digits), interval(metric.digits, sign=False)]
        shown += [number(f"Delta {arrow}", "delta", metric.difference_digits, sign=True)]
        shown += [interval(metric.difference_digits, "delta_", "Delta's interval")]
        pairs = dict.fromkeys(key for row in rows for key in row if key.startswith("pair "))
        shown += [number(key.removeprefix("pair "), key, metric.digits) for key in pairs if 1 < len(pairs) <= MAX_PAIRS]
        columns += [_only_for(name, column) for column in shown]
    columns += [number("Overlap %", "overlap_percent", 1), number("Fertility", "fertility", 2)]
    columns += [number("Parameters", "parameters"), number("Cases", "cases")]
    note = (
        "Means over the same cases for every ranked entry. A range of ranks holds the places that the pairwise tests, "
        "after Holm's correction, cannot tell apart. The joint score counts all that a tokenizer does, such as "
        "lower-casing; only Delta, joint minus disjoint, is the work of shared tokens."
    )
    if any(" with " in header for header, _ in columns):
        note += " A column such as `nb with da` is the joint score of one source with one auxiliary."
    note += f" {DIRECTIONS}"
    if any(entry.beats is not None for entry in entries):
        note += " Would rank: the place of this entry alone among the published ones, whose ranks it does not move."
    return tabulate("rankings", experiment.title("tokenizers"), rows, [*columns, text("Not ranked", "apart")], note)


def _only_for(metric: str, column: Column) -> Column:
    header, show = column
    return header, lambda row: show(row) if row["metric"] == metric else Cell("")


def _pair(config: Configuration) -> str:
    return f"pair {config.first.language} with {config.auxiliary}"


def _ranking_row(entry: Entry) -> Row:
    firsts, delta = [one.first for one in entry.joint], entry.delta
    row: Row = {"suite": entry.joint[0].suite, "variant": entry.joint[0].variant, "tokenizer": entry.tokenizer}
    row["metric"] = entry.metric
    row |= dict(zip(("best_rank", "worst_rank"), entry.ranks or (None, None), strict=True))
    row |= {"mean": entry.score.statistic, "low": defined(entry.score.low), "high": defined(entry.score.high)}
    row |= {
        "delta": delta and delta.statistic,
        "delta_low": delta and defined(delta.low),
        "delta_high": delta and defined(delta.high),
    }
    row["overlap_percent"] = fmean(r.vocabulary.overlap.percent if r.vocabulary.overlap else 0 for r in firsts)
    row["fertility"] = fmean(record.vocabulary.fertility for record in firsts)
    row["parameters"] = fmean(record.training.parameters for record in firsts if record.training)
    row |= {"cases": sum(len(one.records) for one in entry.joint), "apart": entry.apart}
    row |= {"beats": entry.beats, "beaten_by": entry.beaten_by, "origin": entry.joint[0].origin}
    for pair, configs in group(entry.joint, _pair).items():
        row[pair] = fmean(one.mean_and_sd(entry.metric)[0] for one in configs)
    return row | {"records": "+".join(one.anchor for one in (*entry.joint, *entry.disjoint))}


def ranks(header: str, placed: bool = False) -> Column:
    def show(row: Row) -> Cell:
        best, worst = row["best_rank"], row["worst_rank"]
        if best is None or placed != (row.get("beats") is not None):
            return Cell("")
        shown = str(best) if best == worst else f"{best}–{worst}"
        return Cell(shown, (best + worst) / 2, numbers={"best": best, "worst": worst})

    return header, show


def _names(header: str, key: str) -> Column:
    return header, lambda row: Cell(", ".join(row[key] or ()))
