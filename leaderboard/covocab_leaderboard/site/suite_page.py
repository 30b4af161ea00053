"""A translation suite's page, and the page of its records."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from statistics import fmean

from covocab_leaderboard.experiments.overlap import overlaps
from covocab_leaderboard.experiments.ranking_table import ranking_table
from covocab_leaderboard.experiments.report import CONTRASTS
from covocab_leaderboard.experiments.tables import cost, scores, vocabularies
from covocab_leaderboard.grouping import PUBLISHED, replication_order
from covocab_leaderboard.render import charts
from covocab_leaderboard.render.table import Row, Table, number, tabulate, text
from covocab_leaderboard.site.atlas_page import add_atlas
from covocab_leaderboard.site.board import MENUS, Board
from covocab_leaderboard.site.findings import MAX_NAMED, about, design, other_regimes, weakness
from covocab_leaderboard.site.headlines import headlines
from covocab_leaderboard.site.markup import link, safe
from covocab_leaderboard.site.methods import add_translation_methods
from covocab_leaderboard.site.page import Page
from covocab_leaderboard.site.paper import add_paper
from covocab_leaderboard.site.rankings import add_entering, add_ranking, standings
from covocab_leaderboard.site.sweep_charts import add_score_curves, delta_curves
from covocab_leaderboard.transfer.grids import Grid

_SCORE = "score "
"""Before a metric's name in a row, since a user may call one `seed`."""


def suite_page(board: Board, further: Mapping[str, str], grids: Sequence[Grid], yours: Board | None = None) -> Page:
    """further: the addresses of the suite's other pages, by their titles. yours: a user's runs of a published suite.

    grids: the encoders' results, which an atlas is set beside.
    """
    report = board.report
    page = board.page(board.path, board.name)
    page.menu, page.about = MENUS[report.origin], about(board)
    page.answer(*(found := _answer(board)))
    page.html(f"<p>{design(board)}</p>")
    page.explain(*found)
    if report.entries and report.origin == PUBLISHED:
        add_entering(page, board)
    links = {"Records": page.records} | dict(further) | {"Methods and citations": "#methods-and-citations"}
    page.html(f"<p>{' · '.join(link(title, address) for title, address in links.items())}</p>")
    if yours:
        with page.aside():
            _yours(page, yours)
    if report.entries:
        add_ranking(page, board)
    for atlas in report.atlases:
        if several := len(report.atlases) > 1:
            page.heading(atlas.gains.name)
        add_atlas(page, atlas, grids, 2 + several)
    if board.deltas:
        _comparison(page, board, "joint minus disjoint", report.deltas)
    for heading, table in (("Models that do not translate yet", report.weak), ("Auxiliaries", report.auxiliaries)):
        if table.cells:
            page.heading(heading)
            page.table(table)
    if board.report.claims.cells:
        page.heading("The paper's claims")
        page.table(board.report.claims)
    page.heading("Scores")
    if report.curves:
        add_score_curves(page, board)
    elif not board.deltas:
        _scores_chart(page, board)
    page.table(scores(report))
    for kind, tables in report.contrasts.items():
        _comparison(page, board, CONTRASTS[kind], tables)
    page.heading("Vocabularies")
    page.table(vocabularies(report))
    if (common := overlaps(report)).cells:
        page.heading("The overlap of overlaps", 3)
        page.table(common)
    if not report.trainer:
        page.heading("Learning curves")
        page.chart(charts.curves(_curves(board)), "curves", "Learning curves: means over the seeds at each update.")
        page.heading("Cost")
        page.table(cost(report))
    add_paper(page, report)
    add_translation_methods(page, board)
    return page


def _answer(board: Board) -> list[str]:
    parts = [headlines(board), other_regimes(board)]
    about_regimes = len({one.regime for one in board.report.configs}) > MAX_NAMED
    found = [*standings(board), *chain(*(parts[::-1] if about_regimes else parts))]
    found += [weakness(board)] * bool(board.report.weak.cells and found)
    return found or ["These runs do not set a model with shared tokens against one without, so they give scores alone."]


def _yours(page: Page, board: Board) -> None:
    report = board.report
    page.heading("Your runs")
    page.text(_answer(board)[0])
    page.table(ranking_table(report, report.entries), records=f"../records/{board.slug}.html")
    page.html(
        f"<p>{link('All the results of your runs', f'{board.slug}.html')} ({safe(about(board))}). They are set against "
        "the published runs that have the same settings, and change none of their results.</p>"
    )


