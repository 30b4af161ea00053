"""A case's text in pieces, before any regime: the same for all the cases that are compared."""

from collections import Counter
from functools import cached_property
from pathlib import Path

import numpy as np

from covocab.base.errors import CaseError, InputError
from covocab.base.ragged import Ints
from covocab.corpora.selection import Selection, Text
from covocab.translation.cases import Case
from covocab.vocabulary.lexical import Language
from covocab.vocabulary.regimes import matched_size
from covocab.vocabulary.rows import by_frequency, to_rows
from covocab.vocabulary.segmentation import Segmented, segment
from covocab.vocabulary.submissions import Submission, paper_tokenizer
from covocab.vocabulary.target import TargetVocabulary, inventory
from covocab.vocabulary.tokenizers import train_sentencepiece


class Cutting:
    """Sets are named train, valid, test, auxiliary and auxiliary_valid. The last two may be absent."""

    def __init__(self, case: Case) -> None:
        self.case, self.setting, corpora = case, case.definition.setting, case.corpora
        self.sets: dict[str, Selection] = {"train": corpora.train, "valid": corpora.valid, "test": corpora.test}
        self.learn = {self.setting.source: corpora.tokenizer_text(self.setting.source)}
        self.languages = dict.fromkeys(self.sets, self.setting.source)
        if case.auxiliary:
            self.learn[case.auxiliary] = corpora.tokenizer_text(case.auxiliary)
            for name, selection in zip(
                ("auxiliary", "auxiliary_valid"), corpora.auxiliary(case.auxiliary), strict=True
            ):
                if selection:
                    self.sets[name], self.languages[name] = selection, case.auxiliary
        self._target_text = {self.setting.target: corpora.tokenizer_text(self.setting.target)}

    def cut(self, tokenizer: Submission, extra: Text | None = None, attempt: str = "") -> dict[str, Segmented]:
        """Every set's source side; or only `extra`, a text in the source language, under the name `extra`."""
        texts = {name: (self.languages[name], selection.source) for name, selection in self.sets.items()}
        texts = {"extra": (self.setting.source, extra)} if extra else texts
        return segment(
            tokenizer, self.learn, texts, self.setting.vocabulary_size, self.setting.character_coverage, attempt
        )

    @cached_property
    def sources(self) -> dict[str, Segmented]:
        return self.cut(self.case.tokenizer)

    @cached_property
    def targets(self) -> dict[str, Segmented]:
        sizes = self.setting.vocabulary_size, self.setting.character_coverage
        return {
            name: segment(paper_tokenizer(), self._target_text, {"text": (self.setting.target, chosen.target)}, *sizes)[
                "text"
            ]
            for name, chosen in self.sets.items()
        }

    @cached_property
    def target_model(self) -> Path:
        return train_sentencepiece(
            "bpe", self._target_text, self.setting.vocabulary_size, self.setting.character_coverage
        )

    @cached_property
    def target_vocabulary(self) -> TargetVocabulary:
        if self.setting.target_vocabulary == "tokenizer":
            return TargetVocabulary(self.target_model, inventory(self.target_model))
        seen = sum((self.targets[name].counts for name in ("train", "auxiliary") if name in self.sets), Counter[str]())
        return TargetVocabulary(self.target_model, by_frequency(seen))

    def language(self, name: str) -> Language:
        """A training set as regimes see it."""
        text, vocabulary = self.sources[name], self.target_vocabulary
        return Language(text.sentences, text.pieces, to_rows(self.targets[name], vocabulary.rows), vocabulary.names)

    def size_matched(self, source: Language, auxiliary: Language) -> dict[str, Segmented]:
        """The auxiliary's sets, cut by a smaller tokenizer."""
        case, setting = self.case, self.setting
        assert case.auxiliary
        if not case.tokenizer.per_language or case.tokenizer.facts.pretrained:
            raise CaseError(f"size-matched needs one trained tokenizer a language, which {case.tokenizer.path} is not.")
        size = matched_size(
            source, auxiliary, setting.vocabulary_size, bool(case.regime.regime.parameters.get("as_paper"))
        )
        texts = {name: (case.auxiliary, self.sets[name].source) for name in self.sets if name.startswith("auxiliary")}
        return segment(
            case.tokenizer, {case.auxiliary: self.learn[case.auxiliary]}, texts, size, setting.character_coverage
        )

    def short_enough(self, name: str) -> Ints:
        """The pairs within `max_length`, by the paper's tokenizer whichever is under test: one filter for all arms."""
        longest = np.maximum(self.cut(paper_tokenizer())[name].sentences.lengths, self.targets[name].sentences.lengths)
        kept = np.flatnonzero(longest < self.setting.recipe.max_length)
        if not len(kept):
            raise InputError(f"{self.sets[name].corpus.name}: every pair is longer than `max_length` pieces.")
        return kept
