"""Bring a stored record of an earlier format up to the present one. Its id and its numbers stay as they are."""

from typing import Any


def upgrade(record: dict[str, Any]) -> dict[str, Any]:
    """What is broken is passed on as it is, for validation to name."""
    if record.get("format") == 1:
        definition = record.get("definition")
        if isinstance(definition, dict) and "auxiliary" in definition:
            auxiliary = definition.pop("auxiliary")
            definition["auxiliaries"] = [] if auxiliary is None else [auxiliary]
        record["format"] = 2
    if record.get("format") == 2:
        if record.get("kind") == "translation":
            record["paired"] = False
        record["format"] = 3
    return record
