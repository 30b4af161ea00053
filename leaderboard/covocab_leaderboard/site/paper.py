"""The published figures of Itkonen and Tiedemann, beside ours."""

from covocab_leaderboard.experiments.report import Report
from covocab_leaderboard.experiments.studies import Configuration
from covocab_leaderboard.experiments.tables import EARLY
from covocab_leaderboard.grouping import PUBLISHED, YOURS
from covocab_leaderboard.render.table import Cell, Column, Row, languages, number, tabulate, text
from covocab_leaderboard.site.board import MENUS
from covocab_leaderboard.site.page import Page

CREDIT = (
    "Itkonen and Tiedemann, The Impact of Vocabulary Overlaps on Knowledge Transfer in Multilingual Machine Translation"
)
_KEYS = ("variant", "auxiliary", "regime", "bleu", "bleu_sd", "chrf", "chrf_sd", "merged", "overlap")
FIGURES = [
    dict(zip(_KEYS, values, strict=True))
    for values in [
        ("main", None, "baseline", 24.1, 0.53, 49.5, 0.31, 31_421, None),
        ("main", "sv", "joint", 30.3, 0.53, 51.1, 0.37, 58_918, 3886),
        ("main", "sv", "disjoint", 28.6, 0.52, 49.9, 0.30, 62_802, 2),
        ("main", "sv", "size-matched", 28.8, None, 50.0, None, 58_427, 2),
        ("main", "fi", "joint", 28.4, 0.45, 49.3, 0.33, 60_577, 2515),
        ("main", "fi", "disjoint", 27.3, 0.12, 48.7, 0.40, 63_090, 2),
        ("main", "fi", "size-matched", 27.3, None, 48.9, None, 60_271, 2),
        ("half", "sv", "joint", 24.4, 0.23, 44.7, 0.14, 58_918, 3886),
        ("half", "sv", "disjoint", 22.7, 0.36, 43.1, 0.34, 62_802, 2),
        ("half", "fi", "joint", 22.4, 0.42, 42.9, 0.37, 60_577, 2515),
        ("half", "fi", "disjoint", 21.7, 0.19, 42.1, 0.20, 63_090, 2),
    ]
]
"""Their Tables 2 and 3, as printed. main is their 2M setting, and half their 1M one."""


def unrun_page() -> Page:
    page = Page("suites/paper.md", "paper", menu=MENUS[PUBLISHED])
    page.about = "the full-scale experiment of Itkonen and Tiedemann"
    page.answer("It has no runs here yet.", "Every figure on this page is the authors', and none is ours.")
    add_paper(page, None)
    return page


def add_paper(page: Page, report: Report | None) -> None:
    ours = _counterparts(report) if report and not report.invented else {}
    if (
        report
        and report.suite != "paper"
        and not any((row["variant"], row["auxiliary"], row["regime"]) in ours for row in FIGURES[1:])
    ):
        return
    sides = [("Their", ""), ("Your" if report and report.origin == YOURS else "Our", "our_")]
    rows = [row | _ours(ours.get((row["variant"], row["auxiliary"], row["regime"]))) for row in FIGURES]
    labels = [text("Variant", "variant"), languages("Auxiliary", "auxiliary"), text("Regime", "regime")]
    page.heading("The paper's figures")
    page.text(
        f"From {CREDIT}: transformer-base on a million pairs a language (half as many in the variant half), "
        "tested on subtitles."
        + " The data and models of this page are not theirs, so compare the pattern and not the level."
        * bool(ours and report and report.suite != "paper")
    )
    scores = [_score(f"{who} {name}", prefix + name.lower()) for name in ("BLEU", "chrF") for who, prefix in sides]
    note = (
        "Mean ± SD over runs. The baseline's chrF is shown as printed, 49.5, but the paper's prose implies 45.9; "
        "that is our inference, not an erratum."
    )
    note += f" {EARLY}" * any(row.get("our_chrf_early") for row in rows)
    page.table(tabulate("paper_scores", "The paper's scores", rows, [*labels, *scores], note))
    sizes = [number(f"{who} {name}", prefix + name) for name in ("merged", "overlap") for who, prefix in sides]
    main = [row for row in rows if row["variant"] == "main"]
    note = "The merged source vocabulary and the overlap, in tokens. The variant half reuses these vocabularies."
    page.table(tabulate("paper_vocabularies", "The paper's vocabularies", main, [*labels[1:], *sizes], note))


def _counterparts(report: Report) -> dict[tuple[object, ...], Configuration]:
    """By the paper's variant, auxiliary and regime. A variant that was run with several settings gives its fullest."""
    studies = sorted(
        (study for study in report.studies if study.labels()["source"] == "de" != study.labels()["target"]),
        key=lambda study: sum(len(one.runs) for one in study.configs if one.origin == report.origin),
    )
    return {
        (name, config.first.auxiliary, config.name): config
        for name, study in {study.name: study for study in studies}.items()
        for config in sorted(study.configs, key=lambda one: len(one.records))
        if (config.origin, config.first.tokenizer.name) == (report.origin, "bpe")
    }


def _ours(config: Configuration | None) -> Row:
    if config is None:
        return {}
    facts = config.first.vocabulary
    row: Row = {
        "our_merged": facts.merged,
        "our_overlap": facts.overlap and facts.overlap.tokens,
        "ours": config.anchor,
    }
    for metric in ("bleu", "chrf"):
        row[f"our_{metric}"], row[f"our_{metric}_sd"] = config.mean_and_sd(metric)
        row[f"our_{metric}_early"] = config.early(metric)
    return row


def _score(header: str, key: str) -> Column:
    def show(row: Row) -> Cell:
        if key not in row:
            return Cell("")
        spread = "" if row[f"{key}_sd"] is None else f" ± {row[f'{key}_sd']:.2f}"
        spread += "*" * row.get(f"{key}_early", False)
        anchor = row["ours"] if key.startswith("our_") else None
        return Cell(f"{row[key]:.1f}{spread}", row[key], anchor, {"mean": row[key], "sd": row[f"{key}_sd"]})

    return header, show
