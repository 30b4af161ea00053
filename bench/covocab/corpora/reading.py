"""Sentence pairs from line-aligned files and from tables."""

from collections.abc import Iterator
from itertools import zip_longest

from covocab.corpora.download import fetch
from covocab.corpora.spec import Corpus, File
from covocab.errors import InputError
from covocab.tables import read_table
from covocab.textfiles import read_lines

Pair = tuple[str, str]


def read_pairs(corpus: Corpus) -> Iterator[Pair]:
    """Every pair of a corpus that has files of its own, blank ones included."""
    if corpus.table and corpus.columns:
        name = corpus.table.name + (f"/{corpus.table.member}" if corpus.table.member else "")
        first, second = corpus.columns
        for _, cells in read_table(_lines(corpus.table), name, corpus.columns, quoted=corpus.quoted):
            yield cells[first].replace("\n", " "), cells[second].replace("\n", " ")
    else:
        assert corpus.source and corpus.target
        yield from _aligned(corpus.source, corpus.target)


def _lines(file: File) -> Iterator[str]:
    return read_lines(fetch(file), file.name, file.member)


def _aligned(source: File, target: File) -> Iterator[Pair]:
    n_source = n_target = 0
    unmatched = shifted = False
    for left, right in zip_longest(_lines(source), _lines(target)):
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
