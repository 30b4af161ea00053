"""Batches as tensors. Linear layers see packed tokens; only attention sees a padded grid."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from covocab.ragged import Ragged


class Grid(NamedTuple):
    """Where packed tokens lie in a (rows, length) grid.

    segments: (rows, length); tokens attend only within their segment, and -1 is padding.
    cells: (tokens,), each token's place in the flattened grid. None where the tokens fill it in order.
    """

    segments: Tensor
    cells: Tensor | None


class Side(NamedTuple):
    """ids, positions: (tokens,). A position is a token's place in its sentence."""

    ids: Tensor
    positions: Tensor
    grid: Grid


class Batch(NamedTuple):
    """weights: (target tokens,), 1 for a real token and 0 for padding."""

    source: Side
    target: Side
    weights: Tensor


def send(array: NDArray[np.generic], device: torch.device) -> Tensor:
    """Copy to the device without waiting for it."""
    tensor = torch.from_numpy(array)
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


def side(sentences: Ragged, device: torch.device) -> Side:
    """One sentence a row, with no padding among the packed tokens."""
    lengths = sentences.lengths
    filled = np.arange(lengths.max()) < lengths[:, None]
    cells = None if filled.all() else send(np.flatnonzero(filled), device)
    grid = Grid(send(filled.astype(np.int32) - 1, device), cells)
    return Side(send(sentences.ids.astype(np.int64), device), send(sentences.positions, device), grid)


def batch(source: Ragged, target: Ragged, device: torch.device) -> Batch:
    return Batch(side(source, device), side(target, device), torch.ones(len(target.ids), device=device))
