"""Dropout, the residual sum and the layer norm in one pass over the tokens, each way."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from covocab.translation.cpu.compiling import Loop

Kept = NDArray[np.uint8]


class AddAndNorm(torch.autograd.Function):
    """Returns x + factor * kept * change, written over `change`, and its norm. An empty `kept` keeps everything."""

    @staticmethod
    def forward(
        ctx: Any, change: Tensor, x: Tensor, gain: Tensor, bias: Tensor | None, kept: Kept, factor: float, eps: float
    ) -> tuple[Tensor, Tensor]:
        normed, ctx.biased = torch.empty_like(x), bias is not None
        ctx.arrays = kept, np.float32(factor), gain.numpy(), np.empty((len(x), 2), np.float32)
        _forward(change, *ctx.arrays, x, np.zeros(len(gain), np.float32) if bias is None else bias, eps, normed)
        ctx.mark_dirty(change)
        ctx.save_for_backward(change)
        return change, normed

    @staticmethod
    def backward(ctx: Any, d_total: Tensor, d_normed: Tensor) -> tuple[Tensor | None, ...]:
        d_x, d_change = d_total.contiguous(), d_normed.contiguous()
        d_gain, d_bias = np.zeros((2, d_x.shape[1]), np.float32)
        _backward(*ctx.saved_tensors, *ctx.arrays, d_x, d_change, d_gain, d_bias)
        return d_change, d_x, torch.from_numpy(d_gain), torch.from_numpy(d_bias) if ctx.biased else None, *[None] * 3


@Loop
def _forward(
    total: Any, kept: Any, factor: Any, gain: Any, moments: Any, x: Any, bias: Any, eps: Any, normed: Any
) -> None:
    width = x.shape[1]
    for i in range(len(x)):
        mean, variance = np.float32(0), np.float32(0)
        if len(kept):
            for j in range(width):
                total[i, j] *= factor * np.float32(kept[i, j])
        for j in range(width):
            total[i, j] += x[i, j]
            mean += total[i, j]
        mean /= np.float32(width)
        for j in range(width):
            variance += (total[i, j] - mean) * (total[i, j] - mean)
        scale = np.float32(1 / np.sqrt(variance / width + eps))
        for j in range(width):
            normed[i, j] = (total[i, j] - mean) * scale * gain[j] + bias[j]
        moments[i, 0], moments[i, 1] = mean, scale


@Loop
def _backward(
    total: Any, kept: Any, factor: Any, gain: Any, moments: Any, d_total: Any, d_normed: Any, d_gain: Any, d_bias: Any
) -> None:
    """`d_total` becomes the gradient of x, and `d_normed` that of the change."""
    width = total.shape[1]
    for i in range(len(total)):
        mean, scale, level, slope = moments[i, 0], moments[i, 1], np.float32(0), np.float32(0)
        for j in range(width):
            gradient, standard = d_normed[i, j], (total[i, j] - mean) * scale
            d_gain[j] += gradient * standard
            d_bias[j] += gradient
            level += gradient * gain[j]
            slope += gradient * gain[j] * standard
        level, slope = level / np.float32(width), slope * scale / np.float32(width)
        for j in range(width):
            gradient = d_total[i, j] + scale * (d_normed[i, j] * gain[j] - level - (total[i, j] - mean) * slope)
            d_total[i, j] = gradient
            d_normed[i, j] = gradient * factor * np.float32(kept[i, j]) if len(kept) else gradient
