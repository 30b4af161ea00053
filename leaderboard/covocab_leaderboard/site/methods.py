"""A methods paragraph that a paper can start from, and the works that it cites. Every figure is from the records."""

import tomllib
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import Any

from covocab.records.common import Record
from covocab_leaderboard.grouping import group
from covocab_leaderboard.render.names import counted, listed, named, spread
from covocab_leaderboard.site.board import Board
from covocab_leaderboard.site.findings import pairs, task
from covocab_leaderboard.site.markup import safe
from covocab_leaderboard.site.page import Page
from covocab_leaderboard.stats.seeds import LEAST_PAIRED
from covocab_leaderboard.transfer.grids import Grid

_WORKS: dict[str, Any] = tomllib.loads(Path(__file__).with_name("references.toml").read_text(encoding="utf-8"))
_METRIC_WORKS = {"chrf": "popovic2015chrf", "bleu": "papineni2002bleu"}


def _cite(key: str) -> str:
    names = [author.split(",")[0] for author in _WORKS[key]["author"]]
    return f"({listed(names) if len(names) < 3 else f'{names[0]} et al.'}, {_WORKS[key]['year']})"


def _each(values: Iterable[object], word: str = "and") -> str:
    return listed(dict.fromkeys(map(str, values)), word)


def _made_with(records: Sequence[Record]) -> str:
    versions = sorted(
        {record.machine.versions["covocab"] for record in records if "covocab" in record.machine.versions}
    )
    machines = _each(" in ".join(filter(None, [r.machine.device, r.machine.precision])) for r in records)
    return f"The runs used covocab{f' {listed(versions)}' if versions else ''} on {machines}."


def _corpora(board: Board) -> str:
    names = sorted({name for case in board.cases for facts in case.corpora.values() for name in facts.names})

    def credit(name: str) -> str:
        return next((f" {_cite(key)}" for key, work in _WORKS.items() if name.startswith(work.get("corpora", ()))), "")

    credited = [", ".join(own) + work for work, own in group(names, credit).items()]
    return f"The named corpora are {'; '.join(credited)}." if names else ""


def _training(board: Board) -> str:
    def recipe(key: str) -> list[Any]:
        return [getattr(case.definition.setting.recipe, key) for case in board.cases]

    children = [child for case in board.cases if (child := case.definition.setting.child)]
    stages = children and (
        "A model with an auxiliary trained on that alone, and then for "
        f"{spread(child.recipe.updates for child in children)} further updates in which "
        f"{spread((child.source_share for child in children), '.0%')} of the pairs were the source's."
    )
    sentences = [
        f"The models were {'' if board.translates else 'decoder-only '}Transformers of width "
        f"{spread(recipe('width'))}, with {spread(recipe('layers'))} layers{' on each side' * board.translates}, "
        f"trained with {_each(map(str.capitalize, recipe('optimizer')), 'or')} for at most {spread(recipe('updates'))} "
        f"updates of {spread(recipe('batch_tokens'))} tokens.",
        stages or "",
        f"Translations were made with a beam of {spread(recipe('beam'))}, from" if board.translates else "We scored",
        f"the checkpoint with the best validation {_each(recipe('select_by'), 'or')}.",
    ]
    if any(not case.corpora["train"].pairs for case in board.cases):
        sentences.append("Zero-shot models were chosen without the source's text.")
    return " ".join(filter(None, sentences))


