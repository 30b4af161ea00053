"""The tables of one suite: scores, comparisons, vocabularies, ranking and cost."""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations
from statistics import fmean

from covocab.records.overlap import overlap_of_overlaps
from covocab_leaderboard import comparisons
from covocab_leaderboard.claims import claims_table
from covocab_leaderboard.comparisons import MAX_PAIRWISE, UNDECIDED, Comparison, better
from covocab_leaderboard.ranking import Entry, rank
from covocab_leaderboard.stats import holm
from covocab_leaderboard.studies import Arm, Study, group
from covocab_leaderboard.table import (
    DIFFERENCE_DIGITS,
    DIGITS,
    DIRECTIONS,
    TITLES,
    Cell,
    Column,
    Row,
    Table,
    defined,
    interval,
    number,
    pvalue,
    tabulate,
    text,
)

SHOWN: tuple[str, ...] = ("bpc", "chrf", "bleu")
CONTRASTS = {
    "baseline": "each regime minus the baseline",
    "regime": "one regime minus another",
    "part": "the gain over the baseline, in three parts",
    "claim": "one auxiliary against another",
}


def reports(studies: Sequence[Study], validation: bool = False) -> list["Report"]:
    return [Report(suite, own, validation) for suite, own in group(studies, lambda study: study.suite).items()]


