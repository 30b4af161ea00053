"""The shape of a model and the way it is trained. Presets differ in values only."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from covocab.base.errors import unknown
from covocab.base.schema import Count, Positive, Typed
from covocab.records.common import Precision

Share = Annotated[float, Field(ge=0, lt=1)]

_FIRST: dict[str, Any] = {
    "width": 128,
    "feed_forward": 512,
    "layers": 2,
    "heads": 4,
    "norm": "pre",
    "bias": False,
    "tied_output": True,
    "rotary": False,
    "zero_outputs": False,
    "embedding_scale": 1.0,
    "embedding_std": 0.02,
    "dropout": 0.1,
    "label_smoothing": 0.1,
    "optimizer": "muon",
    "learning_rate": 1e-2,
    "muon_rate": 2e-2,
    "momentum": 0.9,
    "weight_decay": 0.0,
    "schedule": "linear",
    "warmup": 30,
    "gradient": "mean",
    "averaging": 0.0,
    "batch_tokens": 1024,
    "batches": "by-length",
    "max_length": 250,
    "updates": 600,
    "validate_every": 50,
    "patience": 5,
    "select_by": "chrf",
    "beam": 4,
    "precision": "float32",
}

_SMALL = _FIRST | {
    "feed_forward": 256,
    "rotary": True,
    "zero_outputs": True,
    "embedding_scale": 0.35,
    "embedding_std": 0.06,
    "dropout": 0.0,
    "learning_rate": 2e-2,
    "muon_rate": 4e-2,
    "momentum": 0.8,
    "weight_decay": 0.3,
    "batches": "mixed",
    "updates": 300,
}

PRESETS: dict[str, dict[str, Any]] = {
    "tiny": _FIRST | {"width": 64, "feed_forward": 256, "heads": 2, "embedding_std": 0.03, "updates": 300},
    "small": _SMALL,
    "small-0.3": _FIRST,  # `small` of release 0.3, which the suites with records from then keep
    "base": {
        "width": 512,
        "feed_forward": 2048,
        "layers": 6,
        "heads": 8,
        "norm": "post",
        "bias": True,
        "tied_output": False,
        "rotary": False,
        "zero_outputs": False,
        "embedding_scale": 1.0,
        "embedding_std": 0.0078,  # Glorot's, for 32,000 rows
        "dropout": 0.1,
        "label_smoothing": 0.1,
        "optimizer": "adam",
        "learning_rate": 3e-4,
        "muon_rate": 1e-2,
        "momentum": 0.9,
        "weight_decay": 0.0,
        "schedule": "inverse-sqrt",
        "warmup": 16_000,
        "gradient": "sum",
        "averaging": 1e-4,
        "batch_tokens": 10_000,
        "batches": "by-length",
        "max_length": 250,
        "updates": 1_000_000,  # never reached: patience ends the run
        "validate_every": 5_000,
        "patience": 5,
        "select_by": "piece-chrf",
        "beam": 4,
        "precision": "float32",
    },
}


class Recipe(Typed):
    """Every value that a preset sets. docs/suites.md explains each."""

    width: Annotated[int, Field(ge=2, le=8192, multiple_of=2)]
    feed_forward: Annotated[int, Field(ge=1, le=65_536)]
    layers: Annotated[int, Field(ge=1, le=100)]
    heads: Count
    norm: Literal["pre", "post"]
    bias: bool
    tied_output: bool
    rotary: bool
    zero_outputs: bool
    embedding_scale: Positive
    embedding_std: Positive
    dropout: Share
    label_smoothing: Share
    optimizer: Literal["adam", "muon"]
    learning_rate: Positive
    muon_rate: Positive
    momentum: Share
    weight_decay: Share
    schedule: Literal["linear", "inverse-sqrt"]
    warmup: Count
    gradient: Literal["mean", "sum"]
    averaging: Share
    batch_tokens: Count
    batches: Literal["mixed", "by-length"]
    max_length: Annotated[int, Field(ge=2, le=4096)]
    updates: Count
    validate_every: Count
    patience: Count
    select_by: Literal["chrf", "piece-chrf", "bpc"]
    beam: Annotated[int, Field(ge=1, le=64)]
    precision: Precision

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"width {self.width} is not a multiple of {self.heads} heads")
        return self


def with_preset(overrides: dict[str, Any]) -> dict[str, Any]:
    """All the values for a table that overrides its `preset` (default: small)."""
    name = str(overrides.get("preset", "small"))
    if name not in PRESETS:
        raise ValueError(unknown("preset", name, PRESETS))
    return PRESETS[name] | {key: item for key, item in overrides.items() if key != "preset"}


def preset(name: str, **overrides: Any) -> Recipe:
    return Recipe.model_validate(with_preset({"preset": name, **overrides}))
