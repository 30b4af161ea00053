"""A sweep: the suite again for each value of some keys. It changes the file's tables before they are validated."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from covocab.base.suites import MAX_CASES
from covocab.experiment.sources import ANY, Table
from covocab.records.experiment import MAX_SWEPT, Swept

_OF_A_VARIANT = ("share", "model", "updates", "vocabulary_size")
"""These are swept as a variant would change them. So the target's tokenizer keeps its size."""
_LISTED_ALREADY = ("source", "language", "seeds", "regimes", "tokenizers", "mixes")
_NO_SETTINGS = ("kind", "shared_side", "description", "variants", "sample", "sweep")


@dataclass(frozen=True)
class Point:
    """One value of each swept key.

    labels: the values as a record may show them. table: the suite with them. variant: those that change a variant.
    fullest: the suite with every swept `lines` at its largest, from whose text the tokenizers learn.
    """

    labels: dict[str, Swept]
    table: Table
    variant: Table
    fullest: Table


def points(table: Table) -> Iterator[Point]:
    """A suite with no sweep has one point, which changes nothing."""
    table = dict(table)
    swept = dict(_flattened(table.pop("sweep", {}), "sweep"))
    if len(swept) > MAX_SWEPT or math.prod(map(len, swept.values())) > MAX_CASES:
        raise ValueError(f"sweep: past the limit of {MAX_SWEPT} keys or {MAX_CASES:,} cases")
    for key, values in swept.items():
        _check(key, values)
    sizes = {key: values for key, values in swept.items() if key.endswith(".lines")}
    largest = {key: max(values) for key, values in sizes.items() if all(isinstance(size, int) for size in values)}
    for point in product(*swept.values()):
        chosen = dict(zip(swept, point, strict=True))
        of_variant = {key: value for key, value in chosen.items() if key.partition(".")[0] in _OF_A_VARIANT}
        of_suite = {key: value for key, value in chosen.items() if key not in of_variant}
        labels = {key: _label(value) for key, value in chosen.items()}
        yield Point(labels, _changed(table, of_suite), _changed({}, of_variant), _changed(table, of_suite | largest))


def _flattened(value: Any, key: str) -> Iterator[tuple[str, list[Any]]]:
    """TOML reads `train.lines` without quotes as a table in a table."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flattened(inner, f"{key}.{name}")
    elif isinstance(value, list) and value and key != "sweep":
        yield key.removeprefix("sweep."), value
    else:
        raise ValueError(f'{key}: a sweep gives each key a list of values, as in "train.lines" = [100, 500]')


def _check(key: str, values: list[Any]) -> None:
    if key in _LISTED_ALREADY:
        raise ValueError(f"sweep: `{key}` takes several values itself, so list them there")
    if key.partition(".")[0] in _NO_SETTINGS or key.endswith("password"):
        raise ValueError(f"sweep: `{key}` cannot be swept")
    if any(isinstance(item, dict) for value in values for item in (value if isinstance(value, list) else [value])):
        raise ValueError(f'sweep.{key}: a value cannot be a table. Sweep a key inside it, as in "train.lines"')
    if len({_label(value) for value in values}) < len(values):
        raise ValueError(f"sweep.{key}: a value is listed twice, or two files have one name")


def _label(value: Any) -> Swept:
    """Of a path or an address only the file's name, since records are published."""
    if isinstance(value, int | float):
        return value
    if isinstance(value, list):
        return "+".join(str(_label(item)) for item in value)[:40] or "none"
    return re.split(r"[/\\]", str(value).partition("?")[0].rstrip("/\\"))[-1].rpartition("@")[2][:40] or "none"


def _changed(table: Table, values: Table) -> Table:
    for key, value in values.items():
        table = _with(table, key.split("."), value, key)
    return table


def _with(entry: Any, path: list[str], value: Any, key: str) -> Any:
    """A copy of `entry`, with `value` at the end of `path`. A number counts a list's entries from 1."""
    if not path:
        return value
    step, *rest = path
    if step == "model" and isinstance(entry, dict):  # a preset's name is short for a table
        model = {"preset": model} if isinstance(model := entry.get(step, {}), str) else model
        return entry | {step: _with(model, rest or ["preset"], value, key)}
    if isinstance(entry, dict) and step == ANY and entry:
        return {name: _with(item, rest, value, key) for name, item in entry.items()}
    if isinstance(entry, dict) and (step in entry or not rest):
        return entry | {step: _with(entry.get(step), rest, value, key)}
    if isinstance(entry, list) and step in map(str, range(1, len(entry) + 1)):
        return [_with(item, rest, value, key) if str(place) == step else item for place, item in enumerate(entry, 1)]
    if isinstance(entry, list) and not rest:  # a list of corpora is short for a table with `parts`
        return {"parts": entry, step: value}
    raise ValueError(f"sweep.{key}: the suite has no `{step}` there to change")
