"""Dropout, the residual sum and the layer norm in one pass over the tokens, each way."""

from typing import Any

import numpy as np

from covocab.model.kernels.compiling import Loop


@Loop
def forward(
    total: Any, kept: Any, factor: Any, gain: Any, moments: Any, x: Any, bias: Any, eps: Any, normed: Any
) -> None:
    """`total` goes from the change to x + factor * kept * change. An empty `kept` keeps everything."""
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
def backward(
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
