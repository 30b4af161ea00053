"""Apply a model to held-out text."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from covocab.base.ragged import Floats, Ragged
from covocab.model import layout
from covocab.model.batches import by_length
from covocab.model.device import autocast
from covocab.model.loss import CHUNK
from covocab.model.search import translate
from covocab.model.transformer import Transformer
from covocab.records.metrics import METRICS, Blocks, Scores, block_scores, in_blocks
from covocab.records.references import References
from covocab.vocabulary.target import TargetVocabulary


@torch.inference_mode()
def sentence_bits(model: Transformer, source: Ragged, target: Ragged) -> Floats:
    """(sentences,): the unsmoothed cross-entropy of each reference, end mark included, in bits."""
    device = model.source_embedding.device
    tokens, chunk = (1024, CHUNK) if device.type == "cpu" else (16_000, 4096)
    bits = np.zeros(len(target))
    for sentences in by_length(np.maximum(source.lengths, target.lengths), tokens):
        references = target.take(sentences)
        batch = layout.batch(source.take(sentences), references, device)
        with autocast(device, model.recipe.precision):
            chunks = zip(model(batch).split(chunk), batch.target.ids[:, None].split(chunk), strict=True)
            nats = -torch.cat([model.log_probabilities(states).gather(1, ids) for states, ids in chunks])
        bits[sentences] = np.bincount(references.owners, nats[: len(references.ids), 0].cpu().numpy()) / math.log(2)
    return bits


@dataclass(frozen=True)
class Evaluation:
    """counts: for each metric, (sentences, columns)."""

    translations: list[str]
    counts: Mapping[str, NDArray[Any]]

    @cached_property
    def blocks(self) -> Blocks:
        return {name: in_blocks(part) for name, part in self.counts.items()}

    @property
    def scores(self) -> Scores:
        return block_scores(self.blocks)


@dataclass(frozen=True)
class HeldOut:
    """A validation or test set: its rows, and its references as they were written."""

    source: Ragged
    target: Ragged
    references: References
    vocabulary: TargetVocabulary

    def evaluate(self, model: Transformer) -> Evaluation:
        translations = [self.vocabulary.text(rows) for rows in self._search(model)]
        bits = sentence_bits(model, self.source, self.target)
        counts = {
            name: metric.count(self.references, translations if metric.translates else bits)
            for name, metric in METRICS.items()
        }
        return Evaluation(translations, counts)

    def validate(self, model: Transformer) -> tuple[float, float]:
        """The bpc, and the merit by which the recipe picks its checkpoint."""
        bpc = float(METRICS["bpc"].score(self._bpc_counts(model).sum(0)))
        if model.recipe.select_by == "bpc" or not math.isfinite(bpc):
            return bpc, -bpc
        # Marian's validation chrF, which only picks the checkpoint: it scores the pieces as they are spelt.
        pieces = References(self._spelt([rows[:-1] for rows in self.target.tolist()]), "")
        return bpc, float(METRICS["chrf"].score(pieces.chrf_counts(self._spelt(self._search(model))).sum(0)))

    def _bpc_counts(self, model: Transformer) -> Floats:
        return self.references.bpc_counts(sentence_bits(model, self.source, self.target))

    def _search(self, model: Transformer) -> list[list[int]]:
        return translate(model, self.source, model.recipe.beam, self.vocabulary.banned)

    def _spelt(self, sentences: Sequence[Sequence[int]]) -> list[str]:
        return [" ".join(self.vocabulary.pieces(rows)) for rows in sentences]