class Report:
    def __init__(self, suite: str, studies: Sequence[Study], validation: bool = False) -> None:
        self.suite, self.studies, self.validation = suite, studies, validation
        self.arms = [arm for study in studies for arm in study.arms]
        self.invented = any(corpus.invented for arm in self.arms for corpus in arm.first.corpora.values())
        varying = [key for key in ("variant", "tokenizer") if len({getattr(arm, key) for arm in self.arms}) > 1]
        self.labels = [text(key.capitalize(), key) for key in [*varying, "auxiliary"]]

    def _title(self, subject: str) -> str:
        name = self.suite + " (invented languages)" * self.invented
        return f"{name}: {subject}" + ", on validation text" * self.validation

    def tables(self, brief: bool = False) -> list[Table]:
        tables = [self.scores, *self.deltas.values(), self.ranking]
        if not brief:
            tables += [table for by_metric in self.contrasts.values() for table in by_metric.values()]
            tables += [self.vocabularies, self.overlaps, self.claims]
        return [table for table in tables if table.cells]

    @cached_property
    def scores(self) -> Table:
        wide, long = [], []
        for arm in self.arms:
            row = _row(arm) | {"n": len(arm.records)}
            for metric in SHOWN:
                mean, sd = arm.mean_and_sd(metric, self.validation)
                long.append(_row(arm) | {"metric": metric, "mean": mean, "sd": sd, "n": len(arm.records)})
                row[metric] = long[-1]
            wide.append(row)
        columns = [*self.labels, text("Regime", "regime"), *map(_mean_and_sd, SHOWN), number("Seeds", "n")]
        note = f"Mean ± SD over seeds. bpc is the references' cross-entropy in bits per character. {DIRECTIONS}"
        return tabulate("scores", self._title("scores"), wide, columns, note, long)

    @cached_property
    def deltas(self) -> dict[str, Table]:
        found = [comparison for study in self.studies for comparison in comparisons.deltas(study)]
        return {metric: self._compared("deltas", "joint minus disjoint", found, metric) for metric in SHOWN}

    @cached_property
    def contrasts(self) -> dict[str, dict[str, Table]]:
        """By kind, then by metric. Kinds that the suite does not have are left out."""
        kinds = group(
            (found for study in self.studies for found in comparisons.contrasts(study)), lambda c: str(c.kind)
        )
        return {
            kind: {metric: self._compared("contrasts", subject, kinds[kind], metric) for metric in SHOWN}
            for kind, subject in CONTRASTS.items()
            if kind in kinds
        }

    @cached_property
    def claims(self) -> Table:
        """The paper's claims are about real text."""
        return claims_table(self._title("the paper's claims"), [] if self.invented else self.studies, self.validation)

    def _compared(self, name: str, subject: str, found: Sequence[Comparison], metric: str) -> Table:
        results = [comparison.estimate(metric, self.validation) for comparison in found]
        rows = []
        for comparison, result, adjusted in zip(found, results, holm([r.pvalue for r in results]), strict=True):
            winner = comparison.first if better(metric, result.statistic) else comparison.second
            row = comparison.terms[0][1].labels() | {"auxiliary": comparison.auxiliary}
            if name == "contrasts":
                row |= {
                    "kind": comparison.kind,
                    "first": comparison.first,
                    "second": comparison.second,
                    "part": comparison.part,
                }
            row |= {
                "metric": metric,
                "mean": result.statistic,
                "low": defined(result.low),
                "high": defined(result.high),
            }
            row |= {"p": defined(result.pvalue), "p_holm": defined(adjusted), "n": result.n}
            row |= {"better": result.reason or (winner if adjusted < 0.05 else UNDECIDED)}
            rows.append(row | {"records": comparison.anchors})
        digits = DIFFERENCE_DIGITS[metric]
        columns = [*self.labels, text("Part", "part"), text("This", "first"), text("Minus", "second")]
        columns += [number(TITLES[metric], "mean", digits, sign=True), interval(digits), pvalue("p", "p")]
        columns += [pvalue("Holm p", "p_holm"), text("Better", "better")]
        covers = "seeds, on this validation set" if self.validation else "seeds and test sentences"
        note = f"Intervals cover {covers}. A side is called better where Holm's p within its table is under 0.05. "
        note += DIRECTIONS
        if any(comparison.kind == "claim" for comparison in found):
            note += " The auxiliaries' target sides are different sentences, so language is not all that differs."
        return tabulate(name, self._title(f"{subject}, {TITLES[metric]}"), rows, columns, note)

    @cached_property
    def entries(self) -> list[Entry]:
        return [] if self.validation else [entry for study in self.studies for entry in rank(study)]

    @cached_property
    def ranking(self) -> Table:
        rows = [_ranking_row(entry) for entry in self.entries]
        columns = [
            ("Rank", _rank_cell),
            *[text("Variant", "variant")] * (len(self.studies) > 1),
            text("Tokenizer", "tokenizer"),
        ]
        columns += [number("Joint bpc ↓", "mean", 3), interval(3, sign=False), number("Delta ↓", "delta", 3, sign=True)]
        columns += [interval(3, "delta_", "Delta's interval"), number("Overlap %", "overlap_percent", 1)]
        columns += [number("Fertility", "fertility", 2), number("Parameters", "parameters"), number("Cases", "cases")]
        note = (
            "Means over the cases that all ranked entries have. A range of ranks holds the places that the pairwise "
            "tests, after Holm's correction, cannot tell apart. Delta is joint minus disjoint; lower is better."
        )
        return tabulate("rankings", self._title("tokenizers"), rows, [*columns, text("Not ranked", "apart")], note)

    @cached_property
    def vocabularies(self) -> Table:
        rows = []
        for arm in self.arms:
            facts, overlap = arm.first.vocabulary, arm.first.vocabulary.overlap
            row = _row(arm) | {f"{key}_size": getattr(facts, key) for key in ("source", "auxiliary", "merged")}
            row |= {"overlap": overlap and overlap.tokens, "overlap_percent": overlap and overlap.percent}
            leaked = sum(facts.leaked for role, facts in arm.first.corpora.items() if role in ("train", "auxiliary"))
            rows.append(
                row | {"unknown_percent": facts.unknown_percent, "fertility": facts.fertility, "leaked": leaked}
            )
        columns = [*self.labels, text("Regime", "regime"), number("Source", "source_size")]
        columns += [number("Aux.", "auxiliary_size"), number("Merged", "merged_size"), number("Overlap", "overlap")]
        columns += [
            number("%", "overlap_percent", 1),
            number("Unknown %", "unknown_percent", 1),
            number("Leaks", "leaked"),
        ]
        note = (
            "Sizes count </s> and <unk>, so disjoint vocabularies overlap by 2; % is of the merged vocabulary. "
            "Unknown: test tokens with no row. Leaks: held-out pairs dropped from the training corpora before sampling."
        )
        return tabulate("vocabularies", self._title("source vocabularies"), rows, columns, note)

    @cached_property
    def overlaps(self) -> Table:
        rows = []
        joint = (arm for arm in self.arms if arm.regime == "joint" and arm.first.vocabulary.overlap)
        for arms in group(joint, lambda arm: (arm.variant, arm.tokenizer)).values():
            for first, second in combinations(arms, 2) if len(arms) <= MAX_PAIRWISE else ():
                left, right = first.first.vocabulary.overlap, second.first.vocabulary.overlap
                if left and right and (found := overlap_of_overlaps(left, right)):
                    row = first.labels() | {"other": second.auxiliary, "tokens": found[0], "commonest": found[1][:12]}
                    rows.append(row | {"records": f"{first.anchor}+{second.anchor}"})
        columns = [*self.labels, text("And", "other"), number("Shared by all three", "tokens")]
        columns += [("Commonest in the source", lambda row: Cell("  ".join(row["commonest"])))]
        return tabulate(
            "overlaps", self._title("the overlap of overlaps"), rows, columns, "▁ marks the start of a word."
        )

    @cached_property
    def cost(self) -> Table:
        rows = []
        for arm in self.arms:
            runs = [record.training for record in arm.records]
            row = _row(arm) | {
                key: fmean(getattr(run, key) for run in runs) for key in ("parameters", "updates", "best_update")
            }
            row["seconds"] = fmean(record.duration for record in arm.records)
            rows.append(row | {"device": ", ".join(sorted({record.machine.device for record in arm.records}))})
        columns = [
            *self.labels,
            text("Regime", "regime"),
            number("Parameters", "parameters"),
            number("Updates", "updates"),
        ]
        columns += [number("Best at", "best_update"), number("Seconds", "seconds"), text("Device", "device")]
        note = "Means for one run on one core or GPU, with validation and scoring. The machine may have had other work."
        return tabulate("cost", self._title("cost"), rows, columns, note)


