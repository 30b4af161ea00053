"""A ranking as a table."""

from collections.abc import Sequence
from statistics import fmean

from covocab_leaderboard.experiments.ranking import Entry
from covocab_leaderboard.experiments.studies import Experiment
from covocab_leaderboard.render.table import Cell, Column, Row, Table, defined, interval, number, tabulate, text


def ranking_table(experiment: Experiment, entries: Sequence[Entry]) -> Table:
    rows = [_ranking_row(entry) for entry in entries]
    columns = [*experiment.mark, ranks("Rank"), ranks("Would rank", placed=True)]
    columns += [
        *(column for column in experiment.labels if column[0] in ("Variant", "Source")),
        text("Tokenizer", "tokenizer"),
    ]
    columns += [_names("Beats", "beats"), _names("Beaten by", "beaten_by")]
    columns += [number("Joint bpc ↓", "mean", 3), interval(3, sign=False), number("Delta ↓", "delta", 3, sign=True)]
    columns += [interval(3, "delta_", "Delta's interval"), number("Overlap %", "overlap_percent", 1)]
    columns += [number("Fertility", "fertility", 2), number("Parameters", "parameters"), number("Cases", "cases")]
    note = (
        "Means over the same cases for every ranked entry. A range of ranks holds the places that the pairwise tests, "
        "after Holm's correction, cannot tell apart. Joint bpc counts all that a tokenizer does, such as lower-casing; "
        "only Delta, joint minus disjoint, is the work of shared tokens. Lower is better."
    )
    if any(entry.beats is not None for entry in entries):
        note += " Would rank: the place of this entry alone among the published ones, whose ranks it does not move."
    return tabulate("rankings", experiment.title("tokenizers"), rows, [*columns, text("Not ranked", "apart")], note)


def _ranking_row(entry: Entry) -> Row:
    firsts, delta = [one.first for one in entry.joint], entry.delta
    row: Row = {"suite": entry.joint[0].suite, "variant": entry.joint[0].variant, "tokenizer": entry.tokenizer}
    row |= {"source": firsts[0].source, "metric": "bpc"}
    row |= dict(zip(("best_rank", "worst_rank"), entry.ranks or (None, None), strict=True))
    row |= {"mean": entry.bpc.statistic, "low": defined(entry.bpc.low), "high": defined(entry.bpc.high)}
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
