"""Which of the measures that need no training predict how a tokenizer's models score."""

from collections.abc import Iterator, Sequence
from statistics import fmean

import numpy as np

from covocab.records.metrics import METRICS
from covocab_leaderboard.correlation.measurements import Measurements
from covocab_leaderboard.correlation.tables import Correlation
from covocab_leaderboard.experiments.ranking import Entry
from covocab_leaderboard.experiments.studies import Experiment
from covocab_leaderboard.grouping import group
from covocab_leaderboard.render.table import Row, Table, number, tabulate, text

LEAST_ENTRIES = 5


def _means(entry: Entry) -> dict[str, float]:
    """Over its pairs of languages."""
    measured = [one.first.vocabulary.intrinsic for one in entry.joint]
    return {name: fmean(own[name] for own in measured) for name in measured[0] if all(name in own for own in measured)}


def intrinsic_table(experiment: Experiment, entries: Sequence[Entry]) -> Table:
    measured = [(entry, means) for entry in entries if (means := _means(entry))]
    rows: list[Row] = [
        {key: getattr(entry.joint[0], key) for key in ("suite", "variant", "tokenizer", "origin")} | means
        for entry, means in measured
    ]
    columns = [*(column for column in experiment.labels if column[0] == "Variant"), text("Tokenizer", "tokenizer")]
    columns += [number(name, name, 3) for name in dict.fromkeys(name for _, means in measured for name in means)]
    note = "Means over the pairs of languages, on the source's validation text."
    return tabulate("intrinsic", experiment.title("measures that need no training"), rows, columns, note)


def intrinsic_correlations(entries: Sequence[Entry]) -> Iterator[Correlation]:
    """Over each variant's ranked entries."""
    ranked = (entry for entry in entries if entry.ranks and entry.beats is None)
    for variant, field in group(ranked, lambda entry: entry.joint[0].variant).items():
        means = list(map(_means, field))
        names = [name for name in means[0] if all(name in own for own in means)]
        if names and len(field) >= LEAST_ENTRIES:
            score = f"joint {METRICS[field[0].metric].title}"
            columns = {name: np.array([own[name] for own in means]) for name in names}
            columns[score] = np.array([entry.score.statistic for entry in field])
            note = "A row is a tokenizer. Several are variations of one method, so the p-values are too small."
            data = Measurements(f"{field[0].joint[0].suite}, {variant}", columns, notes=[note])
            yield Correlation(data, score, names, (), {"fertility", *[score] * (field[0].sign < 0)})
