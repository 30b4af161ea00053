"""Rank a source's auxiliaries by the score of its joint model."""

from collections.abc import Iterator, Sequence

from covocab_leaderboard.experiments.comparisons import CONFOUNDED, Comparison, difference
from covocab_leaderboard.experiments.ranking_table import ranks
from covocab_leaderboard.experiments.studies import Configuration, Experiment, Study, named, origin
from covocab_leaderboard.grouping import group
from covocab_leaderboard.render.table import DIRECTIONS, Row, Table, defined, interval, number, tabulate
from covocab_leaderboard.stats import open_ranks

_CORPORA = (
    " Some auxiliaries bring different target sentences, so their ranks are those of corpora and not of languages."
)


def auxiliary_ranking(experiment: Experiment) -> Table:
    metric = experiment.metrics[experiment.main_metric]
    rows = [
        row
        for study in experiment.studies
        for rivals in group(named(study.configs, "joint"), lambda one: one.tokenizer).values()
        if len(rivals) > 1 and experiment.concerns(rivals)
        for row in _ranked(experiment, study, rivals)
    ]
    *setting, auxiliary = experiment.labels
    digits = metric.difference_digits
    columns = [*experiment.mark, *setting, ranks("Rank"), auxiliary, number(f"Joint {metric.heading}", "mean", digits)]
    columns += [number("Over the baseline", "gain", digits, sign=True), interval(digits, "gain_")]
    columns += [number("Of that, delta", "delta", digits, sign=True), number("Seeds", "n")]
    note = (
        "Best first. A range of ranks holds the places that the pairwise tests, after Holm's correction, cannot tell "
        f"apart; with one seed there is no test, and so no rank. {DIRECTIONS}"
    )
    note += _CORPORA * any(row["confounded"] for row in rows)
    return tabulate("auxiliaries", experiment.title("auxiliaries"), rows, columns, note)


def _ranked(experiment: Experiment, study: Study, rivals: Sequence[Configuration]) -> Iterator[Row]:
    metric, validation = experiment.main_metric, experiment.validation
    means = {one: one.mean_and_sd(metric, validation)[0] for one in rivals}
    order = sorted(rivals, key=means.__getitem__, reverse=not experiment.metrics[metric].lower_is_better)

    def duel(first: int, second: int) -> Comparison:
        return difference("claim", order[first], order[second])

    tested = all(len(one.records) > 1 for one in order)
    places = open_ranks(len(order), lambda a, b: duel(a, b).estimate(metric, validation).pvalue) if tested else []
    confounded = any(duel(0, place).flaw(metric) == CONFOUNDED for place in range(1, len(order)))
    for place, config in enumerate(order):
        row = config.labels() | {"metric": metric, "mean": means[config], "n": len(config.records)}
        row |= dict(zip(("best_rank", "worst_rank"), places[place][0] if tested else (None, None), strict=True))
        row |= dict.fromkeys(("gain", "gain_low", "gain_high", "delta"))
        for baseline in named(study.beside(config), "baseline")[:1]:
            gain = difference("baseline", config, baseline).estimate(metric, validation)
            row |= {"gain": gain.statistic, "gain_low": defined(gain.low), "gain_high": defined(gain.high)}
        for disjoint in named(study.beside(config), "disjoint")[:1]:
            row["delta"] = means[config] - disjoint.mean_and_sd(metric, validation)[0]
        yield row | {"confounded": confounded, "records": config.anchor, "origin": origin(rivals)}
