"""A translation suite's page, and the page of its records."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean

from covocab.records.metrics import METRICS
from covocab.records.translation import TranslationRecord
from covocab_leaderboard.experiments.overlap import overlaps
from covocab_leaderboard.experiments.ranking import ranking_table
from covocab_leaderboard.experiments.report import CONTRASTS
from covocab_leaderboard.experiments.tables import cost, scores, vocabularies
from covocab_leaderboard.grouping import group
from covocab_leaderboard.render import charts
from covocab_leaderboard.render.table import Row, Table, number, tabulate, text
from covocab_leaderboard.site.board import Board, whose
from covocab_leaderboard.site.front import answer
from covocab_leaderboard.site.page import Page, link, safe
from covocab_leaderboard.site.paper import add_paper


def suite_page(board: Board, further: Mapping[str, str]) -> Page:
    """further: the addresses of the suite's other pages, by their titles."""
    report = board.report
    page = board.page(f"suites/{board.slug}.md", report.suite)
    if report.deltas["bpc"].data:
        page.text(answer(board), "answer")
    page.text(_setting(report.configs[-1].first))
    links = {"Records": page.records} | dict(further)
    page.html(f"<p>{' · '.join(link(title, address) for title, address in links.items())}</p>")
    if report.entries:
        _ranking(page, board)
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
        for (tokenizer, auxiliary), own in study.regimes.items():
            if auxiliary is None and len(study.regimes) > 1:
                continue
            for regime, config in (study.regimes.get((tokenizer, None), {}) | own).items():
                values = defaultdict(list)
                for update, bpc in (point for record in config.records for point in record.training.curve):
                    values[update].append(bpc)
                name = {"group": board.label(config.labels() | {"auxiliary": auxiliary}), "regime": regime}
                rows += [name | {"update": update, "bpc": round(fmean(found), 4)} for update, found in values.items()]
    return rows


def records_page(board: Board) -> Page:
    page = Page(f"records/{board.slug}.md", f"{board.report.suite}: records")
    back, file = link("Back to the results", f"../suites/{board.slug}.html"), link("JSON Lines", f"{board.slug}.jsonl")
    page.html(f'<p>{back} · The whole records, as {file}</p><p class="picked" hidden><a href="#">Show all</a></p>')
    copies = group(
        board.report.records, lambda r: (r.id, r.variant, r.tokenizer.name, r.vocabulary.encoded, r.machine.precision)
    )
    by_member = {id(record): members for members in copies.values() for record in members}
    rows = []
    for config in board.report.configs:
        for counted in config.records:
            for record in by_member[id(counted)]:
                row = config.labels() | {"regime": config.regime, "seed": record.definition.seed} | dict(record.scores)
                row |= {"id": record.id, "date": str(record.date), "device": record.machine.device}
                origin = whose(record, board.own) + ", a replication" * (record is not counted)
                rows.append(row | {"origin": origin, "anchor": config.anchor})
    columns = [*board.report.labels, text("Regime", "regime"), number("Seed", "seed")]
    columns += [number(METRICS[metric].heading, metric, METRICS[metric].digits + 1) for metric in board.report.metrics]
    columns += [text("From", "origin"), text("Date", "date"), text("Device", "device"), text("Id", "id")]
    note = "Test scores. A replication is the same case on another machine: it is kept, but is not another seed."
    page.table(tabulate("records", page.title, rows, columns, note))
    return page
