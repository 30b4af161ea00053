"""The comparisons that a study supports, as weighted sums of its configurations."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Literal

import numpy as np

from covocab_leaderboard.experiments.studies import Configuration, Study, auxiliary_text, named, pairable
from covocab_leaderboard.grouping import group
from covocab_leaderboard.stats import Result, combine, sentence_variance

Kind = Literal["delta", "baseline", "regime", "part", "claim", "sweep"]
Pairs = Sequence[tuple[Configuration, Configuration]]
Means = list[tuple[float, Sequence[Configuration]]]
"""A weighted sum of the mean scores of several groups of configurations."""
UNDECIDED, WITHDRAWN, CONFOUNDED = "cannot tell", "withdrawn", "confounded"
FLAWS = {
    WITHDRAWN: "Withdrawn: bpc chose a checkpoint in the first half of a run, when its translations were still poor.",
    CONFOUNDED: "Confounded: the auxiliaries bring different target sentences, so language is not all that differs.",
}
"""The words that stand in place of a verdict, and what a table's note says of each."""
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
    """`first` minus `second`, in words; `terms` gives each configuration its weight."""

    kind: Kind
    auxiliary: str | None
    first: str
    second: str
    terms: Sequence[tuple[float, Configuration]]
    part: str | None = None

    @property
    def anchors(self) -> str:
        """Names its configurations in an address."""
        return "+".join(config.anchor for _, config in self.terms)

    @property
    def configs(self) -> list[Configuration]:
        return [config for _, config in self.terms]

    def has(self, metric: str) -> bool:
        return all(metric in config.metrics for config in self.configs)

    def flaw(self, metric: str) -> str | None:
        """Why no verdict may be given, however small the p-value."""
        if self._sets_targets_against_each_other:
            return CONFOUNDED
        return WITHDRAWN if any(config.early(metric) for config in self.configs) else None

    @property
    def _sets_targets_against_each_other(self) -> bool:
        """In a delta the weights on an auxiliary's target text cancel. In a difference of scores they do not."""
        net: dict[object, float] = defaultdict(float)
        for terms in group(self.terms, lambda term: auxiliary_text(term[1].first)).values():
            if terms[0][1].auxiliary:
                net[_target_text(terms[0][1])] += sum(weight for weight, _ in terms)
        return min(net.values(), default=0) < -1e-9 and max(net.values()) > 1e-9

    def estimate(self, metric: str, validation: bool = False) -> Result:
        """Validation scores have no blocks, so their interval covers the seeds alone."""
        left_out = np.sum([weight * config.left_out[metric].mean(0) for weight, config in self.terms], 0)
        scores = [(weight, config.scores(metric, validation)) for weight, config in self.terms]
        return combine(scores, 0.0 if validation else sentence_variance(left_out), pairable(self.configs))


def _target_text(config: Configuration) -> object:
    """Where a record does not say what its auxiliaries' target sides were, they count as unlike any other's."""
    targets = tuple((data.target, data.train.weight) for data in config.first.definition.auxiliaries)
    return targets if all(target for target, _ in targets) else auxiliary_text(config.first)


def explained(verdicts: Iterable[str]) -> str:
    """For the end of a table's note."""
    return "".join(f" {FLAWS[word]}" for word in sorted(FLAWS.keys() & set(verdicts)))


def better(lower_is_better: bool, gap: float) -> bool:
    return (gap < 0) == lower_is_better


def difference(kind: Kind, first: Configuration, second: Configuration, part: str | None = None) -> Comparison:
    return Comparison(kind, first.auxiliary, first.regime, second.regime, [(1, first), (-1, second)], part)


def deltas(study: Study) -> list[Comparison]:
    return [difference("delta", joint, disjoint) for joint, disjoint in study.pairs()]


def contrasts(study: Study) -> Iterator[Comparison]:
    """Every comparison but joint minus disjoint."""
    for (_, auxiliary), own in study.regimes.items():
        if auxiliary is None:
            continue
        configs = study.beside(own[0])
        yield from (difference("baseline", *pair) for pair in product(own, named(configs, "baseline")))
        others = dict.fromkeys(one.name for one in own if one.name not in ("joint", "disjoint", "target-only"))
        for first, second in [*((name, "disjoint") for name in others), *_RIVALS]:
            yield from (difference("regime", *pair) for pair in product(named(own, first), named(own, second)))
        parts = {part: list(product(named(configs, first), named(configs, second))) for part, first, second in _PARTS}
        if all(parts.values()):
            yield from (difference("part", first, second, part) for part in parts for first, second in parts[part])
    for pairs in group(study.pairs(), lambda pair: pair[0].tokenizer).values():
        yield from _claims(pairs)


def _closer(first: Configuration, second: Configuration) -> bool:
    """Whether the first auxiliary is the more related: by the suite's word, or else by URIEL's family tree."""
    if first.first.related is not None and second.first.related is not None:
        return first.first.related > second.first.related
    near, far = (one.first.predictors.get("genetic_distance") for one in (first, second))
    return near is not None and far is not None and near < far


def _claims(pairs: Pairs) -> Iterator[Comparison]:
    if len(pairs) <= MAX_PAIRWISE:
        for one, other in combinations(pairs, 2):
            one, other = (other, one) if _closer(other[0], one[0]) else (one, other)
            near, far = one[0].auxiliary, other[0].auxiliary
            if _closer(one[0], other[0]):
                yield Comparison("claim", None, f"{near} disjoint", f"{far} joint", [(1, one[1]), (-1, other[0])])
            yield of_means(f"{near} delta", f"{far} delta", mean_delta([one]) + mean_delta([other], -1))
    related, unrelated = by_relatedness(pairs)
    if related and unrelated and len(related) + len(unrelated) > 2:
        yield of_means("mean related delta", "mean unrelated delta", mean_delta(related) + mean_delta(unrelated, -1))


def by_relatedness(pairs: Pairs) -> tuple[Pairs, Pairs]:
    """Those whose auxiliary the suite calls related, and those that it calls unrelated."""
    flagged = group(pairs, lambda pair: pair[0].first.related)
    return flagged.get(True, []), flagged.get(False, [])


def mean_delta(pairs: Pairs, sign: int = 1) -> Means:
    """The pairs' first configurations minus their second ones."""
    return [(sign, [first for first, _ in pairs]), (-sign, [second for _, second in pairs])]


def of_means(first: str, second: str, means: Means) -> Comparison:
    """A configuration that is in several groups gets one weight, so that its seeds count once."""
    weights: dict[Configuration, float] = defaultdict(float)
    for weight, configs in means:
        for config in configs:
            weights[config] += weight / len(configs)
    return Comparison("claim", None, first, second, [(weight, config) for config, weight in weights.items()])
