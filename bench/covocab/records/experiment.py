"""The record of a case that trains a model: of translation, or of one language."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints

from covocab.base.schema import Model, Name, Parameters
from covocab.records import consistency
from covocab.records.common import Amount, Hash, Identified, Label, Natural, Percent, Precision, Record
from covocab.records.metrics import METRICS, Added, Blocks, Scores
from covocab.records.overlap import Overlap

Side = Literal["source", "target"]
Normalization = Literal["nfkc", "none"]
MAX_ADDED, MAX_SWEPT = 100, 4
MAIN = "main"
"""The variant that changes nothing."""


Swept = bool | int | float | Label


def variant_name(variant: str, sweep: Mapping[str, Swept]) -> str:
    """Each point of a sweep is a variant of its own, such as `train.lines=100` or `half, train.lines=100`."""
    values = [f"{key}={str(value).lower() if isinstance(value, bool) else value}" for key, value in sweep.items()]
    return ", ".join(values if values and variant == MAIN else [variant, *values])


def suite_elsewhere(suite: str, trainer: str) -> str:
    """Another trainer's records have a suite name of their own, so no table, page or file holds them beside ours."""
    return f"{suite}@{trainer}"


class RecordedRecipe(Model):
    """The values that a model was trained with. It has no rules, so that a recipe's rules can change."""

    width: Natural
    feed_forward: Natural
    layers: Natural
    heads: Natural
    norm: Name
    bias: bool
    tied_output: bool
    embedding_std: Amount
    dropout: Amount
    label_smoothing: Amount
    optimizer: Name
    learning_rate: Amount
    muon_rate: Amount
    schedule: Name
    warmup: Natural
    gradient: Name
    averaging: Amount
    batch_tokens: Natural
    max_length: Natural
    updates: Natural
    validate_every: Natural
    patience: Natural
    select_by: Name
    beam: Natural
    precision: Precision | None = None  # None: the device chose it, and `machine` tells
    rotary: bool = False
    zero_outputs: bool = False
    embedding_scale: Amount = 1.0
    momentum: Amount = 0.9
    weight_decay: Amount = 0.0
    batches: Name = "by-length"


class Data(Model):
    """The content of a training corpus, how often an epoch repeats it, and the stage of training that reads it."""

    content: Hash
    weight: Natural
    stage: Natural = 0


class RecordedChild(Model):
    """The second stage of training. source_share: of its pairs, those that are the source's."""

    recipe: RecordedRecipe
    source_share: Amount


class Setting(Model):
    """All that compared cases must have in common. target_size: None where it is the `vocabulary_size`.

    trainer: the program that trained the model, where that was not covocab. `recipe` is then only what was proposed.
    child: where there is one, `recipe` trained its parent on the auxiliaries alone.
    shared_side: that of the language of interest and its auxiliaries, whose tokens the regime may share.
    """

    protocol: Natural
    source: Name
    target: Name
    recipe: RecordedRecipe
    vocabulary_size: Natural
    character_coverage: Amount
    target_vocabulary: Literal["tokenizer", "seen"]
    share: Amount
    train: Data
    valid: Hash
    test: Hash
    source_text: list[Hash]
    target_text: list[Hash]
    target_size: Natural | None = None
    target_normalization: Normalization = "nfkc"
    trainer: Name | None = None
    temperature: Amount = 1.0
    child: RecordedChild | None = None
    shared_side: Side = "source"


class AuxiliaryData(Model):
    """text: what its tokenizer learnt from. target: the target side of its training text, where that is known."""

    language: Name
    train: Data
    valid: Hash | None
    text: list[Hash]
    target: Hash | None = None


class Regime(Model):
    """code: the hash of a user's file; None for the regimes that are built in."""

    name: Label
    parameters: Parameters
    code: Hash | None

    @property
    def label(self) -> str:
        values = ",".join(f"{key}={value}" for key, value in sorted(self.parameters.items()))
        return f"{self.name}({values})" if values else self.name


class Definition(Identified):
    """produced: the hash of what a tokenizer or regime in Python made of the text."""

    setting: Setting
    tokenizer: Hash
    auxiliaries: tuple[AuxiliaryData, ...] = ()
    regime: Regime
    produced: Hash | None = None

    def hashed(self) -> dict[str, Any]:
        """A single auxiliary is spelt as in format 1, whose ids stand."""
        fields = super().hashed()
        if len(self.auxiliaries) == 1:
            (fields["auxiliary"],) = fields.pop("auxiliaries")
        return fields


class TokenizerFacts(Model):
    """What a submission says of itself. pretrained: it learnt from other text than the suite's.

    hub: the model and commit that it comes from.
    """

    name: Label
    author: Annotated[str, StringConstraints(max_length=200)] = ""
    description: Annotated[str, StringConstraints(max_length=500)] = ""
    link: Annotated[str, StringConstraints(max_length=300, pattern=r"^(https?://[^\s?@]+)?$")] = ""
    pretrained: bool = False
    hub: Label | None = None


class CorpusFacts(Model):
    """names: its entries in the catalog. leaked, blank: pairs dropped before sampling.

    quotable: whether its tokens may be published. None if the record is from before that was asked.
    """

    pairs: Natural
    leaked: Natural
    blank: Natural
    invented: bool
    names: list[Label]
    quotable: bool | None = None


