"""A page of correlations: which predictor explains a score."""

from collections.abc import Iterable, Sequence

import numpy as np

from covocab_leaderboard.correlation.tables import Correlation
from covocab_leaderboard.experiments.comparisons import UNDECIDED
from covocab_leaderboard.render import charts
from covocab_leaderboard.render.table import Row, Table, signed
from covocab_leaderboard.site.page import Page

MAX_POINTS = 5000


def add_correlations(page: Page, found: Sequence[Correlation], heat_map: bool = True) -> Page:
    for one in found:
        level = 2 + (len(found) > 1)
        if len(found) > 1:
            page.heading(one.data.name)
        for title, table in (("Predictors", one.correlations), ("Partial correlations", one.partials)):
            if table.cells:
                page.heading(title, level)
                page.chart(charts.forest(_points(table), "Spearman's ρ"), f"{table.title}, with 95% intervals.")
                page.table(table)
        if one.differences.cells:
            page.heading("One predictor against another", level)
            caption = "The row's ρ minus the column's. * marks a Holm p under 0.05."
            page.chart(charts.heat_map(_matrix(one), "", "", "Δρ", diverging=True), caption)
            with page.folded("The tests"):
                page.table(one.differences)
        page.heading("The data", level)
        page.chart(charts.scatter(_scatter(one), one.score), f"{one.score} against each predictor.")
        if heat_map and one.dependent and len(scores := one.data.columns[one.score]) <= 4 * MAX_POINTS:
            cells = heat_cells(zip(one.data.sources or (), one.data.targets or (), scores.tolist(), strict=True))
            page.chart(charts.heat_map(cells, "Source", "Target", one.score), f"{one.score} for each pair.")
        if one.choices.cells:
            page.heading("Choosing a source", level)
            page.table(one.choices)
    return page


def _points(table: Table) -> list[Row]:
    return [
        {"name": row["predictor"], "estimate": row["rho"], "low": row["low"], "high": row["high"]}
        | {"verdict": "Holm p < 0.05" if row["p_holm"] is not None and row["p_holm"] < 0.05 else UNDECIDED}
        for row in table.data
        if row["rho"] is not None
    ]


def _matrix(one: Correlation) -> list[Row]:
    cells = []
    for row in one.differences.data:
        if row["difference"] is not None:
            star = "*" * (row["p_holm"] is not None and row["p_holm"] < 0.05)
            cell = {"row": row["first"], "column": row["second"], "value": row["difference"]}
            cells.append(cell | {"text": signed(row["difference"], 2) + star})
    return cells


def _scatter(one: Correlation) -> list[Row]:
    """An even sample, where there are too many rows to draw."""
    data, scores = one.data, one.data.columns[one.score]
    rows = []
    for predictor in (row["predictor"] for row in one.correlations.data):
        known = np.flatnonzero(np.isfinite(scores) & np.isfinite(data.columns[predictor]))
        for index in known[:: len(known) // MAX_POINTS + 1].tolist():
            name = f"row {index + 1}"
            if data.sources and data.targets:
                name = data.sources[index] + f" → {data.targets[index]}" * (len(set(data.targets[:50])) > 1)
            values = {"value": float(data.columns[predictor][index]), "score": float(scores[index])}
            rows.append({"group": predictor, "name": name} | values)
    return rows


def heat_cells(cells: Iterable[tuple[str, str, float]]) -> list[Row]:
    return [
        {"row": source, "column": target, "value": value, "text": f"{value:.3g}"}
        for source, target, value in cells
        if np.isfinite(value)
    ]
