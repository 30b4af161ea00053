"""Rank tokenizers by their joint score over all pairs of languages, and place a user's among the published ones."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from covocab.records.experiment import ExperimentRecord
from covocab.records.metrics import METRICS
from covocab_leaderboard.experiments.studies import (
    Configuration,
    Experiment,
    Study,
    auxiliary_text,
    headline,
    named,
    pairable,
)
from covocab_leaderboard.grouping import PUBLISHED, group
from covocab_leaderboard.stats import Result, combine, holm, open_ranks, sentence_variance

Cases = frozenset[tuple[str, int]]
"""Pairs of a pair of languages, with the auxiliary's text, and a seed."""


@dataclass(frozen=True)
class Entry:
    """ranks: the best and the worst place that the tests leave open. apart: why it has no place.

    beats, beaten_by: published tokenizers, where this is a user's entry that was set against them.
    outranks: the entries of its own ranking that the tests put below it.
    """

    joint: Sequence[Configuration]
    disjoint: Sequence[Configuration]
    metric: str
    ranks: tuple[int, int] | None = None
    apart: str | None = None
    beats: list[str] | None = None
    beaten_by: list[str] | None = None
    outranks: Sequence[str] = ()

    @property
    def tokenizer(self) -> str:
        return self.joint[0].tokenizer

    @cached_property
    def cases(self) -> Cases:
        return _cases(self.joint)

    @cached_property
    def score(self) -> Result:
        return _estimate([(1, self.joint)], self.metric)

    @cached_property
    def delta(self) -> Result | None:
        return _estimate([(1, self.joint), (-1, self.disjoint)], self.metric) if self.disjoint else None

    @property
    def sign(self) -> int:
        """Times a score, it gives a number of which more is better."""
        return -1 if METRICS[self.metric].lower_is_better else 1

    def minus(self, other: "Entry") -> Result:
        return _estimate([(1, self.joint), (-1, other.joint)], self.metric)

    def on(self, cases: Cases) -> "Entry":
        disjoint = _only(self.disjoint, cases) if cases <= _cases(self.disjoint) else []
        return replace(self, joint=_only(self.joint, cases), disjoint=disjoint)


def rank(experiment: Experiment) -> Iterator[Entry]:
    """For each variant, the best first and then those that stand apart. A tokenizer with no rival is not listed."""
    published = _variants(experiment.published) if experiment.published else []
    for own in _variants(experiment):
        entries = _entries(own, experiment.origin)
        namesakes = [others for others in published if others[0].name == own[0].name]
        rivals = [(others, entry) for others in namesakes for entry in _entries(others, PUBLISHED)]
        tokenizers = {entry.joint[0].first.tokenizer.name for entry in (*entries, *(entry for _, entry in rivals))}
        if len(entries) < 2 and len(tokenizers) < 2:
            continue
        alike = [entry for others, entry in rivals if all(any(map(study.same_setting, others)) for study in own)]
        if field := [entry for entry in _admitted(alike, _required(alike)) if not entry.apart]:
            yield from (one if one.apart else _placed(one, field) for one in _admitted(entries, field[0].cases))
        elif len(entries) > 1:
            yield from _with_ranks(_admitted(entries, _required(entries)))
        else:
            alone = [replace(entry, apart="no published entry has its settings") for entry in entries]
            yield from _admitted(alone, _required(alone))


def _variants(experiment: Experiment) -> list[list[Study]]:
    """Each variant's studies, one a source."""
    return list(group(experiment.studies, lambda study: study.variant).values())


def _entries(studies: Sequence[Study], origin: str) -> list[Entry]:
    """Another trainer's runs have no known checkpoint or size, and are not ranked."""
    ranked = [one for study in studies for one in study.configs if one.origin == origin and one.first.training]
    own, metric = group(ranked, lambda one: one.tokenizer).values(), headline(ranked)
    entries = (Entry(named(configs, "joint"), named(configs, "disjoint"), metric) for configs in own)
    return [replace(entry, apart=_out_of_competition(entry)) for entry in entries if entry.joint]