def add_translation_methods(page: Page, board: Board) -> None:
    report, settings = board.report, [case.definition.setting for case in board.cases]
    records = [record for config in report.configs for record in config.records]

    auxiliaries = [named(one.auxiliary) for one in report.configs if one.auxiliary]
    helped = f" and {pairs(board, 'auxiliary')} of an auxiliary ({_each(auxiliaries, 'or')})" if auxiliaries else ""
    scores = [
        metric.title + (f" {_cite(_METRIC_WORKS[name])}" if name in _METRIC_WORKS else "")
        for name, metric in report.metrics.items()
    ]
    signatures = [f"{name}: {value}" for case in board.cases for name, value in case.signatures.items()]
    own, other = ("Source text", "Target text")[:: 1 if settings[0].shared_side == "source" else -1]
    sentences = [
        f"We trained {counted(len(records), 'model')} to {task(board)}"
        f"{', on invented text' * report.invented}, with {pairs(board, 'train') or 'no'} {board.unit}{helped}.",
        _corpora(board),
        f"The regimes were {_each(one.regime for one in report.configs)}.",
        f"Joint and disjoint vocabularies follow earlier work {_cite('itkonen2026overlaps')}." * bool(board.deltas),
        f"{own} was cut by {_each((one.tokenizer for one in report.configs), 'or')}, with a budget of "
        f"{spread(setting.vocabulary_size for setting in settings)} tokens a language"
        + f", and {other.lower()} by SentencePiece {_cite('kudo2018sentencepiece')}" * board.translates
        + ".",
        f"The models were trained with {report.trainer}." if report.trainer else _training(board),
        f"Each configuration was run with {spread(len(one.records) for one in report.configs)} seeds."
        * (len(records) > len(report.configs)),
        f"We report {listed(scores)} on {pairs(board, 'test')} test sentences.",
        f"The signatures of sacreBLEU {_cite('post2018call')} are {_each(signatures)}." if signatures else "",
        "Intervals are 95%, and add the variance over seeds to a jackknife over blocks of test sentences. Tests are "
        f"two-sided, and p-values are adjusted within each table {_cite('holm1979simple')}.",
        f"Comparisons with {LEAST_PAIRED} seeds or more are paired by seed." * all(one.paired for one in records),
        _made_with(records) * (not report.trainer),
    ]
    _add(page, sentences, page.link("the corpora's credits and terms", "corpora.html#terms-and-credits"))


def add_transfer_methods(page: Page, grids: Sequence[Grid]) -> None:
    records = [record for grid in grids for record in grid.records]
    languages = {language for grid in grids for pair in grid.pairs for language in pair}
    ways = {"probe": "logistic regression on one frozen layer", "finetune": "fine-tuning the whole encoder"}
    predictors = {name for grid in grids for name in grid.predictors}
    sentences = [
        f"We trained {_each(f'{r.model} ({r.hub})' if r.hub else r.model for r in records)} for "
        f"{_each(f'{grid.task} ({grid.metric})' for grid in grids)}, by {_each((ways[g.mode] for g in grids), 'or')}.",
        f"Each was trained in one language and tested in another, over {counted(len(languages), 'language')}, which "
        f"gave {counted(sum(len(grid.across) for grid in grids), 'score')} across languages.",
        f"We correlated {counted(len(predictors), 'predictor')} with the scores by Spearman's ρ.",
        f"Distances between languages are URIEL's {_cite('littell2017uriel')}." * ("genetic_distance" in predictors),
        "Where pairs share languages, 95% intervals and differences between predictors come from a jackknife that "
        "leaves out one language family at a time, or one language where there are under four families. P-values are "
        f"adjusted within each table {_cite('holm1979simple')}.",
        _made_with(records),
    ]
    _add(page, sentences, page.link("the tasks' credits and terms", "encoders.html#tasks"))


def _add(page: Page, sentences: Sequence[str], credits: str) -> None:
    paragraph = " ".join(filter(None, sentences))
    cited = {key: work for key, work in sorted(_WORKS.items()) if _cite(key) in paragraph}
    page.heading("Methods and citations")
    page.text(paragraph, "methods")
    page.items(
        safe(f"{'; '.join(work['author'])} ({work['year']}). {work['title']}. ")
        + safe(f"{work.get('journal') or work['booktitle']}.")
        for work in cited.values()
    )
    page.html(f"<p>See also {credits}, and {page.link('the statistics', 'statistics.html')} in full.</p>")
    with page.folded("BibTeX"):
        entries = escape("\n\n".join(_bibtex(key, work) for key, work in cited.items())).replace("\n", "&#10;")
        page.html(f"<pre data-search-exclude><code>{entries}</code></pre>")


def _bibtex(key: str, work: dict[str, Any]) -> str:
    fields = work | {"author": " and ".join(work["author"]), "title": f"{{{work['title']}}}"}
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if name != "corpora")
    return f"@{'article' if 'journal' in work else 'inproceedings'}{{{key},\n{lines}}}"
