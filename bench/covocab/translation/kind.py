"""Translation as the runner sees it."""

from collections.abc import Sequence

from covocab.base.interruption import Stop
from covocab.experiment.cases import Case
from covocab.experiment.direction import check_text
from covocab.experiment.loading import load_cases
from covocab.experiment.preparing import encode_all, forecast, needs, renew
from covocab.records.common import Record
from covocab.records.folder import CaseFolder

__all__ = ["forecast", "load_cases", "needs", "prepare", "renew", "train_and_score"]


def prepare(cases: Sequence[Case]) -> dict[str, str]:
    from covocab.records.references import bleu_metric
    from covocab.translation.encoding import encode

    for target in {case.suite.target for case in cases}:
        bleu_metric(target)
    for (_, code), one in {(case.texts, code): case for case in cases for code in case.auxiliaries}.items():
        check_text(code, one.selected("train"), one.selected("train", code), one.suite.source, one.suite.target)
    return encode_all(cases, encode)


def train_and_score(case: Case, folder: CaseFolder, device: str, stop: Stop) -> Record:
    from covocab.translation import run

    return run.train_and_score(case, folder, device, stop)