def _out_of_competition(entry: Entry) -> str | None:
    if entry.joint[0].first.tokenizer.pretrained:
        return "trained on other text"
    if faults := [fault for one in entry.joint for fault in one.first.vocabulary.over_budget]:
        return f"over budget: {faults[0]}"
    repeated = len(entry.cases) < sum(len(one.records) for one in entry.joint)
    return "its runs of one case used different vocabularies" if repeated else None


def _cases(configs: Sequence[Configuration]) -> Cases:
    return frozenset(_case(record) for one in configs for record in one.records)


def _case(record: ExperimentRecord) -> tuple[str, int]:
    return record.language + auxiliary_text(record), record.definition.seed


def _whole(cases: Cases) -> Cases:
    """The seeds that were run on every pair. If there is none, the cases of one pair."""
    texts = {text for text, _ in cases}
    whole = frozenset((text, seed) for text, seed in cases if all((other, seed) in cases for other in texts))
    return whole or frozenset(case for case in cases if case[0] == min(texts))


def _required(entries: Sequence[Entry]) -> Cases:
    """The largest set of cases, with several seeds, that two entries agree on; or else the fullest entry's.

    So an entry with fewer cases cuts no other down, and one with further seeds puts no other out.
    """
    held = Counter(_whole(entry.cases) for entry in entries if not entry.apart)

    def merit(cases: Cases) -> tuple[bool, int, list[tuple[str, int]]]:
        return held[cases] > 1 and len({seed for _, seed in cases}) > 1, len(cases), sorted(cases)

    return max(held, key=merit, default=frozenset())


def _admitted(entries: Sequence[Entry], required: Cases) -> list[Entry]:
    """Each entry on the required cases, or apart on its own. Best first."""
    found = []
    for entry in entries:
        if missing := len(required - entry.cases):
            reason = entry.apart or f"incomplete: it lacks {missing} of the {len(required)} cases"
            entry = replace(entry, apart=f"{reason}; scored on its own cases")
        found.append(entry.on(required if required and not missing else _whole(entry.cases)))
    return sorted(found, key=lambda entry: (bool(entry.apart), -entry.sign * entry.score.statistic))


def _only(configs: Sequence[Configuration], cases: Cases) -> list[Configuration]:
    kept = [(one, [r for r in one.records if _case(r) in cases]) for one in configs]
    return [replace(config, records=records) for config, records in kept if records]


def _estimate(terms: Sequence[tuple[float, Sequence[Configuration]]], metric: str) -> Result:
    """One seed's runs on several pairs start alike, so they are averaged into one observation.

    Each step of the jackknife leaves the same block out of every test set, as those of a multi-parallel corpus need.
    """
    scores = [(weight, np.mean([one.scores(metric) for one in configs], 0)) for weight, configs in terms]
    left_out = (weight / len(configs) * one.left_out[metric].mean(0) for weight, configs in terms for one in configs)
    sentences = sum(sentence_variance(np.sum(alike, 0)) for alike in group(left_out, len).values())
    return combine(scores, sentences, pairable(one for _, own in terms for one in own))


def _with_ranks(entries: Sequence[Entry]) -> list[Entry]:
    """entries: best first, and those that stand apart last."""
    field = [entry for entry in entries if not entry.apart]
    places = open_ranks(len(field), lambda a, b: field[a].minus(field[b]).pvalue)
    ranked = (
        replace(entry, ranks=ranks, outranks=[field[loser].tokenizer for loser in below])
        for entry, (ranks, below) in zip(field, places, strict=True)
    )
    return [*ranked, *entries[len(field) :]]


def _placed(entry: Entry, field: Sequence[Entry]) -> Entry:
    """One entry against each published one, as a family of tests of its own."""
    results = [entry.minus(rival) for rival in field]
    adjusted = holm([result.pvalue for result in results])
    tests = zip(field, results, adjusted, strict=True)
    clear = [(rival, entry.sign * result.statistic) for rival, result, p in tests if p < 0.05]
    beats = [rival.tokenizer for rival, lead in clear if lead > 0]
    beaten_by = [rival.tokenizer for rival, lead in clear if lead < 0]
    return replace(entry, ranks=(1 + len(beaten_by), 1 + len(field) - len(beats)), beats=beats, beaten_by=beaten_by)
