"""The record of a transfer case."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from covocab.base.schema import Model, Name
from covocab.records import consistency
from covocab.records.common import Amount, Hash, Identified, Label, Natural, Percent, Precision, Record
from covocab.records.metrics import BLOCKS

TaskType = Literal["classification", "tagging", "entities"]
Mode = Literal["probe", "finetune"]


class TransferSetting(Model):
    """All that the pairs of one grid have in common. model: the hash of its name and revision, or of its files."""

    protocol: Natural
    model: Hash
    layer: Natural | None
    type: TaskType
    parallel: bool
    mode: Mode
    recipe: dict[Name, float]
    precision: Precision | None = None  # None: the device chose it, and `machine` tells


class LanguageData(Model):
    """content: the hash of all its splits."""

    language: Name
    content: Hash


class TransferDefinition(Identified):
    """predictors: the hash of each of the user's own."""

    setting: TransferSetting
    source: LanguageData
    target: LanguageData
    predictors: dict[Name, Hash]


class TransferRecord(Record):
    """One encoder and task, trained in one language and tested in another.

    blocks: for consecutive blocks of test sentences, the right answers, those given and the gold ones.
    majority: the score of always giving the source's commonest label. lower: the user's predictors that are distances.
    """

    kind: Literal["transfer"]
    model: Name
    hub: Label | None
    task: Name
    definition: TransferDefinition
    score: Percent
    majority: Percent
    blocks: Annotated[list[tuple[Natural, Natural, Natural]], Field(min_length=1, max_length=BLOCKS)]
    predictors: dict[Name, float]
    lower: list[Name]
    seconds: Amount

    @property
    def metric(self) -> str:
        return "F1" if self.definition.setting.type == "entities" else "accuracy"

    @property
    def names(self) -> tuple[str, ...]:
        return self.suite, self.model, self.task

    @property
    def test_scores(self) -> dict[str, float]:
        return {self.metric: self.score}

    @property
    def duration(self) -> float:
        return self.seconds

    def faults(self) -> Iterator[str]:
        yield from super().faults()
        yield from consistency.transfer_faults(self, percent(self.blocks))

    def test_facts(self) -> Iterator[tuple[str, object, object]]:
        test_set = self.definition.target, self.definition.setting.type
        yield "counts of gold answers", test_set, [gold for _, _, gold in self.blocks]


def percent(blocks: list[tuple[int, int, int]]) -> float:
    """F1, which is the accuracy where every unit gets one answer."""
    right, given, gold = map(sum, zip(*blocks, strict=True))
    return 200 * right / max(1, given + gold)
