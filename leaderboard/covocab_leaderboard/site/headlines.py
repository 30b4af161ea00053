"""The findings of a sweep and of an atlas, in sentences. Each number and verdict is read from a table's row."""

from collections.abc import Iterator, Sequence

from covocab.records.experiment import MAIN
from covocab_leaderboard.correlation.tables import OVERLAP, significant
from covocab_leaderboard.experiments.atlas import RELATEDNESS, Atlas
from covocab_leaderboard.experiments.gains import APART, SHARING
from covocab_leaderboard.experiments.sweeps import Curve
from covocab_leaderboard.grouping import T, group
from covocab_leaderboard.render.names import counted, listed, named
from covocab_leaderboard.render.table import Row, estimated
from covocab_leaderboard.site.board import Board
from covocab_leaderboard.site.findings import levels, pairs, sharing, tally
from covocab_leaderboard.site.sweep_charts import SOURCE_PAIRS, swept_deltas


def headlines(board: Board) -> list[str]:
    """The first is the suite's answer."""
    found = []
    if len(board.report.atlases) == 1:
        found = list(_of_atlas(board, board.report.atlases[0]))
    elif len(board.report.curves) == 1 and len({one.tokenizer for one in board.report.configs}) == 1:
        found = list(_of_curve(board, board.report.curves[0]))
    return found or sharing(board)


def _ends(items: Sequence[T]) -> list[T]:
    """The first and the last. The chart has the rest."""
    return [*items[:1], *items[1:][-1:]]


def _of_curve(board: Board, curve: Curve) -> Iterator[str]:
    metric, points = board.report.metrics[board.metric], list(swept_deltas(board, curve, board.metric))
    if not points:
        return
    digits = metric.difference_digits - 1

    def at(value: str) -> str:
        return f"{value} {board.unit}" if curve.key == SOURCE_PAIRS else f"{curve.key} = {value}"

    lines = group(points, lambda point: str(point[1].auxiliary))
    code = max(lines, key=lambda code: abs(sum(row["mean"] for *_, row in lines[code])))
    told = listed(f"{estimated(row, digits)} at {at(value)}" for value, _, row in _ends(lines[code]))
    most = ", where it matters most" * (len(lines) > 1)
    yield (
        f"With {named(code)}{most}, sharing tokens changes {metric.title} by {told}. Those models' {metric.title} is "
        f"{levels(board, code)}, and the brackets are 95% intervals."
    )
    gains = [row for row in board.report.auxiliaries.data if row["gain"] is not None]
    for value, joint, _ in lines[code]:
        whole = {row["auxiliary"]: row for row in gains if row["variant"] == joint.variant}
        if whole:
            parts = {one.auxiliary: row for place, one, row in points if place == value and one.auxiliary in whole}
            told = "; ".join(
                f"{named(str(name))} changes {metric.title} by {estimated(whole[name], digits, 'gain')}, of which "
                f"shared tokens bring {estimated(row, digits)}"
                for name, row in _ends(sorted(parts.items(), key=lambda part: -abs(part[1]["mean"])))
            )
            yield f"At {at(value)}, {told}."
            break
    yield tally(board, board.deltas, metric.title)


def _of_atlas(board: Board, atlas: Atlas) -> Iterator[str]:
    metric, found = board.report.metrics[board.metric], atlas.gains
    digits = metric.difference_digits - 1
    if kinds := [row for row in atlas.kinds.data if row["gain"] == SHARING]:
        told = listed(f"{estimated(row, digits)} between {row['kind']}" for row in kinds)
        variant = f", in the variant {kinds[0]['variant']}" * (kinds[0]["variant"] != MAIN)
        yield (
            f"Over {counted(len(found.pairs), 'pair')} of languages with {pairs(board, 'train') or 'no'} source "
            f"sentences{variant}, sharing tokens gains a mean {metric.title} of {told}. The models' {metric.title} is "
            f"{levels(board)}, and the brackets are 95% intervals."
        )
    partial = {(row["gain"], row["predictor"]): row for row in atlas.causes.data}
    for gain in (SHARING, APART):
        rows = [partial.get((gain, predictor)) for predictor in (OVERLAP, RELATEDNESS)]
        if rows[0] and rows[1] and None not in (rows[0]["rho"], rows[1]["rho"]):
            overlap = _follows(rows[0], "token overlap, with relatedness and script held fixed")
            kinship = _follows(rows[1], "genetic distance, with overlap and script held fixed")
            yield f"For the {gain}, {overlap}; and {kinship}."


def _follows(row: Row, what: str) -> str:
    trend = (
        f"it {'rises' if row['rho'] > 0 else 'falls'} with"
        if significant(row)
        else "the test cannot tell if it follows"
    )
    return f"{trend} {what}: ρ = {estimated(row, 2, 'rho')}"
