"""Keep apart the records that were made from different versions of a task's data or of a predictor's code."""

from collections.abc import Sequence

from covocab.records.transfer import TransferRecord
from covocab_leaderboard.grouping import group, replication_order

Versions = dict[tuple[str, str], str]
"""The hash of each language's data and of each of the user's predictors."""


def by_version(records: Sequence[TransferRecord], name: str) -> list[tuple[str, list[TransferRecord]]]:
    """Sets of records with one version of everything, each labelled with its versions where there are several.

    A record that a change did not touch is in the sets from both before and after it.
    """
    stated = group((item for record in records for item in _versions(record).items()), lambda item: item[0])
    changed = {key for key, items in stated.items() if len(set(items)) > 1}
    if not changed:
        return [(name, list(records))]
    ordered = sorted(records, key=lambda record: (replication_order(record), record.id))
    needs = [(record, {key: found for key, found in _versions(record).items() if key in changed}) for record in ordered]
    # A record that names several changed things shows which of their versions went together, so it comes first.
    needs.sort(key=lambda pair: -len(pair[1]))
    sets, unplaced = [], needs
    while unplaced:
        chosen: Versions = {}
        for _, versions in (*unplaced, *needs):
            if all(chosen.get(key, found) == found for key, found in versions.items()):
                chosen |= versions
        label = ", ".join(f"{what}={found[:6]}" for (_, what), found in sorted(chosen.items()))
        sets.append((f"{name} ({label})", [record for record, own in needs if own.items() <= chosen.items()]))
        unplaced = [(record, own) for record, own in unplaced if not own.items() <= chosen.items()]
    return sets


def _versions(record: TransferRecord) -> Versions:
    definition = record.definition
    data = {("data", side.language): side.content for side in (definition.source, definition.target)}
    return data | {("predictor", name): code for name, code in definition.predictors.items()}
