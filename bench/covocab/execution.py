"""Prepare cases, and carry one out so that its failure touches no other."""

import time
import traceback
from collections.abc import Sequence
from contextlib import suppress

from filelock import Timeout

from covocab.cases import Case
from covocab.errors import CaseError, Interrupted, first_line
from covocab.interruption import Stop
from covocab.kinds import AnyCase
from covocab.results import Slot
from covocab.storage import write_atomically
from covocab.store import AnyRecord, write_records
from covocab.transfer.cases import TransferCase


def prepare_all(cases: Sequence[AnyCase]) -> dict[str, str]:
    """Build what the cases need, so that bad input stops a run before any training.

    Returns, by name, the cases that a user's tokenizer or regime has made fail, and why.
    """
    if transfers := [case for case in cases if isinstance(case, TransferCase)]:
        from covocab.transfer import run

        run.prepare(transfers)
    translations = [case for case in cases if isinstance(case, Case)]
    return _prepare_arms(translations) if translations else {}


def _prepare_arms(cases: Sequence[Case]) -> dict[str, str]:
    from tqdm import tqdm

    from covocab.translation.arm import prepare
    from covocab.translation.scoring import bleu_metric

    faults: dict[tuple[object, ...], str] = {}
    failed = {}
    for case in tqdm(cases, "Preparing", unit="case", leave=False, disable=None, delay=1):
        bleu_metric(case.suite.target)
        cut = case.tokenizer.code, case.auxiliary, case.variant_name
        arm = *cut, case.regime.regime.label
        if cut not in faults and arm not in faults:
            try:
                prepare(case)
            except CaseError as error:
                faults[cut if str(error).startswith(str(case.tokenizer.path)) else arm] = str(error)
        if fault := faults.get(cut) or faults.get(arm):
            failed[case.name] = fault
    return failed


def execute(slot: Slot, device: str, stop: Stop, wait: bool = True) -> AnyRecord | None:
    """The case's record, after training it if no process has yet. None if another is at it and `wait` is false."""
    while not stop.requested:
        with suppress(Timeout), slot.claimed():
            record = slot.record() or _train(slot, device, stop)
            slot.tidy()
            return record
        if not wait:
            return None
        time.sleep(0.2)
    raise Interrupted


def _train(slot: Slot, device: str, stop: Stop) -> AnyRecord:
    slot.log.unlink(missing_ok=True)
    try:
        with stop.noting_signals():
            record = _train_and_score(slot, device, stop)
            write_records(slot.record_path, [record])
    except Exception as error:
        cause = _cause(error)
        with suppress(OSError):  # the disk may be full
            write_atomically(slot.log, f"{cause}\n\n{traceback.format_exc()}")
        raise CaseError(cause) from None
    return record


def _train_and_score(slot: Slot, device: str, stop: Stop) -> AnyRecord:
    """Imports only what the case's kind needs."""
    from covocab.translation.device import choose_device

    if isinstance(slot.case, Case):
        from covocab.translation import run as translation

        return translation.train_and_score(slot.case, slot, choose_device(device), stop)
    from covocab.transfer import run as transfer

    return transfer.train_and_score(slot.case, choose_device(device), stop)


def _cause(error: Exception) -> str:
    text = first_line(error)
    if isinstance(error, MemoryError) or "out of memory" in text or "allocate memory" in text:
        return "out of memory; lower `batch_tokens`, the model's size or the number of workers."
    return text if isinstance(error, CaseError) else f"{type(error).__name__}: {text}"
