"""Each split's pieces and frozen vectors: computed once for a model, and shared by all cases and workers."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from covocab.base.cache import cached
from covocab.base.ragged import Ragged
from covocab.records.common import Precision
from covocab.transfer.cases import Grid
from covocab.transfer.encoding import Reader, reader
from covocab.transfer.splits import Split

Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class Features:
    """One split of one language, as a model sees it."""

    language: str
    split: Split
    folder: Path

    @cached_property
    def pieces(self) -> Ragged:
        """The tokenizer's ids for each sentence."""
        return Ragged.load(self.folder / "pieces")

    @cached_property
    def counts(self) -> Counter[int]:
        """How often each id occurs. The unknown one is left out: it would make two unknown scripts look alike."""
        unknown = int((self.folder / "unknown").read_text())
        return Counter(self.pieces.ids[self.pieces.ids != unknown].tolist())

    @property
    def units(self) -> Vectors:
        """(units, width)"""
        return np.asarray(np.load(self.folder / "units.npy"))

    @property
    def vectors(self) -> Vectors:
        """(sentences, width): the mean over each sentence's pieces."""
        return np.asarray(np.load(self.folder / "sentences.npy"))


@lru_cache(maxsize=1)
def frozen(own: Reader, device: torch.device, precision: Precision) -> Any:
    model = own.load(device, whole=False).eval()
    for module in model.modules() if precision == "bfloat16" else ():
        if isinstance(module, torch.nn.Linear):
            module.bfloat16()  # or autocast would convert the weights for every batch
    return model


@lru_cache(maxsize=128)
def features(grid: Grid, language: str, name: str, device: torch.device) -> Features:
    split, precision = grid.data(language)[name], grid.suite.precision

    def make(folder: Path) -> None:
        own = reader(grid.encoder)
        model, pieces = frozen(own, device, precision), own.cut(split.sentences)
        units = np.empty((len(split.labels), model.config.hidden_size), np.float32)
        for numbers, vectors in own.in_batches(model, pieces, precision):
            units[numbers] = vectors.cpu().numpy()
        firsts, sizes = pieces.first_units, np.bincount(pieces.owners).astype(np.float32)[:, None]
        np.save(folder / "sentences.npy", np.add.reduceat(units * sizes, firsts) / np.add.reduceat(sizes, firsts))
        np.save(folder / "units.npy", units)
        pieces.sentences.save(folder / "pieces")
        (folder / "unknown").write_text(str(own.unknown))

    key = grid.setting.model, grid.setting.layer, split.fingerprint, precision
    return Features(language, split, cached("features", key, make))
