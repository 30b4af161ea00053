"""Refuse a task that cannot be learnt or tested, before any training."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from difflib import get_close_matches
from itertools import product

from covocab.base.errors import InputError
from covocab.transfer.cases import Grid
from covocab.transfer.splits import Split
from covocab.transfer.suite import Task

Splits = Mapping[str, Split]
"""By language."""

_SPACING = re.compile(r"(?<=[^\W\d])([\s_-]+(?=\w)|\.$)")
_MISSPELT_SHARE = 0.02
"""A label that no source has is only suspected of a misspelling if it has this share of a test set."""


def check_data(grid: Grid) -> None:
    task = grid.task
    try:
        train, test = (_needed(grid, task.chosen(split), split) for split in ("train", "test"))
        valid = _needed(grid, list(train), "valid") if grid.suite.mode == "finetune" else {}
        _check_learnable(task, train, test)
        if task.parallel:
            _check_one_split(train, test)
        _check_held_out(train, "training", test, "test")
        _check_held_out(train, "training", valid, "validation")
        _check_held_out(valid, "validation", test, "test")
        _check_spellings(task, {"training": train, "validation": valid, "test": test})
        _check_labels_known(task, train, test)
    except _Unfit as error:
        raise InputError(f"task {grid.task_name}: {error}") from None


class _Unfit(Exception):
    """A fault of the task as a whole. One of a single file names that file instead."""


def _needed(grid: Grid, languages: list[str], split: str) -> Splits:
    for language in languages:
        if split not in grid.data(language):
            raise _Unfit(f"{language} has no `{split}` sentences.")
    return {language: grid.data(language)[split] for language in languages}


def _classes(task: Task, split: Split) -> Counter[str]:
    """How often each class is to be found. For entities, those are the types."""
    if task.type == "entities":
        return Counter(label[2:] for label in split.labels if label.startswith("B-"))
    return Counter(split.labels)


def _check_learnable(task: Task, train: Splits, test: Splits) -> None:
    for role, splits in {"training": train, "test": test}.items():
        for language, split in splits.items():
            units = {unit for sentence in split.sentences for unit in sentence.units}
            if len(units) == 1 and len(split.labels) > 1:
                raise _Unfit(f"all the {role} text of {language} is {units.pop()[:40]!r}. Is `text` the right column?")
            if not _classes(task, split):
                raise _Unfit(f"the {role} set of {language} has no entity: every tag is O.")
            if role == "training" and len(set(split.labels)) == 1:
                raise _Unfit(
                    f"the training set of {language} has one label, {split.labels[0]!r}, so nothing is learnt."
                )


def _check_one_split(train: Splits, test: Splits) -> None:
    owners = {sentence.id: language for language, split in train.items() for sentence in split.sentences}
    for language, split in test.items():
        for sentence in split.sentences:
            if sentence.id in owners:
                raise _Unfit(
                    f"the sentence {sentence.id!r} is in the training set of {owners[sentence.id]} "
                    f"and the test set of {language}. Parallel text needs one split."
                )


def _check_held_out(seen: Splits, seen_role: str, held_out: Splits, role: str) -> None:
    """Real data sets repeat some short sentences across their splits, so only a majority is refused."""
    texts = {language: Counter(tuple(one.units) for one in split.sentences) for language, split in held_out.items()}
    for source, split in seen.items():
        known = {tuple(sentence.units) for sentence in split.sentences}
        for language, own in texts.items():
            if 2 * (repeated := sum(own[text] for text in known.intersection(own))) > own.total():
                raise _Unfit(
                    f"{repeated:,} of the {own.total():,} {role} sentences of {language} are in the {seen_role} set "
                    f"of {source}. Give each split its own sentences, or give one file, which is then split for you."
                )


def _check_spellings(task: Task, roles: Mapping[str, Splits]) -> None:
    """Labels that differ only in case or spacing are a slip, except in tag sets, where one file may use both."""
    sets = {
        f"the {role} set of {language}": _classes(task, split).keys()
        for role, splits in roles.items()
        for language, split in splits.items()
    }
    first: dict[str, tuple[str, str]] = {}
    for where, labels in sets.items():
        for label in labels:
            folded = _SPACING.sub("", unicodedata.normalize("NFKC", label).casefold())
            other, elsewhere = first.setdefault(folded, (label, where))
            if other != label and not (task.type == "tagging" and any({label, other} <= own for own in sets.values())):
                raise _Unfit(f"{where} has the label {label!r}, and {elsewhere} has {other!r}. Spell them alike.")


def _check_labels_known(task: Task, train: Splits, test: Splits) -> None:
    """A source may lack some labels, as a treebank lacks some tags. It may not lack most, or spell one otherwise."""
    taught = {language: _classes(task, split).keys() for language, split in train.items()}
    asked = {language: _classes(task, split) for language, split in test.items()}
    for (source, known), (target, wanted) in product(taught.items(), asked.items()):
        missing = Counter({label: count for label, count in wanted.items() if label not in known})
        for label, count in missing.items():
            common = count >= _MISSPELT_SHARE * wanted.total()
            if common and (near := get_close_matches(label, known - wanted.keys(), 1, 0.82)):
                raise _Unfit(
                    f"the test set of {target} has the label {label!r}, "
                    f"where the training set of {source} has {near[0]!r}. Spell them alike."
                )
        if 2 * missing.total() > wanted.total():
            raise _Unfit(
                f"most test labels of {target}, such as {missing.most_common(1)[0][0]!r}, are not in the training "
                f"set of {source}, which has {', '.join(map(repr, sorted(known)[:5]))}. Use one set of labels."
            )
