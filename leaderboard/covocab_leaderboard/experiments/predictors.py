"""What predicts how much an auxiliary gains from shared tokens."""

import math

import numpy as np

from covocab_leaderboard.correlation.analysis import CONTROLS
from covocab_leaderboard.correlation.directions import lower_by_name
from covocab_leaderboard.correlation.measurements import Measurements
from covocab_leaderboard.correlation.tables import Correlation
from covocab_leaderboard.experiments.studies import Study
from covocab_leaderboard.grouping import group

LEAST_AUXILIARIES = 5


def across_auxiliaries(study: Study) -> list[Correlation]:
    """For each tokenizer with enough auxiliaries: what predicts the gain of joint over disjoint?"""
    found = []
    for tokenizer, pairs in group(study.pairs(), lambda pair: pair[0].tokenizer).items():
        if len(pairs) < LEAST_AUXILIARIES:
            continue
        names = list(dict.fromkeys(name for joint, _ in pairs for name in joint.first.predictors))
        columns = {name: np.array([joint.first.predictors.get(name, math.nan) for joint, _ in pairs]) for name in names}
        columns["gain in bpc"] = np.array(
            [apart.scores("bpc").mean() - joint.scores("bpc").mean() for joint, apart in pairs]
        )
        languages = [str(joint.auxiliary) for joint, _ in pairs]
        source = pairs[0][0].first.definition.setting.source
        data = Measurements(f"{study.suite}, {study.variant}, {tokenizer}", columns, languages, [source] * len(pairs))
        controls = [name for name in CONTROLS if name in names]
        predictors = [name for name in names if name != "same_script"]
        found.append(Correlation(data, "gain in bpc", predictors, controls, set(filter(lower_by_name, names))))
    return found