def _row(arm: Arm) -> Row:
    return arm.labels() | {"regime": arm.regime, "records": arm.anchor}


def _mean_and_sd(metric: str) -> Column:
    def show(row: Row) -> Cell:
        mean, sd, digits = row[metric]["mean"], row[metric]["sd"], DIGITS[metric]
        return Cell(f"{mean:.{digits}f}" + ("" if sd is None else f" ± {sd:.{digits}f}"), mean, row["records"])

    return TITLES[metric], show


def _ranking_row(entry: Entry) -> Row:
    firsts, delta = [arm.first for arm in entry.joint], entry.delta
    row: Row = {"suite": entry.joint[0].suite, "variant": entry.joint[0].variant, "tokenizer": entry.tokenizer}
    row |= dict(zip(("best_rank", "worst_rank"), entry.ranks or (None, None), strict=True))
    row |= {"mean": entry.bpc.statistic, "low": defined(entry.bpc.low), "high": defined(entry.bpc.high)}
    row |= {
        "delta": delta and delta.statistic,
        "delta_low": delta and defined(delta.low),
        "delta_high": delta and defined(delta.high),
    }
    row["overlap_percent"] = fmean(r.vocabulary.overlap.percent if r.vocabulary.overlap else 0 for r in firsts)
    row["fertility"] = fmean(record.vocabulary.fertility for record in firsts)
    row["parameters"] = fmean(record.training.parameters for record in firsts)
    row |= {"cases": sum(len(arm.records) for arm in entry.joint), "apart": entry.apart}
    return row | {"records": "+".join(arm.anchor for arm in (*entry.joint, *entry.disjoint))}


def _rank_cell(row: Row) -> Cell:
    best, worst = row["best_rank"], row["worst_rank"]
    return Cell("") if best is None else Cell(str(best) if best == worst else f"{best}–{worst}", (best + worst) / 2)
