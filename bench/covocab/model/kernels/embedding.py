"""Look tokens up, scale them and add their positions in one pass, each way."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from covocab.model.kernels.compiling import Loop


class Embed(torch.autograd.Function):
    """sinusoids[positions] + scale * table[ids], where a position below `first` has no token."""

    @staticmethod
    def forward(
        ctx: Any, table: Tensor, ids: Tensor, positions: Tensor, sinusoids: Tensor, scale: float, first: int
    ) -> Tensor:
        rows = ids.long().numpy()
        if not 0 <= rows.min() <= rows.max() < len(table):  # the loops check no index
            raise IndexError("a token has no embedding")
        ctx.shared, ctx.shape = (rows, positions.long().numpy(), np.float32(scale), first), table.shape
        x = table.new_empty(len(ids), table.shape[1])
        _forward(*ctx.shared, table, sinusoids, x)
        return x

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        d_table = gradient.new_zeros(ctx.shape)
        _backward(*ctx.shared, gradient.contiguous(), d_table)
        return d_table, *[None] * 5


@Loop
def _forward(ids: Any, positions: Any, scale: Any, first: Any, table: Any, sinusoids: Any, x: Any) -> None:
    for i in range(len(x)):
        row, wave, factor = table[ids[i]], sinusoids[positions[i]], scale * np.float32(positions[i] >= first)
        for j in range(len(row)):
            x[i, j] = wave[j] + factor * row[j]


@Loop
def _backward(ids: Any, positions: Any, scale: Any, first: Any, d_x: Any, d_table: Any) -> None:
    for i in range(len(d_x)):
        row, factor = d_table[ids[i]], scale * np.float32(positions[i] >= first)
        for j in range(len(row)):
            row[j] += factor * d_x[i, j]
