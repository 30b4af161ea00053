"""Sort records into those that may be compared, whatever their kind."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

from covocab.base.storage import digest
from covocab.records.common import Record

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
PUBLISHED, YOURS = "published", "yours"
"""Whose a record is."""


def group(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def setting_facts(record: Record) -> dict[str, object]:
    """All that compared records must have in common."""
    values = dict(vars(vars(record.definition)["setting"]))
    return dict(values.pop("recipe")) | values | {"precision": record.machine.precision}


def told_apart(
    records: Sequence[T], name: str, facts: Callable[[T], Mapping[str, object]]
) -> list[tuple[str, list[T]]]:
    """Split records of one name by their facts. Where that gives several groups, add what differs to the name."""
    groups = list(group(records, lambda record: str(facts(record))).values())
    if len(groups) == 1:
        return [(name, groups[0])]
    values = [facts(members[0]) for members in groups]
    differing = [key for key in values[0] if any(other[key] != values[0][key] for other in values)]

    def brief(value: object) -> str:
        return str(value) if len(str(value)) < 16 else digest(str(value))[:6]

    labels = (", ".join(f"{key}={brief(own[key])}" for key in differing) for own in values)
    return [(f"{name} ({label})", members) for label, members in zip(labels, groups, strict=True)]


def replication_order(record: Record) -> tuple[object, ...]:
    return record.date, record.machine.device, sorted(record.machine.versions.items())
