"""Attention and dropout, each in the form that is fastest on the device. Tests hold the forms equal."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from covocab.translation.layout import Grid

_MASKED = -3e4  # finite, and exact enough in float32 that fused kernels give a row of padding numbers and not NaN


def hand_tuned(x: Tensor) -> bool:
    """Whether to use the forms written for eager float32 on a CPU. Elsewhere PyTorch's fused kernels win."""
    return x.device.type == "cpu" and not torch.compiler.is_compiling() and not torch.is_autocast_enabled("cpu")


def additive(visible: Tensor) -> Tensor:
    """Turn a mask that is true where a query may look into a term to add to the attention scores."""
    return torch.where(visible, 0.0, _MASKED)


def attention_mask(queries: Grid, keys: Grid, causal: bool = False) -> Tensor:
    """(rows, query length, key length), to add to the attention scores."""
    visible = queries.segments[:, :, None] == keys.segments[:, None, :]
    return additive(visible.tril() if causal else visible)


def to_grid(x: Tensor, grid: Grid, heads: int, parts: int = 1) -> Tensor:
    """x: (tokens, parts * width). Returns (parts, heads, rows, length, width / heads), zero in the padding."""
    rows, length = grid.segments.shape
    x = x.view(len(x), parts * heads, -1).transpose(0, 1)
    x = x.new_zeros(parts * heads, rows * length, x.shape[-1]).index_copy_(1, grid.cells, x)
    return x.reshape(parts, heads, rows, length, -1)


def from_grid(x: Tensor, grid: Grid) -> Tensor:
    """x: (heads, rows, length, width / heads). Returns (tokens, width)."""
    return x.permute(1, 2, 0, 3).flatten(2).flatten(0, 1).index_select(0, grid.cells)


class _Attention(torch.autograd.Function):
    """Plain products, kept from oneDNN: these matrices are tiny and their shapes many."""

    @staticmethod
    def forward(ctx: Any, query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
        with _without_onednn():
            weights = torch.add(mask, query @ key.mT, alpha=query.shape[-1] ** -0.5).softmax(-1)
            ctx.save_for_backward(query, key, value, weights)
            return weights @ value

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        query, key, value, weights = ctx.saved_tensors
        gradient = gradient.contiguous()
        with _without_onednn():
            scores = torch._softmax_backward_data(gradient @ value.mT, weights, -1, weights.dtype)
            scores *= query.shape[-1] ** -0.5
            return scores @ key, scores.mT @ query, weights.mT @ gradient, None


def _without_onednn() -> AbstractContextManager[None]:
    return torch.backends.mkldnn.flags(enabled=False, deterministic=None, allow_tf32=None, fp32_precision=None)


def attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
    """query, key, value: (heads, rows, length, size). mask: (rows, query length, key length). Returns as query."""
    if hand_tuned(query):
        mixed: Tensor = _Attention.apply(query, key, value, mask)
        return mixed
    query, key, value = (x.transpose(0, 1) for x in (query, key, value))
    return functional.scaled_dot_product_attention(query, key, value, mask[:, None].to(query.dtype)).transpose(0, 1)


class _Relu(torch.autograd.Function):
    """In place both ways, which spares the widest tensor of a layer two trips to memory."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        ctx.mark_dirty(x)
        ctx.save_for_backward(x.relu_())
        return x

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        torch.ops.aten.threshold_backward.grad_input(gradient, *ctx.saved_tensors, 0, grad_input=gradient)
        return gradient


def relu(x: Tensor) -> Tensor:
    """Overwrites x. The result must feed one linear layer and nothing else."""
    return _Relu.apply(x) if hand_tuned(x) else x.relu_()


@cache
def _mask_pool(size: int, rate: float) -> Tensor:
    return (torch.rand(size, generator=torch.Generator().manual_seed(0)) >= rate) / (1 - rate)


def add_dropout(residual: Tensor | None, x: Tensor, rate: float) -> Tensor:
    """residual + dropout(x). A CPU draws random bits slowly, so there the mask is a random slice of a pool."""
    if rate and hand_tuned(x):
        pool = _mask_pool(max(2**19, 2 << x.numel().bit_length()), rate)
        start = int(torch.randint(len(pool) - x.numel(), ()))
        mask = pool[start : start + x.numel()].view_as(x)
        return x * mask if residual is None else torch.addcmul(residual, x, mask)
    x = functional.dropout(x, rate) if rate else x
    return x if residual is None else residual + x
