"""The kinds of suite, and all that the runner asks of one."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol, cast

from covocab.base.errors import InputError, unknown
from covocab.base.interruption import Stop
from covocab.base.schema import read_toml
from covocab.base.suites import Forecast
from covocab.corpora.needs import Needs
from covocab.records.common import Record
from covocab.records.folder import CaseFolder

KINDS = {
    "translation": "covocab.translation.kind",
    "language-model": "covocab.language_model.kind",
    "transfer": "covocab.transfer.kind",
}
"""The module behind each value of a suite's `kind`. The first is the default."""


class Case(Protocol):
    """One configuration and one seed. Only `id` and `labels` may read data."""

    @property
    def kind(self) -> str: ...

    @property
    def suite_name(self) -> str: ...

    @property
    def name(self) -> str: ...

    @property
    def id(self) -> str: ...

    def labels(self) -> dict[str, object]:
        """The fields of a record that come from the suite but are no part of the id."""


class Kind(Protocol):
    """A module with these functions. Each takes the kind's own cases, and only the last four may import torch."""

    def load_cases(self, path: Path, tokenizers: Sequence[str]) -> Sequence[Case]: ...

    def needs(self, cases: Sequence[Any]) -> Needs: ...

    def prepare(self, cases: Sequence[Any]) -> dict[str, str]:
        """Build what the cases need, so that bad input stops a run before any training.

        Returns, by name, the cases that a user's own code has made fail, and why.
        """

    def renew(self, case: Any, record: Any) -> Record:
        """A finished case's record, with those of its values computed anew that a user's code gives after training."""

    def forecast(self, cases: Sequence[Any], pending: Sequence[Any], device: str) -> Forecast: ...

    def train_and_score(self, case: Any, folder: CaseFolder, device: str, stop: Stop) -> Record: ...


def find_kind(name: str) -> Kind:
    return cast(Kind, import_module(KINDS[name]))


def suite_kind(path: Path) -> Kind:
    name = str(read_toml(path).get("kind", next(iter(KINDS))))
    if name not in KINDS:
        raise InputError(f"{path}: {unknown('kind', name, KINDS)}")
    return find_kind(name)
