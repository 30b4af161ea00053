"""A page of correlations: which predictor explains a score."""

from collections.abc import Mapping, Sequence

import numpy as np

from covocab_leaderboard.correlation.tables import OVERLAP, Correlation, significant
from covocab_leaderboard.experiments.comparisons import UNDECIDED
from covocab_leaderboard.render import charts
from covocab_leaderboard.render.names import counted, named
from covocab_leaderboard.render.table import Row, Table, defined, signed
from covocab_leaderboard.site.findings import some
from covocab_leaderboard.site.page import Page

MAX_POINTS = 5000


def finding(one: Correlation) -> list[str]:
    """Names a best predictor only where it beats every other in the table of differences."""
    if not (rows := [row for row in one.correlations.data if row["rho"] is not None]):
        return ["The rows give no correlation."]
    leader, *others = rows

    def told(row: Row) -> str:
        interval = "" if row["low"] is None else f", 95% interval {signed(row['low'], 2)} to {signed(row['high'], 2)}"
        return f"{row['predictor']} (ρ = {signed(row['rho'], 2)}{interval})"

    close = [row["predictor"] for row in others if not one.beats(leader["predictor"], row["predictor"])]
    if not significant(leader):
        sentences = [f"The test cannot tell whether even the first predictor, {told(leader)}, predicts {one.score}."]
    elif not others:
        sentences = [f"{one.score} correlates with {told(leader)}."]
    elif close:
        sentences = [f"The test cannot tell which of {counted(len(rows), 'predictor')} is best."]
        sentences.append(f"First is {told(leader)}, but it cannot be told from {some(close, 'other')}.")
    else:
        sentences = [f"The best predictor is {told(leader)}: it beats every other."]
    return sentences + [
        f"Token overlap, {told(row)}, {'cannot be told from' if row['predictor'] in close else 'is behind'} the first."
        for row in others
        if row["predictor"] == OVERLAP
    ]


def add_answer(page: Page, found: Sequence[Correlation]) -> None:
    """Several analyses are never pooled, so each then opens with a finding of its own."""
    if len(found) > 1:
        page.answer(f"{len(found)} groups are analysed apart. In {found[0].data.name}: {finding(found[0])[0]}")
    else:
        page.answer(*finding(found[0]))
    page.explain(page.headline, *finding(found[0]))


def add_correlations(page: Page, found: Sequence[Correlation], heat_map: bool = True) -> Page:
    for one in found:
        level = 2 + (len(found) > 1)
        if len(found) > 1:
            page.heading(one.data.name)
            page.text(" ".join(finding(one)))
        for title, table in (("Predictors", one.correlations), ("Partial correlations", one.partials)):
            if table.cells:
                page.heading(title, level)
                page.chart(charts.forest(_points(table), "Spearman's ρ"), title, f"{table.title}, with 95% intervals.")
                page.table(table)
        if one.differences.cells:
            page.heading("One predictor against another", level)
            page.chart(
                _matrix(one),
                "differences",
                "How much better the row predicts than the column: the difference of their ρ, after changing the sign "
                "of each ρ that a good predictor has below 0, as a distance does. * marks a Holm p under 0.05.",
            )
            with page.folded("The tests"):
                page.table(one.differences)
        page.heading("The data", level)
        page.chart(_scatter(one), "scatter", f"The score, {one.score}, against each predictor.")
        pairs = list(zip(one.data.sources or (), one.data.targets or (), strict=True))
        if heat_map and one.dependent and len(set(pairs)) == len(pairs) <= 4 * MAX_POINTS:
            scores = dict(zip(pairs, one.data.columns[one.score].tolist(), strict=True))
            page.chart(pair_map(scores, one.score), "pairs", f"{one.score} for each pair of languages.")
        if one.choices.cells:
            page.heading("Choosing a source", level)
            page.table(one.choices)
    return page


def _points(table: Table) -> list[Row]:
    return [
        {"name": row["predictor"], "estimate": row["rho"], "low": row["low"], "high": row["high"]}
        | {"verdict": "Holm p < 0.05" if significant(row) else UNDECIDED, "clear": significant(row)}
        for row in table.data
        if row["rho"] is not None
    ]


def _matrix(one: Correlation) -> charts.Chart | None:
    cells = [
        {"row": row["first"], "column": row["second"], "value": row["difference"]}
        | {"text": signed(row["difference"], 2) + "*" * significant(row)}
        for row in one.differences.data
        if row["difference"] is not None
    ]
    return charts.heat_map(cells, "", "", "Δρ", [row["predictor"] for row in one.correlations.data])


def _scatter(one: Correlation) -> charts.Chart | None:
    """An even sample, where there are too many rows to draw."""
    data, scores = one.data, one.data.columns[one.score]
    predictors = [row["predictor"] for row in one.correlations.data]
    known, rows = np.flatnonzero(np.isfinite(scores)), []
    one_target = len(set(data.targets or ())) == 1
    for index in known[:: len(known) // MAX_POINTS + 1].tolist():
        name = f"row {index + 1}"
        if data.sources and data.targets:
            name = named(data.sources[index]) + f" → {named(data.targets[index])}" * (not one_target)
        values = [defined(float(f"{data.columns[predictor][index]:.8g}")) for predictor in predictors]
        rows.append({"name": name, "score": float(scores[index]), "values": values})
    return charts.scatter(rows, predictors, one.score)


def pair_map(scores: Mapping[tuple[str, str], float], metric: str) -> charts.Chart | None:
    """scores: by source and target."""
    known = sorted((named(source), named(target), value) for (source, target), value in scores.items())
    cells = [
        {"row": s, "column": t, "value": value, "text": f"{value:.3g}"} for s, t, value in known if np.isfinite(value)
    ]
    return charts.heat_map(cells, "Source", "Target", metric, sorted({target for _, target, _ in known}))
