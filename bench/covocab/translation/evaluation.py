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
    """A validation or test set: its rows, and its references as they were written.

    own: how many of its pairs, which come first, are the source's. The rest help only to pick checkpoints.
    """

    source: Ragged
    target: Ragged
    references: References
    vocabulary: TargetVocabulary
    own: int

    def others(self) -> "HeldOut | None":
        """The pairs that are not the source's, if there are any."""
        rest = np.arange(self.own, len(self.target))
        if not len(rest):
            return None
        references = References(self.references.lines[self.own :], self.references.language)
        return HeldOut(self.source.take(rest), self.target.take(rest), references, self.vocabulary, len(rest))

    def translations(self, model: Transformer, beam: int | None = None) -> list[str]:
        return [self.vocabulary.text(rows) for rows in self._search(model, beam or model.recipe.beam)]

    def evaluate(self, model: Transformer, translations: list[str]) -> Evaluation:
        """model: the one whose bits are counted."""
        bits = sentence_bits(model, self.source, self.target)
        counts = {
            name: metric.count(self.references, translations if metric.translates else bits)[: self.own]
            for name, metric in METRICS.items()
        }
        return Evaluation(translations, counts)

    def bpc(self, model: Transformer) -> tuple[float, float]:
        counts = self.references.bpc_counts(sentence_bits(model, self.source, self.target))
        every, own = METRICS["bpc"].score([counts.sum(0), counts[: self.own].sum(0)]).tolist()
        return every, own

    def chrf(self, model: Transformer) -> float:
        """Of greedy translations; or Marian's, which scores a beam's pieces as they are spelt."""
        if model.recipe.select_by != "piece-chrf":
            return corpus_chrf(self.references, self.translations(model, beam=1))
        pieces = References(self._spelt([rows[:-1] for rows in self.target.tolist()]), "")
        return corpus_chrf(pieces, self._spelt(self._search(model, model.recipe.beam)))

    def _search(self, model: Transformer, beam: int) -> list[list[int]]:
        return translate(model, self.source, beam, self.vocabulary.banned)

    def _spelt(self, sentences: Sequence[Sequence[int]]) -> list[str]:
        return [" ".join(self.vocabulary.pieces(rows)) for rows in sentences]


def corpus_chrf(references: References, translations: Sequence[str]) -> float:
    return float(METRICS["chrf"].score(references.chrf_counts(translations).sum(0)))
