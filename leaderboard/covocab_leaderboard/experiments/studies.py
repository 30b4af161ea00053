"""Group records into what may be compared: studies, and the configurations within them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev

import numpy as np

from covocab.base.ragged import Floats
from covocab.base.storage import digest
from covocab.records.experiment import MAIN, ExperimentRecord
from covocab.records.metrics import METRICS, Added, Metric
from covocab_leaderboard.grouping import PUBLISHED, YOURS, group, replication_order, setting_facts, told_apart
from covocab_leaderboard.render.table import Column, Row, languages, text
from covocab_leaderboard.stats.seeds import without_each_block

_FIRST_REGIMES = ["baseline", "joint", "disjoint"]
Titles = Mapping[tuple[str, str], str]
"""What tables call an added metric, by its name and version."""


@dataclass(frozen=True, eq=False)
class Configuration:
    """One setting, tokenizer, auxiliary and regime.

    Those four fields are labels, which may carry parameters or say how two things of one name differ. Code that looks
    for a certain one reads `name` or the record. records: one a seed. runs: those and their replications.
    language: that of interest. None where the suite has but one.
    """

    suite: str
    variant: str
    tokenizer: str
    auxiliary: str | None
    regime: str
    origin: str
    records: Sequence[ExperimentRecord]
    runs: Sequence[ExperimentRecord]
    titles: Titles
    language: str | None = None

    @property
    def first(self) -> ExperimentRecord:
        return self.records[0]

    @property
    def name(self) -> str:
        """The regime's name without its parameters. A user's file never passes for a regime that is built in."""
        regime = self.first.definition.regime
        return regime.name if regime.code is None else f"{regime.name}.py"

    def early(self, metric: str) -> bool:
        """Whether a score of translations rests on a checkpoint that bpc chose in the first half of a run.

        On little text bpc is at its best long before the translations are, so such a score is too low.
        """
        if not self.metrics[metric].translates or self.first.definition.setting.recipe.select_by != "bpc":
            return False
        return any(2 * run.best_update <= run.updates for record in self.records if (run := record.training))

    @cached_property
    def anchor(self) -> str:
        """Names the configuration in an address."""
        return digest([self.variant, self.tokenizer, self.auxiliary, self.regime, *filter(None, [self.language])])[:10]

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """Those that all its records have, built in or added. A mean is never over some of the seeds."""
        known = METRICS | {title: one.metric(title) for title, one in self.added(self.first).items()}
        return {name: known[name] for name in known if all(self.score(r, name) is not None for r in self.records)}

    def added(self, record: ExperimentRecord) -> dict[str, Added]:
        return {self.titles[name, one.version]: one for name, one in record.added.items()}

    def score(self, record: ExperimentRecord, metric: str) -> float | None:
        """One run's test score."""
        if metric in METRICS:
            return record.scores.get(metric)
        return added.score if (added := self.added(record).get(metric)) else None

    def labels(self) -> Row:
        setting = self.first.definition.setting
        names = {key: getattr(self, key) for key in ("suite", "tokenizer", "auxiliary", "variant")}
        names |= {"source": setting.source, "target": setting.target, "trainer": setting.trainer}
        return names | {key: value for key, value in self.first.sweep.items() if key not in names}

    def scores(self, metric: str, validation: bool = False) -> Floats:
        """(seeds,)"""
        return np.array([one.validation[metric] if validation else self.score(one, metric) for one in self.records])

    def mean_and_sd(self, metric: str, validation: bool = False) -> tuple[float, float | None]:
        values = self.scores(metric, validation).tolist()
        return fmean(values), stdev(values) if len(values) > 1 else None

    @cached_property
    def left_out(self) -> dict[str, Floats]:
        """For each metric, (seeds, blocks): the test score without each block."""
        blocks = [r.blocks | {title: one.blocks for title, one in self.added(r).items()} for r in self.records]
        return {name: without_each_block(one, [own[name] for own in blocks]) for name, one in self.metrics.items()}


