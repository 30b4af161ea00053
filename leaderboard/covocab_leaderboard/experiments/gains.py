"""What each auxiliary brings to each source, as rows that can be correlated with their predictors."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from covocab.base.ragged import Floats
from covocab_leaderboard.correlation.analysis import CONTROLS
from covocab_leaderboard.correlation.directions import lower_by_name
from covocab_leaderboard.correlation.measurements import Measurements
from covocab_leaderboard.correlation.tables import Correlation
from covocab_leaderboard.experiments.studies import Configuration, Experiment, named
from covocab_leaderboard.grouping import group

LEAST_PAIRS = 5
SHARING, APART, WHOLE = "gain from sharing", "gain with nothing shared", "whole gain"
GAINS = {SHARING: ("joint", "disjoint"), APART: ("disjoint", "baseline"), WHOLE: ("joint", "baseline")}
"""Each is how far the first regime is better than the second."""


class Pair(NamedTuple):
    joint: Configuration
    disjoint: Configuration
    baseline: Configuration | None


@dataclass(frozen=True, eq=False)
class Gains:
    """The pairs of a source and an auxiliary in one variant, with one tokenizer."""

    experiment: Experiment
    pairs: Sequence[Pair]

    @property
    def name(self) -> str:
        return ", ".join([self.experiment.suite, self.pairs[0].joint.variant, self.pairs[0].joint.tokenizer])

    @cached_property
    def sources(self) -> list[str]:
        return [pair.joint.first.language for pair in self.pairs]

    @cached_property
    def auxiliaries(self) -> list[str]:
        return [str(pair.joint.auxiliary) for pair in self.pairs]

    @cached_property
    def predictors(self) -> dict[str, Floats]:
        measured = [pair.joint.first.predictors for pair in self.pairs]
        return {
            name: np.array([one.get(name, math.nan) for one in measured]) for name in dict.fromkeys(chain(*measured))
        }

    @cached_property
    def values(self) -> dict[str, Floats]:
        """Those of `GAINS` that every pair has, in the main metric. Higher is better."""
        metric, validation = self.experiment.main_metric, self.experiment.validation
        sign = -1 if self.experiment.metrics[metric].lower_is_better else 1
        scores = {
            regime: np.array([one.scores(metric, validation).mean() for one in configs])
            for regime, configs in zip(Pair._fields, zip(*self.pairs, strict=True), strict=True)
            if all(configs)
        }
        return {name: sign * (scores[a] - scores[b]) for name, (a, b) in GAINS.items() if b in scores}

    def title(self, gain: str) -> str:
        return f"{gain} in {self.experiment.metrics[self.experiment.main_metric].title}"

    def correlation(self, gain: str, predictors: Sequence[str] = (), controls: Sequence[str] = CONTROLS) -> Correlation:
        """By default, with every predictor. Transfer goes from the auxiliary, so the analysis calls that the source."""
        columns = self.predictors | {self.title(gain): self.values[gain]}
        data = Measurements(self.name, columns, self.auxiliaries, self.sources)
        chosen = predictors or [name for name in self.predictors if name != "same_script"]
        held = [name for name in controls if name in self.predictors]
        return Correlation(data, self.title(gain), chosen, held, set(filter(lower_by_name, self.predictors)))


def gains(experiment: Experiment) -> list[Gains]:
    """Wherever there are enough pairs for a correlation."""
    every = (
        Pair(joint, disjoint, next(iter(named(study.beside(joint), "baseline")), None))
        for study in experiment.studies
        for joint, disjoint in study.pairs()
    )
    return [
        Gains(experiment, pairs)
        for pairs in group(every, lambda pair: (pair.joint.variant, pair.joint.tokenizer)).values()
        if len(pairs) >= LEAST_PAIRS and experiment.concerns(one for pair in pairs for one in pair[:2])
    ]
