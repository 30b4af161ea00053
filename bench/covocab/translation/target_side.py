"""Sharing on the target side: from one language into the language of interest, and into its auxiliaries."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydantic import field_validator

from covocab.base.ragged import Ragged
from covocab.base.storage import digest
from covocab.corpora.spec import Corpus, with_languages
from covocab.experiment.cases import Case
from covocab.experiment.cutting import Cutting
from covocab.experiment.encoded import Arrays, built, store
from covocab.experiment.produced import produced_rows
from covocab.experiment.suite import Auxiliary, Suite, TextEntry, each_corpus
from covocab.records.metrics import Added, block_sums
from covocab.vocabulary.likeness import Profile, likeliest
from covocab.vocabulary.lossless import SpeltVocabulary, best_spelling
from covocab.vocabulary.rows import owner, to_rows

WRONG_LANGUAGE = "wrong-language"
_OF_THE_SOURCE_SIDE = ("target_vocabulary", "target_normalization", "child")


class TargetSideSuite(Suite):
    """The file's languages and corpora are checked as they are written, and then turned round."""

    OWN_KEY: ClassVar[str] = "target"
    UNFIT_REGIMES: ClassVar[dict[str, str]] = dict.fromkeys(
        ["shuffled", "target-only"], "would change what the model learns to produce"
    )

    @classmethod
    def expand(cls, value: Any) -> Any:
        for key in (key for key in _OF_THE_SOURCE_SIDE if key in value):
            raise ValueError(f'`{key}` does not go with shared_side = "target"')
        for key in (key for key in ("source", "target", "train") if key not in value):
            raise ValueError(f"{key}: is required")
        source, target = value["source"], value["target"]
        if not isinstance(source, str):
            raise ValueError("source: give one language code. Here it is `target` that may be a list")
        value = each_corpus(
            value,
            target,
            lambda entry, code, only: with_languages(entry, source, target if code == source else code, only),
        )
        return value | {"source": target, "target": source}

    @field_validator("train", "valid", "test")
    @classmethod
    def _turn(cls, corpus: Corpus) -> Corpus:
        if corpus.is_empty:
            raise ValueError("a model cannot learn to produce a language from no pairs")
        return corpus.turned()

    @field_validator("auxiliary")
    @classmethod
    def _turn_each(cls, entries: dict[str, Auxiliary]) -> dict[str, Auxiliary]:
        return {
            code: entry.turned().model_copy(update={"valid": entry.valid and entry.valid.turned()})
            for code, entry in entries.items()
        }

    @field_validator("tokenizer_text")
    @classmethod
    def _turn_texts(cls, texts: dict[str, tuple[TextEntry, ...]]) -> dict[str, tuple[TextEntry, ...]]:
        return {
            code: tuple(entry.model_copy(update={"corpus": entry.corpus and entry.corpus.turned()}) for entry in own)
            for code, own in texts.items()
        }


class Tagged(Arrays):
    """Each input begins with a tag for the language that is wanted. The model chooses among the rows of all."""

    @property
    def inputs(self) -> list[str]:
        return list(self.facts["inputs"])

    @cached_property
    def target(self) -> SpeltVocabulary:
        return SpeltVocabulary(self.rows.names, self.facts["spelling"])


def encode_tagged(case: Case) -> Tagged:
    return Tagged(built(case, _build))


def _build(cutting: Cutting, folder: Path) -> None:
    (sources, rows), given, pairs = produced_rows(cutting, folder), cutting.target_vocabulary, {}
    for name, part in cutting.parts.items():
        text, tag = (
            to_rows(cutting.targets[name], given.rows),
            len(given.names) + cutting.languages.index(part.language),
        )
        tagged = Ragged.from_lengths(np.insert(text.ids, text.offsets[:-1], tag), text.lengths + 1)
        pairs[name] = tagged, to_rows(sources[name], rows.of[part.language])
    inputs = [*given.names, *(f"into {owner(place)}" for place in range(len(cutting.languages)))]
    spelling, _ = best_spelling(sources["train"], cutting.sets["train"].source)
    store(cutting, folder, sources, rows, pairs, inputs=inputs, spelling=spelling)


def wrong_language(case: Case, translations: Sequence[str]) -> Added:
    """The percentage of translations that read as an auxiliary or as the source, although their reference does not."""
    languages = [case.suite.source, *case.auxiliaries, case.suite.target]
    profiles = [Profile.of(line for text in case.texts.tokenizer_text(code) for line in text) for code in languages]
    found, expected = (np.array(likeliest(profiles, lines)) for lines in (translations, case.selected("test").source))
    wrong = 100.0 * ((found > 0) & (expected == 0))
    blocks = block_sums(np.column_stack([wrong, np.ones(len(wrong))])).tolist()
    return Added(version=digest(WRONG_LANGUAGE), lower_is_better=True, score=float(wrong.mean()), blocks=blocks)
