"""Which keys each query sees, in the form that is fastest on the device. Tests hold the forms equal."""

from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from covocab.model.device import hand_tuned
from covocab.model.kernels.attention import Lists, Sentences
from covocab.model.layout import Grid

_MASKED = -3e4  # finite, and exact enough in float32 that fused kernels give a row of padding numbers and not NaN


class Sight(Protocol):
    def attend(self, x: Tensor, memory: Tensor | None, heads: int) -> Tensor:
        """x: (tokens, width), the queries. memory: (keys, 2 * width), keys and values. Returns (tokens, width).

        With no memory, x is (tokens, 3 * width) and holds all three.
        """


def within_sentences(queries: Grid, keys: Grid, causal: bool = False) -> Sight:
    """Each token sees the keys of its own sentence; if causal, only those up to itself."""
    if not hand_tuned(queries.cells):
        visible = queries.segments[:, :, None] == keys.segments[:, None, :]
        return _OnGrid(queries, keys, _additive(visible.tril() if causal else visible))
    sentences, owners = queries.segments.numpy().take(queries.cells.numpy()), keys.segments.numpy()
    owners = owners[owners >= 0]
    starts, stops = owners.searchsorted(sentences), owners.searchsorted(sentences, "right")
    if causal:
        stops = np.minimum(stops, np.arange(1, len(stops) + 1))
    return Sentences(np.arange(len(owners)), starts, stops - starts)


def listed(rows: Tensor, starts: Tensor, counts: Tensor) -> Sight:
    """Query i sees rows[starts[i] : starts[i] + counts[i]] of the memory, and at least one."""
    if hand_tuned(rows):
        return Lists(rows.numpy(), starts.numpy(), counts.numpy())
    steps = torch.arange(int(counts.max()), device=rows.device)
    visible = steps < counts[:, None]
    return _Gathered(rows[starts[:, None] + steps * visible], _additive(visible)[:, None])


class _OnGrid(NamedTuple):
    """mask: (rows, query length, key length)."""

    queries: Grid
    keys: Grid
    mask: Tensor

    def attend(self, x: Tensor, memory: Tensor | None, heads: int) -> Tensor:
        if memory is None:
            query, key, value = _to_grid(x, self.queries, heads, 3).unbind()
        else:
            query = _to_grid(x, self.queries, heads, 1).squeeze(0)
            key, value = _to_grid(memory, self.keys, heads, 2).unbind()
        mixed = _fused(query.transpose(0, 1), key.transpose(0, 1), value.transpose(0, 1), self.mask)
        return mixed.index_select(0, self.queries.cells)


class _Gathered(NamedTuple):
    """rows: (queries, length). mask: (queries, 1, length)."""

    rows: Tensor
    mask: Tensor

    def attend(self, x: Tensor, memory: Tensor | None, heads: int) -> Tensor:
        assert memory is not None
        key, value = memory[self.rows].view(*self.rows.shape, 2, heads, -1).permute(2, 0, 3, 1, 4).unbind()
        return _fused(x.reshape(len(x), heads, 1, -1), key, value, self.mask)


def _additive(visible: Tensor) -> Tensor:
    """Turn a mask that is true where a query may look into a term to add to the attention scores."""
    return torch.where(visible, 0.0, _MASKED)


def _to_grid(x: Tensor, grid: Grid, heads: int, parts: int) -> Tensor:
    """x: (tokens, parts * width). Returns (parts, heads, rows, length, width / heads), zero in the padding."""
    rows, length = grid.segments.shape
    x = x.view(len(x), parts * heads, -1).transpose(0, 1)
    x = x.new_zeros(parts * heads, rows * length, x.shape[-1]).index_copy_(1, grid.cells, x)
    return x.reshape(parts, heads, rows, length, -1)


def _fused(query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
    """query, key, value: (rows, heads, length, size). Returns (rows * query length, width)."""
    mixed = functional.scaled_dot_product_attention(query, key, value, mask[:, None].to(query.dtype))
    return mixed.transpose(1, 2).flatten(2).flatten(0, 1)