@dataclass(frozen=True, eq=False)
class Study:
    """Configurations that differ only in tokenizer, auxiliary and regime."""

    suite: str
    variant: str
    configs: Sequence[Configuration]

    @property
    def name(self) -> str:
        """The variant's name in the suite."""
        return self.first.variant

    @property
    def first(self) -> ExperimentRecord:
        return self.configs[0].first

    def labels(self) -> Row:
        setting = self.first.definition.setting
        return {"suite": self.suite, "variant": self.variant, "source": setting.source, "target": setting.target}

    def same_setting(self, other: "Study") -> bool:
        return self.name == other.name and setting_facts(self.first) == setting_facts(other.first)

    @cached_property
    def regimes(self) -> dict[tuple[str, str | None], list[Configuration]]:
        """The configurations of each tokenizer and auxiliary."""
        return group(self.configs, lambda one: (one.tokenizer, one.auxiliary))

    def beside(self, config: Configuration) -> list[Configuration]:
        """The configurations that differ from this one in their regime alone, and their baseline."""
        keys = dict.fromkeys([(config.tokenizer, None), (config.tokenizer, config.auxiliary)])
        return [one for key in keys for one in self.regimes.get(key, ())]

    def pairs(self, first: str = "joint", second: str = "disjoint") -> Iterator[tuple[Configuration, Configuration]]:
        """Each configuration of one regime with its counterpart in another."""
        for config in named(self.configs, first):
            yield from ((config, other) for other in named(self.beside(config), second))


def named(configs: Iterable[Configuration], regime: str) -> list[Configuration]:
    return [config for config in configs if config.name == regime]


def headline(configs: Iterable[Configuration]) -> str:
    """chrF, if it chose every checkpoint. One that bpc chose may translate far too badly."""
    return "chrf" if {one.first.definition.setting.recipe.select_by for one in configs} == {"chrf"} else "bpc"


def pairable(configs: Iterable[Configuration]) -> bool:
    """Whether their runs can be set against each other seed by seed."""
    runs = [one.records for one in configs]
    return len({tuple(map(_seed, own)) for own in runs}) == 1 and all(record.paired for own in runs for record in own)


def origin(configs: Iterable[Configuration]) -> str:
    return " and ".join(sorted({config.origin for config in configs}, reverse=True))


class Experiment:
    """One suite's records of one origin, as studies.

    published: the same suite's published records, where these are a user's. A user's studies borrow from them the
    configurations that they lack, and nothing flows the other way. marked: tables say whose each row is.
    """

    def __init__(
        self,
        records: Sequence[ExperimentRecord],
        validation: bool = False,
        origin: str = YOURS,
        published: "Experiment | None" = None,
        marked: bool = False,
    ) -> None:
        self.suite, self.records, self.validation = records[0].suite, records, validation
        self.origin, self.published, self.marked = origin, published, marked
        self.studies = studies(records, origin, published.records if published else ())
        self.configs = [one for study in self.studies for one in study.configs if one.origin == origin]
        self.trainer = records[0].trainer
        found = {name: metric for one in self.configs for name, metric in one.metrics.items()}
        added = [] if validation else sorted(found.keys() - METRICS.keys())  # only test translations are kept
        self.metrics = {name: found[name] for name in (headline(self.configs), *METRICS, *added) if name in found}
        self.main_metric = next(iter(self.metrics))
        self._adjusted: dict[object, float] = {}
        self.invented = any(corpus.invented for one in self.configs for corpus in one.first.corpora.values())

    def concerns(self, configs: Iterable[Configuration]) -> bool:
        """Whether a comparison belongs here: one of borrowed configurations alone is a published one."""
        return any(config.origin == self.origin for config in configs)

    def first_adjusted(self, terms: Iterable[tuple[float, Configuration]], metric: str, pvalue: float) -> float:
        """A difference that several tables show has one verdict: it keeps the adjusted p that it was first given."""
        return self._adjusted.setdefault((frozenset((round(w, 9), one) for w, one in terms), metric), pvalue)

    @cached_property
    def labels(self) -> list[Column]:
        """The columns that tell the configurations apart, but for the regime."""
        usual = {"variant": MAIN, "tokenizer": "bpe"}
        keys = [key for key, value in usual.items() if any(getattr(one, key) != value for one in self.configs)]
        return [
            *(text(key.capitalize(), key) for key in keys),
            *self.language_columns,
            languages("Auxiliary", "auxiliary"),
        ]

    @property
    def language_columns(self) -> list[Column]:
        sides = dict.fromkeys(one.first.definition.setting.shared_side for one in self.configs if one.language)
        return [languages(side.capitalize(), side) for side in sides]

    @property
    def mark(self) -> list[Column]:
        return [text("From", "origin")] * self.marked

    def title(self, subject: str) -> str:
        name = self.suite + f" (trained elsewhere, by {self.trainer})" * bool(self.trainer)
        name += " (invented languages)" * self.invented + f" ({YOURS})" * self.marked
        return f"{name}: {subject}" + ", on validation text" * self.validation