class VocabularyFacts(Model):
    """merged: the rows of the source embedding. segmentation, encoded: hashes before and after the regime.

    intrinsic: measures of the tokenizer that need no training.
    """

    source: Natural
    auxiliary: Natural | None
    merged: Natural
    target: Natural
    overlap: Overlap | None
    unknown_percent: Percent
    fertility: Amount
    over_budget: list[Label]
    too_long: Natural
    segmentation: Hash
    encoded: Hash
    intrinsic: Annotated[dict[Name, Amount], Field(max_length=20)] = Field(default_factory=dict)


class TrainingFacts(Model):
    """curve: pairs of an update and the validation bpc after it. skipped: updates with non-finite gradients.

    best_update: the checkpoint whose bpc is given. translating_update: the one that translated; None if the record
    is from before the two were chosen apart. A child's updates and tokens count on from its parent's; its seconds
    are its own.
    """

    parameters: Natural
    updates: Natural
    best_update: Natural
    translating_update: Natural | None = None
    skipped: Natural
    target_tokens: Natural
    curve: Annotated[list[tuple[Natural, Amount]], Field(max_length=60)]
    train_seconds: Amount
    score_seconds: Amount


class ExperimentRecord(Record):
    """One trained and scored model. corpora: `auxiliary` is the sum over the auxiliaries.

    A language model's language is both its source and its target, and its only metric is bpc.
    Of another trainer's model only the translations are known, so it has no bpc, `validation` or `training`.
    sweep: the values that the suite's sweep gave the case. `variant` spells them out too.
    paired: comparisons may pair it by seed. Records from before that test keep the one that was fixed for them.
    """

    kind: Literal["translation", "language-model"]
    variant: Label
    sweep: Annotated[dict[Label, Swept], Field(max_length=MAX_SWEPT)] = Field(default_factory=dict)
    tokenizer: TokenizerFacts
    related: bool | None
    paired: bool = True
    definition: Definition
    corpora: dict[Literal["train", "valid", "test", "auxiliary"], CorpusFacts]
    vocabulary: VocabularyFacts
    predictors: dict[Name, float]
    scores: Scores
    validation: Scores
    signatures: dict[Name, Label]
    blocks: Blocks
    training: TrainingFacts | None
    added: Annotated[dict[Name, Added], Field(max_length=MAX_ADDED)] = Field(default_factory=dict)

    @property
    def trainer(self) -> str | None:
        return self.definition.setting.trainer

    @property
    def translates(self) -> bool:
        return self.kind == "translation"

    @property
    def language(self) -> str:
        """The language of interest, which the auxiliaries are to help."""
        setting = self.definition.setting
        return setting.source if setting.shared_side == "source" else setting.target

    @property
    def unswept(self) -> str:
        """The name of its variant in the suite, without the sweep's values."""
        return self.variant.removesuffix(variant_name(MAIN, self.sweep) if self.sweep else "").rstrip(", ") or MAIN

    @property
    def auxiliary(self) -> str | None:
        """The auxiliaries' codes, such as `sv` or `sv+nl`. None for a baseline."""
        return "+".join(data.language for data in self.definition.auxiliaries) or None

    @property
    def names(self) -> tuple[str, ...]:
        return self.suite, self.variant, self.tokenizer.name

    @property
    def test_scores(self) -> dict[str, float]:
        return {name: self.scores[name] for name in METRICS if name in self.scores}

    @property
    def duration(self) -> float:
        return self.training.train_seconds + self.training.score_seconds if self.training else 0.0

    @property
    def remark(self) -> str:
        return f"validation bpc {self.validation['bpc']:.3f}" if self.validation else ""

    def public(self) -> "ExperimentRecord":
        """A shared token is in the text of both languages, so both corpora must allow it."""
        trained_on = (facts for role, facts in self.corpora.items() if role in ("train", "auxiliary"))
        allowed = (facts.names or facts.invented if facts.quotable is None else facts.quotable for facts in trained_on)
        if not self.vocabulary.overlap or all(allowed):
            return self
        overlap = self.vocabulary.overlap.model_copy(update={"commonest": []})
        return self.model_copy(update={"vocabulary": self.vocabulary.model_copy(update={"overlap": overlap})})

    def merged(self, other: Record) -> Record | None:
        assert isinstance(other, ExperimentRecord)
        if not super().merged(other) or self.added | other.added != other.added | self.added:
            return None
        return self.model_copy(update={"added": self.added | other.added})

    @property
    def run(self) -> tuple[str, ...]:
        return *super().run, self.vocabulary.encoded

    def faults(self) -> Iterator[str]:
        yield from super().faults()
        if self.trainer and not self.suite.endswith(suffix := suite_elsewhere("", self.trainer)):
            yield f"{self.trainer} trained it, so its suite's name must end in {suffix}"
        if self.variant != variant_name(self.unswept, self.sweep):
            yield "its variant's name does not end in the values of its sweep"
        yield from consistency.scoring_faults(self)
        yield from consistency.added_faults(self)
        yield from consistency.training_faults(self)
        yield from consistency.vocabulary_faults(self)

    def test_facts(self) -> Iterator[tuple[str, object, object]]:
        setting = self.definition.setting
        yield "test sentences", setting.test, self.corpora["test"].pairs
        for name, rows in self.blocks.items():
            lengths = [row[METRICS[name].reference] for row in rows]
            yield f"reference lengths for {name}", (setting.test, self.signatures.get(name)), lengths
