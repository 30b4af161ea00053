"""What a finished transfer case leaves behind. As for translation, the fields are an allow-list."""

import datetime
from typing import Annotated, Literal

from pydantic import Field

from covocab.records import BLOCKS, Amount, Hash, Identified, Label, Machine, Natural, Percent
from covocab.schema import Model
from covocab.suite import Name
from covocab.transfer.suite import Mode, TaskType


class TransferSetting(Model):
    """All that the pairs of one grid have in common. model: the hash of its name and revision, or of its files."""

    protocol: Natural
    model: Hash
    layer: Natural | None
    type: TaskType
    parallel: bool
    mode: Mode
    recipe: dict[Name, float]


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
    seed: Natural


class TransferRecord(Model):
    """One encoder and task, trained in one language and tested in another.

    blocks: for consecutive blocks of test sentences, the right answers, those given and the gold ones.
    majority: the score of always giving the source's commonest label. lower: the user's predictors that are distances.
    """

    format: Literal[1]
    kind: Literal["transfer"]
    id: Hash
    suite: Label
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
    machine: Machine
    date: datetime.date

    @property
    def metric(self) -> str:
        return "F1" if self.definition.setting.type == "entities" else "accuracy"


def percent(blocks: list[tuple[int, int, int]]) -> float:
    """F1, which is the accuracy where every unit gets one answer."""
    right, given, gold = map(sum, zip(*blocks, strict=True))
    return 200 * right / max(1, given + gold)
