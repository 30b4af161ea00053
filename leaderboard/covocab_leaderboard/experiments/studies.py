"""Group records into what may be compared: studies, and the configurations within them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev

import numpy as np

from covocab.base.ragged import Floats
from covocab.base.storage import digest
from covocab.records.metrics import METRICS
from covocab.records.translation import MAIN, TranslationRecord
from covocab_leaderboard.grouping import group, replication_order, setting_facts, told_apart
from covocab_leaderboard.render.table import Row, text
from covocab_leaderboard.stats.seeds import without_each_block

_FIRST_REGIMES = ["baseline", "joint", "disjoint"]


@dataclass(frozen=True, eq=False)
class Configuration:
    """One setting, tokenizer, auxiliary and regime, with its records: one a seed."""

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
        """Names the configuration in an address."""
        return digest([self.variant, self.tokenizer, self.auxiliary, self.regime])[:10]

    @cached_property
    def metrics(self) -> list[str]:
        """Those that all its records have. A metric that was added later is missing from earlier records."""
        return [name for name in METRICS if all(name in record.scores for record in self.records)]

    def labels(self) -> Row:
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
        return {name: without_each_block(name, [r.blocks[name] for r in self.records]) for name in self.metrics}


@dataclass(frozen=True, eq=False)
class Study:
    """Configurations that differ only in tokenizer, auxiliary and regime."""

    suite: str
    variant: str
    configs: Sequence[Configuration]

    @cached_property
    def regimes(self) -> dict[tuple[str, str | None], dict[str, Configuration]]:
        """For each tokenizer and auxiliary, its configurations by regime."""
        groups = group(self.configs, lambda one: (one.tokenizer, one.auxiliary))
        return {key: {one.regime: one for one in configs} for key, configs in groups.items()}

    def pairs(self) -> Iterator[tuple[Configuration, Configuration]]:
        """Each joint configuration with its disjoint one."""
        for configs in self.regimes.values():
            if "joint" in configs and "disjoint" in configs:
                yield configs["joint"], configs["disjoint"]


class Experiment:
    """One suite's records, as studies. labels: the columns that tell its configurations apart, but for the regime."""

    def __init__(self, records: Sequence[TranslationRecord], validation: bool = False) -> None:
        self.suite, self.records, self.validation = records[0].suite, records, validation
        self.studies = studies(records)
        self.configs = configs = [one for study in self.studies for one in study.configs]
        self.metrics = [name for name in METRICS if any(name in one.metrics for one in configs)]
        self.invented = any(corpus.invented for one in configs for corpus in one.first.corpora.values())
        varying = [key for key in ("variant", "tokenizer") if len({getattr(one, key) for one in configs}) > 1]
        self.labels = [text(key.capitalize(), key) for key in [*varying, "auxiliary"]]

    def title(self, subject: str) -> str:
        name = self.suite + " (invented languages)" * self.invented
        return f"{name}: {subject}" + ", on validation text" * self.validation


def studies(records: Iterable[TranslationRecord]) -> list[Study]:
    """Records that share a name but not their settings are never mixed: each group's name says how it differs."""
    found = []
    for (suite, variant), named in group(records, lambda record: (record.suite, record.variant)).items():
        for label, members in told_apart(named, variant, setting_facts):
            found.append(Study(suite, label, sorted(_configs(suite, label, members), key=_order)))
    return sorted(found, key=lambda study: (study.suite, not study.variant.startswith(MAIN), study.variant))


def _order(config: Configuration) -> tuple[object, ...]:
    place = _FIRST_REGIMES.index(config.regime) if config.regime in _FIRST_REGIMES else len(_FIRST_REGIMES)
    return (
        config.tokenizer,
        config.auxiliary is not None,
        not config.first.related,
        config.auxiliary or "",
        place,
        config.regime,
    )


def _split(
    records: Sequence[TranslationRecord],
    name: Callable[[TranslationRecord], str],
    key: str,
    fact: Callable[[TranslationRecord], object],
) -> Iterator[tuple[str, list[TranslationRecord]]]:
    for label, named in group(records, name).items():
        yield from told_apart(named, label, lambda record: {key: fact(record)})


def _configs(suite: str, variant: str, records: Sequence[TranslationRecord]) -> Iterator[Configuration]:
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
                yield Configuration(suite, variant, tokenizer, auxiliary or None, regime, sorted(earliest, key=_seed))


def _regime_facts(record: TranslationRecord) -> object:
    return record.definition.regime.code, record.vocabulary.encoded


def _seed(record: TranslationRecord) -> int:
    return record.definition.seed
