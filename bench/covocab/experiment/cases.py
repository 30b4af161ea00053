"""A case: one configuration and one seed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import get_args

from covocab.corpora.selection import Selection
from covocab.corpora.spec import Corpus
from covocab.experiment import budget
from covocab.experiment.cutting import Cutting
from covocab.experiment.suite import Suite, Variant
from covocab.experiment.texts import Part, Role, SuiteTexts
from covocab.model.recipe import Recipe, with_preset
from covocab.records.common import PROTOCOL
from covocab.records.experiment import (
    MAIN,
    AuxiliaryData,
    CorpusFacts,
    Data,
    Definition,
    RecordedChild,
    RecordedRecipe,
    Setting,
    Swept,
)
from covocab.vocabulary.sharing import FoundRegime
from covocab.vocabulary.submissions import Submission


@dataclass(frozen=True)
class Case:
    """Making one reads no corpus; its `definition` does, and runs a user's tokenizer or regime."""

    suite_name: str
    texts: SuiteTexts
    variant_name: str
    variant: Variant
    tokenizer: Submission
    parts: tuple[Part, ...]
    regime: FoundRegime
    seed: int
    sweep: Mapping[str, Swept]
    one_source: bool

    @property
    def suite(self) -> Suite:
        return self.texts.suite

    @property
    def kind(self) -> str:
        return self.suite.kind

    @property
    def auxiliaries(self) -> list[str]:
        return list(dict.fromkeys(part.language for part in self.parts if part.language != self.suite.source))

    @property
    def python_files(self) -> list[Path]:
        """The user's code that the case runs: its tokenizer, its regime, both or neither."""
        return list(filter(None, [None if self.tokenizer.recipe else self.tokenizer.path, self.regime.path]))

    @cached_property
    def name(self) -> str:
        """Such as `sv-joint-seed1`, after the variant, the tokenizer and the source where those need saying."""
        tokenizer = self.tokenizer.facts.name
        words = [self.variant_name != MAIN and self.variant_name, tokenizer != "bpe" and tokenizer]
        words += [
            not self.one_source and self.suite.source,
            "+".join(self.auxiliaries),
            self.regime.regime.label,
            f"seed{self.seed}",
        ]
        return "-".join(re.sub(r"[^\w.+-]+", "_", word).strip("_.") for word in words if word)

    @cached_property
    def recipe(self) -> Recipe:
        """Its parent's, where it has one."""
        named = self.suite.named(self.variant)
        if not self.budget_is_open:
            return Recipe.model_validate(with_preset(named))
        return budget.for_text(named, round(self.variant.share * self.texts.most_target_bytes))

    @property
    def budget_is_open(self) -> bool:
        return budget.is_open(self.suite.named(self.variant))

    @property
    def child_recipe(self) -> Recipe | None:
        """A baseline has no parent, and a zero-shot model is the parent itself."""
        child = self.suite.child
        return child.recipe(self.recipe) if child and self.auxiliaries and not self.suite.zero_shot else None

    def selected(self, role: Role, language: str | None = None) -> Selection:
        """The pairs of one part. By default it is the source's."""
        return self.texts.selected(self._part(role, language or self.suite.source))

    def _part(self, role: Role, language: str) -> Part:
        return next(part for part in self.parts if (part.role, part.language) == (role, language))

    def _data(self, language: str) -> Data:
        part = self._part("train", language)
        return Data(content=self.texts.selected(part).fingerprint, weight=part.corpus.weight, stage=part.stage)

    def _learnt(self, language: str) -> list[str]:
        return [text.fingerprint for text in self.texts.tokenizer_text(language)]

    def _recorded_child(self) -> RecordedChild | None:
        if not (child := self.suite.child):
            return None
        return RecordedChild(recipe=RecordedRecipe(**dict(child.recipe(self.recipe))), source_share=child.source_share)

    @cached_property
    def setting(self) -> Setting:
        suite, size = self.suite, self.variant.vocabulary_size or self.suite.vocabulary_size
        source, target = suite.direction
        return Setting(
            protocol=PROTOCOL,
            source=source,
            target=target,
            recipe=RecordedRecipe(**dict(self.recipe)),
            vocabulary_size=size,
            target_size=None if size == suite.vocabulary_size else suite.vocabulary_size,
            target_normalization=suite.target_normalization,
            character_coverage=suite.character_coverage,
            target_vocabulary=suite.target_vocabulary,
            share=self.variant.share,
            train=self._data(suite.source),
            valid=self.selected("valid").fingerprint,
            test=self.selected("test").fingerprint,
            source_text=self._learnt(source),
            target_text=self._learnt(target) if suite.target else [],
            shared_side=suite.shared_side,
            temperature=suite.temperature,
            child=self._recorded_child(),
        )

    @cached_property
    def definition(self) -> Definition:
        valid = {part.language: self.texts.selected(part).fingerprint for part in self.parts if part.role == "valid"}
        auxiliaries = tuple(
            AuxiliaryData(
                language=code,
                train=self._data(code),
                valid=valid.get(code),
                text=self._learnt(code),
                target=self.selected("train", code).target.fingerprint,
            )
            for code in self.auxiliaries
        )
        return Definition(
            setting=self.setting,
            tokenizer=self.tokenizer.code,
            auxiliaries=auxiliaries,
            regime=self.regime.regime,
            produced=Cutting(self).produced() if self.python_files else None,
            seed=self.seed,
        )

    @cached_property
    def id(self) -> str:
        return self.definition.id

    def labels(self) -> dict[str, object]:
        corpora: dict[str, CorpusFacts] = {role: _facts([self.selected(role)]) for role in get_args(Role)}
        if self.auxiliaries:
            corpora["auxiliary"] = _facts([self.selected("train", code) for code in self.auxiliaries])
        related = {self.suite.auxiliary[code].related for code in self.auxiliaries}
        names: dict[str, object] = {"suite": self.suite_name, "variant": self.variant_name, "sweep": dict(self.sweep)}
        names["tokenizer"] = self.tokenizer.facts
        return names | {"related": related.pop() if len(related) == 1 else None, "corpora": corpora}


def _facts(selections: Sequence[Selection]) -> CorpusFacts:
    corpora = [corpus for chosen in selections for corpus in chosen.corpus.walk()]
    return CorpusFacts(
        **{count: sum(getattr(chosen, count) for chosen in selections) for count in ("pairs", "leaked", "blank")},
        invented=any(corpus.invented for corpus in corpora),
        names=[name for corpus in corpora if (name := corpus.corpus or corpus.opus)],
        quotable=all(_quotable(chosen.corpus) for chosen in selections),
    )


def _quotable(corpus: Corpus) -> bool:
    """Its entry says so, or all of its text is invented or comes from the catalog or OPUS."""
    if corpus.show_text is not None:
        return corpus.show_text
    return bool(corpus.corpus or corpus.opus or corpus.invented or (corpus.parts and all(map(_quotable, corpus.parts))))
