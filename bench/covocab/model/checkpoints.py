"""Train so that a run which is stopped or killed goes on from where it was."""

import io
import os
import time
import zipfile
from pathlib import Path
from typing import Any

import torch

from covocab.base.errors import CaseError, Interrupted
from covocab.base.interruption import Stop
from covocab.base.storage import write_atomically
from covocab.model.training import Training, Validation
from covocab.records.folder import CaseFolder

SECONDS = 30
"""The least time between checkpoints. It grows so that saving takes at most 1% of a run."""


def train(training: Training, validation: Validation | None, folder: CaseFolder, encoded: str, stop: Stop) -> None:
    """Run `training` to its end, from the folder's checkpoint if it has one. encoded: the hash of the data."""
    conditions = f"{training.device.type}, on the data {encoded}"
    if folder.checkpoint.exists():
        state = _load(folder.checkpoint)
        if state["conditions"] != conditions:
            raise CaseError(
                f"it was begun on {state['conditions']}, and this is {conditions}. "
                f"Finish it there, or delete {folder.checkpoint} to start again."
            )
        training.load_state_dict(state)
    fixed = os.environ.get("COVOCAB_CHECKPOINT_SECONDS")
    reported = time.monotonic()
    due = reported + float(fixed or SECONDS)
    for history in training.run(validation):
        now, stopping = time.monotonic(), stop.requested
        if stopping or now >= due:
            buffer = io.BytesIO()
            torch.save(training.state_dict() | {"conditions": conditions}, buffer)
            write_atomically(folder.checkpoint, buffer.getvalue())
            due = time.monotonic() + float(fixed or max(SECONDS, 100 * (time.monotonic() - now)))
        if stopping or now >= reported + 2:
            folder.report_progress(history.update / training.recipe.updates, history.seconds)
            reported = now
        if stopping:
            raise Interrupted


def _load(path: Path) -> Any:
    """PyTorch writes a zip archive with checksums, but does not check them itself."""
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.testzip() is None:
                return torch.load(path, map_location="cpu", weights_only=True)
    except (zipfile.BadZipFile, EOFError):
        pass
    raise CaseError(f"{path} is damaged. Delete it to train the case from the start.")
