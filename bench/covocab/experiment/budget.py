"""How long to train where a suite does not say, and how a child goes on from its parent."""

import math
from collections.abc import Mapping
from typing import Any

from covocab.model.recipe import Recipe, with_preset

PASSES = 6
BYTES_A_TOKEN = 3.5
MOST_DOUBLINGS = 6
VALIDATIONS = 12
INHERITED = {"preset", "width", "feed_forward", "layers", "heads", "norm", "bias", "tied_output", "rotary"}
INHERITED |= {"embedding_scale", "max_length", "precision"}
"""The values of a parent that its child cannot change."""


def is_open(named: Mapping[str, Any]) -> bool:
    """Whether the text decides the budget. named: the values of the model that the suite gives.

    With an inverse-sqrt schedule the budget is only a limit, and patience ends the run.
    """
    return "updates" not in named and with_preset(dict(named))["schedule"] == "linear"


def for_text(named: Mapping[str, Any], target_bytes: int) -> Recipe:
    """The preset's budget, doubled until it is nearest to `PASSES` passes over the text.

    The steps are coarse so that correcting a corpus, or adding an auxiliary, seldom changes the other cases.
    """
    values = with_preset(dict(named))
    wanted = PASSES * target_bytes / BYTES_A_TOKEN / values["batch_tokens"]
    updates = values["updates"] * 2 ** min(MOST_DOUBLINGS, round(math.log2(max(1, wanted / values["updates"]))))
    if updates > values["updates"] and "validate_every" not in named:  # or patience would end it before the rate falls
        values["validate_every"] = max(values["validate_every"], updates // VALIDATIONS)
    return Recipe.model_validate(values | {"updates": updates})


def for_child(parent: Recipe, named: Mapping[str, Any]) -> Recipe:
    """A short run, with dropout and a gentler rate for the layers. New embeddings still need Adam's full rate."""
    for key in named.keys() & INHERITED:
        raise ValueError(f"a child has its parent's `{key}`")
    updates = named.get("updates", math.ceil(parent.updates / 10))
    usual = {"updates": updates, "schedule": "linear", "muon_rate": parent.muon_rate * 3 / 8}
    usual["dropout"] = max(parent.dropout, 0.1)
    if isinstance(updates, int):
        usual |= {"warmup": math.ceil(updates / 12), "validate_every": math.ceil(updates / 2)}
    return Recipe.model_validate(parent.model_dump() | usual | dict(named))
