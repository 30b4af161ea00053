"""The arrays that one configuration trains and is scored on, whatever the seed. Built once, then shared."""

import datetime
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

import numpy as np

from covocab.base.cache import cached
from covocab.base.ragged import Ints, Ragged
from covocab.base.storage import digest
from covocab.records.common import FORMAT
from covocab.records.overlap import SPECIALS
from covocab.records.translation import VocabularyFacts
from covocab.translation.cases import Case
from covocab.translation.cutting import Cutting
from covocab.translation.predictors import translation_predictors
from covocab.translation.texts import Role
from covocab.vocabulary.overlap import describe_overlap
from covocab.vocabulary.rows import END, UNKNOWN, Rows, assign_rows, by_frequency, to_rows
from covocab.vocabulary.segmentation import Segmented
from covocab.vocabulary.target import TargetVocabulary


@dataclass(frozen=True)
class Encoded:
    """In each role, the auxiliaries' pairs follow the source's."""

    folder: Path

    def pairs(self, role: Role) -> tuple[Ragged, Ragged]:
        return Ragged.load(self.folder / f"{role}.source"), Ragged.load(self.folder / f"{role}.target")

    @property
    def stages(self) -> Ints:
        """(training pairs,)"""
        return np.repeat(*self._facts["stages"])

    @cached_property
    def _facts(self) -> Any:
        return json.loads((self.folder / "facts.json").read_bytes())

    @property
    def rows(self) -> Rows:
        return Rows(**self._facts["rows"])

    @property
    def vocabulary(self) -> VocabularyFacts:
        return VocabularyFacts.model_validate(self._facts["vocabulary"])

    @property
    def predictors(self) -> dict[str, float]:
        return dict(self._facts["predictors"])

    @cached_property
    def target(self) -> TargetVocabulary:
        return TargetVocabulary(self.folder / "target.model", *self._facts["target"])


def encode(case: Case) -> Encoded:
    key = case.definition.model_dump(exclude={"seed": True, "setting": {"recipe", "child"}}), case.recipe.max_length
    return Encoded(cached("encoded", key, lambda folder: _build(Cutting(case), folder)))


def record_fields(case: Case, data: Encoded) -> dict[str, object]:
    """Those of a case's record that do not depend on its model."""
    fields = {"format": FORMAT, "kind": case.kind, "id": case.id, "definition": case.definition}
    facts = {"vocabulary": data.vocabulary, "predictors": data.predictors, "date": datetime.date.today()}
    return case.labels() | fields | facts


def _build(cutting: Cutting, folder: Path) -> None:
    target, hashes, training = cutting.target_vocabulary, [], cutting.named("train")
    sources, ties = cutting.under_regime()
    rows = assign_rows({cutting.parts[name].language: by_frequency(sources[name].counts) for name in training}, ties)
    chosen = {name: cutting.lines_used(name) for name in cutting.parts}
    for role in get_args(Role):
        names = cutting.named(role)
        sides = {
            "source": [to_rows(sources[name], rows.of[cutting.parts[name].language]) for name in names],
            "target": [to_rows(cutting.targets[name], target.rows) for name in names],
        }
        for side, texts in sides.items():
            joined = Ragged.join(text.take(chosen[name]) for name, text in zip(names, texts, strict=True))
            joined.save(folder / f"{role}.{side}")
            hashes.append(joined.fingerprint)
    content = {
        "rows": vars(rows),
        "target": [list(target.rows), target.unwanted],
        "stages": [[cutting.parts[name].stage for name in training], [len(chosen[name]) for name in training]],
        "vocabulary": _describe(cutting, sources, rows, digest(hashes)).model_dump(),
        "predictors": translation_predictors(cutting) if len(training) == 2 else {},
    }
    (folder / "facts.json").write_text(json.dumps(content))
    (folder / "target.model").write_bytes(cutting.target_model.read_bytes())


def _describe(cutting: Cutting, sources: Mapping[str, Segmented], rows: Rows, encoded: str) -> VocabularyFacts:
    own, *others = training = cutting.named("train")
    ranking, source_rows = by_frequency(sources[own].counts), rows.of[cutting.setting.source]
    n_source, n_auxiliary, overlap = len(ranking) + len(SPECIALS), None, None
    if others:
        used = {rows.of[cutting.parts[name].language][piece] for name in others for piece in sources[name].counts}
        n_auxiliary = len(used) + len(SPECIALS)
        shared = {piece for piece in ranking if source_rows[piece] in used}
        if ranking:  # a zero-shot source has no vocabulary
            overlap = describe_overlap(ranking, shared, n_source + n_auxiliary - len(rows.names), len(rows.names))
    test = to_rows(sources["test"], source_rows).ids
    words = sum(len(line.split()) for line in cutting.sets["test"].source)
    return VocabularyFacts(
        source=n_source,
        auxiliary=n_auxiliary,
        merged=len(rows.names),
        target=len(cutting.target_vocabulary.names),
        overlap=overlap,
        unknown_percent=100 * (test == UNKNOWN).sum() / max(1, (test != END).sum()),
        fertility=len(sources["test"].sentences.ids) / words,
        over_budget=cutting.over_budget(),
        too_long=sum(cutting.sets[name].pairs - len(cutting.short_enough[name]) for name in training),
        segmentation=digest({name: text.fingerprint for name, text in cutting.sources.items()}),
        encoded=encoded,
    )
