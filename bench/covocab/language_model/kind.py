"""Language models as the runner sees them."""

from collections.abc import Sequence
from pathlib import Path

from covocab.base.interruption import Stop
from covocab.experiment import loading
from covocab.experiment.cases import Case
from covocab.experiment.preparing import encode_all, forecast, needs, renew
from covocab.language_model.encoding import encode
from covocab.language_model.suite import LanguageModelSuite
from covocab.records.common import Record
from covocab.records.folder import CaseFolder

__all__ = ["forecast", "load_cases", "needs", "prepare", "renew", "train_and_score"]


def load_cases(path: Path, tokenizers: Sequence[str] = ()) -> list[Case]:
    return loading.load_cases(path, tokenizers, LanguageModelSuite)


def prepare(cases: Sequence[Case]) -> dict[str, str]:
    return encode_all(cases, encode)


def train_and_score(case: Case, folder: CaseFolder, device: str, stop: Stop) -> Record:
    from covocab.language_model import run

    return run.train_and_score(case, folder, device, stop)
