"""The claims of Itkonen and Tiedemann, each tested as one comparison over all of a suite's auxiliaries."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from covocab.records.experiment import MAIN
from covocab.records.metrics import METRICS
from covocab_leaderboard.experiments.comparisons import (
    UNDECIDED,
    Means,
    better,
    by_relatedness,
    explained,
    mean_delta,
    of_means,
)
from covocab_leaderboard.experiments.studies import Experiment, Study, named, origin
from covocab_leaderboard.grouping import group
from covocab_leaderboard.render.table import DIRECTIONS, Row, Table, interval, number, tabulate, text
from covocab_leaderboard.stats import holm

_METRICS: tuple[str, ...] = ("bpc", "chrf")
"""Those that test the claims. They are fixed, so that a further metric changes no verdict."""


def _stated(study: Study) -> Iterator[tuple[str, str, Means]]:
    """Each claim, what is compared, and the sum that is better than zero if the claim holds."""
    pairs = list(study.pairs())
    joint, disjoint = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    baseline = named(study.configs, "baseline")
    near, far = by_relatedness(pairs)
    matched = list(study.pairs("joint", "size-matched"))
    yield "Sharing tokens helps", "joint − disjoint", mean_delta(pairs)
    yield "Sharing helps at equal vocabulary size", "joint − size-matched", mean_delta(matched)
    yield (
        "Sharing helps more between related languages",
        "related delta − unrelated delta",
        mean_delta(near) + mean_delta(far, -1),
    )
    yield "An auxiliary helps with nothing shared", "disjoint − baseline", [(1, disjoint), (-1, baseline)]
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


def _testable(experiment: Experiment) -> Iterator[Study]:
    """Each tokenizer that has a baseline in the main variant, without the configurations that have one seed."""
    for study in experiment.studies if not experiment.invented else ():
        seeded = (one for one in study.configs if len(one.records) > 1 and study.first.unswept == MAIN)
        for configs in group(seeded, lambda one: one.tokenizer).values():
            if named(configs, "baseline"):
                yield replace(study, configs=configs)


def _tested(experiment: Experiment, study: Study) -> Iterator[Row]:
    """A row for each claim and metric. They are one family of tests."""
    stated = (of_means(*claim) for claim in _stated(study) if all(configs for _, configs in claim[2]))
    found = [claim for claim in stated if experiment.concerns(claim.configs)]
    scored = [(one, metric) for one, metric in product(found, _METRICS) if one.has(metric)]
    tests = [(one, metric, one.estimate(metric, experiment.validation)) for one, metric in scored]
    tests = [test for test in tests if not test[2].reason]
    for (one, metric, result), adjusted in zip(tests, holm([test[2].pvalue for test in tests]), strict=True):
        adjusted = experiment.first_adjusted(one.terms, metric, adjusted)
        side = "holds" if better(METRICS[metric].lower_is_better, result.statistic) else "reversed"
        verdict = UNDECIDED if adjusted >= 0.05 else side
        row: Row = study.labels() | {"tokenizer": study.configs[0].tokenizer}
        row |= {
            "claim": one.first,
            "compared": one.second,
            "records": one.anchors,
            "origin": origin(one.configs),
        }
        row |= {"metric": metric, "mean": result.statistic, "low": result.low, "high": result.high}
        yield row | {"verdict": one.flaw(metric) or verdict, "p": result.pvalue, "p_holm": adjusted}


def claims_table(experiment: Experiment) -> Table:
    """The claims are about real text, so invented languages test none."""
    long = [row for study in _testable(experiment) for row in _tested(experiment, study)]
    wide = [
        rows[0] | {f"{row['metric']}_{key}": row[key] for row in rows for key in ("mean", "low", "high", "verdict")}
        for rows in group(
            long, lambda row: (row["variant"], row["source"], row["target"], row["tokenizer"], row["claim"])
        ).values()
    ]
    varying = [key for key in ("variant", "tokenizer") if len({row[key] for row in long}) > 1]
    columns = [*experiment.mark, *(text(key.capitalize(), key) for key in varying), *experiment.language_columns]
    columns += [text("Claim", "claim")]
    for metric in (name for name in experiment.metrics if name in _METRICS):
        digits = METRICS[metric].difference_digits
        columns += [
            text(f"By {METRICS[metric].title}", f"{metric}_verdict"),
            number(METRICS[metric].heading, f"{metric}_mean", digits, sign=True),
        ]
        columns += [interval(digits, f"{metric}_")]
    note = f"Means over the auxiliaries; a verdict needs Holm's p to be under 0.05. {DIRECTIONS}"
    note += explained(row["verdict"] for row in long)
    return tabulate("claims", experiment.title("the paper's claims"), wide, columns, note, long)
