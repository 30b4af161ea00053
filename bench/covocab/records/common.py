"""What the records of every kind have. Their fields are an allow-list: none holds a sentence, a path or a host."""

import datetime
import re
from abc import abstractmethod
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints

from covocab.base.schema import Model, Name
from covocab.base.storage import digest

FORMAT = 3
PROTOCOL = 1
"""Rises when a change of code moves scores, and no setting says so. It is part of every case's id."""

Hash = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{24}$")]
Label = Annotated[str, StringConstraints(min_length=1, max_length=255)]
Natural = Annotated[int, Field(ge=0, lt=2**53)]
Amount = Annotated[float, Field(ge=0)]
Precision = Literal["float32", "bfloat16"]
Percent = Annotated[float, Field(ge=0, le=100 + 1e-9)]


class Identified(Model):
    """All that decides a case's scores. Its hash is the case's id.

    A field that is added gets a default that says what earlier cases did, and that default never changes. The hash
    leaves defaults out, so a new field changes no old id.
    """

    seed: Natural

    def hashed(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True, exclude_defaults=True)

    @property
    def id(self) -> str:
        return digest(self.hashed())

    def settings(self) -> str:
        """All but the hashes. It stays the same when a user corrects a file or edits code."""
        return re.sub(r'"[0-9a-f]{24}"', "", self.model_dump_json(exclude={"produced", "predictors"}))


class Machine(Model):
    """precision: None where another trainer made the model."""

    device: Label
    precision: Precision | None
    versions: dict[Name, Label]


class Record(Model):
    """One finished case. A kind adds its fields, and answers the questions that the runner and the checks ask."""

    format: Literal[3]
    kind: str
    id: Hash
    suite: Label
    definition: Identified
    blocks: Any
    machine: Machine
    date: datetime.date

    @property
    @abstractmethod
    def names(self) -> tuple[str, ...]:
        """What the suite called the case's group, beginning with the suite's own name."""

    @property
    @abstractmethod
    def test_scores(self) -> dict[str, float]:
        """By metric. The first is the one by which replications are compared."""

    @property
    @abstractmethod
    def duration(self) -> float:
        """The seconds that the case took."""

    @property
    def remark(self) -> str:
        """What a run says when the case ends. It tells no test score, since people tune while they watch."""
        return ""

    def settings(self) -> str:
        """Its definition's. A record from before precision was a setting has the one that its device chose."""
        return self.definition.settings().replace('"precision":null', f'"precision":"{self.machine.precision}"')

    def public(self) -> "Record":
        """Without anything from a user's own text that the user has not released."""
        return self

    def merged(self, other: "Record") -> "Record | None":
        """This record with what only `other`, a record of the same run, has measured. None if their scores differ."""
        return self if self.blocks == other.blocks else None

    @property
    def run(self) -> tuple[str, ...]:
        """Two records with this in common are the same run. With another machine they are replications."""
        machine = self.machine
        return *self.names, self.id, machine.device, str(machine.precision), str(sorted(machine.versions.items()))

    def faults(self) -> Iterator[str]:
        """The ways in which the record contradicts itself."""
        if self.id != self.definition.id:
            yield f"the id is {self.id}, but its definition gives {self.definition.id}"

    @abstractmethod
    def test_facts(self) -> Iterator[tuple[str, object, object]]:
        """What the test set alone decides: its name in a message, what identifies the set, and the value here."""
