"""Parity-aware BPE (Foroutan et al. 2025): each merge is the best one for the language that is compressed worst.

The paper compares languages on parallel text. Here a line stands for the same amount of content in each.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from _merges import Merges

AUTHOR = "covocab, after Foroutan et al."
LINK = "https://arxiv.org/abs/2508.04796"


def train(corpora: Mapping[str, Sequence[str]], size: int) -> Merges:
    lines = np.array([len(text) for text in corpora.values()])
    return Merges(corpora, size * len(corpora), lambda counts, tokens: counts[(tokens / lines).argmax()])
