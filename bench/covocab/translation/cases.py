"""Expand a suite into its cases: one configuration and one seed each."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product
from pathlib import Path
from typing import ClassVar, get_args

from covocab.base.errors import InputError
from covocab.base.suites import MAX_CASES
from covocab.corpora.selection import Selection
from covocab.corpora.spec import Corpus
from covocab.model.recipe import Recipe
from covocab.records.common import PROTOCOL
from covocab.records.translation import MAIN, AuxiliaryData, CorpusFacts, Data, Definition, RecordedRecipe, Setting
from covocab.translation.cutting import Cutting
from covocab.translation.suite import Suite, Variant, load_suite
from covocab.translation.texts import Part, Role, SuiteTexts
from covocab.vocabulary.sharing import FoundRegime, find_regime
from covocab.vocabulary.submissions import TOKENIZER_SUFFIXES, Submission, find_tokenizer, submitted


@dataclass(frozen=True)
class Case:
    """Making one reads no corpus; its `definition` does, and runs a user's tokenizer or regime."""

    kind: ClassVar[str] = "translation"

    suite_name: str
    texts: SuiteTexts
    variant_name: str
    variant: Variant
    tokenizer: Submission
    parts: tuple[Part, ...]
    regime: FoundRegime
    seed: int

    @property
    def suite(self) -> Suite:
        return self.texts.suite

    @property
    def auxiliaries(self) -> list[str]:
        return list(dict.fromkeys(part.language for part in self.parts if part.language != self.suite.source))

    @property
    def python_files(self) -> list[Path]:
        """The user's code that the case runs: its tokenizer, its regime, both or neither."""
        return list(filter(None, [None if self.tokenizer.recipe else self.tokenizer.path, self.regime.path]))

    @cached_property
    def name(self) -> str:
        """Such as `sv-joint-seed1`, with the variant and the tokenizer in front unless they are the usual ones."""
        tokenizer = self.tokenizer.facts.name
        words = [self.variant_name != MAIN and self.variant_name, tokenizer != "bpe" and tokenizer]
        words += ["+".join(self.auxiliaries), self.regime.regime.label, f"seed{self.seed}"]
        return "-".join(re.sub(r"[^\w.+-]+", "_", word).strip("_.") for word in words if word)

    @cached_property
    def recipe(self) -> Recipe:
        return self.suite.recipe(self.variant)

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

    @cached_property
    def setting(self) -> Setting:
        suite, size = self.suite, self.variant.vocabulary_size or self.suite.vocabulary_size
        return Setting(
            protocol=PROTOCOL,
            source=suite.source,
            target=suite.target,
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
            source_text=self._learnt(suite.source),
            target_text=self._learnt(suite.target),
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
        names = {"suite": self.suite_name, "variant": self.variant_name, "tokenizer": self.tokenizer.facts}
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


def load_cases(path: Path, tokenizers: Sequence[str] = ()) -> list[Case]:
    """The cases of the suite at `path`, seed by seed. `tokenizers` replace the suite's own."""
    suite = load_suite(path)
    chosen = [find_tokenizer(name) for name in dict.fromkeys(tokenizers)]
    try:
        names = [found for name in suite.tokenizers for found in _expanded(name)]
        chosen = chosen or [find_tokenizer(name, path.parent) for name in dict.fromkeys(names)]
        cases = list(islice(_cases(path, suite, chosen), MAX_CASES + 1))
        if len(cases) > MAX_CASES:
            raise InputError(f"more than the limit of {MAX_CASES:,} cases.")
        name, copies = Counter(case.name for case in cases).most_common(1)[0]
        if copies > 1:
            raise InputError(f"two cases are both named {name}; a regime or a tokenizer is listed twice.")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return sorted(cases, key=lambda case: case.seed)


def _expanded(name: str) -> list[str]:
    return sorted(submitted("tokenizers", TOKENIZER_SUFFIXES)) if name == "*" else [name]


def _cases(path: Path, suite: Suite, tokenizers: Sequence[Submission]) -> Iterator[Case]:
    texts = SuiteTexts(suite)
    for name, variant in ({MAIN: Variant()} | suite.variants).items():
        for entry in variant.regimes or suite.regimes:
            regime = find_regime(entry, path.parent)
            helpers = [[]] if entry.name == "baseline" else [[code] for code in suite.auxiliary]
            if not helpers:
                raise InputError(
                    f'the regime {entry.name} needs an [auxiliary] language; or set regimes = ["baseline"].'
                )
            for tokenizer, auxiliaries, seed in product(
                tokenizers, helpers, entry.seeds or variant.seeds or suite.seeds
            ):
                yield Case(path.stem, texts, name, variant, tokenizer, tuple(texts.parts(auxiliaries)), regime, seed)
