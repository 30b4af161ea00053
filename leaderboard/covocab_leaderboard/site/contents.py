"""Which pages and files the records give."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from covocab.records.store import dump_records
from covocab_leaderboard.correlation.saved import load_saved
from covocab_leaderboard.experiments.gains import GAINS, SHARING
from covocab_leaderboard.experiments.intrinsic import intrinsic_correlations
from covocab_leaderboard.grouping import PUBLISHED, YOURS, group
from covocab_leaderboard.publishing import gather
from covocab_leaderboard.report import analyse
from covocab_leaderboard.site.board import MENUS, Board, address, slug
from covocab_leaderboard.site.correlations import add_answer, add_correlations
from covocab_leaderboard.site.examples import examples_page
from covocab_leaderboard.site.front import front_page
from covocab_leaderboard.site.grid_pages import grid_pages
from covocab_leaderboard.site.page import Page
from covocab_leaderboard.site.paper import unrun_page
from covocab_leaderboard.site.suite_page import records_page, suite_page
from covocab_leaderboard.transfer.grids import Grid

Examples = Callable[[Board], Page | None]


def contents(folders: Sequence[Path], gap: float, show_text: bool) -> tuple[list[Page], dict[str, str]]:
    """folders: the user's own results. Returns the pages, and the text of each file of records by its address."""
    reports, grids = analyse(*gather(folders))
    boards = [Board(report) for report in reports]
    pages = list(result_pages(boards, grids, folders, lambda board: examples_page(board, folders, gap, show_text)))
    if not any(board.report.suite == "paper" for board in boards):
        pages.append(unrun_page())
    files = {f"records/{board.slug}.jsonl": dump_records(board.report.records) for board in boards}
    for own, beside in _transfer_suites(grids):
        runs = {id(run): run for grid in own for run in grid.runs}.values()
        files[f"transfer/{address(own[0].suite, beside)}.jsonl"] = dump_records(runs)
    return [front_page(boards, pages), *pages], files


def result_pages(
    boards: Sequence[Board], grids: Sequence[Grid], folders: Sequence[Path], examples: Examples = lambda board: None
) -> Iterator[Page]:
    """Each is made when it is asked for: the user's before the published ones, and the most evidence first."""
    published = [grid for grid in grids if grid.origin == PUBLISHED]
    for origin in (YOURS, PUBLISHED):
        for board in sorted(boards, key=lambda board: board.weight, reverse=True):
            if board.report.origin == origin:
                yours = next((other for other in boards if other.report.published is board.report), None)
                yield from _suite_pages(board, published, yours, None if yours else examples(board))
        for own, beside in _transfer_suites(grids):
            if own[0].origin == origin:
                yield from grid_pages(own, beside)
        if origin == YOURS:
            yield from _saved_pages(folders)


def _transfer_suites(grids: Sequence[Grid]) -> Iterator[tuple[list[Grid], bool]]:
    """The grids of each suite and origin, and whether they are a user's beside published ones."""
    suites = group(grids, lambda grid: (grid.suite, grid.origin))
    return ((own, origin == YOURS and (suite, PUBLISHED) in suites) for (suite, origin), own in suites.items())


def _suite_pages(board: Board, grids: Sequence[Grid], yours: Board | None, examples: Page | None) -> list[Page]:
    further = {"Sentences": examples} if examples else {}
    for gain in GAINS if board.report.atlases else [SHARING]:
        if found := [one.correlation(gain) for one in board.report.gains if gain in one.values]:
            name = board.slug + f"--{slug(gain.replace(' ', '-'))}" * (gain != SHARING)
            page = Page(f"correlations/{name}.md", f"{board.name}: what predicts the {gain}")
            add_answer(page, found)
            page.html(
                "<p>Which second language, or <dfn>auxiliary</dfn>, helps most? Each row here is one auxiliary beside "
                f"one source language. Its {gain} is how far {' is better than '.join(GAINS[gain])} in "
                f"{page.link(board.name, f'suites/{board.slug}.html')}. Transfer goes from the auxiliary, so the "
                "tables below call that the source, and the language that it helps the target.</p>"
            )
            page.explain(*GAINS[gain])
            further[f"What predicts the {gain}"] = add_correlations(page, found, heat_map=False)
    if found := list(intrinsic_correlations(board.report.entries)):
        page = Page(f"correlations/{board.slug}--intrinsic.md", f"{board.name}: what predicts a tokenizer's score")
        add_answer(page, found)
        page.html(
            "<p>Can a tokenizer be judged without training a model? Each row here is one ranked tokenizer of "
            f"{page.link(board.name, f'suites/{board.slug}.html')}.</p>"
        )
        further["What predicts a tokenizer's score"] = add_correlations(page, found)
    addresses = {title: f"../{page.address}" for title, page in further.items()}
    return [suite_page(board, addresses, grids, yours), records_page(board), *further.values()]


def _saved_pages(folders: Sequence[Path]) -> Iterator[Page]:
    for name, found in {name: found for folder in folders for name, found in load_saved(folder).items()}.items():
        page = Page(f"tables/{slug(name)}.md", f"{name} ({YOURS})", menu=MENUS[YOURS])
        page.about = f"what predicts {found[0].score} in a table of yours"
        add_answer(page, found)
        yield add_correlations(page, found)
