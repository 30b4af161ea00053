"""Translation as the runner sees it."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from covocab.base.errors import CaseError
from covocab.base.interruption import Stop
from covocab.base.suites import Forecast
from covocab.corpora.datasets import fetch_dataset
from covocab.corpora.massive import fetch_locale
from covocab.corpora.needs import Needs
from covocab.records.common import Record
from covocab.records.folder import CaseFolder
from covocab.translation.cases import Case
from covocab.translation.direction import check_text
from covocab.translation.loading import load_cases
from covocab.translation.texts import SuiteTexts
from covocab.vocabulary.ready import ready_file

__all__ = ["forecast", "load_cases", "needs", "prepare", "renew", "train_and_score"]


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


def prepare(cases: Sequence[Case]) -> dict[str, str]:
    from tqdm import tqdm

    from covocab.records.references import bleu_metric
    from covocab.translation.encoded import encode

    for (_, code), one in {(case.texts, code): case for case in cases for code in case.auxiliaries}.items():
        check_text(code, one.selected("train"), one.selected("train", code), one.suite.source, one.suite.target)
    faults: dict[tuple[object, ...], str] = {}
    failed = {}
    for case in tqdm(cases, "Preparing", unit="case", leave=False, disable=None, delay=1):
        bleu_metric(case.suite.target)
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
    from covocab.translation.forecast import forecast

    return forecast(cases, pending, device)


def train_and_score(case: Case, folder: CaseFolder, device: str, stop: Stop) -> Record:
    from covocab.translation import run

    return run.train_and_score(case, folder, device, stop)
