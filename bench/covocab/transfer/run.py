"""Run a transfer case from its data to its record."""

import datetime
import os
import time
from collections import Counter
from collections.abc import Mapping

import torch

from covocab.base.interruption import Stop
from covocab.model.device import choose_device, claim, describe
from covocab.records.common import FORMAT
from covocab.records.transfer import TransferRecord, percent
from covocab.transfer import finetune, probe
from covocab.transfer.cases import TransferCase
from covocab.transfer.features import features
from covocab.transfer.predictors import transfer_predictors, user_predictors
from covocab.transfer.scoring import count_blocks


def measure(case: TransferCase, device: torch.device, known: Mapping[str, float] | None = None) -> dict[str, float]:
    """The case's predictors. known: earlier values, of which the built-in ones stand."""
    grid = case.grid
    if case.source == case.target or "train" not in grid.data(case.target):
        return {}
    source, target = (features(grid, language, "train", device) for language in (case.source, case.target))
    known = known or transfer_predictors(source, target, grid.task.parallel, grid.task.type != "classification")
    built_in = {name: value for name, value in known.items() if name not in grid.predictors}
    return built_in | user_predictors(grid.predictors, source, target)


def train_and_score(case: TransferCase, device_name: str, stop: Stop) -> TransferRecord:
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")  # a batch's shape seldom returns; each keeps 1 MB
    claim(device := choose_device(device_name))
    grid, start = case.grid, time.perf_counter()
    train, test = grid.data(case.source)["train"], grid.data(case.target)["test"]
    names = [name for name, _ in Counter(train.labels).most_common()]
    labels = list(map({name: number for number, name in enumerate(names)}.__getitem__, train.labels))
    if grid.suite.mode == "probe":
        answers = probe.predict(case, labels, device)
    else:
        answers = finetune.predict(case, names, labels, device, stop)
    blocks = count_blocks(grid.task.type, test.sentences, [names[answer] for answer in answers])
    return TransferRecord.model_validate(
        case.labels()
        | {
            "format": FORMAT,
            "kind": "transfer",
            "id": case.id,
            "definition": case.definition,
            "score": percent(blocks),
            "majority": round(percent(count_blocks(grid.task.type, test.sentences, names[:1] * len(answers))), 4),
            "blocks": blocks,
            "predictors": measure(case, device),
            "lower": [name for name, predictor in grid.predictors.items() if predictor.lower],
            "seconds": round(time.perf_counter() - start, 2),
            "machine": describe(device, grid.suite.precision, encoder=True),
            "date": datetime.date.today(),
        }
    )
