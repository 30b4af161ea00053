"""What a finished case leaves behind. The fields are an allow-list: none holds a sentence, a path or a host."""

import datetime
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from covocab.recipe import Recipe
from covocab.schema import Model
from covocab.storage import digest
from covocab.suite import Name, Parameters

FORMAT = 1
BLOCKS = 50
Metric = Literal["bleu", "chrf", "bpc"]
METRICS: tuple[Metric, ...] = ("bleu", "chrf", "bpc")

Hash = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{24}$")]
Label = Annotated[str, StringConstraints(min_length=1, max_length=255)]
Natural = Annotated[int, Field(ge=0, lt=2**53)]
Amount = Annotated[float, Field(ge=0)]
Percent = Annotated[float, Field(ge=0, le=100 + 1e-9)]


class Data(Model):
    """The content of a training corpus, and how often an epoch repeats it."""

    content: Hash
    weight: Natural


class Setting(Model):
    """All that compared cases must have in common."""

    protocol: Natural
    source: Name
    target: Name
    recipe: Recipe
    vocabulary_size: Natural
    character_coverage: Amount
    target_vocabulary: Literal["tokenizer", "seen"]
    share: Amount
    train: Data
    valid: Hash
    test: Hash
    source_text: list[Hash]
    target_text: list[Hash]


class AuxiliaryData(Model):
    language: Name
    train: Data
    valid: Hash | None
    text: list[Hash]


class Regime(Model):
    """code: the hash of a user's file; None for the regimes that are built in."""

    name: Label
    parameters: Parameters
    code: Hash | None

    @property
    def label(self) -> str:
        values = ",".join(f"{key}={value}" for key, value in sorted(self.parameters.items()))
        return f"{self.name}({values})" if values else self.name


class Identified(Model):
    """A definition of a case, of either kind."""

    @property
    def id(self) -> str:
        return digest(self.model_dump(exclude_none=True))


class Definition(Identified):
    """All that decides a case's scores. Its hash is the case's id."""

    setting: Setting
    tokenizer: Hash
    auxiliary: AuxiliaryData | None
    regime: Regime
    seed: Natural


class TokenizerFacts(Model):
    """What a submission says of itself. pretrained: it learnt from other text than the suite's."""

    name: Label
    author: Annotated[str, StringConstraints(max_length=200)] = ""
    description: Annotated[str, StringConstraints(max_length=500)] = ""
    link: Annotated[str, StringConstraints(max_length=300, pattern=r"^(https?://[^\s?@]+)?$")] = ""
    pretrained: bool = False


class CorpusFacts(Model):
    """names: its entries in the catalog. leaked, blank: pairs dropped before sampling."""

    pairs: Natural
    leaked: Natural
    blank: Natural
    invented: bool
    names: list[Label]


class Overlap(Model):
    """The tokens that the source shares with the auxiliary. Sizes count `</s>` and `<unk>`, as in the paper.

    members: which of the source's tokens, commonest first, are shared: packed bits, deflated, in base 64.
    ranking: the hash of that list of tokens; two `members` can be intersected where it is equal.
    """

    tokens: Natural
    percent: Percent
    commonest: Annotated[list[Annotated[str, StringConstraints(max_length=20)]], Field(max_length=40)]
    members: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9+/=]*$", max_length=200_000)]
    ranking: Hash


class VocabularyFacts(Model):
    """merged: the rows of the source embedding. segmentation, encoded: hashes before and after the regime."""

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


class Scores(Model):
    bleu: Percent
    chrf: Percent
    bpc: Amount


class Blocks(Model):
    """Counts summed over consecutive blocks of the test set, one row a block. docs/records.md names the columns."""

    bleu: Annotated[list[Annotated[list[Natural], Field(min_length=10, max_length=10)]], Field(max_length=BLOCKS)]
    chrf: Annotated[list[Annotated[list[Natural], Field(min_length=18, max_length=18)]], Field(max_length=BLOCKS)]
    bpc: Annotated[list[Annotated[list[Amount], Field(min_length=2, max_length=2)]], Field(max_length=BLOCKS)]


class TrainingFacts(Model):
    """curve: pairs of an update and the validation bpc after it. skipped: updates with non-finite gradients."""

    parameters: Natural
    updates: Natural
    best_update: Natural
    skipped: Natural
    target_tokens: Natural
    curve: Annotated[list[tuple[Natural, Amount]], Field(max_length=60)]
    train_seconds: Amount
    score_seconds: Amount


class Machine(Model):
    device: Label
    precision: Literal["float32", "bfloat16"]
    versions: dict[Name, Label]


class Record(Model):
    """One trained and scored translation model."""

    format: Literal[1]
    kind: Literal["translation"]
    id: Hash
    suite: Label
    variant: Label
    tokenizer: TokenizerFacts
    related: bool | None
    definition: Definition
    corpora: dict[Literal["train", "valid", "test", "auxiliary"], CorpusFacts]
    vocabulary: VocabularyFacts
    predictors: dict[Name, float]
    scores: Scores
    validation: Scores
    signatures: dict[Literal["bleu", "chrf"], Label]
    blocks: Blocks
    training: TrainingFacts
    machine: Machine
    date: datetime.date

    @property
    def seconds(self) -> float:
        return self.training.train_seconds + self.training.score_seconds
