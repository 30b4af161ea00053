"""Which pages and files the records give."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from covocab.records.store import dump_records
from covocab_leaderboard.correlation.saved import load_saved
from covocab_leaderboard.experiments.predictors import across_auxiliaries
from covocab_leaderboard.grouping import group
from covocab_leaderboard.publishing import gather
from covocab_leaderboard.report import analyse
from covocab_leaderboard.site.board import Board, slug
from covocab_leaderboard.site.correlations import add_correlations
from covocab_leaderboard.site.examples import examples_page
from covocab_leaderboard.site.front import front_page
from covocab_leaderboard.site.grid_pages import grid_pages
from covocab_leaderboard.site.page import Page, link
from covocab_leaderboard.site.paper import unrun_page
from covocab_leaderboard.site.suite_page import records_page, suite_page


def contents(folders: Sequence[Path], gap: float, show_text: bool) -> tuple[list[Page], dict[str, str]]:
    """folders: the user's own results. Returns the pages, and the text of each file of records by its address."""
    reports, grids = analyse(*gather(folders))
    boards = [Board(report) for report in reports]
    pages = [front_page(boards, grids)]
    files = {f"records/{board.slug}.jsonl": dump_records(board.report.records) for board in boards}
    for board in boards:
        yours = next((other for other in boards if other.report.published is board.report), None)
        pages += _pages(board, yours, [] if yours else folders, gap, show_text)
    for alike in group(grids, lambda grid: grid.suite).values():
        more, records = grid_pages(alike)
        pages += more
        files |= records
    if not any(board.report.suite == "paper" for board in boards):
        pages.append(unrun_page())
    for name, found in {name: found for folder in folders for name, found in load_saved(folder).items()}.items():
        pages.append(add_correlations(Page(f"tables/{slug(name)}.md", f"{name} (yours)"), found))
    return pages, files


def _pages(board: Board, yours: Board | None, folders: Sequence[Path], gap: float, show_text: bool) -> Iterator[Page]:
    further = {}
    if found := across_auxiliaries(board.report):
        page = Page(f"correlations/{board.slug}.md", f"{board.name}: correlations")
        page.html(
            "<p>What predicts how much an auxiliary gains from shared tokens? Each auxiliary is one row, and its gain "
            f"is disjoint bpc minus joint bpc, from {link('these results', f'../suites/{board.slug}.html')}.</p>"
        )
        further["What predicts the gain"] = f"../correlations/{board.slug}.html"
        yield add_correlations(page, found)
    if folders and (examples := examples_page(board, folders, gap, show_text)):
        further["Sentences"] = f"../examples/{board.slug}.html"
        yield examples
    yield suite_page(board, further, yours)
    yield records_page(board)
