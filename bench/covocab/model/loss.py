"""The label-smoothed cross-entropy of the output layer, summed over tokens."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from covocab.model.device import hand_tuned
from covocab.model.kernels.logits import to_gradient
from covocab.model.layout import Batch
from covocab.model.transformer import Transformer

CHUNK = 256
"""Rows of logits that a CPU makes at a time. Training takes more, as each chunk also adds to the weights' gradient."""
_TRAINING_CHUNK = 512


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


def _transposed(matrix: Tensor) -> Tensor:
    """`matrix.T.contiguous()`, several times as fast, since this operation transposes in vector registers."""
    channels_last = matrix.view(1, 1, 1, -1).permute(0, 3, 1, 2)
    return functional.channel_shuffle(channels_last, len(matrix)).view(-1, len(matrix))


class ChunkedLoss(torch.autograd.Function):
    """Computes the loss and its gradients some rows at a time, so that one buffer holds every logit in turn."""

    @staticmethod
    def forward(
        ctx: Any, states: Tensor, weight: Tensor, bias: Tensor | None, labels: Tensor, real: Tensor, smoothing: float
    ) -> Tensor:
        d_states, d_weight = torch.empty_like(states), None
        d_bias = None if bias is None else torch.zeros_like(bias)
        buffer, loss = states.new_empty(min(_TRAINING_CHUNK, len(states)), len(weight)), 0.0
        chunks = (whole.split(_TRAINING_CHUNK) for whole in (states, d_states, labels, real))
        for x, d_x, label, counts in zip(*chunks, strict=True):
            logits = torch.mm(x, weight.T, out=buffer[: len(x)])
            if bias is not None:
                logits += bias
            loss += to_gradient(logits, label, counts, float(smoothing))
            torch.mm(logits, weight, out=d_x)
            part = x.T @ logits  # the library copies a transposed side, so that is the narrow one
            d_weight = part if d_weight is None else d_weight.add_(part)
            if d_bias is not None:
                d_bias += logits.sum(0)
        assert d_weight is not None
        ctx.gradients = d_states, _transposed(d_weight), d_bias
        return states.new_tensor(loss)

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        return *(None if gradient is None else gradient.mul_(scale) for gradient in ctx.gradients), None, None, None
