"""What a translation suite asked and found, in sentences. Each verdict in them is read from a table's row."""

from collections.abc import Sequence

from covocab.records.metrics import METRICS
from covocab_leaderboard.experiments.comparisons import FLAWS, UNDECIDED
from covocab_leaderboard.grouping import group
from covocab_leaderboard.render.names import counted, listed, named, spread
from covocab_leaderboard.render.table import Row, signed
from covocab_leaderboard.site.board import FIRST, HELPS, HURTS, SECOND, UNTESTED, Board, verdict
from covocab_leaderboard.site.markup import safe

MAX_NAMED = 4
"""More things than this are counted, not named."""


def some(names: Sequence[str], noun: str) -> str:
    return listed(names) if len(names) <= MAX_NAMED else counted(len(names), noun)


def direction(board: Board) -> str:
    settings = [case.definition.setting for case in board.cases]
    sources, targets = (list(dict.fromkeys(named(getattr(s, side)) for s in settings)) for side in ("source", "target"))
    return some(sources, "language") + f" to {some(targets, 'language')}" * board.translates


def task(board: Board) -> str:
    """What the models do, after `they`."""
    return f"{'translate' if board.translates else 'predict text in'} {direction(board)}"


def pairs(board: Board, role: str) -> str:
    """The sizes of one kind of corpus, over the cases that have it."""
    sizes = [facts.pairs for case in board.cases for kind, facts in case.corpora.items() if kind == role]
    return spread(sizes) if sizes else ""


def about(board: Board) -> str:
    """What is translated, and every name that the suite or its user gave to what varies."""
    configs, parts = (
        board.report.configs,
        [
            "language models of " * (not board.translates)
            + direction(board)
            + " (invented languages)" * board.report.invented
        ],
    )
    if auxiliaries := list(dict.fromkeys(named(one.auxiliary) for one in configs if one.auxiliary)):
        parts.append(f"with {some(auxiliaries, 'other language')}")
    for noun, usual in {"tokenizer": {"bpe"}, "variant": {"main"}, "regime": {"baseline", "joint", "disjoint"}}.items():
        names = list(dict.fromkeys(getattr(one, noun) for one in configs))
        if set(names) - usual:
            whole = board.report.marked or len(names) <= MAX_NAMED
            parts.append(f"{noun}{'s' * (len(names) > 1)} {listed(names)}" if whole else counted(len(names), noun))
    return "; ".join([" ".join(parts[:2]), *parts[2:], counted(sum(len(one.records) for one in configs), "run")])


def design(board: Board) -> str:
    """The experiment, for someone who has not met it. HTML."""
    sizes = [case.training.parameters / 1e6 for case in board.cases if case.training]
    models = f"of {spread(sizes, '.2g')} million parameters" if sizes else f"trained with {board.report.trainer}"
    text = safe(f"Models {models} {task(board)}.")
    text += " The languages are invented." * board.report.invented
    text += f" They learn from {pairs(board, 'train') or 'no'} such {board.unit}"
    if helped := pairs(board, "auxiliary"):
        into = any(case.definition.setting.shared_side == "target" for case in board.cases)
        text += f", and {helped} {'into' if into else 'from'} a second language, the <dfn>auxiliary</dfn>"
        text += ", on which they train first" * any(case.definition.setting.child for case in board.cases)
    if board.deltas:
        text += (
            ". Each is trained twice: with the two languages sharing the embeddings of equal tokens "
            "(<dfn>joint</dfn>), and with none shared (<dfn>disjoint</dfn>)"
        )
    return f"{text}."


def levels(board: Board, auxiliary: str | None = None) -> str:
    """The range of the joint and disjoint models' scores, with one auxiliary or with any."""
    configs = (one for one in board.report.configs if auxiliary in (None, one.auxiliary))
    scores = (one.mean_and_sd(board.metric)[0] for one in configs if one.name in ("joint", "disjoint"))
    return spread(scores, f".{METRICS[board.metric].digits - 1}f")


def sharing(board: Board) -> list[str]:
    """Whether shared tokens help, by how much, and what the other main metric says."""
    rows, metric = sorted(board.deltas, key=lambda row: row["mean"]), METRICS[board.metric]
    if not rows:
        return []

    def told(row: Row) -> str:
        ends = [signed(row[key], metric.difference_digits) for key in ("low", "high") if row[key] is not None]
        interval = f" (95% interval {' to '.join(ends)})" * bool(ends)
        return f"{signed(row['mean'], metric.difference_digits)} with {board.label(row)}{interval}"

    size = f"ranges from {told(rows[0])} to {told(rows[-1])}" if len(rows) > 1 else f"is {told(rows[0])}"
    sentences = [
        tally(board, rows, metric.title),
        f"The models' {metric.title} is {levels(board)}, and the effect of sharing {size}.",
    ]
    other = "bpc" if board.metric == "chrf" else "chrf"
    if other in board.report.deltas and any(row["p"] is not None for row in board.report.deltas[other].data):
        sentences.append(tally(board, board.report.deltas[other].data, METRICS[other].title))
    return sentences


def weakness(board: Board) -> str:
    """For a suite in which some models do not translate yet."""
    weak, studies = len(board.report.weak.cells), len(board.report.studies)
    opening = "The" if weak == studies else f"In {weak} of {studies} settings, the"
    return f"{opening} models do not translate yet, so their results may not hold for ones that do."


def tally(board: Board, rows: Sequence[Row], metric: str) -> str:
    by_verdict = group(rows, lambda row: "flawed" if verdict(row) in FLAWS else verdict(row))

    def where(word: str) -> str:
        own = by_verdict[word]
        if len(own) <= MAX_NAMED and sum(len(board.label(row)) for row in own) < 60:
            return f"with {listed(map(board.label, own))}"
        if word == UNDECIDED and len(by_verdict) > 1 and by_verdict.keys() <= {HELPS, HURTS, UNDECIDED}:
            return f"in the other {counted(len(own), 'comparison')}"
        return f"in {'all' if len(own) == len(rows) else f'{len(own)} of'} {counted(len(rows), 'comparison')}"

    effects = [f"{word.split()[1]} {where(word)}" for word in (HELPS, HURTS) if word in by_verdict]
    clauses = [f"sharing tokens {', and '.join(effects)}"] if effects else []
    endings = {UNDECIDED: "the test cannot tell" + " whether sharing tokens helps" * (not effects)}
    endings |= {UNTESTED: "one seed gives no interval, and so no answer", "flawed": "the verdict is withdrawn"}
    clauses += [f"{where(word)} {ending}" for word, ending in endings.items() if word in by_verdict]
    return f"By {metric}, {'; '.join(clauses)}."


def other_regimes(board: Board) -> list[str]:
    """How the other ways of sharing fare against each other."""
    table = board.report.contrasts.get("regime", {}).get(board.metric)
    if not table or not table.data:
        return []
    clear = [row for row in table.data if verdict(row) in (FIRST, SECOND)]
    opening = f"By {METRICS[board.metric].title}, of {counted(len(table.data), 'comparison')} between regimes"
    if not clear:
        return [f"{opening}, none has a clear winner."]
    duels = group(clear, lambda row: (row["better"], row["first" if verdict(row) == SECOND else "second"]))
    told = [
        f"{winner} beats {loser} with {some([board.label(row | {'first': ''}) for row in rows], 'setting')}"
        for (winner, loser), rows in duels.items()
    ]
    more = ["the table has the rest"] * (len(told) > MAX_NAMED)
    return [f"{opening}, the test decides {len(clear)}: {'; '.join(told[:MAX_NAMED] + more)}."]
