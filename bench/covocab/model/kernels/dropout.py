"""Dropout masks. A CPU draws random bits slowly, so each mask is a random slice of a pool."""

from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray

from covocab.model.layout import padded

Kept = NDArray[np.uint8]


@cache
def _pool(size: int, rate: float) -> Kept:
    return (torch.rand(size, generator=torch.Generator().manual_seed(0)) >= rate).byte().numpy()


def masks(count: int, tokens: int, width: int, rate: float) -> list[Kept]:
    """What each of `count` dropouts keeps: (tokens, width). A mask that keeps everything is empty.

    They are drawn for the most padding that the tokens could have, and so are the same whichever library does the
    products.
    """
    if not rate:
        return [np.empty((0, 0), np.uint8)] * count
    most = padded(tokens) * width
    pool = _pool(max(2**19, 2 << most.bit_length()), rate)
    starts = torch.randint(len(pool) - most, (count,)).tolist()
    return [pool[start : start + tokens * width].reshape(tokens, width) for start in starts]
