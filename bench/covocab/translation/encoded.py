"""The arrays that one configuration trains and is scored on, whatever the seed. Built once, then shared."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from covocab.base.cache import cached
from covocab.base.ragged import Ragged
from covocab.base.storage import digest
from covocab.records.overlap import SPECIALS
from covocab.records.translation import VocabularyFacts
from covocab.translation.cases import Case
from covocab.translation.cutting import Cutting
from covocab.translation.predictors import translation_predictors
from covocab.vocabulary.overlap import describe_overlap
from covocab.vocabulary.rows import END, UNKNOWN, Rows, assign_rows, by_frequency, to_rows
from covocab.vocabulary.segmentation import Segmented, content_hash
from covocab.vocabulary.target import TargetVocabulary


@dataclass(frozen=True)
class Encoded:
    """Its sets are train, valid and test, with the auxiliary's text after the source's."""

    folder: Path

    def pairs(self, name: str) -> tuple[Ragged, Ragged]:
        return Ragged.load(self.folder / f"{name}.source"), Ragged.load(self.folder / f"{name}.target")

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
        return TargetVocabulary(self.folder / "target.model", self._facts["target"])


def encode(case: Case) -> Encoded:
    key = case.definition.model_dump(exclude={"seed": True, "setting": {"recipe"}}), case.recipe.max_length
    return Encoded(cached("arms", key, lambda folder: _build(Cutting(case), folder)))


def _build(cutting: Cutting, folder: Path) -> None:
    case, sources, target = cutting.case, dict(cutting.sources), cutting.target_vocabulary
    ties: dict[str, str] = {}
    predictors: dict[str, float] = {}
    if case.auxiliary:
        source, auxiliary = cutting.language("train"), cutting.language("auxiliary")
        predictors = translation_predictors(cutting, source, auxiliary)
        if case.regime.regime.name == "size-matched":
            sources |= cutting.size_matched(source, auxiliary)
        names = [name for name in sources if name.startswith("auxiliary")]
        ties, rewritten = case.regime.apply(source, auxiliary, [sources[name] for name in names])
        sources |= zip(names, rewritten, strict=True)
    seen = (by_frequency(sources[name].counts) if name in sources else [] for name in ("train", "auxiliary"))
    rows = assign_rows(next(seen), next(seen), ties)

    too_long, hashes = 0, []
    for name, parts in {
        "train": ["train", "auxiliary"],
        "valid": ["valid", "auxiliary_valid"],
        "test": ["test"],
    }.items():
        sides: dict[str, list[Ragged]] = {"source": [], "target": []}
        for part in filter(cutting.sets.__contains__, parts):
            selection = cutting.sets[part]
            chosen = np.arange(selection.pairs)
            if name == "train":
                chosen = cutting.short_enough(part)
                too_long += selection.pairs - len(chosen)
                # Only now is a variant's share taken, so that it keeps the full data's vocabularies.
                chosen = np.random.RandomState(0).permutation(chosen)[: max(1, round(case.variant.share * len(chosen)))]
                chosen = np.tile(np.sort(chosen), selection.corpus.weight)
            own = rows.auxiliary if part.startswith("auxiliary") else rows.source
            sides["source"].append(to_rows(sources[part], own).take(chosen))
            sides["target"].append(to_rows(cutting.targets[part], target.rows).take(chosen))
        for side, pieces in sides.items():
            joined = Ragged.join(pieces)
            joined.save(folder / f"{name}.{side}")
            hashes.append(content_hash(joined))

    facts = _describe(cutting, sources, rows, too_long, digest(hashes))
    content = {
        "rows": vars(rows),
        "target": list(target.rows),
        "vocabulary": facts.model_dump(),
        "predictors": predictors,
    }
    (folder / "facts.json").write_text(json.dumps(content))
    (folder / "target.model").write_bytes(cutting.target_model.read_bytes())


def over_budget(cutting: Cutting) -> list[str]:
    """The ways in which the tokenizer takes more than the suite allows."""
    texts = [cutting.sources[name] for name in ("train", "auxiliary") if name in cutting.sources]
    distinct = len({piece for text in texts for piece in text.pieces})
    allowed, longest = 2 * cutting.setting.vocabulary_size, cutting.setting.recipe.max_length
    names = [name for name in ("train", "auxiliary") if name in cutting.sources]
    lengths = np.concatenate([cutting.sources[name].sentences.lengths[cutting.short_enough(name)] for name in names])
    faults = [f"{distinct:,} distinct tokens, where {allowed:,} are allowed"] if distinct > allowed else []
    if (share := (lengths >= longest).mean()) > 0.01:
        faults.append(f"{share:.0%} of the sentences have {longest} tokens or more, where 1% may")
    return faults


def _describe(
    cutting: Cutting, sources: Mapping[str, Segmented], rows: Rows, too_long: int, encoded: str
) -> VocabularyFacts:
    ranking = by_frequency(sources["train"].counts)
    n_source, n_auxiliary, overlap = len(ranking) + len(SPECIALS), None, None
    if "auxiliary" in sources:
        used = {rows.auxiliary[piece] for piece in sources["auxiliary"].counts}
        n_auxiliary = len(used) + len(SPECIALS)
        shared = {piece for piece in ranking if rows.source[piece] in used}
        overlap = describe_overlap(ranking, shared, n_source + n_auxiliary - len(rows.names), len(rows.names))
    test = to_rows(sources["test"], rows.source).ids
    words = sum(len(line.split()) for line in cutting.sets["test"].source)
    return VocabularyFacts(
        source=n_source,
        auxiliary=n_auxiliary,
        merged=len(rows.names),
        target=len(cutting.target_vocabulary.names),
        overlap=overlap,
        unknown_percent=100 * (test == UNKNOWN).sum() / max(1, (test != END).sum()),
        fertility=len(sources["test"].sentences.ids) / words,
        over_budget=over_budget(cutting),
        too_long=too_long,
        segmentation=digest({name: text.fingerprint for name, text in cutting.sources.items()}),
        encoded=encoded,
    )