def add_sharing_chart(page: Page, board: Board, name: str) -> None:
    """The main chart: joint minus disjoint in one metric, along a sweep or from the largest gain down."""
    metric = board.report.metrics[name]
    rows = sorted(board.report.deltas[name].data, key=lambda row: row["mean"], reverse=not metric.lower_is_better)
    side = "below" if metric.lower_is_better else "above"
    axis = f"{metric.title}, joint minus disjoint\n({side} 0, sharing helps)"
    caption = f"What sharing tokens does to {metric.title} with each auxiliary."
    if board.report.curves:
        chart, caption = delta_curves(board, name, axis), f"{caption} Upright lines are 95% intervals."
    else:
        chart, caption = charts.forest(board.points(rows), axis), f"{caption} {charts.INTERVALS}"
    page.chart(chart, f"deltas {name}", caption, board.path)


def _scores_chart(page: Page, board: Board) -> None:
    points = [
        {"name": ": ".join(filter(None, [board.label(one.labels()), one.regime])), "verdict": "", "clear": True}
        | {"estimate": one.mean_and_sd(board.metric)[0], "low": None, "high": None}
        for one in board.report.configs
    ]
    axis = board.report.metrics[board.metric].heading
    page.chart(charts.forest(points, axis, zero=False), "scores", "Mean scores over seeds.")


def _comparison(page: Page, board: Board, subject: str, tables: Mapping[str, Table]) -> None:
    def show(name: str) -> None:
        metric = board.report.metrics[name]
        if tables is board.report.deltas:
            add_sharing_chart(page, board, name)
        else:
            side = "below" if metric.lower_is_better else "above"
            axis = f"Difference in {metric.title}\n({side} 0, the first is better)"
            caption = f"{subject.capitalize()}, in {metric.title}. {charts.INTERVALS}"
            page.chart(charts.forest(board.points(tables[name].data), axis), f"{subject} {name}", caption)
        page.table(tables[name])

    page.heading(subject.capitalize())
    first, *others = sorted((name for name in tables if tables[name].cells), key=lambda name: name != board.metric)
    show(first)
    for name in others:
        with page.folded(f"The same in {board.report.metrics[name].heading}"):
            show(name)


def _curves(board: Board) -> list[Row]:
    rows = []
    for study in board.report.studies:
        for (_, auxiliary), own in study.regimes.items():
            helped = any(one.auxiliary and one.origin == board.report.origin for one in study.configs)
            if not board.report.concerns(own) or (auxiliary is None and helped):
                continue
            for config in study.beside(own[0]):
                values = defaultdict(list)
                for update, bpc in (point for r in config.records if r.training for point in r.training.curve):
                    values[update].append(bpc)
                name = {"group": board.label(config.labels() | {"auxiliary": auxiliary}), "regime": config.regime}
                rows += [name | {"update": update, "bpc": round(fmean(found), 4)} for update, found in values.items()]
    return rows


def records_page(board: Board) -> Page:
    page = Page(f"records/{board.slug}.md", f"{board.name}: records")
    back, file = link("Back to the results", f"../suites/{board.slug}.html"), link("JSON Lines", f"{board.slug}.jsonl")
    page.answer(f"These are the {len(board.report.records):,} runs behind {board.name}: one trained model in each row.")
    page.html(f'<p>{back} · The whole records, as {file}</p><p class="picked" hidden><a href="#">Show all</a></p>')
    rows = []
    for config in (one for study in board.report.studies for one in study.configs):
        for record in sorted(config.runs, key=lambda record: (record.definition.seed, replication_order(record))):
            row = config.labels() | {"regime": config.regime, "seed": record.definition.seed}
            row |= {_SCORE + name: config.score(record, name) for name in board.report.metrics}
            row |= {"id": record.id, "date": str(record.date), "device": record.machine.device}
            origin = config.origin + ", a replication" * all(record is not counted for counted in config.records)
            rows.append(row | {"origin": origin, "anchor": config.anchor})
    columns = [*board.report.labels, text("Regime", "regime"), number("Seed", "seed")]
    columns += [number(one.heading, _SCORE + name, one.digits + 1) for name, one in board.report.metrics.items()]
    columns += [text("From", "origin"), text("Date", "date"), text("Device", "device"), text("Id", "id")]
    note = "Test scores. A replication is a seed that was run again: it is kept, but is not another seed."
    page.table(tabulate("records", page.title, rows, columns, note))
    return page
