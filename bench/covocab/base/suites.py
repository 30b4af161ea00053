"""What suites of every kind have in common: where they lie, their seeds, their limit and their cost."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from covocab.base.errors import InputError, unknown
from covocab.base.storage import bundled

MAX_CASES = 10_000


def distinct(items: tuple[Any, ...]) -> tuple[Any, ...]:
    if not items:
        raise ValueError("the list is empty")
    if len(set(map(repr, items))) < len(items):
        raise ValueError("an entry is listed twice")
    return items


Seed = Annotated[int, Field(ge=0, lt=2**32)]
Seeds = Annotated[tuple[Seed, ...], Field(max_length=MAX_CASES), AfterValidator(distinct)]


@dataclass(frozen=True)
class Forecast:
    """seconds: one worker's, for the cases that are left. deltas: the comparisons of joint and disjoint.

    seeds: the fewest that one of those has. What cannot be told yet is None.
    """

    seconds: float | None = None
    deltas: int = 0
    seeds: int = 0
    test_pairs: int | None = None
    translates: bool = False


def suite_folders() -> list[Path]:
    return [Path("suites"), bundled("suites")]


def find_suite(name: str) -> Path:
    """A path, or a name found in ./suites and then in the package."""
    for path in (Path(name), *(folder / f"{name}.toml" for folder in suite_folders()), Path(f"{name}.toml")):
        if path.is_file():
            return path
    if name.endswith(".toml") or "/" in name:
        raise InputError(f"{name} does not exist.")
    raise InputError(
        unknown("suite", name, {path.stem for folder in suite_folders() for path in folder.glob("*.toml")})
    )
