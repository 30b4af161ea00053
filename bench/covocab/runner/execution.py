"""Carry one case out so that its failure touches no other."""

import time
import traceback
from contextlib import suppress

from filelock import Timeout

from covocab.base.errors import CaseError, InputError, Interrupted, first_line
from covocab.base.interruption import Stop
from covocab.base.storage import write_atomically
from covocab.records.common import Record
from covocab.runner.kinds import find_kind
from covocab.runner.slots import Slot


def execute(slot: Slot, device: str, stop: Stop, wait: bool = True) -> Record | None:
    """The case's record, after training it if no process has yet. None if another is at it and `wait` is false."""
    while not stop.requested:
        with suppress(Timeout), slot.claimed():
            record = slot.record() or _train(slot, device, stop)
            slot.folder.tidy()
            return record
        if not wait:
            return None
        time.sleep(0.2)
    raise Interrupted


def _train(slot: Slot, device: str, stop: Stop) -> Record:
    slot.folder.log.unlink(missing_ok=True)
    try:
        with stop.noting_signals():
            record = find_kind(slot.case.kind).train_and_score(slot.case, slot.folder, device, stop)
            slot.save(record)
    except Exception as error:
        cause = _cause(error)
        with suppress(OSError):  # the disk may be full
            write_atomically(slot.folder.log, f"{cause}\n\n{traceback.format_exc()}")
        raise CaseError(cause) from None
    return record


def _cause(error: Exception) -> str:
    text = first_line(error)
    if isinstance(error, MemoryError) or "out of memory" in text or "allocate memory" in text:
        return "out of memory; lower `batch_tokens`, the model's size or the number of workers."
    return text if isinstance(error, CaseError | InputError) else f"{type(error).__name__}: {text}"
