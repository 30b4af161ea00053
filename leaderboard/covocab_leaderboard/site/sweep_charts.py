"""A sweep as curves: of the deltas with their intervals, and of the scores behind them."""

from collections.abc import Iterator

from covocab.records.experiment import MAIN
from covocab_leaderboard.experiments.studies import Configuration
from covocab_leaderboard.experiments.sweeps import Curve
from covocab_leaderboard.render import charts
from covocab_leaderboard.render.names import named
from covocab_leaderboard.render.table import Row
from covocab_leaderboard.site.board import Board
from covocab_leaderboard.site.page import Page

SOURCE_PAIRS = "train.lines"


def axis(board: Board) -> str:
    key = board.report.curves[0].key
    return f"{board.unit.capitalize()} in the source language" if key == SOURCE_PAIRS else key


def swept_deltas(board: Board, curve: Curve, metric: str) -> Iterator[tuple[str, Configuration, Row]]:
    """Each value of the key, with a joint configuration and the row of its delta."""
    rows = {row["records"]: row for row in board.report.deltas[metric].data}
    for study in curve.studies:
        for joint, disjoint in study.pairs():
            if row := rows.get(f"{joint.anchor}+{disjoint.anchor}"):
                yield curve.value(study), joint, row


def _held(curve: Curve, config: Configuration, *more: str | None) -> str:
    labels = [curve.held] * (curve.held != MAIN) + [config.tokenizer] * (config.tokenizer != "bpe")
    return ", ".join([*labels, *(named(code) for code in (config.language, *more) if code)])


def delta_curves(board: Board, metric: str, title: str) -> charts.Chart | None:
    rows = [
        {"group": _held(curve, joint), "name": named(str(joint.auxiliary)), "value": value, "estimate": row["mean"]}
        | {"low": row["low"], "high": row["high"]}
        for curve in board.report.curves
        for value, joint, row in swept_deltas(board, curve, metric)
    ]
    return charts.along(rows, axis(board), title, zero=True)


def add_score_curves(page: Page, board: Board) -> None:
    metric, rows = board.report.metrics[board.metric], []
    for curve in board.report.curves:
        for study in curve.studies:
            helped = any(one.auxiliary for one in study.configs)
            for (_, auxiliary), own in study.regimes.items():
                rows += [
                    {"group": _held(curve, one, auxiliary), "name": one.regime, "value": curve.value(study)}
                    | {"estimate": one.mean_and_sd(board.metric)[0], "low": None, "high": None}
                    for one in study.beside(own[0])
                    if auxiliary or not helped
                ]
    chart = charts.along(rows, axis(board), metric.heading, zero=False)
    page.chart(chart, "scores", f"Each regime's {metric.title} along the sweep: means over the seeds.")
