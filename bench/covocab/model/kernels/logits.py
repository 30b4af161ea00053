"""What is done with a row of logits, while it is in the fastest cache."""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from covocab.model.kernels.compiling import Loop
from covocab.model.kernels.vectors import exp, largest, load

_BLOCK = 64


@register_jitable
def _largest(logits: Any, i: int) -> Any:
    best, whole = np.float32(-np.inf), logits.shape[1] // _BLOCK * _BLOCK
    for start in range(0, whole, _BLOCK):
        best = max(best, largest(load(logits, i, start, _BLOCK)))
    for j in range(whole, logits.shape[1]):
        best = max(best, logits[i, j])
    return best


@Loop
def to_gradient(logits: Any, labels: Any, weights: Any, smoothing: Any) -> Any:
    """Return the weighted sum of the smoothed cross-entropies, and overwrite the logits with its gradient."""
    loss = 0.0
    for i in range(len(logits)):
        row = logits[i]
        best, right, plain, total = _largest(logits, i), row[labels[i]], np.float32(0), np.float32(0)
        for j in range(len(row)):
            plain += row[j]
            row[j] = exp(row[j] - best)
            total += row[j]
        loss += weights[i] * (best + np.log(total) - (1 - smoothing) * right - smoothing * plain / len(row))
        factor, share = weights[i] / total, np.float32(weights[i] * smoothing / len(row))
        for j in range(len(row)):
            row[j] = row[j] * factor - share
        row[labels[i]] -= weights[i] * (1 - smoothing)
    return loss


@Loop
def likeliest(logits: Any, banned: Any, gains: Any, words: Any) -> None:
    """Fill each row of `words` with the likeliest that are not banned, and of `gains` with their log-probabilities."""
    size, last = logits.shape[1], gains.shape[1] - 1
    for i in range(len(logits)):
        row, best, total = logits[i], _largest(logits, i), np.float32(0)
        for j in range(size):
            total += exp(row[j] - best)
        for j in banned:
            row[j] = -np.inf
        for place in range(last + 1):
            gains[i, place], words[i, place] = -np.inf, 0
        for start in range(0, size, _BLOCK):
            if start + _BLOCK <= size and largest(load(logits, i, start, _BLOCK)) <= gains[i, last]:
                continue
            for j in range(start, min(start + _BLOCK, size)):
                place = last
                while place >= 0 and row[j] > gains[i, place]:
                    if place < last:
                        gains[i, place + 1], words[i, place + 1] = gains[i, place], words[i, place]
                    gains[i, place], words[i, place] = row[j], j
                    place -= 1
        for place in range(last + 1):
            gains[i, place] -= best + np.log(total)
