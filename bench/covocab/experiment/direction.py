"""Refuse an auxiliary whose source side is the suite's own source language: its overlap would mean nothing."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import regex

from covocab.base.errors import InputError
from covocab.base.languages import canonical
from covocab.corpora.selection import Selection, Text
from covocab.corpora.spec import Corpus
from covocab.vocabulary.overlap import literal_predictors

_LINES, _LEAST_LINES = 2000, 100
_MARGIN = 0.35
"""The two target sides are one language, so no true auxiliary's source side is this much more alike than they are."""


def check_labels(code: str, corpus: Corpus, source: str, target: str) -> None:
    variety = canonical(code).startswith(f"{canonical(source)}_")  # the files of pt-BR may well end in .pt
    for first, second in _labels(corpus):
        if (canonical(first) == canonical(source) and not variety) or canonical(second) == canonical(code):
            raise ValueError(_refusal(code, target, f"its sides are labelled {first!r} and {second!r}"))


def _refusal(code: str, target: str, evidence: str) -> str:
    return (
        f"the auxiliary {code} must translate {code} into {target}, but {evidence}. "
        'An auxiliary is a further source language. For a further target language, set shared_side = "target".'
    )


def _labels(corpus: Corpus) -> Iterator[tuple[str, str]]:
    """The names of its columns, the codes that it is asked for in, and the endings of its files."""
    for part in corpus.walk():
        if not part.corpus and (labels := part.side_names or part.languages):
            yield labels[0], labels[1]


def check_text(code: str, own: Selection, auxiliary: Selection, source: str, target: str) -> None:
    """For files whose names tell nothing. Another domain makes both sides unlike, and passes."""
    if min(own.pairs, auxiliary.pairs) < _LEAST_LINES:
        return
    if _likeness(own.source, auxiliary.source) > _likeness(own.target, auxiliary.target) + _MARGIN:
        evidence = f"its source side reads like the suite's {source}, and its target side unlike the suite's {target}"
        raise InputError(f"{auxiliary.corpus.name}: {_refusal(code, target, evidence)}")


def _likeness(own: Text, other: Text) -> float:
    """The words that `other` shares with half of `own`, as a share of those that the other half does."""
    lines = list(islice(own, _LINES))
    samples = lines[::2], lines[1::2], list(islice(other, len(lines)))[::2]
    first, second, third = (Counter(regex.findall(r"\w+", " ".join(sample).casefold())) for sample in samples)
    within, across = (literal_predictors(first, words)["shared_mass"] for words in (second, third))
    return across / within if within > 0.2 else math.nan  # with no spaces, words tell nothing
