"""A ranking of tokenizers on a page: who leads, by how much, and how to enter."""

import shlex
from collections.abc import Sequence

from covocab.records.metrics import METRICS
from covocab_leaderboard.experiments.comparisons import UNDECIDED
from covocab_leaderboard.experiments.intrinsic import intrinsic_table
from covocab_leaderboard.experiments.ranking import Entry
from covocab_leaderboard.experiments.ranking_table import ranking_table
from covocab_leaderboard.grouping import group
from covocab_leaderboard.render import charts
from covocab_leaderboard.render.names import listed
from covocab_leaderboard.render.table import Row, defined, estimated
from covocab_leaderboard.site.board import Board
from covocab_leaderboard.site.findings import some
from covocab_leaderboard.site.markup import link, safe
from covocab_leaderboard.site.page import Page


def _fields(board: Board) -> dict[str, list[Entry]]:
    """For each variant, the entries that are ranked against each other, best first."""
    ranked = (entry for entry in board.report.entries if entry.ranks and entry.beats is None)
    return {name: own for name, own in group(ranked, lambda entry: entry.joint[0].variant).items() if len(own) > 1}


def standings(board: Board) -> list[str]:
    """Who leads, and where each of a user's entries would stand."""
    fields = _fields(board)
    sentences = [_leader(field, f" in {name}" * (len(fields) > 1)) for name, field in fields.items()]
    for entry in board.report.entries:
        if entry.ranks and entry.beats is not None:
            place = " to ".join(map(str, dict.fromkeys(entry.ranks)))
            outcomes = {"It beats": entry.beats, "It is beaten by": entry.beaten_by}
            told = [f"{words} {listed(names)}." for words, names in outcomes.items() if names]
            opening = f"Among the published tokenizers, {entry.tokenizer} would rank {place}."
            sentences.append(" ".join([opening, *(told or ["The test cannot tell it from any."])]))
        elif entry.apart and board.report.marked:
            sentences.append(f"{entry.tokenizer} is not ranked ({entry.apart}).")
    return sentences


def _leader(field: Sequence[Entry], where: str) -> str:
    leader, *others = field
    metric = METRICS[leader.metric]
    best = f"{leader.tokenizer} has the {'lowest' if metric.lower_is_better else 'highest'} {metric.title}, "
    best += f"{leader.score.statistic:.{metric.digits}f}"
    opening = f"Of {len(field)} ranked tokenizers{where}"
    if close := [entry.tokenizer for entry in others if entry.tokenizer not in leader.outranks]:
        return f"{opening}, none leads clearly: {best}, but the test cannot tell it from {some(close, 'other')}."
    lead = leader.minus(others[0])
    gap = estimated({"mean": lead.statistic, "low": lead.low, "high": lead.high}, metric.difference_digits)
    return f"{opening}, {best}, which is {gap} from the next, and beats every other."


def add_ranking(page: Page, board: Board) -> None:
    page.heading("Tokenizers")
    fields = _fields(board)
    points = [
        _behind(entry, field[0]) | {"name": entry.tokenizer + f" ({variant})" * (len(fields) > 1)}
        for variant, field in fields.items()
        for entry in field
    ]
    caption = f"How far each tokenizer is behind the first, on the same test sentences. {charts.INTERVALS}"
    page.chart(
        charts.forest(points, f"Joint {board.report.metrics[board.metric].title} minus the first's"), "ranking", caption
    )
    page.table(ranking_table(board.report, board.report.entries))
    tokenizers = {entry.tokenizer: entry.joint[0].first.tokenizer for entry in board.report.entries}
    page.items(
        f"{link(name, facts.link) if facts.link else safe(name)}{safe(f', by {facts.author}') * bool(facts.author)}. "
        f"{safe(facts.description)}"
        for name, facts in tokenizers.items()
    )
    page.table(intrinsic_table(board.report, board.report.entries))


def add_entering(page: Page, board: Board) -> None:
    command = f"covocab run {shlex.quote(board.report.suite)} --tokenizer mine.py --site"
    page.html(
        f"<p>To enter, write a tokenizer as one file and run <code>{safe(command)}</code>. "
        f"{page.link('Submit a tokenizer', 'tokenizers.html')} has each step.</p>"
    )


def _behind(entry: Entry, leader: Entry) -> Row:
    if entry is leader:
        return {"estimate": 0, "low": None, "high": None, "verdict": "first", "clear": True}
    gap, clear = entry.minus(leader), entry.tokenizer in leader.outranks
    point = {"estimate": gap.statistic, "low": defined(gap.low), "high": defined(gap.high)}
    return point | {"verdict": "worse" if clear else UNDECIDED, "clear": clear}
