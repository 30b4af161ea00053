"""Batches as tensors. Linear layers see packed tokens; only attention may need them padded into a rectangle."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from covocab.base.ragged import Ints, Ragged
from covocab.model.device import compiles_kernels


class Placement(NamedTuple):
    """Where packed tokens lie in a padded (rows, length) rectangle.

    segments: (rows, length); tokens attend only within their segment, and -1 is padding.
    cells: (tokens,), each token's place in the flattened rectangle.
    """

    segments: Tensor
    cells: Tensor


class Side(NamedTuple):
    """ids, positions: (tokens,). A position is a token's place in its sentence."""

    ids: Tensor
    positions: Tensor
    placement: Placement


class Batch(NamedTuple):
    """weights: (target tokens,), 1 for a real token and 0 for padding."""

    source: Side
    target: Side
    weights: Tensor


def send(array: NDArray[np.generic], device: torch.device) -> Tensor:
    """Copy to the device without waiting for it."""
    tensor = torch.from_numpy(array)
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


def padded(count: int, least: int = 32, steps: int = 8) -> int:
    """Round up to one of `steps` sizes for each doubling: matrix libraries and compilers make a kernel for each."""
    step = max(least, (1 << count.bit_length()) // (2 * steps))
    return -(-count // step) * step


def side(sentences: Ragged, device: torch.device) -> Side:
    """One sentence a row, and no other row."""
    shape = len(sentences), int(sentences.lengths.max())
    return _side(sentences, np.arange(len(sentences) + 1), shape, padded(len(sentences.ids)), device)


def batch(source: Ragged, target: Ragged, device: torch.device) -> Batch:
    """One pair a row: the least work for attention on a CPU."""
    lengths = [int(text.lengths.max()) for text in (source, target)]
    return _batch([source, target], np.arange(len(source) + 1), lengths, device)


def packed_batch(source: Ragged, target: Ragged, device: torch.device, tokens: int) -> Batch:
    """As many pairs as fit in rows of 64 tokens, or of a multiple that holds the longest. At least `tokens` a side."""
    length = padded(int(max(source.lengths.max(), target.lengths.max())), 64)
    starts = [0]
    while starts[-1] < len(source):
        fitting = (np.searchsorted(s.offsets, s.offsets[starts[-1]] + length, "right") - 1 for s in (source, target))
        starts.append(int(min(fitting)))
    return _batch([source, target], np.array(starts), [length] * 2, device, tokens)


def _batch(texts: list[Ragged], starts: Ints, lengths: list[int], device: torch.device, least: int = 0) -> Batch:
    rounded, steps = least or compiles_kernels(device), 8 if least else 32  # a packed shape costs a whole graph
    sizes = [padded(max(len(text.ids), least), steps=steps) if rounded else len(text.ids) for text in texts]
    rows = max(len(starts) - 1, *(-(-size // length) for size, length in zip(sizes, lengths, strict=True)))
    rows = padded(rows, 4) if least else rows
    source, target = (_side(texts[i], starts, (rows, lengths[i]), sizes[i], device) for i in range(2))
    return Batch(source, target, (torch.arange(sizes[1], device=device) < len(texts[1].ids)).float())


def _side(text: Ragged, starts: Ints, shape: tuple[int, int], size: int, device: torch.device) -> Side:
    """starts: each row's first sentence, and then their number. Padding tokens, up to `size`, take spare cells."""
    filled = np.zeros(shape, bool)
    filled[: len(starts) - 1] = np.arange(shape[1]) < np.diff(text.offsets[starts])[:, None]
    segments = np.full(shape, -1, np.int32)
    segments[filled] = text.owners
    spare = np.flatnonzero(~filled)[: size - len(text.ids)]
    columns = (text.ids, 0 * spare), (text.positions, 0 * spare), (np.flatnonzero(filled), spare)
    ids, positions, cells = (send(np.concatenate(parts), device) for parts in columns)
    return Side(ids, positions, Placement(send(segments, device), cells))
