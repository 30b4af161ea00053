"""A suite file: what to run."""

from collections.abc import Callable, Sequence, Set
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator

from covocab.base.errors import unknown
from covocab.base.languages import canonical
from covocab.base.schema import Count, Name, Typed, explain
from covocab.base.suites import Seeds, distinct
from covocab.corpora.selection import Selection, Text
from covocab.corpora.spec import NO_TEXT, Corpus, with_languages
from covocab.experiment import budget
from covocab.experiment.direction import check_labels
from covocab.model.recipe import Recipe, with_preset
from covocab.records.common import Precision
from covocab.records.experiment import MAIN, Normalization, Side
from covocab.records.overlap import MAX_VOCABULARY
from covocab.vocabulary.sharing import RegimeEntry
from covocab.vocabulary.submissions import Submission

ModelKeys = Annotated[
    dict[str, Any], BeforeValidator(lambda value: {"preset": value} if isinstance(value, str) else value)
]
"""The keys of a recipe that a suite or a variant names, and no others."""
Codes = Annotated[
    tuple[Name, ...],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
    AfterValidator(distinct),
]
Regimes = Annotated[tuple[RegimeEntry, ...], AfterValidator(distinct)]


class Auxiliary(Corpus):
    """An auxiliary language's training text, and what else the suite says of the language."""

    valid: Corpus | None = None
    related: bool | None = None


class Variant(Typed):
    """A named change to the suite's settings."""

    share: Annotated[float, Field(gt=0, le=1)] = 1.0
    model: ModelKeys = Field(default_factory=dict)
    updates: Count | None = None
    vocabulary_size: Annotated[int, Field(ge=1, le=MAX_VOCABULARY)] | None = None
    regimes: Regimes | None = None
    seeds: Seeds | None = None

    def under(self, swept: "Variant") -> "Variant":
        """With a sweep's values over its own."""
        values = {key: getattr(swept, key) for key in swept.model_fields_set}
        return self.model_copy(update=values | {"model": self.model | swept.model})


class Child(Typed):
    """The second stage of training, which goes on from a parent that the auxiliaries alone have trained."""

    model: ModelKeys = Field(default_factory=dict)
    updates: Count | None = None
    source_share: Annotated[float, Field(gt=0, le=1)] = 0.3

    def recipe(self, parent: Recipe) -> Recipe:
        return budget.for_child(parent, self.model | ({"updates": self.updates} if self.updates else {}))


class Sample(Typed):
    """Some pairs of a source and an auxiliary that get other seeds than the rest."""

    seeds: Seeds
    pairs: dict[Name, Codes]


class TextEntry(Typed):
    """Text for a tokenizer to learn from: `train`, an auxiliary's name, or a corpus of its own."""

    role: str | None = None
    corpus: Corpus | None = None

    @classmethod
    def expand(cls, value: Any) -> Any:
        return {"role": value} if isinstance(value, str) else {"corpus": value}


TextEntries = Annotated[
    tuple[TextEntry, ...],
    BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
    Field(min_length=1),
]


def each_corpus(table: dict[str, Any], own: Any, change: Callable[[Any, Any, str | None], Any]) -> dict[str, Any]:
    """A suite's table with each corpus changed. own: the language of interest.

    change: takes the corpus, the language that it is for, and that language again if only its side will be read.
    """
    changed = dict(table)
    for key, entry in table.items():
        if key in ("train", "valid", "test"):
            changed[key] = change(entry, own, None)
        elif key in ("auxiliary", "tokenizer_text") and isinstance(entry, dict):
            changed[key] = {
                code: change(one, code, code if key == "tokenizer_text" else None) for code, one in entry.items()
            }
    return changed


