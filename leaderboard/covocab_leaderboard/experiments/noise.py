"""How much deltas vary by chance, from the records at hand."""

from collections.abc import Sequence
from statistics import fmean

from covocab.records.common import Record
from covocab.records.experiment import ExperimentRecord
from covocab_leaderboard.experiments.studies import studies
from covocab_leaderboard.stats import sentence_variance
from covocab_leaderboard.stats.power import Noise

LEAST_FREEDOM = 2


def noise(records: Sequence[Record], metric: str, test_pairs: int | None = None) -> Noise | None:
    """Pooled over one suite's deltas, and scaled to a test set of this size. None with too few seeds."""
    translations = [record for record in records if isinstance(record, ExperimentRecord)]
    squares, freedom, common, own_part = 0.0, 0, [], []
    for joint, disjoint in (pair for study in studies(translations) for pair in study.pairs()):
        seeds = [[record.definition.seed for record in one.records] for one in (joint, disjoint)]
        both = sorted({*seeds[0]} & {*seeds[1]})
        if len(both) > 1 and metric in joint.metrics and metric in disjoint.metrics:
            first, second = (list(map(own.index, both)) for own in seeds)
            squares += len(both) * float((joint.scores(metric)[first] - disjoint.scores(metric)[second]).var())
            freedom += len(both) - 1
            left_out = joint.left_out[metric][first] - disjoint.left_out[metric][second]
            size = joint.first.corpora["test"].pairs
            scale, of_mean = size / (test_pairs or size), sentence_variance(left_out.mean(0))
            runs = (fmean(map(sentence_variance, left_out)) - of_mean) * len(both) / (len(both) - 1)
            common.append(scale * (of_mean - runs / len(both)))
            own_part.append(scale * runs)
    return Noise(squares / freedom, max(0, fmean(common)), fmean(own_part)) if freedom >= LEAST_FREEDOM else None
