"""Apply a model to held-out text."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from covocab.metrics import Floats, block_scores, in_blocks, score
from covocab.ragged import Ragged
from covocab.records import Blocks, Metric, Scores
from covocab.translation import layout
from covocab.translation.batches import by_length
from covocab.translation.device import autocast
from covocab.translation.loss import CHUNK
from covocab.translation.model import Transformer
from covocab.translation.scoring import References
from covocab.translation.search import translate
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
        with autocast(device):
            chunks = zip(model(batch).split(chunk), batch.target.ids[:, None].split(chunk), strict=True)
            nats = -torch.cat([model.log_probabilities(states).gather(1, ids) for states, ids in chunks])
        bits[sentences] = np.bincount(references.owners, nats[: len(references.ids), 0].cpu().numpy()) / math.log(2)
    return bits


@dataclass(frozen=True)
class Evaluation:
    """counts: for each metric, (sentences, columns)."""

    translations: list[str]
    counts: Mapping[Metric, NDArray[Any]]

    @cached_property
    def blocks(self) -> Blocks:
        return Blocks.model_validate({name: in_blocks(part) for name, part in self.counts.items()})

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
        counts: dict[Metric, NDArray[Any]] = {
            "bleu": self.references.bleu_counts(translations),
            "chrf": self.references.chrf_counts(translations),
            "bpc": self._bpc_counts(model),
        }
        return Evaluation(translations, counts)

    def validate(self, model: Transformer) -> tuple[float, float]:
        """The bpc, and the merit by which the recipe picks its checkpoint."""
        bpc = float(score("bpc", self._bpc_counts(model).sum(0)))
        if model.recipe.select_by == "bpc" or not math.isfinite(bpc):
            return bpc, -bpc
        # Marian's validation chrF, which only picks the checkpoint: it scores the pieces as they are spelt.
        pieces = References(self._spelt([rows[:-1] for rows in self.target.tolist()]), "")
        return bpc, float(score("chrf", pieces.chrf_counts(self._spelt(self._search(model))).sum(0)))

    def _bpc_counts(self, model: Transformer) -> Floats:
        return self.references.bpc_counts(sentence_bits(model, self.source, self.target))

    def _search(self, model: Transformer) -> list[list[int]]:
        return translate(model, self.source, model.recipe.beam, self.vocabulary.banned)

    def _spelt(self, sentences: Sequence[Sequence[int]]) -> list[str]:
        return [" ".join(self.vocabulary.pieces(rows)) for rows in sentences]