class Suite(Typed):
    """A translation suite for one source, at one point of its sweep. docs/suites.md explains each key.

    Its subclasses keep to its terms: `source` is the language of interest, and so is the source side of each corpus.
    """

    OWN_KEY: ClassVar[str] = "source"
    """The key of a file that names the language of interest."""
    UNFIT_REGIMES: ClassVar[dict[str, str]] = {}
    """Those that this kind of suite refuses, each with the reason."""

    kind: str = "translation"
    description: str = ""
    source: Name
    target: Name
    model: ModelKeys = Field(default_factory=dict)
    updates: Count | None = None
    precision: Precision | None = None
    vocabulary_size: Annotated[int, Field(ge=1, le=MAX_VOCABULARY)] = 2000
    character_coverage: Annotated[float, Field(ge=0.98, le=1)] = 1.0
    target_vocabulary: Literal["tokenizer", "seen"] = "tokenizer"
    target_normalization: Normalization = "none"
    tokenizers: Annotated[tuple[str, ...], AfterValidator(distinct)] = ("bpe",)
    seeds: Seeds = (1, 2, 3)
    regimes: Regimes = Field(default=("baseline", "joint", "disjoint"), validate_default=True)
    train: Corpus = NO_TEXT
    valid: Corpus = NO_TEXT
    test: Corpus
    auxiliary: dict[Name, Auxiliary] = Field(default_factory=dict)
    tokenizer_text: dict[Name, TextEntries] = Field(default_factory=dict)
    mixes: Annotated[tuple[Codes, ...], AfterValidator(distinct)] | None = None
    temperature: Annotated[float, Field(ge=1, le=100)] = 1.0
    child: Child | None = None
    sample: Sample | None = None
    shared_side: Side = "source"
    variants: dict[Name, Variant] = Field(default_factory=dict)
    sweep: None = None  # spelt out before validation; here only so that a misspelling finds it

    @classmethod
    def expand(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        source, target = value.get("source"), value.get("target")
        return each_corpus(
            value,
            source,
            lambda entry, code, only: with_languages(entry, source if code == target else code, target, only),
        )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        languages = [self.source, *filter(None, [self.target]), *self.auxiliary]
        if len({canonical(language).casefold() for language in languages}) < len(languages) or "train" in languages:
            raise ValueError(
                f"the {self.OWN_KEY}{', the target' * bool(self.target)} and each auxiliary "
                "need a language code of their own"
            )
        if MAIN in self.variants:
            raise ValueError(f"variants: {MAIN!r} names the suite's own settings")
        for name, variant in ({MAIN: Variant()} | self.variants).items():
            self.check_variant(variant, f"variants.{name}." * (name != MAIN))
        for code in (code for mix in self.mixes or () for code in mix if code not in self.auxiliary):
            raise ValueError(f"mixes: {unknown('auxiliary', code, self.auxiliary)}")
        self._check_corpora()
        for language, entries in self.tokenizer_text.items():
            if language not in languages:
                raise ValueError(f"tokenizer_text: {unknown('language', language, languages)}")
            roles = {self.source: ["train"], self.target: ["train", *self.auxiliary]}.get(language, [language])
            for entry in entries:
                if entry.role is not None and entry.role not in roles:
                    raise ValueError(f"tokenizer_text.{language}: {unknown('corpus', entry.role, roles)}")
        return self

    def _check_corpora(self) -> None:
        held_out = [self.valid, self.test, *filter(None, (entry.valid for entry in self.auxiliary.values()))]
        if any(part.weight != 1 for corpus in held_out for part in corpus.walk()):
            raise ValueError("`weight` repeats training text; validation and test sets take none")
        if self.valid.is_empty and not self.zero_shot:
            raise ValueError("valid: is required, unless the suite has no `train`")
        for code, auxiliary in self.auxiliary.items():
            for corpus in filter(None, [auxiliary, auxiliary.valid]):
                if corpus.is_empty:
                    raise ValueError(f"auxiliary.{code}: `lines` is 0. The regime baseline has no auxiliary text")
        self._check_sides([self.train, *held_out, *self.auxiliary.values()])

    def _check_sides(self, corpora: Sequence[Corpus]) -> None:
        if self.target and any(part.text for corpus in corpora for part in corpus.walk()):
            raise ValueError("`text` has no translations, so it serves only in `tokenizer_text`")
        for code, auxiliary in () if self.produces_own else self.auxiliary.items():
            for corpus in filter(None, [auxiliary, auxiliary.valid]):
                check_labels(code, corpus, self.source, self.target)

    def check_variant(self, variant: Variant, where: str) -> None:
        """where: the key to blame."""
        for entry in (entry for entry in variant.regimes or self.regimes if entry.name in self.UNFIT_REGIMES):
            raise ValueError(f"{where}regimes: {entry.name} {self.UNFIT_REGIMES[entry.name]}")
        key, named = f"{where}model", self.named(variant)
        try:
            recipe = Recipe.model_validate(with_preset(named))
            if self.child:
                key = "child.model"
                self.child.recipe(recipe)
        except ValueError as error:
            raise ValueError(f"{key}: {explain(error) if isinstance(error, ValidationError) else error}") from None
        unwatched = self.child or (self.zero_shot and not all(entry.valid for entry in self.auxiliary.values()))
        if unwatched and "updates" not in named and not budget.is_open(named):
            raise ValueError(
                f"{where}updates: is required. This model trains until validation text says stop, and neither a parent "
                "nor a zero-shot model sees the source's"
            )

    def predicted(self, chosen: Selection) -> Text:
        """The side of a corpus that the model learns to produce."""
        return chosen.source if self.produces_own else chosen.target

    @property
    def produces_own(self) -> bool:
        """Whether the model produces the language of interest, and does not read it."""
        return not self.target or self.shared_side == "target"

    @property
    def direction(self) -> tuple[str, str]:
        """The language that the model reads, and the one that it produces."""
        return (self.target or self.source, self.source) if self.produces_own else (self.source, self.target)

    def fitted(self, tokenizer: Submission) -> Submission:
        """One whose tokens the model produces must leave the text as it is."""
        return tokenizer.unnormalized() if self.produces_own else tokenizer

    @property
    def zero_shot(self) -> bool:
        return self.train.is_empty

    @property
    def groups(self) -> list[tuple[str, ...]]:
        """The auxiliaries of each model that has any."""
        return list(self.mixes or ((code,) for code in self.auxiliary))

    def named(self, variant: Variant) -> dict[str, Any]:
        """The values of the model that the suite gives, with the variant's over them."""
        layers = [self.model, {"updates": self.updates, "precision": self.precision}]
        layers += [variant.model, {"updates": variant.updates}]
        return {key: value for layer in layers for key, value in layer.items() if value is not None}

    def corpora(self, auxiliaries: Set[str]) -> list[Corpus]:
        """Every corpus that the cases of these auxiliaries read."""
        languages = [self.source, self.target, *(name for name in self.auxiliary if name in auxiliaries)]
        entries = [entry for language in languages for entry in self.tokenizer_text.get(language, ())]
        needed = [other for name, other in self.auxiliary.items() if name in {*languages, *(e.role for e in entries)}]
        extra = [*(entry.corpus for entry in entries), *(other.valid for other in self.auxiliary.values())]
        return [self.train, self.valid, self.test, *needed, *filter(None, extra)]
