"""The tables of shared tokens: those of `covocab overlap`, and a suite's overlap of overlaps."""

from itertools import combinations
from typing import Any

from covocab.records.overlap import overlap_of_overlaps
from covocab_leaderboard.experiments.comparisons import MAX_PAIRWISE
from covocab_leaderboard.experiments.studies import Experiment, named, origin
from covocab_leaderboard.grouping import group
from covocab_leaderboard.render.table import Cell, Table, languages, number, tabulate, text


def overlap_tables(found: dict[str, Any]) -> list[Table]:
    sizes = [{"file": file, "size": size} for file, size in zip(found["files"], found["sizes"], strict=True)]
    rows = list(found["pairs"])
    if len(sizes) > 2:
        rows.append({"first": "all"} | {key: found[key] for key in ("shared", "joint", "percent", "commonest")})
    columns = [text("File", "first"), languages("And", "second"), number("Shared", "shared"), number("Joint", "joint")]
    columns += [number("%", "percent", 1), number("Shared mass", "shared_mass", 3), number("JSD", "js_divergence", 3)]
    columns += [("Commonest", lambda row: Cell(" ".join(row["commonest"])))]
    note = "Sizes count </s> and <unk>; % is of the joint vocabulary. JSD is the Jensen-Shannon divergence."
    return [
        tabulate("sizes", "Vocabularies", sizes, [text("File", "file"), number("Tokens", "size")]),
        tabulate("pairs", "Overlap", rows, columns, note),
    ]


def overlaps(experiment: Experiment) -> Table:
    rows = []
    joint = [one for study in experiment.studies for one in named(study.configs, "joint")]
    for configs in group(joint, lambda config: (config.variant, config.language, config.tokenizer)).values():
        for first, second in combinations(configs, 2) if len(configs) <= MAX_PAIRWISE else ():
            left, right = first.first.vocabulary.overlap, second.first.vocabulary.overlap
            if experiment.concerns([first, second]) and left and right and (found := overlap_of_overlaps(left, right)):
                row = first.labels() | {"other": second.auxiliary, "tokens": found[0], "commonest": found[1][:12]}
                rows.append(row | {"records": f"{first.anchor}+{second.anchor}", "origin": origin([first, second])})
    columns = [*experiment.mark, *experiment.labels, languages("And", "other"), number("Shared by all three", "tokens")]
    columns += [("Commonest in the source", lambda row: Cell("  ".join(row["commonest"])))]
    return tabulate(
        "overlaps", experiment.title("the overlap of overlaps"), rows, columns, "▁ marks the start of a word."
    )
