"""Transfer as the runner sees it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from covocab.base.errors import InputError
from covocab.base.interruption import Stop
from covocab.base.suites import Forecast
from covocab.corpora.needs import Needs
from covocab.records.common import Record
from covocab.records.folder import CaseFolder
from covocab.records.transfer import TransferRecord
from covocab.transfer.cases import TransferCase, load_transfer_cases
from covocab.transfer.checks import check_data
from covocab.transfer.models import check_encoder, model_folder
from covocab.transfer.splits import load_splits


def load_cases(path: Path, tokenizers: Sequence[str]) -> list[TransferCase]:
    if tokenizers:
        raise InputError(f"--tokenizer is for translation suites; the encoders of {path} bring their own.")
    return load_transfer_cases(path)


def needs(cases: Sequence[TransferCase]) -> Needs:
    found, grids = Needs([], [], [], []), {case.grid for case in cases}
    for task in {grid.task_name: grid.task for grid in grids}.values():
        found.terms.extend(filter(None, [task.terms]))
        for language in {*task.chosen("train"), *task.chosen("test")}:
            found.files.extend(task.languages[language].files())
            found.data_sets.extend([partial(load_splits, task, language)] * bool(task.languages[language].revision))
    found.models.extend(partial(model_folder, encoder) for encoder in {grid.encoder for grid in grids} if encoder.name)
    return found


def prepare(cases: Sequence[TransferCase]) -> dict[str, str]:
    """Read all data and find every model, so that bad input stops a run before any training."""
    grids = dict.fromkeys(case.grid for case in cases)
    for grid in {grid.task_name: grid for grid in grids}.values():  # the models share a task's data
        check_data(grid)
    for grid in {grid.model_name: grid for grid in grids}.values():
        check_encoder(grid.encoder, grid.setting.model)
    return {}


def renew(case: TransferCase, record: TransferRecord) -> Record:
    """A user's predictor may read any file, so it is run again. The vectors that it needs are in the cache."""
    if not case.grid.predictors:
        return record
    from covocab.model.device import choose_device
    from covocab.transfer.run import measure

    return record.model_copy(update={"predictors": measure(case, choose_device("cpu"), record.predictors)})


def forecast(cases: Sequence[TransferCase], pending: Sequence[TransferCase], device: str) -> Forecast:
    """The time depends on the encoder, which may not be here yet."""
    return Forecast()


def train_and_score(case: TransferCase, folder: CaseFolder, device: str, stop: Stop) -> Record:
    from covocab.transfer import run

    return run.train_and_score(case, device, stop)
