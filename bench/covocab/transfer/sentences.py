"""A labelled sentence, and what every reader checks of one."""

import re
from typing import NamedTuple

from covocab.base.errors import InputError
from covocab.records.transfer import TaskType

MAX_SENTENCES = 200_000

ENTITY_TAG = re.compile(r"O|[BIESLUM]-\S+")
"""In any of the usual schemes: IOB1, IOB2, BIOES, BILOU or BMES."""


class Sentence(NamedTuple):
    """units: what gets a label each: the words, or the whole text as one."""

    id: str | None
    units: list[str]
    labels: list[str]


def checked(sentence: Sentence, kind: TaskType, place: str) -> Sentence:
    """The sentence, with any entity tags in IOB2. place: where it stands, for messages."""
    units, labels = sentence.units, sentence.labels
    if len(units) != len(labels):
        raise InputError(f"{place}: {len(units)} words but {len(labels)} labels.")
    if not (units and all(units) and all(labels)) or sentence.id == "":
        raise InputError(f"{place}: the sentence lacks its text, a label or its id.")
    if set(units) == {"_"} and len(set(labels)) > 1:
        raise InputError(
            f"{place}: every word is `_`. Some treebanks come without their text; their README says how to add it."
        )
    if kind == "tagging" and "_" in labels:
        raise InputError(
            f"{place}: `_` is no tag. Exports of Universal Dependencies give it to multiword tokens: "
            "use the .conllu files, or drop those tokens. If it is a tag of yours, rename it."
        )
    return sentence._replace(labels=_as_iob2(labels, place)) if kind == "entities" else sentence


def _as_iob2(tags: list[str], place: str) -> list[str]:
    """As in conlleval, a tag that continues no entity starts one."""
    result, unfinished = [], None
    for tag in tags:
        if tag.isdigit():
            raise InputError(
                f"{place}: the tags are numbers, whose names to_csv() and to_json() lose. Write them as O, B-TYPE "
                "and I-TYPE, or save the data set with save_to_disk() and give its folder as `dataset`."
            )
        if not ENTITY_TAG.fullmatch(tag):
            raise InputError(f"{place}: the tag {tag[:40]!r} is not IOB2: O, B-TYPE or I-TYPE.")
        mark, kind = tag[0], tag[2:]
        result.append("O" if mark == "O" else f"I-{kind}" if mark in "IMEL" and kind == unfinished else f"B-{kind}")
        unfinished = kind if mark in "BIM" else None
    return result
