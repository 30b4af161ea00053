"""Rank a study's tokenizers by their joint bpc, on the cases that all of them have."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from statistics import fmean

import numpy as np

from covocab.base.ragged import Floats
from covocab_leaderboard.experiments.studies import Configuration, Experiment, Study
from covocab_leaderboard.grouping import group
from covocab_leaderboard.render.table import Cell, Row, Table, defined, interval, number, tabulate, text
from covocab_leaderboard.stats import Result, combine, holm, sentence_variance

Cases = set[tuple[str | None, int]]


@dataclass(frozen=True)
class Entry:
    """ranks: the best and the worst place that the tests leave open. apart: why it has no place."""

    tokenizer: str
    joint: Sequence[Configuration]
    disjoint: Sequence[Configuration]
    ranks: tuple[int, int] | None = None
    apart: str | None = None

    @cached_property
    def bpc(self) -> Result:
        return _estimate([(1, self.joint)])

    @cached_property
    def delta(self) -> Result | None:
        return _estimate([(1, self.joint), (-1, self.disjoint)]) if self.disjoint else None


def rank(study: Study) -> list[Entry]:
    """Best first, then the entries that stand apart. Empty where the study has one tokenizer."""
    joint = group((one for one in study.configs if one.regime == "joint"), lambda one: one.tokenizer)
    if len(joint) < 2:
        return []
    disjoint = group((one for one in study.configs if one.regime == "disjoint"), lambda one: one.tokenizer)
    cases = {name: _cases(configs) for name, configs in joint.items()}
    apart = {name: reason for name, configs in joint.items() if (reason := _out_of_competition(configs))}
    rivals = sorted((name for name in joint if name not in apart), key=lambda name: -len(cases[name]))
    while rivals and not _common([cases[name] for name in rivals]):
        apart[rivals.pop()] = "incomplete: no case in common with the others"
    common = _common([cases[name] for name in rivals]) if rivals else set()

    def entry(name: str) -> Entry:
        chosen, reason = common, apart.get(name)
        if not common or not common <= cases[name]:
            chosen, reason = _common([cases[name]]), f"{reason}; scored on its own cases"
        paired = disjoint.get(name, []) if chosen <= _cases(disjoint.get(name, [])) else []
        return Entry(name, _only(joint[name], chosen), _only(paired, chosen), apart=reason)

    entries = sorted(
        (entry(name) for name in joint if _common([cases[name]])), key=lambda e: (bool(e.apart), e.bpc.statistic)
    )
    ranked = _with_ranks([entry for entry in entries if not entry.apart])
    return ranked + entries[len(ranked) :]


def _out_of_competition(configs: Sequence[Configuration]) -> str | None:
    if configs[0].first.tokenizer.pretrained:
        return "trained on other text"
    faults = [fault for one in configs for fault in one.first.vocabulary.over_budget]
    return f"over budget: {faults[0]}" if faults else None


def _cases(configs: Sequence[Configuration]) -> Cases:
    return {(one.auxiliary, record.definition.seed) for one in configs for record in one.records}


def _common(entries: Sequence[Cases]) -> Cases:
    """The auxiliaries that all entries have, with the seeds that all of those have."""
    shared = set.intersection(*entries)
    auxiliaries = {auxiliary for auxiliary, _ in shared}
    return {(auxiliary, seed) for auxiliary, seed in shared if all((other, seed) in shared for other in auxiliaries)}


def _only(configs: Sequence[Configuration], cases: Cases) -> list[Configuration]:
    kept = (
        replace(config, records=[r for r in config.records if (config.auxiliary, r.definition.seed) in cases])
        for config in configs
    )
    return [one for one in kept if one.records]


def _estimate(terms: Sequence[tuple[float, Sequence[Configuration]]]) -> Result:
    """One seed's runs on several auxiliaries start alike, so they are averaged into one observation."""
    scores = [(weight, np.mean([one.scores("bpc") for one in configs], 0)) for weight, configs in terms]
    left_out: Floats = np.sum(
        [w * np.mean([one.left_out["bpc"] for one in configs], (0, 1)) for w, configs in terms], 0
    )
    return combine(scores, sentence_variance(left_out))


def _with_ranks(entries: Sequence[Entry]) -> list[Entry]:
    pairs = list(combinations(range(len(entries)), 2))
    pvalues = holm([_estimate([(1, entries[a].joint), (-1, entries[b].joint)]).pvalue for a, b in pairs])
    best, worst = [1] * len(entries), [len(entries)] * len(entries)
    for (winner, loser), pvalue in zip(pairs, pvalues, strict=True):
        if pvalue < 0.05:
            best[loser] += 1
            worst[winner] -= 1
    return [replace(entry, ranks=(best[place], worst[place])) for place, entry in enumerate(entries)]


def ranking_table(experiment: Experiment, entries: Sequence[Entry]) -> Table:
    rows = [_ranking_row(entry) for entry in entries]
    columns = [
        ("Rank", _rank_cell),
        *[text("Variant", "variant")] * (len(experiment.studies) > 1),
        text("Tokenizer", "tokenizer"),
    ]
    columns += [number("Joint bpc ↓", "mean", 3), interval(3, sign=False), number("Delta ↓", "delta", 3, sign=True)]
    columns += [interval(3, "delta_", "Delta's interval"), number("Overlap %", "overlap_percent", 1)]
    columns += [number("Fertility", "fertility", 2), number("Parameters", "parameters"), number("Cases", "cases")]
    note = (
        "Means over the cases that all ranked entries have. A range of ranks holds the places that the pairwise "
        "tests, after Holm's correction, cannot tell apart. Delta is joint minus disjoint; lower is better."
    )
    return tabulate("rankings", experiment.title("tokenizers"), rows, [*columns, text("Not ranked", "apart")], note)


def _ranking_row(entry: Entry) -> Row:
    firsts, delta = [one.first for one in entry.joint], entry.delta
    row: Row = {"suite": entry.joint[0].suite, "variant": entry.joint[0].variant, "tokenizer": entry.tokenizer}
    row |= dict(zip(("best_rank", "worst_rank"), entry.ranks or (None, None), strict=True))
    row |= {"mean": entry.bpc.statistic, "low": defined(entry.bpc.low), "high": defined(entry.bpc.high)}
    row |= {
        "delta": delta and delta.statistic,
        "delta_low": delta and defined(delta.low),
        "delta_high": delta and defined(delta.high),
    }
    row["overlap_percent"] = fmean(r.vocabulary.overlap.percent if r.vocabulary.overlap else 0 for r in firsts)
    row["fertility"] = fmean(record.vocabulary.fertility for record in firsts)
    row["parameters"] = fmean(record.training.parameters for record in firsts)
    row |= {"cases": sum(len(one.records) for one in entry.joint), "apart": entry.apart}
    return row | {"records": "+".join(one.anchor for one in (*entry.joint, *entry.disjoint))}


def _rank_cell(row: Row) -> Cell:
    best, worst = row["best_rank"], row["worst_rank"]
    return Cell("") if best is None else Cell(str(best) if best == worst else f"{best}–{worst}", (best + worst) / 2)
