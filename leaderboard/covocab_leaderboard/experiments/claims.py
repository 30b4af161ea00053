"""The claims of Itkonen and Tiedemann, each tested as one comparison over all of a suite's auxiliaries."""

from collections.abc import Iterator
from itertools import product

from covocab.records.metrics import METRICS
from covocab.records.translation import MAIN
from covocab_leaderboard.experiments.comparisons import (
    UNDECIDED,
    Comparison,
    Means,
    better,
    by_relatedness,
    mean_delta,
    of_means,
)
from covocab_leaderboard.experiments.studies import Experiment, Study
from covocab_leaderboard.render.table import DIRECTIONS, Row, Table, interval, number, tabulate, text
from covocab_leaderboard.stats import holm

SHARING, AUXILIARY = "Sharing tokens helps", "An auxiliary helps with nothing shared"
_METRICS: tuple[str, ...] = ("bpc", "chrf")


def _stated(study: Study) -> Iterator[tuple[str, str, Means]]:
    """Each claim, what is compared, and the sum that is better than zero if the claim holds."""
    pairs = list(study.pairs())
    joint, disjoint = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    baseline = [one for one in study.configs if one.regime == "baseline"]
    near, far = by_relatedness(pairs)
    matched = [
        (configs["joint"], config)
        for configs in study.regimes.values()
        for config in configs.values()
        if config.first.definition.regime.name == "size-matched" and "joint" in configs
    ]
    yield SHARING, "joint − disjoint", mean_delta(pairs)
    yield "Sharing helps at equal vocabulary size", "joint − size-matched", mean_delta(matched)
    yield (
        "Sharing helps more between related languages",
        "related delta − unrelated delta",
        mean_delta(near) + mean_delta(far, -1),
    )
    yield AUXILIARY, "disjoint − baseline", [(1, disjoint), (-1, baseline)]
    yield (
        "The auxiliary's text matters more than sharing",
        "(disjoint − baseline) − delta",
        [(2, disjoint), (-1, baseline), (-1, joint)],
    )
    yield (
        "Relatedness matters more than sharing",
        "related disjoint − unrelated joint",
        [(1, [pair[1] for pair in near]), (-1, [pair[0] for pair in far])],
    )


def _testable(study: Study) -> list[Comparison]:
    """No claim, unless this is the main variant and has one tokenizer and a baseline."""
    tokenizers, regimes = {one.tokenizer for one in study.configs}, {one.regime for one in study.configs}
    if study.variant != MAIN or len(tokenizers) > 1 or "baseline" not in regimes:
        return []
    return [
        of_means(claim, compared, means)
        for claim, compared, means in _stated(study)
        if all(configs for _, configs in means)
    ]


def claims_table(experiment: Experiment) -> Table:
    """The claims are about real text. A claim with one seed has no test, and is left out."""
    found = [claim for study in experiment.studies for claim in _testable(study) if not experiment.invented]
    tests = [(one, metric, one.estimate(metric, experiment.validation)) for one, metric in product(found, _METRICS)]
    tests = [test for test in tests if not test[2].reason]
    long, wide = [], dict[str, Row]()
    for (one, metric, result), adjusted in zip(tests, holm([test[2].pvalue for test in tests]), strict=True):
        verdict = UNDECIDED if adjusted >= 0.05 else "holds" if better(metric, result.statistic) else "reversed"
        labels = {"suite": experiment.suite, "claim": one.first, "compared": one.second, "records": one.anchors}
        values = {"mean": result.statistic, "low": result.low, "high": result.high, "verdict": verdict}
        long.append(labels | {"metric": metric} | values | {"p": result.pvalue, "p_holm": adjusted})
        wide.setdefault(one.first, dict(labels)).update({f"{metric}_{key}": value for key, value in values.items()})
    columns = [text("Claim", "claim")]
    for metric in _METRICS:
        digits = METRICS[metric].difference_digits
        columns += [
            text(f"By {METRICS[metric].title}", f"{metric}_verdict"),
            number(METRICS[metric].heading, f"{metric}_mean", digits, sign=True),
        ]
        columns += [interval(digits, f"{metric}_")]
    note = (
        f"Means over the auxiliaries; a verdict needs Holm's p within the table to be under 0.05. {DIRECTIONS} "
        "Each auxiliary brings its own target sentences, so related and unrelated ones differ in more than language."
    )
    return tabulate("claims", experiment.title("the paper's claims"), list(wide.values()), columns, note, long)
