"""What predicts how much an auxiliary gains from shared tokens."""

import math
from itertools import chain

import numpy as np

from covocab_leaderboard.correlation.analysis import CONTROLS
from covocab_leaderboard.correlation.directions import lower_by_name
from covocab_leaderboard.correlation.measurements import Measurements
from covocab_leaderboard.correlation.tables import Correlation
from covocab_leaderboard.experiments.studies import Experiment
from covocab_leaderboard.grouping import group

LEAST_AUXILIARIES = 5


def across_auxiliaries(experiment: Experiment) -> list[Correlation]:
    """For each tokenizer with enough auxiliaries: what predicts the gain of joint over disjoint?"""
    found, metric = [], experiment.main_metric
    gain, sign = f"gain in {experiment.metrics[metric].title}", -1 if experiment.metrics[metric].lower_is_better else 1
    every = (pair for study in experiment.studies for pair in study.pairs())
    for (variant, tokenizer), pairs in group(every, lambda pair: (pair[0].variant, pair[0].tokenizer)).items():
        if len(pairs) < LEAST_AUXILIARIES or not experiment.concerns(chain(*pairs)):
            continue
        names = list(dict.fromkeys(name for joint, _ in pairs for name in joint.first.predictors))
        columns = {name: np.array([joint.first.predictors.get(name, math.nan) for joint, _ in pairs]) for name in names}
        columns[gain] = sign * np.array(
            [joint.scores(metric).mean() - apart.scores(metric).mean() for joint, apart in pairs]
        )
        languages = [str(joint.auxiliary) for joint, _ in pairs]
        source = pairs[0][0].first.definition.setting.source
        data = Measurements(f"{experiment.suite}, {variant}, {tokenizer}", columns, languages, [source] * len(pairs))
        controls = [name for name in CONTROLS if name in names]
        predictors = [name for name in names if name != "same_script"]
        found.append(Correlation(data, gain, predictors, controls, set(filter(lower_by_name, names))))
    return found
