"""The arrays that one configuration trains and is scored on, whatever the seed. Built once, then shared."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

import numpy as np

from covocab.base.cache import cached
from covocab.base.ragged import Floats, Ints, Ragged
from covocab.base.storage import digest
from covocab.experiment.cases import Case
from covocab.experiment.cutting import Cutting
from covocab.experiment.predictors import intrinsic_measures, pair_predictors
from covocab.experiment.texts import Role
from covocab.records.experiment import VocabularyFacts
from covocab.records.overlap import SPECIALS
from covocab.vocabulary.overlap import describe_overlap
from covocab.vocabulary.rows import END, UNKNOWN, Rows, by_frequency, to_rows
from covocab.vocabulary.segmentation import Segmented


@dataclass(frozen=True)
class Arrays:
    """In each role, the auxiliaries' pairs follow the source's. rows: those of the side that the regime governs."""

    folder: Path

    def pairs(self, role: Role) -> tuple[Ragged, Ragged]:
        return Ragged.load(self.folder / f"{role}.source"), Ragged.load(self.folder / f"{role}.target")

    @property
    def stages(self) -> Ints:
        """(training pairs,)"""
        return np.repeat(*self.facts["stages"])

    def spelling(self, role: Role) -> Floats | None:
        """(pairs,), where the model produces the regime's rows: the bits that spell the pieces with no row."""
        path = self.folder / f"{role}.spelling.npy"
        return np.load(path) if path.exists() else None

    @cached_property
    def facts(self) -> Any:
        return json.loads((self.folder / "facts.json").read_bytes())

    @property
    def rows(self) -> Rows:
        return Rows(**self.facts["rows"])

    @property
    def vocabulary(self) -> VocabularyFacts:
        return VocabularyFacts.model_validate(self.facts["vocabulary"])

    @property
    def predictors(self) -> dict[str, float]:
        return dict(self.facts["predictors"])


def built(case: Case, build: Callable[[Cutting, Path], None]) -> Path:
    """The folder that `build` fills, with `store`."""
    key = case.definition.model_dump(exclude={"seed": True, "setting": {"recipe", "child"}}), case.recipe.max_length
    return cached("encoded", key, lambda folder: build(Cutting(case), folder))


def store(
    cutting: Cutting,
    folder: Path,
    sources: Mapping[str, Segmented],
    rows: Rows,
    pairs: Mapping[str, tuple[Ragged, Ragged]],
    **more: object,
) -> None:
    """sources: as the regime leaves them. pairs: each part's input and output. more: further facts."""
    hashes, training = [], cutting.named("train")
    chosen = {name: cutting.lines_used(name) for name in cutting.parts}
    for role in get_args(Role):
        for place, side in enumerate(("source", "target")):
            joined = Ragged.join(pairs[name][place].take(chosen[name]) for name in cutting.named(role))
            joined.save(folder / f"{role}.{side}")
            hashes.append(joined.fingerprint)
    content = {
        "rows": vars(rows),
        "stages": [[cutting.parts[name].stage for name in training], [len(chosen[name]) for name in training]],
        "vocabulary": _describe(cutting, sources, rows, digest(hashes)).model_dump(),
        "predictors": pair_predictors(cutting) if len(training) == 2 else {},
    }
    (folder / "facts.json").write_text(json.dumps(content | more))


def _describe(cutting: Cutting, sources: Mapping[str, Segmented], rows: Rows, encoded: str) -> VocabularyFacts:
    _, *others = training = cutting.named("train")
    ranking, source_rows = by_frequency(cutting.own_counts), rows.of[cutting.own]
    n_source, n_auxiliary, overlap = len(ranking) + len(SPECIALS), None, None
    if others:
        used = {rows.of[cutting.parts[name].language][piece] for name in others for piece in sources[name].counts}
        n_auxiliary = len(used) + len(SPECIALS)
        shared = {piece for piece in ranking if source_rows[piece] in used}
        if cutting.sets["train"].pairs or cutting.learnt:  # or else the source has no vocabulary
            overlap = describe_overlap(ranking, shared, n_source + n_auxiliary - len(rows.names), len(rows.names))
    test = to_rows(sources["test"], source_rows).ids
    words = sum(len(line.split()) for line in cutting.sets["test"].source)
    return VocabularyFacts(
        source=n_source,
        auxiliary=n_auxiliary,
        merged=len(rows.names),
        target=len(cutting.target_vocabulary.names) if cutting.translates else n_source,
        overlap=overlap,
        unknown_percent=100 * (test == UNKNOWN).sum() / max(1, (test != END).sum()),
        fertility=len(sources["test"].sentences.ids) / words,
        over_budget=cutting.over_budget(),
        too_long=sum(cutting.sets[name].pairs - len(cutting.short_enough[name]) for name in training),
        segmentation=digest({name: text.fingerprint for name, text in cutting.sources.items()}),
        encoded=encoded,
        intrinsic=intrinsic_measures(cutting),
    )
