"""What is done with a row of logits, while it is in the fastest cache."""

from typing import Any

import numpy as np
import torch
from numba.extending import register_jitable
from torch import Tensor

from covocab.model.kernels import refuse_second_derivatives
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


class CrossEntropy(torch.autograd.Function):
    """The weighted sum of the rows' label-smoothed cross-entropies. The tensors are contiguous."""

    @staticmethod
    def forward(ctx: Any, logits: Tensor, labels: Tensor, weights: Tensor, smoothing: float) -> Tensor:
        if not len(logits) == len(labels) == len(weights) or not 0 <= labels.min() <= labels.max() < logits.shape[1]:
            raise IndexError("a label has no logit")  # the loops check no index
        normalisers, ctx.smoothing = logits.new_empty(len(logits), 2), float(smoothing)
        ctx.save_for_backward(logits, labels, weights, normalisers)
        return logits.new_tensor(_loss(logits.detach(), labels, weights, ctx.smoothing, normalisers))

    @staticmethod
    def backward(ctx: Any, d_loss: Tensor) -> tuple[Tensor | None, ...]:
        refuse_second_derivatives()
        logits, labels, weights, normalisers = ctx.saved_tensors
        d_logits = torch.empty_like(logits)
        _gradient(logits.detach(), labels, weights * d_loss, ctx.smoothing, normalisers, d_logits)
        return d_logits, None, None, None


@Loop
def _loss(logits: Any, labels: Any, weights: Any, smoothing: Any, normalisers: Any) -> Any:
    """Fills `normalisers` with each row's largest logit, and the sum of its exponentials once that is taken off."""
    loss = 0.0
    for i in range(len(logits)):
        row, best, plain, total = logits[i], _largest(logits, i), np.float32(0), np.float32(0)
        for j in range(len(row)):
            plain += row[j]
            total += exp(row[j] - best)
        loss += weights[i] * (best + np.log(total) - (1 - smoothing) * row[labels[i]] - smoothing * plain / len(row))
        normalisers[i, 0], normalisers[i, 1] = best, total
    return loss


@Loop
def _gradient(logits: Any, labels: Any, weights: Any, smoothing: Any, normalisers: Any, d_logits: Any) -> None:
    for i in range(len(logits)):
        row, d_row, best = logits[i], d_logits[i], normalisers[i, 0]
        factor, share = weights[i] / normalisers[i, 1], np.float32(weights[i] * smoothing / len(row))
        for j in range(len(row)):
            d_row[j] = exp(row[j] - best) * factor - share
        d_row[labels[i]] -= weights[i] * (1 - smoothing)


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
