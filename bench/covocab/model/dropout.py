"""Dropout. A CPU draws random bits slowly, so there each mask is a random slice of a pool that is drawn once."""

from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from covocab.model.device import hand_tuned
from covocab.model.layout import padded


@cache
def _pool(size: int, rate: float) -> NDArray[np.float32]:
    return ((torch.rand(size, generator=torch.Generator().manual_seed(0)) >= rate) / (1 - rate)).float().numpy()


def dropout(x: Tensor, rate: float) -> Tensor:
    """x: (tokens, ...). Zeroes a share `rate` of its units, and scales the others so that the mean stays."""
    if not rate:
        return x
    if not hand_tuned(x):
        return functional.dropout(x, rate)
    # Some processors pad their batches. Leaving room for that padding gives every processor the same masks.
    most = padded(len(x)) * x.shape[1:].numel()
    pool = _pool(max(2**19, 2 << most.bit_length()), rate)
    start = int(torch.randint(len(pool) - most, ()))
    return x * torch.from_numpy(pool[start : start + x.numel()]).view_as(x).to(x.dtype)
