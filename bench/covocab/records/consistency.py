"""What no real run can give: the ways in which a record contradicts itself, or others with the same test set."""

import math
import zlib
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from covocab.records.common import Record
from covocab.records.metrics import BLOCKS, METRICS, block_scores
from covocab.records.overlap import members

if TYPE_CHECKING:
    from covocab.records.experiment import ExperimentRecord
    from covocab.records.transfer import TransferRecord

_ALWAYS = {"bpc", "chrf", "bleu"}
"""The metrics that every translation record has. One that was added later is missing from earlier records."""


def disagreements(records: Iterable[tuple[str, Record]]) -> Iterator[str]:
    """records: each with the words that say where it is. The first to state a fact of a test set is believed."""
    known: dict[object, tuple[str, object]] = {}
    for place, record in records:
        for subject, test_set, value in record.test_facts():
            there, expected = known.setdefault((subject, test_set), (place, value))
            if value != expected:
                yield f"{place}: its {subject} are not those of {there}, which has the same test set"


def scoring_faults(record: "ExperimentRecord") -> Iterator[str]:
    pairs = record.corpora["test"].pairs if "test" in record.corpora else 0
    known = [
        name for name, metric in METRICS.items() if (record.translates if metric.translates else not record.trainer)
    ]
    unvalidated = record.trainer or ("valid" in record.corpora and not record.corpora["valid"].pairs)
    validated = record.validation.keys() == (set() if unvalidated else record.scores.keys())
    if not validated or not _ALWAYS & set(known) <= record.scores.keys() == record.blocks.keys() <= set(known):
        yield f"its scores and counts are not those of the metrics {', '.join(known)}"
    elif pairs < 2 or any(len(rows) != min(BLOCKS, pairs) for rows in record.blocks.values()):
        yield "the blocks of counts do not fit the size of the test set"
    elif unfit := [name for name, rows in record.blocks.items() if not METRICS[name].fits(rows, pairs)]:
        yield f"the counts give no possible score: no text has those of {unfit[0]}"
    else:
        for name, found in block_scores(record.blocks).items():
            if not math.isclose(record.scores[name], found, rel_tol=1e-9, abs_tol=1e-9):
                yield f"{name} is {record.scores[name]}, but its counts give {found}"
            if record.validation.get(name, 0) > METRICS[name].most + 1e-9:
                yield f"the validation {name} is over {METRICS[name].most:g}"
        lengths = [np.array(record.blocks[name])[:, 1] for name in ("bleu", "chrf", "bpc") if name in known]
        if (np.diff(lengths, axis=0) < 0).any():
            yield "the references' lengths in words and in characters do not fit each other"


def added_faults(record: "ExperimentRecord") -> Iterator[str]:
    pairs = record.corpora["test"].pairs if "test" in record.corpora else 0
    for name, added in record.added.items():
        metric = added.metric(name)
        if name.casefold() in METRICS:
            yield f"an added metric has the name of the built-in {name}"
        elif not 0 < len(added.blocks) == min(BLOCKS, pairs) or not metric.fits(added.blocks, pairs):
            yield f"the blocks of {name} do not fit the size of the test set"
        elif not math.isclose(added.score, found := float(metric.score(np.sum(added.blocks, 0))), rel_tol=1e-9):
            yield f"{name} is {added.score}, but its counts give {found}"


def training_faults(record: "ExperimentRecord") -> Iterator[str]:
    run, setting = record.training, record.definition.setting
    budget = setting.recipe.updates + (setting.child.recipe.updates if setting.child else 0)
    if any(bool(record.trainer) == bool(fact) for fact in (run, record.machine.precision)):
        yield "it must have `training` and a precision if covocab trained it, and neither if another trainer did"
    if run is None:
        return
    if run.updates > budget:
        yield f"it made {run.updates:,} updates, but its recipe allows {budget:,}"
    validated = [update for update, _ in run.curve]
    counts = {"best_update": run.best_update, "skipped": run.skipped, "the curve's end": max(validated, default=0)}
    counts["translating_update"] = run.translating_update or 0
    for name, count in counts.items():
        if count > run.updates:
            yield f"{name} is {count:,}, but it made {run.updates:,} updates"
    if any(later <= earlier for earlier, later in pairwise(validated)):
        yield "the updates of its curve do not rise"
    if run.target_tokens < run.updates:
        yield "it trained on fewer tokens than it made updates"


def vocabulary_faults(record: "ExperimentRecord") -> Iterator[str]:
    facts, regime = record.vocabulary, record.definition.regime
    if record.translates == (record.definition.setting.source == record.definition.setting.target):
        yield "a language model's source is its target, and a translation's is not"
    if regime.code is None and (regime.name == "baseline") == bool(record.definition.auxiliaries):
        yield "a baseline has no auxiliary, and every other regime has one"
    if overlap := facts.overlap:
        try:
            fits = len(members(overlap)) == (facts.source + 5) // 8 * 8
        except (ValueError, zlib.error):
            fits = False
        sizes = facts.source, facts.auxiliary or 0
        fits &= overlap.tokens == sum(sizes) - facts.merged <= min(sizes)
        if not fits or not math.isclose(overlap.percent * facts.merged, 100 * overlap.tokens, rel_tol=1e-6):
            yield "the overlap does not fit the vocabularies' sizes"


def transfer_faults(record: "TransferRecord", counted: float) -> Iterator[str]:
    """counted: the score that its counts give."""
    one_answer_each = record.definition.setting.type != "entities"
    if any(right > min(given, gold) or (one_answer_each and given != gold) for right, given, gold in record.blocks):
        yield "the counts give no possible score"
    elif not math.isclose(record.score, counted, abs_tol=1e-9):
        yield f"{record.metric} is {record.score}, but its counts give {counted}"
    if not set(record.lower) <= record.definition.predictors.keys():
        yield "`lower` names a predictor that its definition does not have"
    source, target = record.definition.source, record.definition.target
    if source.language == target.language and source.content != target.content:
        yield f"it has two versions of the data of {source.language}"
