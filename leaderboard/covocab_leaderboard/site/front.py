"""The front page: the question, and the answer that the records give."""

from collections.abc import Sequence

from covocab_leaderboard.experiments.comparisons import CONFOUNDED, UNDECIDED, WITHDRAWN
from covocab_leaderboard.grouping import PUBLISHED, YOURS, group
from covocab_leaderboard.render import charts
from covocab_leaderboard.render.table import Row, signed
from covocab_leaderboard.site.board import Board, slug, verdict
from covocab_leaderboard.site.page import Page, link, safe
from covocab_leaderboard.site.paper import CREDIT
from covocab_leaderboard.transfer.grids import Grid

AXIS = "Joint minus disjoint, bpc (below 0: sharing helps)"
CLAIM_SUITES = ("paper", "tatoeba", "low-resource")
"""Those that follow the paper's design, the closest first."""
_EFFECTS = {"joint is better": "helps", "disjoint is better": "hurts", UNDECIDED: "has no clear effect"}


def front_page(every: Sequence[Board], grids: Sequence[Grid]) -> Page:
    """All of it is from the published records, but for the last section."""
    boards = [board for board in every if board.report.origin == PUBLISHED]
    page = Page("index.md", "How much of cross-lingual transfer comes from shared vocabulary?")
    ranked = _ranked(boards)
    page.text(
        answer(ranked[0]) if ranked else "No published records compare joint and disjoint vocabularies yet.", "answer"
    )
    page.html(
        "<p>Each experiment trains one translation model twice. Once the source and an auxiliary language share the "
        "embeddings of equal tokens (<em>joint</em>), and once they do not (<em>disjoint</em>). The main score is "
        "<em>bpc</em>, the cross-entropy of the reference translations in bits per character; lower is better. "
        f"{link('Statistics', 'statistics.html')} has the methods and their limits.</p>"
    )
    for invented, title in ((False, "Real text"), (True, "Invented languages")):
        points, shown = main_points(boards, invented)
        if points:
            page.heading(title)
            links = ", ".join(link(board.report.suite, f"suites/{board.slug}.html") for board in shown)
            caption = "Means with 95% intervals over seeds and test sentences; verdicts after Holm's correction."
            page.chart(charts.forest(points, AXIS), caption)
            page.html(f"<p>The numbers and their records: {links}.</p>")
    _claims(page, [board for name in CLAIM_SUITES for board in boards if board.report.suite == name])
    page.heading("Suites")
    items = _listed(every, grids, PUBLISHED)
    if not any(board.report.suite == "paper" for board in boards):
        items.append(f"<li>{link('paper', 'suites/paper.html')}: no published runs yet</li>")
    page.html(f"<ul>{''.join(items)}</ul>")
    page.html(f"<p>{link('Run a suite', 'commands.html')}, or {link('submit a tokenizer', 'tokenizers.html')}.</p>")
    if items := _listed(every, grids, YOURS):
        page.heading("Your runs")
        page.html(f"<ul>{''.join(items)}</ul>")
        for board in _ranked([board for board in every if board.report.origin == YOURS]):
            page.text(answer(board))
    return page


def _listed(boards: Sequence[Board], grids: Sequence[Grid], origin: str) -> list[str]:
    items = [
        f"<li>{link(board.report.suite, f'suites/{board.slug}.html')}: "
        f"{sum(len(one.records) for one in board.report.configs):,} runs"
        f"{' on invented languages' * board.report.invented}, {origin}</li>"
        for board in boards
        if board.report.origin == origin
    ]
    return items + [
        f"<li>{link(suite, f'transfer/{slug(suite)}.html')}: what predicts an encoder's transfer, from "
        f"{sum(len(grid.across) for grid in found):,} pairs of languages, {origin}</li>"
        for suite, found in group((grid for grid in grids if grid.origin == origin), lambda grid: grid.suite).items()
    ]


def _claims(page: Page, boards: Sequence[Board]) -> None:
    if not (tested := [board for board in boards if board.report.claims.cells]):
        return
    page.heading("Do the paper's claims hold?")
    small = tested[0].report.suite != "paper"
    page.text(
        f"The claims are from {CREDIT}."
        + " Their full-scale experiment has not been run here, so these verdicts speak for small models alone." * small
    )
    for board in tested:
        page.heading(board.report.suite, 3)
        page.text(f"By bpc, with {board.scale}:")
        page.html(_verdicts(board.report.claims.data))
        page.table(board.report.claims, records=f"records/{board.slug}.html")


