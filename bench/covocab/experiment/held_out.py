"""How well a model predicts held-out text."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch

from covocab.base.errors import CaseError
from covocab.base.ragged import Floats, Ragged
from covocab.experiment.cases import Case
from covocab.experiment.texts import Role
from covocab.model import layout
from covocab.model.batches import by_length
from covocab.model.device import autocast
from covocab.model.loss import CHUNK
from covocab.model.transformer import Transformer
from covocab.records.metrics import METRICS
from covocab.records.references import References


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


def references_of(case: Case, role: Role) -> References:
    parts = (case.texts.selected(part) for part in case.parts if part.role == role)
    language = case.suite.direction[1] if case.suite.target else ""  # only BLEU asks
    return References([line for chosen in parts for line in case.suite.predicted(chosen)], language)


@dataclass(frozen=True)
class Predicted:
    """A validation or test set: its rows, and its references as they were written.

    own: how many of its pairs, which come first, are the source's. The rest help only to pick checkpoints.
    spelling: (pairs,), the bits that a reference costs besides those of its rows.
    """

    source: Ragged
    target: Ragged
    references: References
    own: int
    spelling: Floats | None = None

    def others(self) -> Self | None:
        """The pairs that are not the source's, if there are any."""
        if not len(rest := np.arange(self.own, len(self.target))):
            return None
        return replace(
            self,
            source=self.source.take(rest),
            target=self.target.take(rest),
            references=References(self.references.lines[self.own :], self.references.language),
            own=len(rest),
            spelling=None if self.spelling is None else self.spelling[rest],
        )

    def bits(self, model: Transformer) -> Floats:
        return sentence_bits(model, self.source, self.target) + (0 if self.spelling is None else self.spelling)

    def bpc(self, model: Transformer) -> tuple[float, float]:
        counts = self.references.bpc_counts(self.bits(model))
        every, own = METRICS["bpc"].score([counts.sum(0), counts[: self.own].sum(0)]).tolist()
        return every, own

    def chrf(self, model: Transformer) -> float:
        raise CaseError("only a model that translates can be chosen by chrF.")

    def check_learnt(self, bits: float, rows: int) -> None:
        """bits: those of the source's pairs under the best model, which chooses among so many rows."""
        spelt = 0 if self.spelling is None else self.spelling[: self.own].sum()
        if bits - spelt > 2 * math.log2(rows) * self.target.offsets[self.own]:
            raise CaseError("training diverged: the best model is far worse than guessing. Lower the learning rate.")
