"""What can be said of a tokenizer from the way in which it cuts a text."""

import math
from collections.abc import Sequence

import numpy as np

from covocab.vocabulary.segmentation import Segmented

ORDER = 2.5
"""Of the Rényi entropy, as Zouhar et al. (2023) found best for translation."""


def of_text(cut: Segmented, lines: Sequence[str]) -> dict[str, float]:
    tokens = max(1, len(cut.sentences.ids))
    return {
        "compression": sum(map(len, lines)) / tokens,
        "fertility": tokens / sum(len(line.split()) for line in lines),
        "renyi_efficiency": renyi_efficiency(list(cut.counts.values())),
    }


def renyi_efficiency(counts: Sequence[int]) -> float:
    """The entropy of the tokens that occur, as a share of what it would be if all were equally common."""
    if len(counts) < 2:
        return 0.0
    shares = np.array(counts) / sum(counts)
    return math.log((shares**ORDER).sum()) / (1 - ORDER) / math.log(len(counts))
