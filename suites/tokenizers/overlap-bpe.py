"""Overlap-aware BPE (Patil et al. 2022): a merge earns more where both languages have it.

A pair's merit is half its count in all the text, plus half the smaller of its counts in the source and in the auxiliary
that has it most. That is the paper's rule with its power at minus infinity and its weight at 0.5.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from _merges import Merges
from numpy.typing import NDArray

AUTHOR = "covocab, after Patil, Talukdar and Sarawagi"
LINK = "https://aclanthology.org/2022.acl-long.18"


def merit(counts: NDArray[np.int64], tokens: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.asarray(counts.sum(0) + np.minimum(counts[0], counts[1:].max(0, initial=0)))


def train(corpora: Mapping[str, Sequence[str]], size: int) -> Merges:
    return Merges(corpora, size * len(corpora), merit)
