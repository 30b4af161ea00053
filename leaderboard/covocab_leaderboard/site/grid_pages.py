"""The pages of a transfer suite: an overview, and one page for each model and task."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from covocab.base.cache import cached
from covocab.base.storage import digest, sha256
from covocab.records.store import dump_records
from covocab_leaderboard.grouping import YOURS, group
from covocab_leaderboard.render import charts
from covocab_leaderboard.render.names import counted, listed
from covocab_leaderboard.render.table import Row, languages, number, signed, tabulate, text
from covocab_leaderboard.site.board import MENUS, address
from covocab_leaderboard.site.correlations import add_answer, add_correlations, pair_map
from covocab_leaderboard.site.findings import some
from covocab_leaderboard.site.markup import safe
from covocab_leaderboard.site.methods import add_transfer_methods
from covocab_leaderboard.site.page import Page
from covocab_leaderboard.transfer.grids import Grid, overview
from covocab_leaderboard.transfer.summary import across_grids, standings, summed_up

LEAST_PAIRS = 4
_MODES = {"probe": "Linear probes", "finetune": "Fine-tuning"}


def grid_pages(found: Sequence[Grid], beside: bool) -> list[Page]:
    """found: the grids of one suite and origin. beside: they are a user's, of a suite that is published too."""
    first, name = found[0], address(found[0].suite, beside)
    inner = {grid: _remembered(grid, beside) for grid in found}
    page = Page(f"transfer/{name}.md", first.suite + f" ({YOURS})" * (first.origin == YOURS), menu=MENUS[first.origin])
    models, tasks = (list(dict.fromkeys(getattr(grid, key) for grid in found)) for key in ("model", "task"))
    pairs = counted(sum(len(grid.across) for grid in found), "score")
    page.about = f"what predicts transfer in {listed(models)}, for {some(tasks, 'task')}; {pairs}"
    rows = [row for _, standing in inner.values() for row in standing]
    several = len({row["grid"] for row in rows}) > 1
    fullest, _ = max(inner.values(), key=lambda one: len(one[1]))
    page.answer(*(sentences := summed_up(rows) if several else [fullest.headline]))
    page.html(
        "<p>A pretrained encoder learns a task in one language and is tested in another. A <dfn>grid</dfn> is one "
        "encoder on one task, over pairs of languages. A <dfn>predictor</dfn> is a measure of two languages that may "
        f"explain the score; {page.link('Encoders', 'encoders.html#predictors')} defines each.</p>"
    )
    page.explain(*sentences)
    if several:
        page.heading("All the grids together")
        cells = [{"row": r["predictor"], "column": r["grid"], "value": r["rho"]} | _starred(r) for r in rows]
        table = across_grids(rows)
        order = [row["predictor"] for row in table.data]
        cells.sort(key=lambda cell: order.index(cell["row"]))
        chart = charts.heat_map(cells, "", "", "ρ", list(dict.fromkeys(row["grid"] for row in rows)))
        caption = "Each predictor's ρ in each grid, with the sign of a distance's changed. * marks a Holm p under 0.05."
        page.chart(chart, "summary", caption)
        page.table(table)
    for mode, alike in group(found, lambda grid: grid.mode).items():
        page.heading(_MODES[mode])
        page.table(overview(alike, marked=first.origin == YOURS))
        own = (inner[grid][0] for grid in alike)
        page.items(f"{page.link(one.title, one.address)}. {safe(one.headline)}" for one in own)
    page.html(f"<p>The records are here as {page.link('JSON Lines', f'transfer/{name}.jsonl')}.</p>")
    add_transfer_methods(page, found)
    return [page, *(one for one, _ in inner.values())]


def _starred(row: Row) -> Row:
    return {"text": signed(row["rho"], 2) + "*" * row["clear"]}


@cache
def _code() -> str:
    """A hash of all that turns records into pages."""
    return digest(
        [sha256(path) for path in sorted(Path(__file__).parents[1].rglob("*")) if path.suffix in (".py", ".toml")]
    )


def _remembered(grid: Grid, beside: bool) -> tuple[Page, list[Row]]:
    """A grid's page and its standings. Their tests take seconds, and published records seldom change."""

    def make(folder: Path) -> None:
        rows = standings(grid) if len(grid.across) >= LEAST_PAIRS else []
        (folder / "page").write_text(json.dumps([vars(_grid_page(grid, beside)), rows]))

    key = _code(), grid.rows, sorted(grid.lower), dump_records(grid.records), beside
    state, rows = json.loads((cached("pages", key, make) / "page").read_bytes())
    page = Page(state["path"], state["title"])
    vars(page).update(state)
    return page, rows


def _grid_page(grid: Grid, beside: bool) -> Page:
    title = f"{grid.task}, {grid.model}, {grid.mode}" + f" ({YOURS})" * (grid.origin == YOURS)
    page = Page(f"grids/{address(f'{grid.suite}-{grid.task}-{grid.model}-{grid.mode}', beside)}.md", title)
    if len(grid.across) >= LEAST_PAIRS:
        add_answer(page, [grid.overall])
    else:
        page.answer(f"With {counted(len(grid.across), 'pair')} of languages, there are too few for a correlation.")
    model = (grid.records[0].hub or grid.model).split("@")[0]
    back = page.link(grid.suite, f"transfer/{address(grid.suite, beside)}.html")
    page.html(
        f"<p>The encoder {safe(model)} learns the task {safe(grid.task)} in "
        f"one language, the source, and is tested in another, the target. This is a part of {back}.</p>"
    )
    page.heading("Scores")
    chart = pair_map({(row["source"], row["target"]): row["score"] for row in grid.rows}, grid.metric)
    page.chart(chart, "scores", f"The {grid.metric} in percent for each pair of languages; higher is better.")
    rows = [
        {key: row[key] for key in ("source", "target", "score", "majority", "n", "origin", "published")}
        | {"ids": " ".join(record.id for record in records)}
        for row, records in zip(grid.rows, grid.pairs.values(), strict=True)
    ]
    columns = [languages("Source", "source"), languages("Target", "target"), number(f"{grid.metric} ↑", "score", 1)]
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
                page.table(replace(part.correlations, title=heading))
    return page
