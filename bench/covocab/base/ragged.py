"""Sentences of token ids in two flat arrays, which processes share through the file system."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from covocab.base.storage import digest

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]


def repeated(items: Ints, count: int) -> Ints:
    """`count` of the items: all of them as often as they fit, and then a fixed sample."""
    times, rest = divmod(count, len(items))
    return np.concatenate([np.tile(items, times), np.sort(np.random.RandomState(0).permutation(items)[:rest])])


@dataclass(frozen=True)
class Ragged:
    """ids: (tokens,). offsets: (sentences + 1,); sentence i is ids[offsets[i]:offsets[i + 1]]."""

    ids: NDArray[np.int32]
    offsets: Ints

    @classmethod
    def from_lengths(cls, ids: NDArray[np.int32], lengths: Ints) -> Self:
        return cls(ids, np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]))

    @classmethod
    def of(cls, sentences: Sequence[Sequence[int]]) -> Self:
        ids = np.fromiter(chain.from_iterable(sentences), np.int32)
        return cls.from_lengths(ids, np.fromiter(map(len, sentences), np.int64))

    @classmethod
    def join(cls, parts: Iterable["Ragged"]) -> Self:
        parts = list(parts)
        return cls.from_lengths(np.concatenate([p.ids for p in parts]), np.concatenate([p.lengths for p in parts]))

    @classmethod
    def load(cls, stem: Path) -> Self:
        return cls(*(np.asarray(np.load(f"{stem}.{part}.npy", mmap_mode="r")) for part in ("ids", "offsets")))

    def save(self, stem: Path) -> None:
        np.save(f"{stem}.ids.npy", self.ids)
        np.save(f"{stem}.offsets.npy", self.offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def tolist(self) -> list[list[int]]:
        ids, offsets = self.ids.tolist(), self.offsets.tolist()
        return [ids[offsets[index] : offsets[index + 1]] for index in range(len(self))]

    @property
    def fingerprint(self) -> str:
        return digest([hashlib.sha256(array.data).hexdigest() for array in (self.ids, self.offsets)])

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def owners(self) -> Ints:
        """(tokens,): the sentence that each token is in."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @property
    def positions(self) -> Ints:
        """(tokens,): each token's place in its sentence."""
        return np.arange(len(self.ids)) - np.repeat(self.offsets[:-1], self.lengths)

    def take(self, sentences: Ints) -> Self:
        starts = self.offsets[sentences]
        lengths = self.offsets[sentences + 1] - starts
        places = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
        places += np.arange(len(places))
        return self.from_lengths(self.ids[places], lengths)

    def mapped(self, table: NDArray[np.int32]) -> Self:
        """Replace each id by its entry in `table`."""
        return type(self)(table[self.ids], self.offsets)

    def ended(self, mark: int) -> Self:
        """Append `mark` to every sentence."""
        return self.from_lengths(np.insert(self.ids, self.offsets[1:], mark), self.lengths + 1)
