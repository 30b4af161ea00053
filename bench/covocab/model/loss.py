"""The label-smoothed cross-entropy of the output layer, summed over tokens."""

import torch
from torch import Tensor

from covocab.model.device import hand_tuned
from covocab.model.kernels.logits import CrossEntropy
from covocab.model.layout import Batch
from covocab.model.transformer import Transformer

CHUNK = 256
"""Rows of logits that a CPU makes at a time when it scores or searches, so that they stay in its cache."""


def batch_loss(model: Transformer, batch: Batch, source_vectors: Tensor | None = None) -> Tensor:
    logits = model.logits(model(batch, source_vectors))
    return cross_entropy(logits, batch.target.ids, batch.weights, model.recipe.label_smoothing)


def cross_entropy(logits: Tensor, labels: Tensor, weights: Tensor, smoothing: float) -> Tensor:
    """logits: (tokens, size). labels, weights: (tokens,). Returns the weighted sum over the tokens."""
    if hand_tuned(logits) and logits.dtype == weights.dtype == torch.float32 and not weights.requires_grad:
        loss: Tensor = CrossEntropy.apply(
            logits.contiguous(), labels.long().contiguous(), weights.contiguous(), smoothing
        )
        return loss
    # With no gather and no log-softmax, the compiler makes one pass over the logits each way.
    labelled = torch.arange(logits.shape[1], device=logits.device) == labels[:, None]
    right = logits.where(labelled, 0).sum(1)
    return ((logits.logsumexp(1) - (1 - smoothing) * right - smoothing * logits.mean(1)) * weights).sum()
