"""Counts for accuracy and for exact-span F1."""

from collections.abc import Sequence

import numpy as np

from covocab.records.metrics import in_blocks
from covocab.records.transfer import TaskType
from covocab.transfer.sentences import Sentence


def spans(tags: Sequence[str]) -> set[tuple[int, int, str]]:
    """Each entity's start, end and type. As in conlleval, an I- that continues nothing starts an entity."""
    found, start, kind = set(), 0, ""
    for place, tag in enumerate([*tags, "O"]):
        if tag != f"I-{kind}":
            found |= {(start, place, kind)} if kind else set()
            start, kind = place, tag[2:]
    return found


def count_blocks(kind: TaskType, sentences: Sequence[Sentence], answers: Sequence[str]) -> list[tuple[int, int, int]]:
    """answers: one for each unit. Returns the right answers, those given and the gold ones, for each block."""
    if len(answers) != sum(len(sentence.labels) for sentence in sentences):
        raise ValueError("every unit needs exactly one answer")
    counts, start = [], 0
    for sentence in sentences:
        own = answers[start : (start := start + len(sentence.labels))]
        given, gold = (spans(tags) if kind == "entities" else set(enumerate(tags)) for tags in (own, sentence.labels))
        counts.append((len(given & gold), len(given), len(gold)))
    return [(int(right), int(given), int(gold)) for right, given, gold in in_blocks(np.array(counts))]
