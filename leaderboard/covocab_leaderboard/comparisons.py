"""The comparisons that a study supports, as weighted sums of its arms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np

from covocab.metrics import LOWER_IS_BETTER
from covocab.records import Metric
from covocab_leaderboard.stats import Result, combine, sentence_variance
from covocab_leaderboard.studies import Arm, Study, group

Kind = Literal["delta", "baseline", "regime", "part", "claim"]
MAX_PAIRWISE = 8
"""With more auxiliaries than this they are compared as groups and by correlation, not pair by pair."""

_RIVALS = [("aligned", "joint"), ("true-friends", "false-friends"), ("joint", "size-matched")]
_PARTS = [
    ("in-domain target text", "target-only", "baseline"),
    ("the auxiliary, nothing shared", "disjoint", "target-only"),
    ("shared tokens", "joint", "disjoint"),
]


@dataclass(frozen=True)
class Comparison:
    """`first` minus `second`, in words; `terms` gives each arm its weight."""

    kind: Kind
    auxiliary: str | None
    first: str
    second: str
    terms: Sequence[tuple[float, Arm]]
    part: str | None = None

    def estimate(self, metric: Metric, validation: bool = False) -> Result:
        """Validation scores have no blocks, so their interval covers the seeds alone."""
        left_out = np.sum([weight * arm.left_out[metric].mean(0) for weight, arm in self.terms], 0)
        scores = [(weight, arm.scores(metric, validation)) for weight, arm in self.terms]
        return combine(scores, 0.0 if validation else sentence_variance(left_out))


def better(metric: str, difference: float) -> bool:
    return (difference < 0) == LOWER_IS_BETTER[metric]


def _versus(kind: Kind, first: Arm, second: Arm, part: str | None = None) -> Comparison:
    return Comparison(kind, first.auxiliary, first.regime, second.regime, [(1, first), (-1, second)], part)


def deltas(study: Study) -> list[Comparison]:
    return [_versus("delta", joint, disjoint) for joint, disjoint in study.pairs()]


def contrasts(study: Study) -> Iterator[Comparison]:
    """Every comparison but joint minus disjoint."""
    for (tokenizer, auxiliary), own in study.regimes.items():
        if auxiliary is None:
            continue
        arms = study.regimes.get((tokenizer, None), {}) | own
        if "baseline" in arms:
            yield from (_versus("baseline", arm, arms["baseline"]) for arm in own.values())
        others = [name for name in own if name not in ("joint", "disjoint", "target-only")]
        for first, second in [*((name, "disjoint") for name in others), *_RIVALS]:
            if first in own and second in own:
                yield _versus("regime", own[first], own[second])
        if all(first in arms and second in arms for _, first, second in _PARTS):
            yield from (_versus("part", arms[first], arms[second], part) for part, first, second in _PARTS)
    for pairs in group(study.pairs(), lambda pair: pair[0].tokenizer).values():
        yield from _claims(pairs)


def _closer(first: Arm, second: Arm) -> bool:
    """Whether the first auxiliary is the more related: by the suite's word, or else by URIEL's family tree."""
    if first.first.related is not None and second.first.related is not None:
        return first.first.related > second.first.related
    near, far = (arm.first.predictors.get("genetic_distance") for arm in (first, second))
    return near is not None and far is not None and near < far


def _claims(pairs: Sequence[tuple[Arm, Arm]]) -> Iterator[Comparison]:
    if len(pairs) <= MAX_PAIRWISE:
        for one, other in combinations(pairs, 2):
            one, other = (other, one) if _closer(other[0], one[0]) else (one, other)
            near, far = one[0].auxiliary, other[0].auxiliary
            if _closer(one[0], other[0]):
                yield Comparison("claim", None, f"{near} disjoint", f"{far} joint", [(1, one[1]), (-1, other[0])])
            yield Comparison(
                "claim", None, f"{near} delta", f"{far} delta", _mean_delta([one], 1) + _mean_delta([other], -1)
            )
    related, unrelated = ([pair for pair in pairs if pair[0].first.related is flag] for flag in (True, False))
    if related and unrelated and len(related) + len(unrelated) > 2:
        terms = _mean_delta(related, 1) + _mean_delta(unrelated, -1)
        yield Comparison("claim", None, "mean related delta", "mean unrelated delta", terms)


def _mean_delta(pairs: Sequence[tuple[Arm, Arm]], sign: int) -> list[tuple[float, Arm]]:
    return [(sign * weight / len(pairs), arm) for pair in pairs for weight, arm in zip((1, -1), pair, strict=True)]
