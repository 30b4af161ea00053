"""Rank a study's tokenizers by their joint bpc, on the cases that all of them have."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from covocab.base.ragged import Floats
from covocab_leaderboard.stats import Result, combine, holm, sentence_variance
from covocab_leaderboard.studies import Arm, Study, group

Cases = set[tuple[str | None, int]]


@dataclass(frozen=True)
class Entry:
    """ranks: the best and the worst place that the tests leave open. apart: why it has no place."""

    tokenizer: str
    joint: Sequence[Arm]
    disjoint: Sequence[Arm]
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
    joint = group((arm for arm in study.arms if arm.regime == "joint"), lambda arm: arm.tokenizer)
    if len(joint) < 2:
        return []
    disjoint = group((arm for arm in study.arms if arm.regime == "disjoint"), lambda arm: arm.tokenizer)
    cases = {name: _cases(arms) for name, arms in joint.items()}
    apart = {name: reason for name, arms in joint.items() if (reason := _out_of_competition(arms))}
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


def _out_of_competition(arms: Sequence[Arm]) -> str | None:
    if arms[0].first.tokenizer.pretrained:
        return "trained on other text"
    faults = [fault for arm in arms for fault in arm.first.vocabulary.over_budget]
    return f"over budget: {faults[0]}" if faults else None


def _cases(arms: Sequence[Arm]) -> Cases:
    return {(arm.auxiliary, record.definition.seed) for arm in arms for record in arm.records}


def _common(entries: Sequence[Cases]) -> Cases:
    """The auxiliaries that all entries have, with the seeds that all of those have."""
    shared = set.intersection(*entries)
    auxiliaries = {auxiliary for auxiliary, _ in shared}
    return {(auxiliary, seed) for auxiliary, seed in shared if all((other, seed) in shared for other in auxiliaries)}


def _only(arms: Sequence[Arm], cases: Cases) -> list[Arm]:
    kept = (
        replace(arm, records=[r for r in arm.records if (arm.auxiliary, r.definition.seed) in cases]) for arm in arms
    )
    return [arm for arm in kept if arm.records]


def _estimate(terms: Sequence[tuple[float, Sequence[Arm]]]) -> Result:
    """One seed's runs on several auxiliaries start alike, so they are averaged into one observation."""
    scores = [(weight, np.mean([arm.scores("bpc") for arm in arms], 0)) for weight, arms in terms]
    left_out: Floats = np.sum([w * np.mean([arm.left_out["bpc"] for arm in arms], (0, 1)) for w, arms in terms], 0)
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
