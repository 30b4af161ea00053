"""A case's text in pieces, before any regime: the same for all the cases that are compared."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np

from covocab.base.errors import CaseError, InputError
from covocab.base.ragged import Ints, Ragged, repeated
from covocab.base.storage import digest
from covocab.corpora.selection import Text
from covocab.experiment.texts import Part, Role
from covocab.vocabulary.lexical import Language
from covocab.vocabulary.regimes import matched_size
from covocab.vocabulary.rows import by_frequency, owner, to_rows
from covocab.vocabulary.segmentation import Segmented, Texts, segment
from covocab.vocabulary.submissions import Submission, paper_tokenizer
from covocab.vocabulary.target import TargetVocabulary, inventory, unseen_controls
from covocab.vocabulary.tokenizers import Learn, train_sentencepiece

if TYPE_CHECKING:
    from covocab.experiment.cases import Case


class Cutting:
    """The source's parts are named for their roles. An auxiliary's are `auxiliary` and `auxiliary_valid`.

    The source is the language of interest, on whichever side the model has it. Where the model produces it, the text
    that its tokenizer learnt from is cut as well. A language model has no target.
    """

    def __init__(self, case: "Case") -> None:
        self.case, self.setting, self.own = case, case.setting, case.suite.source
        self.languages = [self.own, *case.auxiliaries]
        self.parts = {self._name(part): part for part in case.parts}
        self.sets = {name: case.texts.selected(part) for name, part in self.parts.items()}
        learn = {language: case.texts.tokenizer_text(language) for language in self.languages}
        self.learn = {language: text for language, text in learn.items() if text}
        self._suite_sizes = case.suite.vocabulary_size, self.setting.character_coverage  # no variant changes these
        self.translates = bool(case.suite.target)

    def _name(self, part: Part) -> str:
        place = self.languages.index(part.language)
        return f"{owner(place)}_{part.role}".removeprefix("source_").removesuffix("_train")

    def named(self, role: Role | None = None, language: str | None = None) -> list[str]:
        """The parts in a role, or of a language. The source's come first."""
        return [
            name for name, part in self.parts.items() if role in (None, part.role) and language in (None, part.language)
        ]

    def _texts(self, language: str | None = None) -> Texts:
        names = self.named(language=language)
        return {name: (self._cut_as(self.parts[name].language), self.sets[name].source) for name in names}

    def _cut_as(self, language: str) -> str:
        """A source with no text at all is cut as if it were its first auxiliary."""
        return language if language in self.learn else self.languages[1]

    def cut(self, tokenizer: Submission, texts: Texts | None = None, attempt: str = "") -> dict[str, Segmented]:
        """By default, every part's source side."""
        sizes = self.setting.vocabulary_size, self.setting.character_coverage
        return segment(tokenizer, self.learn, texts or {**self._texts(), **self.learnt}, *sizes, attempt)

    def cut_lines(self, lines: Sequence[str]) -> Segmented:
        """Other text in the source language."""
        with TemporaryDirectory() as folder:
            text = Text(Path(folder, "text"), digest(lines), "the input")
            text.path.write_bytes("".join(f"{line.strip()}\n" for line in lines).encode())
            return self.cut(self.case.tokenizer, {"text": (self._cut_as(self.own), text)})["text"]

    @cached_property
    def sources(self) -> dict[str, Segmented]:
        return self.cut(self.case.tokenizer)

    @property
    def learnt(self) -> Texts:
        texts = self.learn.get(self.own, ()) if self.case.suite.produces_own else ()
        return {f"learnt{number}": (self.own, text) for number, text in enumerate(texts)}

    @cached_property
    def own_counts(self) -> Counter[str]:
        """The source's pieces that get a row."""
        return sum((self.sources[name].counts for name in ("train", *self.learnt)), Counter[str]())

    @property
    def _target_text(self) -> Learn:
        return {self.case.suite.target: self.case.texts.tokenizer_text(self.case.suite.target)}

    @cached_property
    def targets(self) -> dict[str, Segmented]:
        tokenizer, cut = paper_tokenizer(self.setting.target_normalization), {}
        for name, chosen in self.sets.items():  # one at a time, so that cases share what they have in common
            text = {"text": (self.case.suite.target, chosen.target)}
            cut[name] = segment(tokenizer, self._target_text, text, *self._suite_sizes)["text"]
        return cut

    @cached_property
    def target_model(self) -> Path:
        return train_sentencepiece("bpe", self._target_text, *self._suite_sizes, self.setting.target_normalization)

    @cached_property
    def target_vocabulary(self) -> TargetVocabulary:
        seen = sum((self.targets[name].counts for name in self.named("train")), Counter[str]())
        pieces = inventory(self.target_model) if self.setting.target_vocabulary == "tokenizer" else by_frequency(seen)
        return TargetVocabulary(self.target_model, pieces, unseen_controls(pieces, seen))

    def _translation(self, name: str) -> Ragged:
        if not self.translates:
            return Ragged.of([[]] * self.sets[name].pairs)
        return to_rows(self.targets[name], self.target_vocabulary.rows)

    @cached_property
    def seen_by_regimes(self) -> dict[str, Language]:
        """Each language's training text: with all of its pieces, but only the variant's share of its sentences."""
        languages, names = {}, self.target_vocabulary.names if self.translates else []
        for name in self.named("train"):
            sides = self.sources[name].sentences, self._translation(name)
            own, translation = (side if self.setting.share == 1 else side.take(self.trained_on(name)) for side in sides)
            languages[self.parts[name].language] = Language(own, self.sources[name].pieces, translation, names)
        return languages

    def under_regime(self) -> tuple[dict[str, Segmented], dict[str, dict[str, str]]]:
        """The source sides as the regime leaves them, and each auxiliary's ties to the source."""
        regime, sources, ties = self.case.regime, dict(self.sources), {}
        for code in self.case.auxiliaries:
            source, auxiliary = self.seen_by_regimes[self.own], self.seen_by_regimes[code]
            if regime.regime.name == "size-matched":
                sources |= self._size_matched(code, source, auxiliary)
            names = self.named(language=code)
            ties[code], rewritten = regime.apply(source, auxiliary, [sources[name] for name in names])
            sources |= zip(names, rewritten, strict=True)
        return sources, ties

    def produced(self) -> str | None:
        """The hash of what a user's Python made of the text. None if it failed, and so will the case."""
        try:
            sources, ties = self.under_regime() if self.case.regime.path else (self.sources, {})
        except CaseError:
            return None
        return digest([ties, {name: text.fingerprint for name, text in sources.items()}])

    def _size_matched(self, code: str, source: Language, auxiliary: Language) -> dict[str, Segmented]:
        """The parts of the auxiliary `code`, cut by a smaller tokenizer."""
        tokenizer, setting = self.case.tokenizer, self.setting
        if not tokenizer.resizable:
            raise CaseError(
                f"size-matched needs a tokenizer that each language trains to a size: not {tokenizer.path}."
            )
        as_paper = bool(self.case.regime.regime.parameters.get("as_paper"))
        size = matched_size(source, auxiliary, setting.vocabulary_size, as_paper)
        return segment(tokenizer, {code: self.learn[code]}, self._texts(code), size, setting.character_coverage)

    @cached_property
    def short_enough(self) -> dict[str, Ints]:
        """Each training part's pairs within `max_length`, by the paper's tokenizer: one filter for all cases."""
        sources, kept = segment(paper_tokenizer(), self.learn, self._texts(), *self._suite_sizes), {}
        for name in self.named("train"):
            target = self.targets if self.translates else sources
            longest = np.maximum(sources[name].sentences.lengths, target[name].sentences.lengths)
            kept[name] = np.flatnonzero(longest < self.setting.recipe.max_length)
            if self.sets[name].pairs and not len(kept[name]):
                raise InputError(f"{self.sets[name].corpus.name}: every pair is longer than `max_length` pieces.")
        return kept

    def trained_on(self, name: str) -> Ints:
        """A variant's share of those. It is taken only now, so that it keeps the full data's vocabularies."""
        kept = self.short_enough[name]
        return np.sort(np.random.RandomState(0).permutation(kept)[: max(1, round(self.setting.share * len(kept)))])

    def lines_used(self, name: str) -> Ints:
        """The pairs of a part as its role reads them. Training text repeats by its weight, and then by the temperature.

        At temperature T, a language's share of its stage's epoch is in proportion to its size to the power 1/T.
        """
        part = self.parts[name]
        if part.role != "train":
            return np.arange(self.sets[name].pairs)
        together = [other for other in self.named("train") if self.parts[other].stage == part.stage]
        weighted = {other: np.tile(self.trained_on(other), self.parts[other].corpus.weight) for other in together}
        own, most = weighted[name], max(map(len, weighted.values()))
        return repeated(own, round(most * (len(own) / most) ** (1 / self.setting.temperature))) if len(own) else own

    def over_budget(self) -> list[str]:
        """The ways in which the tokenizer takes more than the suite allows."""
        names, longest = self.named("train"), self.setting.recipe.max_length
        distinct = len({piece for name in names for piece in self.sources[name].counts})
        allowed = max(2, len(names)) * self.setting.vocabulary_size
        lengths = np.concatenate([self.sources[name].sentences.lengths[self.short_enough[name]] for name in names])
        faults = [f"{distinct:,} distinct tokens, where {allowed:,} are allowed"] if distinct > allowed else []
        if (share := (lengths >= longest).mean()) > 0.01:
            faults.append(f"{share:.0%} of the sentences have {longest} tokens or more, where 1% may")
        return faults