def studies(
    records: Sequence[ExperimentRecord], origin: str = YOURS, published: Sequence[ExperimentRecord] = ()
) -> list[Study]:
    """One suite's. Records that share a name but not their settings are never mixed: the label says how they differ."""
    found, titles = [], metric_titles([*records, *published])
    several = len({record.language for record in (*records, *published)}) > 1
    namesakes = group(published, lambda record: (record.variant, record.language))
    for (variant, language), given in group(records, lambda record: (record.variant, record.language)).items():
        own = set(map(id, given))
        for label, members in told_apart([*given, *namesakes.get((variant, language), ())], variant, setting_facts):
            if mine := [record for record in members if id(record) in own]:
                origins = dict.fromkeys(own, origin)
                configs = _configs(
                    label, [*mine, *_lacking(mine, members)], origins, titles, language if several else None
                )
                found.append(Study(mine[0].suite, label, sorted(configs, key=_order)))
    return sorted(found, key=_study_order)


def _study_order(study: Study) -> tuple[object, ...]:
    """A sweep's numbers rise."""
    first = study.first
    values = [(isinstance(value, str), value) for value in first.sweep.values()]
    return first.unswept != MAIN, first.unswept, first.language, values, study.variant


def metric_titles(records: Iterable[ExperimentRecord]) -> Titles:
    """Where an added metric has several versions, each is a metric of its own, such as `comet (3fa2b1)`."""
    versions = {(name, one.version) for record in records for name, one in record.added.items()}
    counts = Counter(name for name, _ in versions)
    return {(name, version): name + f" ({version[:6]})" * (counts[name] > 1) for name, version in versions}


def auxiliary_text(record: ExperimentRecord) -> str:
    """Equal where two records have the same auxiliaries with the same text. `target` only describes that text."""
    return str([data.model_dump(exclude={"target"}) for data in record.definition.auxiliaries])


def _lacking(own: Sequence[ExperimentRecord], others: Sequence[ExperimentRecord]) -> list[ExperimentRecord]:
    """The same tokenizers' records in the configurations that `own` has no run of. So no seeds are ever pooled."""

    def tokenizer(record: ExperimentRecord) -> object:
        return record.tokenizer.name, record.definition.tokenizer

    def configuration(record: ExperimentRecord) -> object:
        return tokenizer(record), auxiliary_text(record), record.definition.regime.label

    tokenizers, present = set(map(tokenizer, own)), set(map(configuration, own))
    return [record for record in others if tokenizer(record) in tokenizers and configuration(record) not in present]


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
    records: Sequence[ExperimentRecord],
    name: Callable[[ExperimentRecord], str],
    key: str,
    fact: Callable[[ExperimentRecord], object],
) -> Iterator[tuple[str, list[ExperimentRecord]]]:
    for label, namesakes in group(records, name).items():
        yield from told_apart(namesakes, label, lambda record: {key: fact(record)})


def _configs(
    variant: str, records: Sequence[ExperimentRecord], origins: Mapping[int, str], titles: Titles, language: str | None
) -> Iterator[Configuration]:
    """origins: by `id()`, for the records that are not borrowed."""

    def helpers(record: ExperimentRecord) -> str:
        return record.auxiliary or ""

    codes = {
        id(record): label
        for label, members in _split(records, lambda r: r.tokenizer.name, "code", lambda r: r.definition.tokenizer)
        for record in members
    }
    for auxiliary, helped in _split(records, helpers, "data", auxiliary_text):
        for tokenizer, cut in _split(helped, lambda r: codes[id(r)], "cut", lambda r: r.vocabulary.segmentation):
            for regime, runs in _split(cut, lambda r: r.definition.regime.label, "code", _regime_facts):
                # A rerun is not another seed, whatever its id: the earliest record of each seed stands for it.
                earliest = [min(copies, key=replication_order) for _, copies in sorted(group(runs, _seed).items())]
                whose = origins.get(id(runs[0]), PUBLISHED)
                yield Configuration(
                    runs[0].suite,
                    variant,
                    tokenizer,
                    auxiliary or None,
                    regime,
                    whose,
                    earliest,
                    runs,
                    titles,
                    language,
                )


def _regime_facts(record: ExperimentRecord) -> object:
    return record.definition.regime.code, record.vocabulary.encoded


def _seed(record: ExperimentRecord) -> int:
    return record.definition.seed
