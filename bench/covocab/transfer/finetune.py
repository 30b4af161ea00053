"""Fine-tune a whole encoder on one source, and label every target's test set while the model is at hand."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from covocab.base.cache import cached
from covocab.base.errors import CaseError, Interrupted
from covocab.base.interruption import Stop
from covocab.base.ragged import Ragged
from covocab.base.storage import write_atomically
from covocab.model.device import autocast
from covocab.records.common import Precision
from covocab.records.transfer import percent
from covocab.transfer.cases import TransferCase
from covocab.transfer.encoding import Pieces, Reader, reader
from covocab.transfer.scoring import count_blocks


def predict(case: TransferCase, names: list[str], labels: list[int], device: torch.device, stop: Stop) -> list[int]:
    """Only the answers are kept, not the weights, so a target that is added later costs another training."""
    from filelock import FileLock

    grid, own = case.grid, case.definition
    key = (own.setting.model_dump(exclude={"layer", "parallel"}), own.source.content, case.seed)
    folder: Path = cached("finetuned", key, lambda folder: None)
    tests = {grid.data(code)["test"].fingerprint: grid.data(code)["test"] for code in grid.task.chosen("test")}
    wanted = folder / grid.data(case.target)["test"].fingerprint
    with FileLock(folder / "lock"):
        if _answers(wanted) is None:
            tagger = _trained(case, names, labels, device, stop)
            for fingerprint, split in tests.items():
                if _answers(folder / fingerprint) is None:
                    write_atomically(folder / fingerprint, json.dumps(tagger.label(tagger.reader.cut(split.sentences))))
    return list(json.loads(wanted.read_bytes()))


def _answers(path: Path) -> object:
    """None if they were never saved, or are damaged."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None


class Tagger(nn.Module):
    def __init__(self, own: Reader, classes: int, device: torch.device, precision: Precision) -> None:
        super().__init__()
        self.reader, self.precision = own, precision
        self.encoder: Any = own.load(device, whole=True)
        self.head = nn.Linear(self.encoder.config.hidden_size, classes)

    @torch.inference_mode()
    def label(self, pieces: Pieces) -> list[int]:
        answers = np.empty(pieces.unit_counts.sum(), np.int64)
        for numbers, vectors in self.reader.in_batches(self.eval().encoder, pieces, self.precision):
            answers[numbers] = self.head(vectors).argmax(1).cpu().numpy()
        return list(answers.tolist())


def _trained(case: TransferCase, names: list[str], labels: list[int], device: torch.device, stop: Stop) -> Tagger:
    """AdamW with a tenth of warm-up and linear decay. The source's validation set picks the epoch."""
    suite, data = case.grid.suite, case.grid.data(case.source)
    torch.manual_seed(case.seed)
    tagger = Tagger(reader(case.grid.encoder), len(names), device, suite.precision).to(device)
    train, valid = (tagger.reader.cut(data[name].sentences) for name in ("train", "valid"))
    gold = Ragged.from_lengths(np.array(labels, np.int32), train.unit_counts)
    per_epoch = math.ceil(len(gold) / suite.batch_size)
    total = suite.epochs * per_epoch
    optimizer = torch.optim.AdamW(tagger.parameters(), suite.learning_rate, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda n: min(10 * (n + 1), (total - n) / 0.9, total) / total
    )
    best, best_score = {}, -1.0
    for epoch in range(suite.epochs):
        tagger.train()
        for chosen in np.array_split(np.random.RandomState([case.seed, epoch]).permutation(len(gold)), per_epoch):
            if stop.requested:
                raise Interrupted
            with autocast(device, suite.precision):
                logits = tagger.head(tagger.reader.unit_vectors(tagger.encoder, train.take(chosen)))
            loss = nn.functional.cross_entropy(
                logits.float(), torch.from_numpy(gold.take(chosen).ids).to(device).long()
            )
            loss.backward()
            nn.utils.clip_grad_norm_(tagger.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        if not tagger.head.weight.isfinite().all():
            raise CaseError(f"training diverged in epoch {epoch + 1}; lower the learning rate.")
        answers = [names[number] for number in tagger.label(valid)]
        score = percent(count_blocks(case.grid.task.type, data["valid"].sentences, answers))
        if score >= best_score:
            best, best_score = {key: value.to("cpu", copy=True) for key, value in tagger.state_dict().items()}, score
    tagger.load_state_dict(best)
    return tagger
