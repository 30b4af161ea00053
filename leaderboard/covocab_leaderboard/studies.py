"""Group records into what may be compared: studies, and the arms within them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev
from typing import Any, TypeVar

import numpy as np

from covocab.base.ragged import Floats
from covocab.base.storage import digest
from covocab.records.common import Record
from covocab.records.metrics import METRICS
from covocab.records.transfer import TransferRecord
from covocab.records.translation import MAIN, TranslationRecord
from covocab_leaderboard.stats.seeds import without_each_block

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
_FIRST_REGIMES = ["baseline", "joint", "disjoint"]


def group(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


@dataclass(frozen=True, eq=False)
class Arm:
    """One configuration's records, one a seed."""

    suite: str
    variant: str
    tokenizer: str
    auxiliary: str | None
    regime: str
    records: Sequence[TranslationRecord]

    @property
    def first(self) -> TranslationRecord:
        return self.records[0]

    @cached_property
    def anchor(self) -> str:
        """Names the arm in an address."""
        return digest([self.variant, self.tokenizer, self.auxiliary, self.regime])[:10]

    def labels(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("suite", "tokenizer", "auxiliary", "variant")}

    def scores(self, metric: str, validation: bool = False) -> Floats:
        """(seeds,)"""
        return np.array([(record.validation if validation else record.scores)[metric] for record in self.records])

    def mean_and_sd(self, metric: str, validation: bool = False) -> tuple[float, float | None]:
        values = self.scores(metric, validation).tolist()
        return fmean(values), stdev(values) if len(values) > 1 else None

    @cached_property
    def left_out(self) -> dict[str, Floats]:
        """For each metric, (seeds, blocks): the test score without each block."""
        return {name: without_each_block(name, [r.blocks[name] for r in self.records]) for name in METRICS}


@dataclass(frozen=True, eq=False)
class Study:
    """Arms that differ only in tokenizer, auxiliary and regime."""

    suite: str
    variant: str
    arms: Sequence[Arm]

    @cached_property
    def regimes(self) -> dict[tuple[str, str | None], dict[str, Arm]]:
        """For each tokenizer and auxiliary, its arms by regime."""
        groups = group(self.arms, lambda arm: (arm.tokenizer, arm.auxiliary))
        return {key: {arm.regime: arm for arm in arms} for key, arms in groups.items()}

    def pairs(self) -> Iterator[tuple[Arm, Arm]]:
        """Each joint arm with its disjoint one."""
        for arms in self.regimes.values():
            if "joint" in arms and "disjoint" in arms:
                yield arms["joint"], arms["disjoint"]


def studies(records: Iterable[Record]) -> list[Study]:
    """Records that share a name but not their settings are never mixed: each group's name says how it differs."""
    found = []
    translations = (record for record in records if isinstance(record, TranslationRecord))
    for (suite, variant), named in group(translations, lambda record: (record.suite, record.variant)).items():
        for label, members in told_apart(named, variant, setting_facts):
            found.append(Study(suite, label, sorted(_arms(suite, label, members), key=_order)))
    return sorted(found, key=lambda study: (study.suite, not study.variant.startswith(MAIN), study.variant))


def _order(arm: Arm) -> tuple[object, ...]:
    place = _FIRST_REGIMES.index(arm.regime) if arm.regime in _FIRST_REGIMES else len(_FIRST_REGIMES)
    return arm.tokenizer, arm.auxiliary is not None, not arm.first.related, arm.auxiliary or "", place, arm.regime


def setting_facts(record: TranslationRecord | TransferRecord) -> dict[str, object]:
    """All that compared records must have in common."""
    values = dict(record.definition.setting)
    return dict(values.pop("recipe")) | values | {"precision": record.machine.precision}


def told_apart(
    records: Sequence[T], name: str, facts: Callable[[T], Mapping[str, object]]
) -> list[tuple[str, list[T]]]:
    """Split records of one name by their facts. Where that gives several groups, add what differs to the name."""
    groups = list(group(records, lambda record: str(facts(record))).values())
    if len(groups) == 1:
        return [(name, groups[0])]
    values = [facts(members[0]) for members in groups]
    differing = [key for key in values[0] if any(other[key] != values[0][key] for other in values)]

    def brief(value: object) -> str:
        return str(value) if len(str(value)) < 16 else digest(str(value))[:6]

    labels = (", ".join(f"{key}={brief(own[key])}" for key in differing) for own in values)
    return [(f"{name} ({label})", members) for label, members in zip(labels, groups, strict=True)]


def _split(
    records: Sequence[TranslationRecord],
    name: Callable[[TranslationRecord], str],
    key: str,
    fact: Callable[[TranslationRecord], object],
) -> Iterator[tuple[str, list[TranslationRecord]]]:
    for label, named in group(records, name).items():
        yield from told_apart(named, label, lambda record: {key: fact(record)})


def _arms(suite: str, variant: str, records: Sequence[TranslationRecord]) -> Iterator[Arm]:
    def language(record: TranslationRecord) -> str:
        return record.auxiliary or ""

    codes = {
        id(record): label
        for label, members in _split(records, lambda r: r.tokenizer.name, "code", lambda r: r.definition.tokenizer)
        for record in members
    }
    for auxiliary, helped in _split(records, language, "data", lambda r: r.definition.auxiliaries):
        for tokenizer, cut in _split(helped, lambda r: codes[id(r)], "cut", lambda r: r.vocabulary.segmentation):
            for regime, runs in _split(cut, lambda r: r.definition.regime.label, "code", _regime_facts):
                # A replication is not another seed: the earliest record of each case stands for it.
                earliest = (min(copies, key=replication_order) for copies in group(runs, lambda r: r.id).values())
                yield Arm(suite, variant, tokenizer, auxiliary or None, regime, sorted(earliest, key=_seed))


def _regime_facts(record: TranslationRecord) -> object:
    return record.definition.regime.code, record.vocabulary.encoded


def _seed(record: TranslationRecord) -> int:
    return record.definition.seed


def replication_order(record: Record) -> tuple[object, ...]:
    return record.date, record.machine.device, sorted(record.machine.versions.items())
