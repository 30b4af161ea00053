"""The pages of a transfer suite: an overview, and one page for each model and task."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from covocab.base.cache import cached
from covocab.base.storage import digest, sha256
from covocab.records.store import dump_records
from covocab_leaderboard.grouping import YOURS, group
from covocab_leaderboard.render import charts
from covocab_leaderboard.render.table import Row, number, signed, tabulate, text
from covocab_leaderboard.site.board import address, slug
from covocab_leaderboard.site.correlations import add_correlations, heat_cells
from covocab_leaderboard.site.page import Page, link, safe
from covocab_leaderboard.transfer.grids import Grid, overview

LEAST_PAIRS = 4


def grid_pages(found: Sequence[Grid]) -> tuple[list[Page], dict[str, str]]:
    """found: the grids of one suite, the published ones first. Returns the pages, and the files of records."""
    suite, pages, files = found[0].suite, [], {}
    page = Page(f"transfer/{slug(suite)}.md", suite)
    page.html(
        "<p>A pretrained encoder learns a task in one language and is tested in another. "
        f"{link('Encoders', '../encoders.html')} defines the predictors.</p>"
    )
    for origin, own in group(found, lambda grid: grid.origin).items():
        beside = origin != found[0].origin
        file = f"{address(suite, beside)}.jsonl"
        files[f"transfer/{file}"] = dump_records({id(run): run for grid in own for run in grid.runs}.values())
        for mode, alike in group(own, lambda grid: grid.mode).items():
            page.heading(("Linear probes" if mode == "probe" else "Fine-tuning") + f" ({YOURS})" * (origin == YOURS))
            page.table(overview(alike, marked=origin == YOURS))
            items = []
            for grid in alike:
                inner, finding = _remembered(grid, beside)
                path = "../" + inner.path.removesuffix(".md") + ".html"
                items.append(f"<li>{link(f'{grid.task}, {grid.model}', path)}. {safe(finding)}</li>")
                pages.append(inner)
            page.html(f"<ul>{''.join(items)}</ul>")
        page.html(f"<p>The records ({origin}) are here as {link('JSON Lines', file)}.</p>")
    return [*pages, page], files


@cache
def _code() -> str:
    """A hash of all that turns records into pages."""
    return digest([sha256(path) for path in sorted(Path(__file__).parents[1].rglob("*.py"))])


def _remembered(grid: Grid, beside: bool) -> tuple[Page, str]:
    """A grid's page and its finding. Their tests take seconds, and published records seldom change."""

    def make(folder: Path) -> None:
        (folder / "page").write_text(json.dumps([vars(_grid_page(grid, beside)), _finding(grid)]))

    key = _code(), grid.rows, sorted(grid.lower), dump_records(grid.records), beside
    state, finding = json.loads((cached("pages", key, make) / "page").read_bytes())
    page = Page(state["path"], state["title"])
    vars(page).update(state)
    return page, finding


def _finding(grid: Grid) -> str:
    if len(grid.across) < LEAST_PAIRS:
        return "Too few pairs for a correlation."
    rows = [row for row in grid.overall.correlations.data if row["rho"] is not None]

    def told(row: Row) -> str:
        interval = "" if row["low"] is None else f", 95% interval {signed(row['low'], 2)} to {signed(row['high'], 2)}"
        return f"{row['predictor']} (ρ = {signed(row['rho'], 2)}{interval})"

    overlap = [f" That of token overlap: {told(row)}." for row in rows[1:] if row["predictor"] == "type_overlap"]
    return f"The highest correlation is that of {told(rows[0])}.{''.join(overlap)}" if rows else ""


def _grid_page(grid: Grid, beside: bool) -> Page:
    title = f"{grid.task}, {grid.model}, {grid.mode}" + f" ({YOURS})" * (grid.origin == YOURS)
    page = Page(f"grids/{address(f'{grid.suite}-{grid.task}-{grid.model}-{grid.mode}', beside)}.md", title)
    page.text(_finding(grid), "answer")
    back = link(f"Back to {grid.suite}", f"../transfer/{slug(grid.suite)}.html")
    page.html(f"<p>{back}. {safe(grid.records[0].hub or 'A model in a folder')}; {grid.origin}.</p>")
    page.heading("Scores")
    cells = heat_cells((row["source"], row["target"], row["score"]) for row in grid.rows)
    page.chart(charts.heat_map(cells, "Source", "Target", grid.metric), f"{grid.metric} in percent; higher is better.")
    rows = [
        {key: row[key] for key in ("source", "target", "score", "majority", "n", "origin", "published")}
        | {"ids": " ".join(record.id for record in records)}
        for row, records in zip(grid.rows, grid.pairs.values(), strict=True)
    ]
    columns = [text("Source", "source"), text("Target", "target"), number(f"{grid.metric} ↑", "score", 1)]
    columns += [number("Published", "published", 1), number("Majority class", "majority", 1)]
    columns += [number("Seeds", "n"), text("From", "origin")]
    with page.folded("Every pair and its records"):
        page.table(tabulate("pairs", title, rows, [*columns, text("Records", "ids")], "Means over seeds."))
    if len(grid.across) >= LEAST_PAIRS:
        add_correlations(page, [grid.overall], heat_map=False)
        page.heading("The best sources for a target", 3)
        page.table(grid.picks, choose="Target")
        for same, heading in ((True, "Pairs in one script"), (False, "Pairs across scripts")):
            if len((part := grid.correlation(same)).data.sources or ()) >= LEAST_PAIRS:
                page.heading(heading)
                page.table(part.correlations)
    return page
