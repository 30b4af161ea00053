"""A translation case's arrays: the regime's rows on the source side, and the target's own on the other."""

from functools import cached_property
from pathlib import Path

from covocab.experiment.cases import Case
from covocab.experiment.cutting import Cutting
from covocab.experiment.encoded import Arrays, built, store
from covocab.translation.target_side import Tagged, encode_tagged
from covocab.vocabulary.rows import assign_rows, by_frequency, to_rows
from covocab.vocabulary.target import TargetVocabulary


class Encoded(Arrays):
    @property
    def inputs(self) -> list[str]:
        return self.rows.names

    @cached_property
    def target(self) -> TargetVocabulary:
        return TargetVocabulary(self.folder / "target.model", *self.facts["target"])


def encode(case: Case) -> Encoded:
    return Encoded(built(case, _build))


def encode_either(case: Case) -> Encoded | Tagged:
    return encode_tagged(case) if case.suite.produces_own else encode(case)


def _build(cutting: Cutting, folder: Path) -> None:
    target, (sources, ties) = cutting.target_vocabulary, cutting.under_regime()
    seen = {cutting.parts[name].language: by_frequency(sources[name].counts) for name in cutting.named("train")}
    rows = assign_rows(seen, ties)
    pairs = {
        name: (to_rows(sources[name], rows.of[part.language]), to_rows(cutting.targets[name], target.rows))
        for name, part in cutting.parts.items()
    }
    store(cutting, folder, sources, rows, pairs, target=[list(target.rows), target.unwanted])
    (folder / "target.model").write_bytes(cutting.target_model.read_bytes())
