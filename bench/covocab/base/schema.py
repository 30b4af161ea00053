"""The base of every validated model, and readable validation errors."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, model_validator

from covocab.base.errors import InputError, unknown
from covocab.base.files import read_text

Name = Annotated[str, StringConstraints(pattern=r"^\w[\w+-]{0,39}$")]
Parameters = dict[Name, bool | int | float]
Count = Annotated[int, Field(ge=1, le=10**7)]
Positive = Annotated[float, Field(gt=0)]
HubName = Annotated[str, StringConstraints(pattern=r"^[\w.-]+(/[\w.-]+)?$")]
Commit = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{40}$")]


class Model(BaseModel):
    """Immutable, with no unknown field and no NaN or infinity."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Typed(Model):
    """A model that people type: it has shorthands, and suggests the key that a misspelt one meant."""

    @classmethod
    def expand(cls, value: Any) -> Any:
        """Rewrite a shorthand as a table of fields."""
        return value

    @model_validator(mode="before")
    @classmethod
    def _expand_and_check(cls, value: Any) -> Any:
        value = cls.expand(value)
        if isinstance(value, dict):
            for key in value:
                if key not in cls.model_fields:
                    raise ValueError(unknown("key", key, cls.model_fields))
        return value


M = TypeVar("M", bound=Model)


def explain(error: ValidationError) -> str:
    """The first few faults, each with its key. Values are left out: they may be private."""
    faults = []
    for fault in error.errors()[:3]:
        key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in fault["loc"])
        message = "is required" if fault["type"] == "missing" else fault["msg"].removeprefix("Value error, ")
        faults.append(f"{key}: {message}" if key else message)
    return "; ".join(faults)


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        hint = " Write a Windows path with / or in single quotes." * bool(
            re.search(r"hex value|Unescaped '\\'", str(error))
        )
        raise InputError(f"{path} is not valid TOML: {error}.{hint}") from None


def load_toml(model: type[M], path: Path) -> M:
    return validated(model, read_toml(path), path)


def validated(model: type[M], table: dict[str, Any], path: Path) -> M:
    """A table that comes from the file at `path`. Validators find the file's folder in their context."""
    try:
        return model.model_validate(table, context={"folder": path.absolute().parent})
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error)}") from None
