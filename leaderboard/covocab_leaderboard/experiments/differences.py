"""A table of comparisons in one metric, with their tests and verdicts."""

from collections.abc import Sequence

from covocab_leaderboard.experiments.comparisons import UNDECIDED, Comparison, better, explained
from covocab_leaderboard.experiments.studies import Experiment, origin
from covocab_leaderboard.render.table import (
    DIRECTIONS,
    Row,
    Table,
    defined,
    interval,
    languages,
    number,
    pvalue,
    tabulate,
    text,
)
from covocab_leaderboard.stats import holm


def differences(experiment: Experiment, name: str, subject: str, found: Sequence[Comparison], metric: str) -> Table:
    found = [comparison for comparison in found if comparison.has(metric) and experiment.concerns(comparison.configs)]
    results = [comparison.estimate(metric, experiment.validation) for comparison in found]
    rows: list[Row] = []
    lower = experiment.metrics[metric].lower_is_better
    heading, digits = experiment.metrics[metric].heading, experiment.metrics[metric].difference_digits
    for comparison, result, adjusted in zip(found, results, holm([r.pvalue for r in results]), strict=True):
        adjusted = experiment.first_adjusted(comparison.terms, metric, adjusted)
        winner = comparison.first if better(lower, result.statistic) else comparison.second
        row = comparison.terms[0][1].labels() | {"auxiliary": comparison.auxiliary}
        if comparison.kind == "sweep":  # it spans two variants
            row |= {"variant": comparison.configs[0].first.unswept} | dict.fromkeys(comparison.configs[0].first.sweep)
        if name == "contrasts":
            row |= {key: getattr(comparison, key) for key in ("kind", "first", "second", "part")}
        row |= {"metric": metric, "mean": result.statistic, "low": defined(result.low), "high": defined(result.high)}
        row |= {"p": defined(result.pvalue), "p_holm": defined(adjusted), "n": result.n, "lower_is_better": lower}
        row |= {"better": result.reason or comparison.flaw(metric) or (winner if adjusted < 0.05 else UNDECIDED)}
        rows.append(row | {"records": comparison.anchors, "origin": origin(comparison.configs)})
    side = languages if all(comparison.kind == "claim" for comparison in found) else text
    columns = [
        *experiment.mark,
        *experiment.labels,
        text("Part", "part"),
        side("This", "first"),
        side("Minus", "second"),
    ]
    columns += [number(heading, "mean", digits, sign=True), interval(digits), pvalue("p", "p")]
    columns += [pvalue("Holm p", "p_holm"), side("Better", "better")]
    covers = "seeds, on this validation set" if experiment.validation else "seeds and test sentences"
    note = f"Intervals cover {covers}. A side is called better where Holm's p is under 0.05. "
    note += DIRECTIONS + explained(row["better"] for row in rows)
    return tabulate(name, experiment.title(f"{subject}, {heading}"), rows, columns, note)
