"""A translation suite's page, and the page of its records."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean

from covocab.records.metrics import METRICS
from covocab.records.translation import TranslationRecord
from covocab_leaderboard.experiments.overlap import overlaps
from covocab_leaderboard.experiments.ranking_table import ranking_table
from covocab_leaderboard.experiments.report import CONTRASTS
from covocab_leaderboard.experiments.tables import cost, scores, vocabularies
from covocab_leaderboard.grouping import replication_order
from covocab_leaderboard.render import charts
from covocab_leaderboard.render.table import Row, Table, number, tabulate, text
from covocab_leaderboard.site.board import Board
from covocab_leaderboard.site.front import answer
from covocab_leaderboard.site.page import Page, link, safe
from covocab_leaderboard.site.paper import add_paper


def suite_page(board: Board, further: Mapping[str, str], yours: Board | None = None) -> Page:
    """further: the addresses of the suite's other pages, by their titles. yours: a user's runs of a published suite."""
    report = board.report
    page = board.page(f"suites/{board.slug}.md", board.name)
    if report.deltas["bpc"].data:
        page.text(answer(board), "answer")
    page.text(_setting(report.configs[-1].first))
    links = {"Records": page.records} | dict(further)
    page.html(f"<p>{' · '.join(link(title, address) for title, address in links.items())}</p>")
    if report.entries:
        _ranking(page, board)
    if yours:
        _yours(page, yours)
    if report.deltas["bpc"].data:
        _comparison(page, board, "joint minus disjoint", report.deltas)
    if board.report.claims.cells:
        page.heading("The paper's claims")
        page.table(board.report.claims)
    page.heading("Scores")
    page.table(scores(report))
    for kind, tables in report.contrasts.items():
        _comparison(page, board, CONTRASTS[kind], tables)
    page.heading("Vocabularies")
    page.table(vocabularies(report))
    if (common := overlaps(report)).cells:
        page.heading("The overlap of overlaps", 3)
        page.table(common)
    page.heading("Learning curves")
    page.chart(charts.curves(_curves(board)), "Means over the seeds that reached each update.")
    page.heading("Cost")
    page.table(cost(report))
    add_paper(page, report)
    return page


def _yours(page: Page, board: Board) -> None:
    report = board.report
    page.heading("Your runs")
    page.html(
        "<p>These are set against the published runs that have the same settings, and change none of their results. "
        f"{link('All the results of your runs', f'{board.slug}.html')}</p>"
    )
    for table in (ranking_table(report, report.entries), scores(report), report.deltas["bpc"]):
        page.table(table, records=f"../records/{board.slug}.html")


def _setting(record: TranslationRecord) -> str:
    setting, sizes = record.definition.setting, {role: facts.pairs for role, facts in record.corpora.items()}
    helped = f" and {sizes['auxiliary']:,} of an auxiliary" if "auxiliary" in sizes else ""
    recipe = setting.recipe
    return (
        f"Translation from {setting.source} to {setting.target}, tested on {sizes['test']:,} sentences. A typical case "
        f"has {sizes.get('train', 0):,} training pairs{helped}, {setting.vocabulary_size:,} pieces a language, and a "
        f"model of width {recipe.width} with {recipe.layers} + {recipe.layers} layers."
    )


def _comparison(page: Page, board: Board, subject: str, tables: Mapping[str, Table]) -> None:
    def show(metric: str) -> None:
        side = "below" if METRICS[metric].lower_is_better else "above"
        caption = f"Means with 95% intervals. {side.capitalize()} 0, the first of the two is better."
        page.chart(
            charts.forest(board.points(tables[metric].data), f"Difference in {METRICS[metric].heading}"), caption
        )
        page.table(tables[metric])

    page.heading(subject.capitalize())
    first, *others = (metric for metric, table in tables.items() if table.cells)
    show(first)
    for metric in others:
        with page.folded(f"The same in {METRICS[metric].heading}"):
            show(metric)


def _ranking(page: Page, board: Board) -> None:
    page.heading("Tokenizers")
    table = ranking_table(board.report, board.report.entries)
    points = [
        {"name": row["tokenizer"] + f" · {row['variant']}" * (len(board.report.studies) > 1), "estimate": row["mean"]}
        | {"low": row["low"], "high": row["high"], "verdict": ""}
        for row in table.data
        if not row["apart"]
    ]
    caption = "The intervals share their test sentences, so overlapping ones may still differ: see the ranks."
    page.chart(charts.forest(points, "Joint bpc (lower is better)", zero=False), caption)
    page.table(table)
    items = []
    for entry in board.report.entries:
        facts = entry.joint[0].first.tokenizer
        name = link(entry.tokenizer, facts.link) if facts.link else safe(entry.tokenizer)
        items.append(f"<li>{name}{safe(f', by {facts.author}') * bool(facts.author)}. {safe(facts.description)}</li>")
    page.html(f"<ul>{''.join(items)}</ul>")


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
    page.html(f'<p>{back} · The whole records, as {file}</p><p class="picked" hidden><a href="#">Show all</a></p>')
    rows = []
    for config in (one for study in board.report.studies for one in study.configs):
        for record in sorted(config.runs, key=lambda record: (record.definition.seed, replication_order(record))):
            row = config.labels() | {"regime": config.regime, "seed": record.definition.seed} | dict(record.scores)
            row |= {"id": record.id, "date": str(record.date), "device": record.machine.device}
            origin = config.origin + ", a replication" * all(record is not counted for counted in config.records)
            rows.append(row | {"origin": origin, "anchor": config.anchor})
    columns = [*board.report.labels, text("Regime", "regime"), number("Seed", "seed")]
    columns += [number(METRICS[metric].heading, metric, METRICS[metric].digits + 1) for metric in board.report.metrics]
    columns += [text("From", "origin"), text("Date", "date"), text("Device", "device"), text("Id", "id")]
    note = "Test scores. A replication is a seed that was run again: it is kept, but is not another seed."
    page.table(tabulate("records", page.title, rows, columns, note))
    return page