def _verdicts(rows: Sequence[Row]) -> str:
    words = {"holds": "Holds", "reversed": "Comes out the other way", UNDECIDED: "Cannot be told"}
    words[CONFOUNDED] = "Not tested, since the auxiliaries bring different target sentences"
    by_verdict = group((row for row in rows if row["metric"] == "bpc"), lambda row: row["verdict"])
    items = (
        f"<li><strong>{opening}:</strong> {safe('; '.join(row['claim'].lower() for row in by_verdict[found]))}.</li>"
        for found, opening in words.items()
        if found in by_verdict
    )
    return f"<ul>{''.join(items)}</ul>"


def _ranked(boards: Sequence[Board]) -> list[Board]:
    return sorted((board for board in boards if board.report.deltas["bpc"].data), key=_weight, reverse=True)


def _weight(board: Board) -> tuple[object, ...]:
    """The answer comes from real text if there is any, with intervals, and from the most evidence. Never by result."""
    report = board.report
    seeds = min(row["n"] for row in report.deltas["bpc"].data)
    plain = len({one.tokenizer for one in report.configs}) == 1
    return not report.invented, seeds > 1, report.suite == "paper", plain, seeds, len(report.deltas["bpc"].data)


def main_points(boards: Sequence[Board], invented: bool) -> tuple[list[Row], list[Board]]:
    """Suites share equal cases, so each delta is drawn once. A ranking of tokenizers has a chart of its own."""
    points: dict[object, Row] = {}
    shown = []
    for board in _ranked(boards):
        if board.report.invented != invented or (points and board.report.entries):
            continue
        rows, before = board.report.deltas["bpc"].data, len(points)
        configs = {one.anchor: one for study in board.report.studies for one in study.configs}
        for row, point in sorted(zip(rows, board.points(rows), strict=True), key=lambda pair: pair[0]["mean"]):
            if len(points) < charts.MAX_ROWS // 2:
                name = f"{board.name} · {point['name']}"
                points.setdefault(configs[row["records"].split("+")[0]].first.id, point | {"name": name})
        shown += [board] * (len(points) > before)
    return list(points.values()), shown


def answer(board: Board) -> str:
    report, rows = board.report, board.report.deltas["bpc"].data
    text = "invented languages" if report.invented else "real text"
    opening = f"In {report.suite} ({report.origin}; {text}, {board.scale})"
    tested = sorted((row for row in rows if row["p"] is not None), key=lambda row: row["mean"])
    if not tested:
        values = ", ".join(f"{signed(row['mean'], 3)} with {board.label(row)}" for row in rows[:4])
        return f"{opening}, joint minus disjoint is {values}, in bpc. One seed gives no interval, and so no answer."

    def told(row: Row) -> str:
        interval = f"{signed(row['low'], 3)} to {signed(row['high'], 3)}"
        return f"{signed(row['mean'], 3)} with {board.label(row)} (95% interval {interval})"

    def tally(rows: Sequence[Row]) -> str:
        clauses = []
        for found, words in _EFFECTS.items():
            names = [board.label(row) for row in rows if verdict(row) == found]
            if len(names) == len(rows) > 1:
                clauses.append(f"{words} in {'any' if found == UNDECIDED else 'each'} of {len(rows)} comparisons")
            elif len(names) > 3:
                clauses.append(f"{words} in {len(names)} of {len(rows)} comparisons")
            elif names:
                clauses.append(f"{words} with {' and '.join(filter(None, [', '.join(names[:-1]), names[-1]]))}")
        return ", and ".join(clauses)

    size = f"ranges from {told(tested[0])} to {told(tested[-1])}" if len(tested) > 1 else f"is {told(tested[0])}"
    by_chrf = [row for row in report.deltas["chrf"].data if row["p"] is not None]
    standing = [row for row in by_chrf if row["better"] != WITHDRAWN]
    closing = f" By chrF, sharing {tally(standing)}." if standing else ""
    if withdrawn := len(by_chrf) - len(standing):
        closing += f" chrF gives no verdict in {withdrawn} of {len(by_chrf)}, where it rests on an early checkpoint."
    return f"{opening}, sharing tokens {tally(tested)}. Its effect on bpc {size}.{closing}"
