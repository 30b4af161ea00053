"""Training in two stages: a parent that is trained once, and children that go on from its weights."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import safetensors.torch
import torch
from filelock import FileLock, Timeout

from covocab.base.errors import Interrupted
from covocab.base.interruption import Stop
from covocab.base.ragged import Ragged
from covocab.base.storage import digest, write_atomically
from covocab.model.checkpoints import train
from covocab.model.device import describe
from covocab.model.recipe import Recipe
from covocab.model.training import Training
from covocab.model.transformer import Transformer
from covocab.records.common import PROTOCOL
from covocab.records.folder import CaseFolder


class Parent:
    """A model of some of a child's pairs. It numbers their source rows anew, in the order in which they occur.

    So it does not depend on what else the child's embedding holds, and serves every source language and regime that
    leaves these pairs as they are.
    """

    def __init__(self, recipe: Recipe, source: Ragged, target: Ragged, target_rows: Sequence[str], seed: int) -> None:
        self.recipe, self.target, self.target_rows, self.seed = recipe, target, target_rows, seed
        rows, firsts = np.unique(source.ids, return_index=True)
        self.rows = rows[np.argsort(firsts)]
        numbers = np.zeros(rows[-1] + 1, np.int32)
        numbers[self.rows] = np.arange(len(rows))
        self.source = source.mapped(numbers)

    def bequeath(self, child: Transformer, beside: CaseFolder, stop: Stop) -> int:
        """Give `child` the parent's weights, but for the source rows that the parent never saw.

        The parent lies in the same results folder as the child. Returns the target tokens that it trained on.
        """
        device = child.source_embedding.device
        text = self.source.fingerprint, self.target.fingerprint, list(self.target_rows)
        machine = describe(device, self.recipe.precision)
        key = digest([PROTOCOL, self.recipe.model_dump(), self.seed, text, machine.model_dump()])
        weights = self._weights(CaseFolder(beside.results, f"parent-{key}"), device, stop)
        tokens = int(weights.pop("tokens"))
        embedding = child.source_embedding.detach().cpu().clone()
        embedding[self.rows] = weights["source_embedding"]
        child.load_state_dict(weights | {"source_embedding": embedding})
        return tokens

    def _weights(self, folder: CaseFolder, device: torch.device, stop: Stop) -> dict[str, torch.Tensor]:
        """One process trains it while its other children wait."""
        folder.path.mkdir(parents=True, exist_ok=True)
        while not stop.requested:
            with suppress(Timeout), FileLock(folder.path / "lock", timeout=0.2):
                with suppress(FileNotFoundError, safetensors.SafetensorError):
                    return safetensors.torch.load_file(folder.weights)
                self._train(folder, device, stop)
                return safetensors.torch.load_file(folder.weights)
        raise Interrupted

    def _train(self, folder: CaseFolder, device: torch.device, stop: Stop) -> None:
        model = Transformer(self.recipe, len(self.rows), len(self.target_rows))
        model.initialise(self.seed, [f"parent {row}" for row in range(len(self.rows))], self.target_rows)
        training = Training(model.to(device), self.source, self.target, self.seed)
        train(training, None, folder, folder.case_id, stop)
        weights = training.best["bpc"].state_dict() | {"tokens": torch.tensor(training.history.target_tokens)}
        write_atomically(folder.weights, safetensors.torch.save(weights))
        folder.tidy()
