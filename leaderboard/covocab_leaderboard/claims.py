"""The claims of Itkonen and Tiedemann, each tested as one comparison over all of a suite's auxiliaries."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

from covocab.records import Metric
from covocab.suite import MAIN
from covocab_leaderboard.comparisons import Comparison, better
from covocab_leaderboard.report import UNDECIDED, Report
from covocab_leaderboard.stats import holm
from covocab_leaderboard.studies import Arm, Study
from covocab_leaderboard.table import DIGITS, DIRECTIONS, TITLES, Row, Table, interval, number, tabulate, text

SHARING, AUXILIARY = "Sharing tokens helps", "An auxiliary helps with nothing shared"
_METRICS: tuple[Metric, ...] = ("bpc", "chrf")
_Means = Sequence[tuple[float, Sequence[Arm]]]
"""A weighted sum of the mean scores of several groups of arms."""


def _claims(study: Study) -> Iterator[tuple[str, str, _Means]]:
    """Each claim, what is compared, and the sum that is better than zero if the claim holds."""
    pairs = list(study.pairs())
    joint, disjoint = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    baseline = [arm for arm in study.arms if arm.regime == "baseline"]
    near, far = ([pair for pair in pairs if pair[0].first.related is flag] for flag in (True, False))
    near_joint, near_disjoint, far_joint, far_disjoint = (
        [pair[i] for pair in own] for own in (near, far) for i in (0, 1)
    )
    matched = [
        (arms["joint"], arm)
        for arms in study.regimes.values()
        for arm in arms.values()
        if arm.first.definition.regime.name == "size-matched" and "joint" in arms
    ]
    yield SHARING, "joint − disjoint", [(1, joint), (-1, disjoint)]
    yield (
        "Sharing helps at equal vocabulary size",
        "joint − size-matched",
        [(1, [pair[0] for pair in matched]), (-1, [pair[1] for pair in matched])],
    )
    yield (
        "Sharing helps more between related languages",
        "related delta − unrelated delta",
        [(1, near_joint), (-1, near_disjoint), (-1, far_joint), (1, far_disjoint)],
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
        [(1, near_disjoint), (-1, far_joint)],
    )


def _comparison(claim: str, compared: str, means: _Means) -> Comparison:
    weights: dict[Arm, float] = defaultdict(float)
    for weight, arms in means:
        for arm in arms:
            weights[arm] += weight / len(arms)
    return Comparison("claim", None, claim, compared, [(weight, arm) for arm, weight in weights.items()])


def claims(report: Report) -> Table:
    """Empty unless the suite has real text, one tokenizer, one main variant, a baseline and several seeds."""
    main = [study for study in report.studies if study.variant == MAIN]
    arms = [arm for study in main for arm in study.arms]
    fit = len({arm.tokenizer for arm in arms}) == 1 and any(arm.regime == "baseline" for arm in arms)
    stated = _claims(main[0]) if fit and not report.invented else ()
    found = [_comparison(*claim) for claim in stated if all(arms for _, arms in claim[2])]
    tests = [(one, metric, one.estimate(metric, report.validation)) for one, metric in product(found, _METRICS)]
    tests = [test for test in tests if not test[2].reason]
    long, wide = [], dict[str, Row]()
    for (one, metric, result), adjusted in zip(tests, holm([test[2].pvalue for test in tests]), strict=True):
        verdict = UNDECIDED if adjusted >= 0.05 else "holds" if better(metric, result.statistic) else "reversed"
        labels = {"suite": report.suite, "claim": one.first, "compared": one.second}
        labels["records"] = "+".join(arm.anchor for _, arm in one.terms)
        values = {"mean": result.statistic, "low": result.low, "high": result.high, "verdict": verdict}
        long.append(labels | {"metric": metric} | values | {"p": result.pvalue, "p_holm": adjusted})
        wide.setdefault(one.first, dict(labels)).update({f"{metric}_{key}": value for key, value in values.items()})
    columns = [text("Claim", "claim")]
    for metric in _METRICS:
        digits = DIGITS[metric] + (metric != "bpc")
        columns += [
            text(f"By {TITLES[metric].split()[0]}", f"{metric}_verdict"),
            number(TITLES[metric], f"{metric}_mean", digits, sign=True),
        ]
        columns += [interval(digits, f"{metric}_")]
    note = (
        f"Means over the auxiliaries; a verdict needs Holm's p within the table to be under 0.05. {DIRECTIONS} "
        "Each auxiliary brings its own target sentences, so related and unrelated ones differ in more than language."
    )
    return tabulate("claims", report.title("the paper's claims"), list(wide.values()), columns, note, long)
