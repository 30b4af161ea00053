"""The label-smoothed cross-entropy of the output layer, summed over tokens."""

from typing import Any

import torch
from torch import Tensor

from covocab.translation.kernels import hand_tuned
from covocab.translation.layout import Batch
from covocab.translation.model import Transformer

CHUNK = 256


def batch_loss(model: Transformer, batch: Batch, source_vectors: Tensor | None = None) -> Tensor:
    states, smoothing = model(batch, source_vectors), model.recipe.label_smoothing
    if hand_tuned(states):
        loss: Tensor = ChunkedLoss.apply(
            states, model.output_weight, model.output_bias, batch.target.ids, batch.weights, smoothing
        )
        return loss
    # With no gather and no log-softmax, the compiler makes one pass over the logits each way.
    logits = model.logits(states)
    labelled = torch.arange(logits.shape[1], device=logits.device) == batch.target.ids[:, None]
    right = logits.where(labelled, 0).sum(1)
    return ((logits.logsumexp(1) - (1 - smoothing) * right - smoothing * logits.mean(1)) * batch.weights).sum()


class ChunkedLoss(torch.autograd.Function):
    """Computes the loss and its gradients a few rows at a time, so that the logits never leave the CPU's cache.

    Smoothing adds one constant to every logit's gradient. That term has rank one, and is applied to the sums.
    """

    @staticmethod
    def forward(
        ctx: Any, states: Tensor, weight: Tensor, bias: Tensor | None, labels: Tensor, real: Tensor, smoothing: float
    ) -> Tensor:
        real = real[:, None]
        states = states * real
        d_states, d_weight = torch.empty_like(states), torch.zeros_like(weight)
        d_bias = None if bias is None else torch.zeros_like(bias)
        buffer = states.new_empty(min(CHUNK, len(states)), len(weight))
        mean_row, loss = weight.mean(0), states.new_zeros(())
        for x, d_x, label, counts in zip(
            *(t.split(CHUNK) for t in (states, d_states, labels[:, None], real)), strict=True
        ):
            logits = torch.mm(x, weight.T, out=buffer[: len(x)])
            mean = (x @ mean_row)[:, None]
            if bias is not None:
                logits += bias
                mean += bias.mean()
            right = logits.gather(1, label)
            gradient = torch.softmax(logits, 1, out=logits)
            log_sum = right - gradient.gather(1, label).clamp_min(1e-37).log()
            loss += ((log_sum - (1 - smoothing) * right - smoothing * mean) * counts).sum()
            gradient.scatter_add_(1, label, torch.full_like(right, smoothing - 1))
            torch.mm(gradient, weight, out=d_x)
            d_weight.addmm_(gradient.T, x)
            if d_bias is not None:
                d_bias.addmv_(gradient.T, counts[:, 0])
        d_states.sub_(mean_row, alpha=smoothing).mul_(real)
        d_weight.sub_(states.sum(0), alpha=smoothing / len(weight))
        if d_bias is not None:
            d_bias.sub_(real.sum(), alpha=smoothing / len(weight))
        ctx.gradients = d_states, d_weight, d_bias
        return loss

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        return *(None if gradient is None else gradient.mul_(scale) for gradient in ctx.gradients), None, None, None
