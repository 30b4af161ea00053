"""The front page: what was asked, what the published records answer, and how to take part."""

from collections.abc import Sequence

from covocab.records.metrics import METRICS
from covocab_leaderboard.experiments.gains import SHARING
from covocab_leaderboard.grouping import PUBLISHED, YOURS, group
from covocab_leaderboard.render.names import listed
from covocab_leaderboard.render.table import tabulate, text
from covocab_leaderboard.site.atlas_page import add_heat_map
from covocab_leaderboard.site.board import MENUS, Board
from covocab_leaderboard.site.findings import design
from covocab_leaderboard.site.headlines import headlines
from covocab_leaderboard.site.markup import link, safe
from covocab_leaderboard.site.page import Page
from covocab_leaderboard.site.paper import CREDIT
from covocab_leaderboard.site.suite_page import add_sharing_chart

MAX_FINDINGS = 5
MAX_SETTINGS = 3
"""A suite that tests the paper's claims in more settings than this has them on its own page alone."""


def front_page(boards: Sequence[Board], pages: Sequence[Page]) -> Page:
    """pages: the site's others. All but the section on the user's runs is from the published records."""
    published = sorted((one for one in boards if one.report.origin == PUBLISHED), key=lambda b: b.weight, reverse=True)
    lead = published[0] if published and published[0].deltas else None
    page = Page("index.md", "How much of cross-lingual transfer comes from shared vocabulary?")
    menus = group(pages, lambda other: other.menu)
    if lead:
        page.html(f"<p>{design(lead)}</p>")
        page.answer(*(found := headlines(lead)))
        page.explain(*found)
    else:
        page.answer("No published records compare models with and without shared tokens yet.")
    page.html(
        f"<p>To take part, {link('run an experiment', 'tutorial.html')} on your own languages, "
        f"or {link('enter a tokenizer', 'tokenizers.html')} in the ranking.</p>"
    )
    if MENUS[YOURS] in menus:
        page.html(f"<p>{link('Your own runs', '#your-runs')} are listed below, and at the top of the menu.</p>")
    if lead:
        add_sharing_chart(page, lead, lead.metric)
        source = link(lead.name, f"suites/{lead.slug}.html")
        bleu = [one.mean_and_sd("bleu")[0] for one in lead.report.configs if "bleu" in one.metrics]
        level = f" They hold for models of this size and quality: the best score {max(bleu):.1f} BLEU." if bleu else ""
        page.html(f"<p>These are the results of {source}, the experiment with the most evidence.{level}</p>")
        page.explain(level)
        if atlas := next((one for one in published if len(one.report.atlases) == 1 and one is not lead), None):
            _atlas(page, atlas, MAX_FINDINGS - len(found))
    for origin, heading in ((YOURS, "Your runs"), (PUBLISHED, "All experiments")):
        if others := menus.get(MENUS[origin]):
            page.heading(heading)
            page.items(
                f"<strong>{link(one.title, one.address)}</strong>: {safe(one.about)}.<br>{safe(one.headline)}"
                for one in others
            )
            with page.aside():
                page.explain(*(f"{one.about} {one.headline}" for one in others))
    _claims(page, published)
    return page


def _atlas(page: Page, board: Board, room: int) -> None:
    page.heading("Who helps whom")
    page.items(map(safe, found := headlines(board)[:room]))
    page.explain(*found)
    add_heat_map(page, board.report.atlases[0], SHARING, board.path)
    page.html(f"<p>These are the results of {link(board.name, f'suites/{board.slug}.html')}.</p>")


def _claims(page: Page, boards: Sequence[Board]) -> None:
    """A column for each setting of a suite that tests them, so that a claim has one verdict in each."""
    settings = {
        board: group((row for row in board.report.claims.data if row["metric"] == board.metric), board.label)
        for board in boards
    }
    tested = [board for board in boards if 0 < len(settings[board]) <= MAX_SETTINGS]
    if not tested:
        return
    page.heading("Do the paper's claims hold?")
    unrun = " Their full-scale experiment has not been run here, so these verdicts speak for other models and data."
    unrun *= not any(board.report.suite == "paper" for board in tested)
    links = listed(link(board.name, f"suites/{board.slug}.html#the-papers-claims") for board in tested)
    page.html(f"<p>The claims are from {CREDIT}.{unrun} The numbers are under {links}.</p>")
    verdicts: dict[str, dict[str, str]] = {}
    columns = [text("Claim", "claim")]
    for board in tested:
        for label, rows in settings[board].items():
            header = ", ".join(filter(None, [board.name, label, f"by {METRICS[board.metric].title}"]))
            columns.append(text(header, header))
            for row in rows:
                verdicts.setdefault(row["claim"], {"claim": row["claim"]})[header] = row["verdict"]
    note = "An empty cell: that experiment does not test the claim. Reversed: the opposite holds."
    page.table(tabulate("claims", "The paper's claims", list(verdicts.values()), columns, note))
