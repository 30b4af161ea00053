"""A suite file of the kind `transfer`. docs/encoders.md explains each key."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from covocab.base.errors import unknown
from covocab.base.languages import canonical
from covocab.base.schema import Count, HubName, Name, Positive, Typed
from covocab.base.suites import Seeds
from covocab.corpora.spec import File, located, pinned_or_local
from covocab.records.common import Precision
from covocab.records.transfer import Mode, TaskType

SPLITS = ("train", "valid", "test")

Column = Annotated[int, Field(ge=1, strict=True)] | str
"""A name, or a number from 1."""


@cache
def catalog() -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_name("catalog.toml").read_text(encoding="utf-8"))


class Encoder(Typed):
    """A model on the hub, or in a folder. layer: the one that is probed and compared; 0 is the embeddings."""

    name: HubName | None = None
    revision: Annotated[str, Field(min_length=1)] | None = None
    folder: Path | None = None
    layer: Annotated[int, Field(ge=0, le=1000)] | None = None

    @field_validator("folder")
    @classmethod
    def _is_a_model(cls, folder: Path, info: ValidationInfo) -> Path:
        if not (located(folder, info) / "config.json").is_file():
            raise ValueError(f"{located(folder, info)} holds no config.json")
        return located(folder, info)

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if bool(self.name) == bool(self.folder) or (self.folder and self.revision):
            raise ValueError("give a `folder`, or a `name` on the hub and perhaps its `revision`")
        return self


class Data(Typed):
    """One language's labelled text: its three splits, one file to split by id, or a Hugging Face data set.

    text, label: its columns, where they are not the task's.
    """

    train: File | None = None
    valid: File | None = None
    test: File | None = None
    all: File | None = None
    ids_from: File | None = None
    revision: str | None = None
    dataset: str | None = None
    config: str | None = None
    text: Column | None = None
    label: Column | None = None

    @classmethod
    def expand(cls, value: Any) -> Any:
        return {"all": value} if not isinstance(value, dict) or value.keys() & {"url", "path"} else value

    _pinned_or_local = field_validator("dataset")(pinned_or_local)

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if [bool(self.train or self.valid or self.test), bool(self.all), bool(self.dataset)].count(True) != 1:
            raise ValueError("give one file, or `train`, `valid` and `test` files, or a `dataset`")
        return self

    def files(self) -> list[File]:
        return [file for file in (self.train, self.valid, self.test, self.all, self.ids_from) if file]

    def has(self, split: str) -> bool:
        return bool(self.all or self.dataset or getattr(self, split))


class Task(Typed):
    """Languages are kept under one spelling, so that `de`, `deu` and `deu_Latn` are one language."""

    type: TaskType
    task: str | None = None
    terms: str | None = None
    parallel: bool = False
    document: Count | None = None
    text: Column = "text"
    label: Column = "label"
    id: Column | None = None
    quoted: bool | None = None
    languages: Annotated[dict[Name, Data], Field(min_length=1, max_length=300)]
    sources: tuple[Name, ...] | None = None
    targets: tuple[Name, ...] | None = None

    @classmethod
    def expand(cls, value: Any) -> Any:
        if not isinstance(value, dict) or "task" not in value:
            return value
        if (name := str(value["task"])) not in catalog():
            raise ValueError(unknown("task", name, catalog()))
        known, added = catalog()[name], value.get("languages", {})
        if not isinstance(added, dict):
            raise ValueError("`languages` adds files; to choose among the task's own, set `sources` and `targets`")
        kept = {code: data for code, data in known["languages"].items() if canonical(code) not in map(canonical, added)}
        return known | value | {"languages": kept | added}

    @field_validator("languages")
    @classmethod
    def _one_spelling(cls, languages: dict[str, Data]) -> dict[str, Data]:
        spelt: dict[str, str] = {}
        for code in languages:
            if spelt.setdefault(canonical(code), code) != code:
                raise ValueError(f"{spelt[canonical(code)]} and {code} are the same language")
        return {name: languages[spelt[name]] for name in sorted(spelt)}

    @field_validator("sources", "targets")
    @classmethod
    def _known(cls, codes: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        languages, split = info.data.get("languages"), "train" if info.field_name == "sources" else "test"
        for code in codes if languages else ():
            if not (languages and canonical(code) in languages and languages[canonical(code)].has(split)):
                raise ValueError(f"no language {code!r} with a `{split}` set, among {', '.join(languages or ())}")
        return tuple(dict.fromkeys(map(canonical, codes)))

    @model_validator(mode="after")
    def _columns_differ(self) -> Self:
        if any(own.text == own.label for own in map(self.for_language, self.languages)):
            raise ValueError("`text` and `label` are the same column")
        return self

    def for_language(self, code: str) -> Self:
        """The task with that language's own columns."""
        return self.model_copy(update=self.languages[code].model_dump(include={"text", "label"}, exclude_none=True))

    def chosen(self, split: str) -> list[str]:
        """The sources for "train", and the targets for "test"."""
        named = self.sources if split == "train" else self.targets
        return list(named or (code for code, data in self.languages.items() if data.has(split)))


class TransferSuite(Typed):
    kind: Literal["transfer"]
    description: str = ""
    mode: Mode = "probe"
    seeds: Seeds = (1,)
    precision: Precision = "float32"
    penalty: Positive = 0.01
    epochs: Count = 5
    learning_rate: Positive = 5e-5
    batch_size: Count = 16
    models: Annotated[dict[Name, Encoder], Field(min_length=1)]
    tasks: Annotated[dict[Name, Task], Field(min_length=1)]
    predictors: tuple[Path, ...] = ()

    @model_validator(mode="after")
    def _keys_fit_the_mode(self) -> Self:
        for key in self.model_fields_set & ({"penalty", "epochs", "learning_rate", "batch_size"} - self.recipe.keys()):
            raise ValueError(f"`{key}` has no effect in the mode {self.mode}")
        if self.mode == "probe" and len(self.seeds) > 1:
            raise ValueError("a probe has one best solution, so further `seeds` would only repeat it")
        return self

    @property
    def recipe(self) -> dict[str, float]:
        keys = ["penalty"] if self.mode == "probe" else ["epochs", "learning_rate", "batch_size"]
        return {key: float(getattr(self, key)) for key in keys}
