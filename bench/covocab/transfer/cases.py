"""Expand a transfer suite into its cases: one model, task, source, target and seed each."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, product
from pathlib import Path
from typing import ClassVar

from covocab.base.errors import InputError
from covocab.base.schema import load_toml
from covocab.base.storage import digest
from covocab.base.suites import MAX_CASES
from covocab.corpora.datasets import origin
from covocab.corpora.hub import commit_of
from covocab.records.common import PROTOCOL
from covocab.records.transfer import LanguageData, TransferDefinition, TransferSetting
from covocab.transfer.splits import Split, load_splits
from covocab.transfer.suite import Encoder, Task, TransferSuite
from covocab.vocabulary.submissions import constants, read_python


@dataclass(frozen=True, eq=False)
class UserPredictor:
    path: Path
    code: str
    lower: bool


@dataclass(frozen=True, eq=False)
class Grid:
    """What the cases of one model and task share. splits: by language; filled as needed, and shared among models."""

    suite_name: str
    suite: TransferSuite
    model_name: str
    task_name: str
    predictors: dict[str, UserPredictor]
    splits: dict[str, dict[str, Split]] = field(repr=False)

    @property
    def encoder(self) -> Encoder:
        return self.suite.models[self.model_name]

    @property
    def task(self) -> Task:
        return self.suite.tasks[self.task_name]

    @cached_property
    def commit(self) -> str | None:
        """That of an encoder on the hub."""
        return self.encoder.name and commit_of(self.encoder.name, self.encoder.revision)

    @cached_property
    def setting(self) -> TransferSetting:
        encoder = self.encoder
        return TransferSetting(
            protocol=PROTOCOL,
            model=digest(origin(encoder.name or str(encoder.folder), self.commit)),
            layer=encoder.layer,
            type=self.task.type,
            parallel=self.task.parallel,
            mode=self.suite.mode,
            recipe=self.suite.recipe,
            precision=self.suite.precision,
        )

    def data(self, language: str) -> dict[str, Split]:
        if language not in self.splits:
            self.splits[language] = load_splits(self.task, language)
        return self.splits[language]

    def described(self, language: str) -> LanguageData:
        content = digest({name: split.fingerprint for name, split in self.data(language).items()})
        return LanguageData(language=language, content=content)


@dataclass(frozen=True)
class TransferCase:
    kind: ClassVar[str] = "transfer"

    grid: Grid
    source: str
    target: str
    seed: int

    @property
    def suite_name(self) -> str:
        return self.grid.suite_name

    @cached_property
    def name(self) -> str:
        """Such as `xlmr-pos-from_de-to_sv-seed1`."""
        return f"{self.grid.model_name}-{self.grid.task_name}-from_{self.source}-to_{self.target}-seed{self.seed}"

    @cached_property
    def definition(self) -> TransferDefinition:
        grid = self.grid
        return TransferDefinition(
            setting=grid.setting,
            source=grid.described(self.source),
            target=grid.described(self.target),
            predictors={name: predictor.code for name, predictor in grid.predictors.items()},
            seed=self.seed,
        )

    @cached_property
    def id(self) -> str:
        return self.definition.id

    def labels(self) -> dict[str, object]:
        grid = self.grid
        hub = grid.encoder.name and f"{grid.encoder.name}@{grid.commit}"
        return {"suite": grid.suite_name, "model": grid.model_name, "task": grid.task_name, "hub": hub}


def load_transfer_cases(path: Path) -> list[TransferCase]:
    """Within a grid, neighbouring cases have different sources, so that workers seldom wait for each other."""
    suite = load_toml(TransferSuite, path)
    predictors = {file.stem: _user_predictor((path.parent / file).absolute()) for file in suite.predictors}
    splits: dict[str, dict[str, dict[str, Split]]] = {name: {} for name in suite.tasks}
    grids = (Grid(path.stem, suite, model, task, predictors, splits[task]) for model in suite.models for task in splits)
    every = (
        TransferCase(grid, source, target, seed)
        for grid in grids
        for seed, (source, target) in product(suite.seeds, _pairs(grid.task))
    )
    cases = list(islice(every, MAX_CASES + 1))
    if not 0 < len(cases) <= MAX_CASES:
        cause = (
            f"more than the limit of {MAX_CASES:,} cases" if cases else "no task has both a `train` and a `test` set"
        )
        raise InputError(f"{path}: {cause}.")
    return cases


def _pairs(task: Task) -> list[tuple[str, str]]:
    pairs = [(source, target) for target in task.chosen("test") for source in task.chosen("train")]
    return sorted(pairs, key=lambda pair: pair[0] != pair[1])


def _user_predictor(path: Path) -> UserPredictor:
    if not re.fullmatch(r"\w{1,40}", path.stem):
        raise InputError(f"{path}: a predictor is named for its file, so use letters, digits and _ alone.")
    code, tree = read_python(path, "predictor")
    return UserPredictor(path, code, bool(constants(tree).get("LOWER")))
