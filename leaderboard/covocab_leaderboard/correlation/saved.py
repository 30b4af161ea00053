"""Correlations that `covocab correlate --save` leaves in a results folder, for the site."""

import math
import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import ValidationError, model_validator

from covocab.base.errors import InputError
from covocab.base.schema import Model, explain
from covocab.base.storage import write_atomically
from covocab_leaderboard.correlation.measurements import Measurements
from covocab_leaderboard.correlation.tables import Correlation
from covocab_leaderboard.render.table import defined

_FOLDER = "correlations"


class _Set(Model):
    name: str
    columns: dict[str, list[float | None]]
    sources: list[str] | None
    targets: list[str] | None
    notes: list[str]


class _Saved(Model):
    """The input and the question. The site computes the answer anew."""

    format: Literal[1]
    score: str
    predictors: list[str]
    controls: list[str]
    lower: list[str]
    sets: list[_Set]

    @model_validator(mode="after")
    def _whole(self) -> Self:
        for one in self.sets:
            if not {self.score, *self.predictors, *self.controls} <= one.columns.keys():
                raise ValueError("a column is missing")
            sides = [] if one.sources is one.targets is None else [one.sources or [], one.targets or []]
            if len({*map(len, one.columns.values()), *map(len, sides)}) > 1:
                raise ValueError("a column is cut short")
        return self


def save(results: Path, name: str, found: Sequence[Correlation]) -> Path:
    """No analysis is ever replaced: if another has this name, the new one gets a number after it."""
    sets = [
        vars(one.data)
        | {"columns": {key: list(map(defined, column.tolist())) for key, column in one.data.columns.items()}}
        for one in found
    ]
    first = found[0]
    question = {
        "score": first.score,
        "predictors": first.predictors,
        "controls": first.controls,
        "lower": sorted(first.lower),
    }
    content = _Saved.model_validate({"format": 1, "sets": sets} | question).model_dump_json().encode()
    stem = re.sub(r"[^\w.+-]+", "_", name)[:60].lstrip(".")
    paths = (results / _FOLDER / (f"{stem}-{number}.json" if number > 1 else f"{stem}.json") for number in count(1))
    path = next(path for path in paths if not path.exists() or path.read_bytes() == content)
    write_atomically(path, content)
    return path


def load_saved(results: Path) -> dict[str, list[Correlation]]:
    found: dict[str, list[Correlation]] = {}
    for path in sorted((results / _FOLDER).glob("*.json")):
        try:
            saved = _Saved.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise InputError(f"{path}: not a saved correlation: {explain(error)}") from None
        for one in saved.sets:
            columns = {
                key: np.array([math.nan if v is None else v for v in column]) for key, column in one.columns.items()
            }
            data = Measurements(one.name, columns, one.sources, one.targets, one.notes)
            found.setdefault(path.stem, []).append(
                Correlation(data, saved.score, saved.predictors, saved.controls, saved.lower)
            )
    return found
