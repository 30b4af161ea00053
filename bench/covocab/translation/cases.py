"""Expand a suite into its cases: one configuration and one seed each."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product
from pathlib import Path
from typing import ClassVar

from covocab.base.errors import InputError
from covocab.base.suites import MAX_CASES
from covocab.corpora.selection import Selection
from covocab.model.recipe import Recipe
from covocab.records.common import PROTOCOL
from covocab.records.translation import MAIN, AuxiliaryData, CorpusFacts, Data, Definition, RecordedRecipe, Setting
from covocab.translation.roles import SuiteCorpora
from covocab.translation.suite import Suite, Variant, load_suite
from covocab.vocabulary.sharing import FoundRegime, find_regime
from covocab.vocabulary.submissions import TOKENIZER_SUFFIXES, Submission, find_tokenizer, submitted


@dataclass(frozen=True)
class Case:
    """Making one reads no corpus; its `definition` does."""

    kind: ClassVar[str] = "translation"

    suite_name: str
    corpora: SuiteCorpora
    variant_name: str
    variant: Variant
    tokenizer: Submission
    auxiliary: str | None
    regime: FoundRegime
    seed: int

    @property
    def suite(self) -> Suite:
        return self.corpora.suite

    @cached_property
    def name(self) -> str:
        """Such as `sv-joint-seed1`, with the variant and the tokenizer in front unless they are the usual ones."""
        tokenizer = self.tokenizer.facts.name
        parts = [self.variant_name != MAIN and self.variant_name, tokenizer != "bpe" and tokenizer, self.auxiliary]
        parts += [self.regime.regime.label, f"seed{self.seed}"]
        return "-".join(re.sub(r"[^\w.+-]+", "_", part).strip("_.") for part in parts if part)

    @property
    def recipe(self) -> Recipe:
        recipe = self.variant.model or self.suite.model
        updates = self.variant.updates or self.suite.updates or recipe.updates
        return recipe.model_copy(update={"updates": updates, "precision": self.suite.precision or recipe.precision})

    @cached_property
    def definition(self) -> Definition:
        suite, corpora = self.suite, self.corpora

        def learnt(language: str) -> list[str]:
            return [text.fingerprint for text in corpora.tokenizer_text(language)]

        setting = Setting(
            protocol=PROTOCOL,
            source=suite.source,
            target=suite.target,
            recipe=RecordedRecipe(**dict(self.recipe)),
            vocabulary_size=self.variant.vocabulary_size or suite.vocabulary_size,
            character_coverage=suite.character_coverage,
            target_vocabulary=suite.target_vocabulary,
            share=self.variant.share,
            train=_data(corpora.train),
            valid=corpora.valid.fingerprint,
            test=corpora.test.fingerprint,
            source_text=learnt(suite.source),
            target_text=learnt(suite.target),
        )
        auxiliary = None
        if self.auxiliary:
            train, valid = corpora.auxiliary(self.auxiliary)
            auxiliary = AuxiliaryData(
                language=self.auxiliary,
                train=_data(train),
                valid=valid.fingerprint if valid else None,
                text=learnt(self.auxiliary),
            )
        return Definition(
            setting=setting,
            tokenizer=self.tokenizer.code,
            auxiliaries=(auxiliary,) if auxiliary else (),
            regime=self.regime.regime,
            seed=self.seed,
        )

    @cached_property
    def id(self) -> str:
        return self.definition.id

    def labels(self) -> dict[str, object]:
        sets = {"train": self.corpora.train, "valid": self.corpora.valid, "test": self.corpora.test}
        if self.auxiliary:
            sets["auxiliary"] = self.corpora.auxiliary(self.auxiliary)[0]
        related = self.suite.auxiliary[self.auxiliary].related if self.auxiliary else None
        names = {"suite": self.suite_name, "variant": self.variant_name, "tokenizer": self.tokenizer.facts}
        return names | {"related": related, "corpora": {role: _facts(chosen) for role, chosen in sets.items()}}


def _facts(chosen: Selection) -> CorpusFacts:
    return CorpusFacts(
        pairs=chosen.pairs,
        leaked=chosen.leaked,
        blank=chosen.blank,
        invented=any(part.invented for part in chosen.corpus.walk()),
        names=[name for part in chosen.corpus.walk() if (name := part.corpus or part.opus)],
    )


def _data(selection: Selection) -> Data:
    return Data(content=selection.fingerprint, weight=selection.corpus.weight)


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
    corpora = SuiteCorpora(suite)
    for name, variant in ({MAIN: Variant()} | suite.variants).items():
        for entry in variant.regimes or suite.regimes:
            regime = find_regime(entry, path.parent)
            auxiliaries: list[str | None] = [None] if entry.name == "baseline" else [*suite.auxiliary]
            if not auxiliaries:
                raise InputError(
                    f'the regime {entry.name} needs an [auxiliary] language; or set regimes = ["baseline"].'
                )
            for tokenizer, auxiliary, seed in product(
                tokenizers, auxiliaries, entry.seeds or variant.seeds or suite.seeds
            ):
                yield Case(path.stem, corpora, name, variant, tokenizer, auxiliary, regime, seed)
