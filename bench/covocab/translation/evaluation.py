"""Translate held-out text, and score the translations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from covocab.experiment.held_out import Predicted
from covocab.model.search import translate
from covocab.model.transformer import Transformer
from covocab.records.metrics import METRICS, Blocks, Scores, block_scores, in_blocks
from covocab.records.references import References
from covocab.vocabulary.lossless import SpeltVocabulary
from covocab.vocabulary.target import TargetVocabulary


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


@dataclass(frozen=True, kw_only=True)
class HeldOut(Predicted):
    """Held-out pairs that can be translated too."""

    vocabulary: TargetVocabulary | SpeltVocabulary

    def translations(self, model: Transformer, beam: int | None = None) -> list[str]:
        return [self.vocabulary.text(rows) for rows in self._search(model, beam or model.recipe.beam)]

    def evaluate(self, model: Transformer, translations: list[str]) -> Evaluation:
        """model: the one whose bits are counted."""
        bits = self.bits(model)
        counts = {
            name: metric.count(self.references, translations if metric.translates else bits)[: self.own]
            for name, metric in METRICS.items()
        }
        return Evaluation(translations, counts)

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
