"""A sweep's studies as curves: along one key, with all else held fixed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from covocab.records.experiment import MAIN, variant_name
from covocab_leaderboard.experiments.comparisons import Comparison, mean_delta, of_means
from covocab_leaderboard.experiments.studies import Study
from covocab_leaderboard.grouping import group


@dataclass(frozen=True)
class Curve:
    """held: the variant and the other keys' values, as a name. studies: one for each value of `key`, in order."""

    key: str
    held: str
    studies: Sequence[Study]

    def value(self, study: Study) -> str:
        return variant_name(MAIN, {self.key: study.first.sweep[self.key]}).removeprefix(f"{self.key}=")


def curves(studies: Sequence[Study]) -> Iterator[Curve]:
    """Along the first key of the sweep. Where two settings have one value, there is no one curve."""

    def rest(study: Study) -> tuple[str, str, str]:
        (key, _), *others = study.first.sweep.items()
        return key, variant_name(study.first.unswept, dict(others)), study.first.language

    for (key, held, _), own in group((study for study in studies if study.first.sweep), rest).items():
        if len(own) == len({study.name for study in own}) > 1:
            yield Curve(key, held, own)


def ends_of_sweeps(found: Sequence[Curve]) -> Iterator[Comparison]:
    """For each auxiliary, how far its delta changes from the first value to the last."""
    for curve in found:
        start, *_, end = curve.studies
        if start.first.definition.setting.test != end.first.definition.setting.test:
            continue
        earlier = {(pair[0].tokenizer, pair[0].auxiliary): pair for pair in start.pairs()}
        for pair in end.pairs():
            if first := earlier.get((pair[0].tokenizer, pair[0].auxiliary)):
                names = (f"delta at {study.name}" for study in (end, start))
                change = of_means(next(names), next(names), mean_delta([pair]) + mean_delta([first], -1))
                yield replace(change, kind="sweep", auxiliary=pair[0].auxiliary)
