"""How the predictors fare over several grids. Those are not independent, so this counts verdicts and adds no test."""

from collections.abc import Sequence
from statistics import fmean

from covocab_leaderboard.correlation.tables import OVERLAP, significant
from covocab_leaderboard.grouping import group
from covocab_leaderboard.render.table import Row, Table, number, signed, tabulate, text
from covocab_leaderboard.transfer.grids import Grid

_COUNTS = {
    "clear": "Predicts",
    "first": "Comes first",
    "best": "Beats all others",
    "beats_overlap": "Beats token overlap",
    "behind_overlap": "Loses to token overlap",
}


def standings(grid: Grid) -> list[Row]:
    """A row for each predictor, best first. `rho` is above 0 where closer languages transfer better."""
    found = grid.overall
    known = {row["predictor"]: row for row in found.correlations.data if row["rho"] is not None}
    rows = []
    for place, (name, row) in enumerate(known.items()):
        rho = -row["rho"] if row["closer"] == "lower" else row["rho"]
        best = significant(row) and all(found.beats(name, other) for other in known if other != name)
        rows.append(
            {"grid": f"{grid.task}, {grid.model}" + ", fine-tuned" * (grid.mode == "finetune"), "predictor": name}
            | {"rho": rho, "clear": significant(row), "first": place == 0, "best": best}
            | {"beats_overlap": found.beats(name, OVERLAP), "behind_overlap": found.beats(OVERLAP, name)}
        )
    return rows


def across_grids(rows: Sequence[Row]) -> Table:
    """rows: the standings of each grid."""
    totals = []
    for name, own in group(rows, lambda row: row["predictor"]).items():
        values = [row["rho"] for row in own]
        total = {"predictor": name, "mean": fmean(values), "least": min(values), "most": max(values), "grids": len(own)}
        counts = {key: sum(row[key] for row in own) for key in _COUNTS}
        totals.append(total | counts | {"clear": sum(row["clear"] and row["rho"] > 0 for row in own)})
    columns = [text("Predictor", "predictor"), number("Mean ρ", "mean", 2, sign=True)]
    columns += [number("Least", "least", 2, sign=True), number("Most", "most", 2, sign=True), number("Grids", "grids")]
    columns += [number(header, key) for key, header in _COUNTS.items()]
    note = (
        "The sign of a distance's ρ is changed, so that higher is better. The last five columns count grids, by each "
        "grid's own tests; coming first needs no test. The grids share languages and models, "
        "so the mean has no interval."
    )
    return tabulate("predictors", "Predictors over all grids", sorted(totals, key=lambda r: -r["mean"]), columns, note)


def summed_up(rows: Sequence[Row]) -> list[str]:
    totals, grids = across_grids(rows).data, len({row["grid"] for row in rows})
    first, decided = totals[0], sum(row["best"] for row in totals)
    winners = ", ".join(f"{row['predictor']} in {row['best']}" for row in totals if row["best"])
    sentences = [
        f"One predictor beats all the others in {decided} of {grids} grids: {winners}."
        if decided
        else f"The test cannot tell which predictor is best in any of the {grids} grids.",
        f"The highest mean ρ, {signed(first['mean'], 2)}, is that of {first['predictor']}, which comes first in "
        f"{first['first']} of {first['grids']}.",
    ]
    return sentences + [
        f"Token overlap ({OVERLAP}) has a mean ρ of {signed(row['mean'], 2)}. It predicts transfer in "
        f"{row['clear']} of {row['grids']} grids, and {first['predictor']} beats it in {first['beats_overlap']}."
        for row in totals[1:]
        if row["predictor"] == OVERLAP
    ]
