"""Which keys each query sees, in the form that is fastest on the device. Tests hold the forms equal."""

from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from covocab.model.device import hand_tuned
from covocab.model.kernels.attention import ListedAttention
from covocab.model.layout import Placement

_MASKED = -3e4  # finite, and exact enough in float32 that fused kernels give a row of padding numbers and not NaN


class Sight(Protocol):
    def attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """Scaled dot-product attention. Each tensor is (tokens, heads, size); the result has the queries' tokens."""


def within_sentences(queries: Placement, keys: Placement, causal: bool = False) -> Sight:
    """Each token sees the keys of its own sentence; if causal, only those up to itself."""
    if not hand_tuned(queries.cells):
        visible = queries.segments[:, :, None] == keys.segments[:, None, :]
        return _Padded(queries, keys, _additive(visible.tril() if causal else visible))
    sentences, owners = queries.segments.numpy().take(queries.cells.numpy()), keys.segments.numpy()
    owners = owners[owners >= 0]
    starts, stops = owners.searchsorted(sentences), owners.searchsorted(sentences, "right")
    if causal:
        stops = np.minimum(stops, np.arange(1, len(stops) + 1))
    return Listed(torch.arange(len(owners)), torch.from_numpy(starts), torch.from_numpy(stops - starts), sentences=True)


class Listed(NamedTuple):
    """Query i sees the keys rows[starts[i] : starts[i] + counts[i]]. One that sees none is padding.

    sentences: the lists are those of `within_sentences`, for which the compiled loop has a backward pass.
    """

    rows: Tensor
    starts: Tensor
    counts: Tensor
    sentences: bool = False

    def attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        if self._suits_loop(query, key, value):
            mixed: Tensor = ListedAttention.apply(
                query.contiguous(), key.contiguous(), value.contiguous(), self.rows, self.starts, self.counts
            )
            return mixed
        steps = torch.arange(int(self.counts.max()), device=query.device)
        visible = steps < self.counts[:, None]
        seen = self.rows[(self.starts[:, None] + steps) * visible]
        key, value = key[seen].transpose(1, 2), value[seen].transpose(1, 2)
        return _fused(query[:, :, None], key, value, _additive(visible)[:, None])

    def _suits_loop(self, query: Tensor, key: Tensor, value: Tensor) -> bool:
        """The loop checks no type and no index."""
        return (
            hand_tuned(query)
            and (self.sentences or not torch.is_grad_enabled())
            and query.dtype == key.dtype == value.dtype == torch.float32
            and query.shape == (len(self.counts), *key.shape[1:])
            and key.shape == value.shape
            and int(self.rows.max()) < len(key)
        )


class _Padded(NamedTuple):
    """For fused kernels. FlexAttention would need no padding, but took minutes to compile for these masks.

    mask: (rows, query length, key length).
    """

    queries: Placement
    keys: Placement
    mask: Tensor

    def attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        mixed = _fused(_pad(query, self.queries), _pad(key, self.keys), _pad(value, self.keys), self.mask)
        return mixed.index_select(0, self.queries.cells)


def _additive(visible: Tensor) -> Tensor:
    """Turn a mask that is true where a query may look into a term to add to the attention scores."""
    return torch.where(visible, 0.0, _MASKED)


def _pad(x: Tensor, placement: Placement) -> Tensor:
    """x: (tokens, heads, size). Returns (rows, heads, length, size), zero in the padding."""
    (rows, length), (_, heads, size) = placement.segments.shape, x.shape
    x = x.new_zeros(heads, rows * length, size).index_copy_(1, placement.cells, x.transpose(0, 1))
    return x.view(heads, rows, length, size).transpose(0, 1)


def _fused(query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
    """query, key, value: (rows, heads, length, size). Returns (rows * query length, heads, size)."""
    mixed = functional.scaled_dot_product_attention(query, key, value, mask[:, None].to(query.dtype))
    return mixed.transpose(1, 2).flatten(0, 1)
