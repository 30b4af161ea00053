"""Which sentences go together. It depends on the target side alone, so compared cases see the same batches."""

from collections.abc import Iterator
from itertools import count, islice

import numpy as np

from covocab.base.ragged import Ints


def cut(order: Ints, lengths: Ints, tokens: int) -> list[Ints]:
    """Split `order` into runs of at most `tokens` tokens. A longer sentence stands alone."""
    ends = np.cumsum(lengths[order])
    runs, start = [], 0
    while start < len(order):
        before = ends[start - 1] if start else 0
        stop = max(start + 1, int(np.searchsorted(ends, before + tokens, side="right")))
        runs.append(order[start:stop])
        start = stop
    return runs


def by_length(lengths: Ints, tokens: int) -> list[Ints]:
    return cut(np.argsort(lengths, kind="stable"), lengths, tokens)


def training_batches(lengths: Ints, tokens: int, seed: int, done: int = 0, mixed: bool = False) -> Iterator[Ints]:
    """Batches without end, after the first `done`. mixed: a batch holds sentences of any length."""
    return islice(_mixed(lengths, tokens, seed), done, None) if mixed else _sorted(lengths, tokens, seed, done)


def _mixed(lengths: Ints, tokens: int, seed: int) -> Iterator[Ints]:
    """Tokens are packed, so mixing costs no padding. An epoch's last batch is filled from the next epoch."""
    rest = np.empty(0, np.int64)
    for epoch in count():
        shuffled = np.random.RandomState([seed, epoch]).permutation(len(lengths))
        *batches, rest = cut(np.concatenate([rest, shuffled]), lengths, tokens)
        yield from batches


def _sorted(lengths: Ints, tokens: int, seed: int, done: int) -> Iterator[Ints]:
    """Each epoch sorts by length, cuts, and shuffles the batches."""
    first, skip = divmod(done, len(by_length(lengths, tokens)))
    for epoch in count(first):
        rng = np.random.RandomState([seed, epoch])  # unlike Generator, its stream is fixed for good
        shuffled = rng.permutation(len(lengths))
        batches = by_length(lengths[shuffled], tokens)
        for index in islice(rng.permutation(len(batches)), skip if epoch == first else 0, None):
            yield shuffled[batches[index]]
