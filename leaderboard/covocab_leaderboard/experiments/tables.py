"""The tables with a row for each configuration: scores, vocabularies and cost."""

from itertools import starmap
from statistics import fmean

from covocab.records.metrics import Metric
from covocab_leaderboard.experiments.studies import Configuration, Experiment
from covocab_leaderboard.render.table import DIRECTIONS, Cell, Column, Row, Table, number, tabulate, text

EARLY = "* From a checkpoint that bpc chose in the first half of a run, so it may be far too low."
BPC = "bpc is the references' cross-entropy in bits per character."
LACKING = "An added metric is shown only where every seed has the same version of it; `covocab score` completes it."


def scores(experiment: Experiment) -> Table:
    wide, long = [], []
    for config in experiment.configs:
        row: Row = _row(config) | {"n": len(config.records), "metrics": {}}
        for metric in (name for name in experiment.metrics if name in config.metrics):
            mean, sd = config.mean_and_sd(metric, experiment.validation)
            long.append(_row(config) | {"metric": metric, "mean": mean, "sd": sd, "n": len(config.records)})
            long[-1]["early"] = config.early(metric)
            row["metrics"][metric] = long[-1]
        wide.append(row)
    columns = [
        *experiment.mark,
        *experiment.labels,
        text("Regime", "regime"),
        *starmap(_mean_and_sd, experiment.metrics.items()),
        number("Seeds", "n"),
    ]
    note = "Mean ± SD over seeds. " + f"{BPC} " * ("bpc" in experiment.metrics) + DIRECTIONS
    added = {title for one in experiment.configs for record in one.records for title in one.added(record)}
    if not experiment.validation and any(added - one.metrics.keys() for one in experiment.configs):
        note += f" {LACKING}"
    note += f" {EARLY}" * any(row["early"] for row in long)
    return tabulate("scores", experiment.title("scores"), wide, columns, note, long)


def vocabularies(experiment: Experiment) -> Table:
    rows = []
    for config in experiment.configs:
        facts, overlap = config.first.vocabulary, config.first.vocabulary.overlap
        row = _row(config) | {f"{key}_size": getattr(facts, key) for key in ("source", "auxiliary", "merged")}
        row |= {"overlap": overlap and overlap.tokens, "overlap_percent": overlap and overlap.percent}
        leaked = sum(facts.leaked for role, facts in config.first.corpora.items() if role in ("train", "auxiliary"))
        rows.append(row | {"unknown_percent": facts.unknown_percent, "fertility": facts.fertility, "leaked": leaked})
    columns = [*experiment.mark, *experiment.labels, text("Regime", "regime"), number("Source", "source_size")]
    columns += [number("Aux.", "auxiliary_size"), number("Merged", "merged_size"), number("Overlap", "overlap")]
    columns += [number("%", "overlap_percent", 1), number("Unknown %", "unknown_percent", 1), number("Leaks", "leaked")]
    note = (
        "Sizes count </s> and <unk>, so disjoint vocabularies overlap by 2; % is of the merged vocabulary. "
        "Unknown: test tokens with no row. Leaks: held-out pairs dropped from the training corpora before sampling."
    )
    return tabulate("vocabularies", experiment.title("source vocabularies"), rows, columns, note)


def cost(experiment: Experiment) -> Table:
    rows = []
    for config in experiment.configs:
        if not (runs := [record.training for record in config.records if record.training]):
            continue
        row = _row(config) | {
            key: fmean(getattr(run, key) for run in runs) for key in ("parameters", "updates", "best_update")
        }
        row["seconds"] = fmean(record.duration for record in config.records)
        rows.append(row | {"device": ", ".join(sorted({record.machine.device for record in config.records}))})
    columns = [
        *experiment.mark,
        *experiment.labels,
        text("Regime", "regime"),
        number("Parameters", "parameters"),
        number("Updates", "updates"),
    ]
    columns += [number("Best at", "best_update"), number("Seconds", "seconds"), text("Device", "device")]
    note = "Means for one run on one core or GPU, with validation and scoring. The machine may have had other work."
    return tabulate("cost", experiment.title("cost"), rows, columns, note)


def _row(config: Configuration) -> Row:
    return config.labels() | {"regime": config.regime, "records": config.anchor, "origin": config.origin}


def _mean_and_sd(name: str, metric: Metric) -> Column:
    def show(row: Row) -> Cell:
        if not (found := row["metrics"].get(name)):
            return Cell("")
        mean, sd, digits = found["mean"], found["sd"], metric.digits
        spread = "" if sd is None else f" ± {sd:.{digits}f}"
        numbers = {"mean": mean, "sd": sd} | ({"early": True} if found["early"] else {})
        return Cell(f"{mean:.{digits}f}{spread}" + "*" * found["early"], mean, row["records"], numbers)

    return metric.heading, show
