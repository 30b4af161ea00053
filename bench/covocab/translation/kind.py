"""Translation as the runner sees it."""

from collections.abc import Sequence
from pathlib import Path

from covocab.base.interruption import Stop
from covocab.base.schema import read_toml
from covocab.experiment import loading
from covocab.experiment.cases import Case
from covocab.experiment.direction import check_text
from covocab.experiment.preparing import encode_all, forecast, needs, renew
from covocab.experiment.suite import Suite
from covocab.records.common import Record
from covocab.records.folder import CaseFolder
from covocab.translation.target_side import TargetSideSuite

__all__ = ["forecast", "load_cases", "needs", "prepare", "renew", "train_and_score"]


def load_cases(path: Path, tokenizers: Sequence[str] = ()) -> list[Case]:
    schema = TargetSideSuite if read_toml(path).get("shared_side") == "target" else Suite
    return loading.load_cases(path, tokenizers, schema)


def prepare(cases: Sequence[Case]) -> dict[str, str]:
    from covocab.records.references import bleu_metric
    from covocab.translation.encoding import encode_either

    for target in {case.suite.direction[1] for case in cases}:
        bleu_metric(target)
    for (_, code), one in {(case.texts, code): case for case in cases for code in case.auxiliaries}.items():
        if not one.suite.produces_own:
            check_text(code, one.selected("train"), one.selected("train", code), one.suite.source, one.suite.target)
    return encode_all(cases, encode_either)


def train_and_score(case: Case, folder: CaseFolder, device: str, stop: Stop) -> Record:
    from covocab.translation import run

    return run.train_and_score(case, folder, device, stop)
