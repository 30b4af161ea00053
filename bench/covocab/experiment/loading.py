"""Read a suite file, and expand it into its cases."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, product
from pathlib import Path
from typing import NamedTuple

from covocab.base.errors import InputError
from covocab.base.schema import read_toml, validated
from covocab.base.suites import MAX_CASES
from covocab.experiment.cases import Case
from covocab.experiment.sources import each_source
from covocab.experiment.suite import Suite, Variant
from covocab.experiment.sweep import points
from covocab.experiment.texts import SuiteTexts
from covocab.records.experiment import MAIN, Swept, variant_name
from covocab.vocabulary.sharing import RegimeEntry, find_regime
from covocab.vocabulary.submissions import TOKENIZER_SUFFIXES, Submission, find_tokenizer, submitted

NEED_SOURCE_PAIRS = {"baseline", "size-matched", "true-friends", "false-friends", "aligned"}
"""The regimes of which a zero-shot suite has no cases."""


class Block(NamedTuple):
    """The suite for one source, at one point of its sweep. variant: what the sweep changes in each variant."""

    texts: SuiteTexts
    sweep: dict[str, Swept]
    variant: Variant
    one_source: bool


def load_cases(path: Path, tokenizers: Sequence[str] = (), schema: type[Suite] = Suite) -> list[Case]:
    """The cases of the suite at `path`, seed by seed. `tokenizers` replace the suite's own."""
    chosen = [find_tokenizer(name) for name in dict.fromkeys(tokenizers)]
    fitted: list[Submission] = []
    cases: list[Case] = []
    for block in blocks(path, schema):
        try:
            names = [found for name in block.texts.suite.tokenizers for found in _expanded(name)]
            chosen = chosen or [find_tokenizer(name, path.parent) for name in dict.fromkeys(names)]
            fitted = fitted or list(map(block.texts.suite.fitted, chosen))
            cases += islice(_cases(path, block, fitted), MAX_CASES + 1)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        if len(cases) > MAX_CASES:
            raise InputError(f"{path}: more than the limit of {MAX_CASES:,} cases.")
    if not cases:
        raise InputError(f"{path}: with no `train` the suite is zero-shot, and needs a regime such as joint.")
    name, copies = Counter(case.name for case in cases).most_common(1)[0]
    if copies > 1:
        raise InputError(f"{path}: two cases are both named {name}; a regime or a tokenizer is listed twice.")
    return sorted(cases, key=lambda case: case.seed)


def blocks(path: Path, schema: type[Suite] = Suite) -> Iterator[Block]:
    try:
        for point in points(read_toml(path)):
            variant, tables = validated(Variant, point.variant, path), list(each_source(point.table, schema.OWN_KEY))
            for table, fullest in zip(tables, each_source(point.fullest, schema.OWN_KEY), strict=True):
                suite = validated(schema, table, path)
                for own in (Variant(), *suite.variants.values()) if point.variant else ():
                    suite.check_variant(own.under(variant), "sweep.")
                full = None if fullest == table else SuiteTexts(validated(schema, fullest, path))
                yield Block(SuiteTexts(suite, full), point.labels, variant, len(tables) == 1)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def _expanded(name: str) -> list[str]:
    return sorted(submitted("tokenizers", TOKENIZER_SUFFIXES)) if name == "*" else [name]


def _cases(path: Path, block: Block, tokenizers: Sequence[Submission]) -> Iterator[Case]:
    texts, suite = block.texts, block.texts.suite
    for name, own in ({MAIN: Variant()} | suite.variants).items():
        variant, label = own.under(block.variant), variant_name(name, block.sweep)
        for entry in variant.regimes or suite.regimes:
            regime = find_regime(entry, path.parent)
            for tokenizer, auxiliaries in product(tokenizers, _groups(suite, entry)):
                parts = tuple(texts.parts(auxiliaries))
                for seed in entry.seeds or variant.seeds or _seeds(suite, auxiliaries):
                    yield Case(
                        path.stem, texts, label, variant, tokenizer, parts, regime, seed, block.sweep, block.one_source
                    )


def _groups(suite: Suite, regime: RegimeEntry) -> list[tuple[str, ...]]:
    """The auxiliaries of each model that the regime has."""
    if not suite.groups and (suite.zero_shot or regime.name != "baseline"):
        if suite.zero_shot:
            raise InputError("give `train`, or an [auxiliary] language for a zero-shot suite.")
        raise InputError(f'the regime {regime.name} needs an [auxiliary] language; or set regimes = ["baseline"].')
    if suite.zero_shot and regime.name in NEED_SOURCE_PAIRS:
        return []
    return [()] if regime.name == "baseline" else suite.groups


def _seeds(suite: Suite, auxiliaries: Sequence[str]) -> Sequence[int]:
    """A sampled source's baseline is in the sample too."""
    sampled = suite.sample.pairs.get(suite.source, ()) if suite.sample else ()
    return suite.sample.seeds if suite.sample and sampled and set(auxiliaries) <= set(sampled) else suite.seeds
