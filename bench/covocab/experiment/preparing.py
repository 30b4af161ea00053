"""The parts of a kind that do not depend on what its model produces."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

from covocab.base.errors import CaseError
from covocab.base.suites import Forecast
from covocab.corpora.datasets import fetch_dataset
from covocab.corpora.massive import fetch_locale
from covocab.corpora.needs import Needs
from covocab.experiment.cases import Case
from covocab.experiment.texts import SuiteTexts
from covocab.records.common import Record
from covocab.vocabulary.ready import ready_file


def needs(cases: Sequence[Case]) -> Needs:
    wanted: dict[SuiteTexts, set[str]] = defaultdict(set)
    for case in cases:
        every = case.budget_is_open or case.suite.zero_shot  # then the other auxiliaries' text decides something
        for texts in filter(None, [case.texts, case.texts.fullest]):
            wanted[texts].update(case.suite.auxiliary if every else case.auxiliaries)
    corpora = [corpus for texts, codes in wanted.items() for corpus in texts.suite.corpora(codes)]
    parts = [part for corpus in corpora for part in corpus.walk()]
    tokenizers = {case.tokenizer for case in cases}
    locales = {locale for part in parts for locale in part.locales or ()}
    return Needs(
        terms=[part.terms for part in parts if part.terms],
        files=[file for corpus in corpora for file in corpus.files()],
        data_sets=[
            *(partial(fetch_dataset, part) for part in parts if part.revision),
            *(partial(fetch_locale, locale) for locale in locales),
        ],
        models=[partial(ready_file, one) for one in tokenizers if one.recipe and one.recipe.hub],
    )


def encode_all(cases: Sequence[Case], encode: Callable[[Case], object]) -> dict[str, str]:
    """Returns, by name, why cases cannot be encoded. What has failed for one case is not tried again for another."""
    from tqdm import tqdm

    faults: dict[tuple[object, ...], str] = {}
    failed = {}
    for case in tqdm(cases, "Preparing", unit="case", leave=False, disable=None, delay=1):
        cut = case.tokenizer.path, case.suite.source, *case.auxiliaries, case.variant_name
        shared = *cut, case.regime.regime.label
        if cut not in faults and shared not in faults:
            try:
                encode(case)
            except CaseError as error:
                faults[cut if str(error).startswith(str(case.tokenizer.path)) else shared] = str(error)
        if fault := faults.get(cut) or faults.get(shared):
            failed[case.name] = fault
    return failed


def renew(case: Case, record: Record) -> Record:
    return record


def forecast(cases: Sequence[Case], pending: Sequence[Case], device: str) -> Forecast:
    from covocab.experiment.forecast import forecast

    return forecast(cases, pending, device)
