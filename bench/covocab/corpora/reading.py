"""Sentence pairs from line-aligned files, tables and data sets."""

from collections.abc import Iterator
from itertools import zip_longest

from covocab.base.errors import InputError
from covocab.base.files import MAX_LINE_BYTES
from covocab.base.tables import read_table
from covocab.corpora.datasets import dataset_pairs
from covocab.corpora.download import file_lines
from covocab.corpora.spec import Corpus

Pair = tuple[str, str]
_PUBLIC_LINE_BYTES = 10**8


def read_pairs(corpus: Corpus) -> Iterator[Pair]:
    """Every pair of a corpus that has files of its own, blank ones included."""
    if corpus.dataset or corpus.opus:
        yield from map(_within_limit, dataset_pairs(corpus) if corpus.dataset else _aligned(corpus, _PUBLIC_LINE_BYTES))
    elif corpus.table and corpus.columns:
        first, second = corpus.columns
        for _, cells in read_table(
            file_lines(corpus.table), corpus.table.full_name, corpus.columns, quoted=corpus.quoted
        ):
            yield cells[first].replace("\n", " "), cells[second].replace("\n", " ")
    else:
        yield from _aligned(corpus)


def _within_limit(pair: Pair) -> Pair:
    """Nobody can mend a public corpus, so a pair that is too long for a sentence counts as blank."""
    short = 4 * (len(pair[0]) + len(pair[1])) <= MAX_LINE_BYTES
    return pair if short or all(len(line.encode()) <= MAX_LINE_BYTES for line in pair) else ("", "")


def _aligned(corpus: Corpus, limit: int = MAX_LINE_BYTES) -> Iterator[Pair]:
    source, target = corpus.source, corpus.target
    assert source and target
    n_source = n_target = 0
    unmatched = shifted = False
    for left, right in zip_longest(file_lines(source, limit), file_lines(target, limit)):
        n_source += left is not None
        n_target += right is not None
        if left is None or right is None:
            unmatched = unmatched or bool((left or right or "").strip())
        else:
            left, right = left.strip(), right.strip()
            shifted = shifted or bool(left) != bool(right)
            yield left, right
    # Blank lines at the end of one file are harmless, unless an earlier blank line could have shifted the other.
    if unmatched or (shifted and n_source != n_target):
        raise InputError(
            f"{source.name} has {n_source:,} lines but {target.name} has {n_target:,}. "
            "The files must match line for line; look for a missing sentence or a stray blank line."
        )
