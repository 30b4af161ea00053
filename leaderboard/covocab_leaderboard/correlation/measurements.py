"""Scores and predictors, as columns of numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from covocab.base.ragged import Floats


@dataclass(frozen=True)
class Measurements:
    """One model's rows on one task. NaN is a missing value. sources, targets: each row's languages, if it has any."""

    name: str
    columns: Mapping[str, Floats]
    sources: Sequence[str] | None = None
    targets: Sequence[str] | None = None
    notes: Sequence[str] = field(default_factory=list)
