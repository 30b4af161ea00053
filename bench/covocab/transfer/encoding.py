"""A pretrained encoder as a function from sentences to one vector for each labelled unit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from covocab.base.errors import InputError
from covocab.base.ragged import Ints, Ragged
from covocab.model.batches import by_length
from covocab.model.device import autocast
from covocab.records.common import Precision
from covocab.transfer.models import model_folder
from covocab.transfer.sentences import Sentence
from covocab.transfer.suite import Encoder

MAX_WINDOW = 512


@dataclass(frozen=True)
class Pieces:
    """sentences: the tokenizer's ids, with no special token. units: (pieces,), each one's unit in its sentence."""

    sentences: Ragged
    units: Ragged

    def take(self, chosen: Ints) -> "Pieces":
        return Pieces(self.sentences.take(chosen), self.units.take(chosen))

    @property
    def unit_counts(self) -> Ints:
        """(sentences,)"""
        return self.units.ids[self.units.offsets[1:] - 1].astype(np.int64) + 1

    @property
    def first_units(self) -> Ints:
        """(sentences,): the number of each one's first unit, among all units."""
        return np.cumsum(self.unit_counts) - self.unit_counts

    @property
    def owners(self) -> Ints:
        """(pieces,): the number of each one's unit, among all units."""
        return np.repeat(self.first_units, self.units.lengths) + self.units.ids


class Reader:
    """A model's tokenizer and settings. The weights are loaded only when they are asked for."""

    def __init__(self, encoder: Encoder) -> None:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.folder, self.name = model_folder(encoder), encoder.name or encoder.folder
        try:
            self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(
                self.folder, add_prefix_space=True, trust_remote_code=False, split_special_tokens=True
            )
            config = transformers.AutoConfig.from_pretrained(self.folder, trust_remote_code=False)
            marked = self.tokenizer(["a"], is_split_into_words=True)
            inner = [place for place, word in enumerate(marked.word_ids()) if word is not None]
            self.before, self.after = marked.input_ids[: inner[0]], marked.input_ids[inner[-1] + 1 :]
        except Exception as error:  # `tokenizers` raises the base class
            raise InputError(f"{self.name} cannot be loaded: {' '.join(str(error).split())[:300]}") from None
        if self.tokenizer.get_vocab().keys() <= {*self.tokenizer.all_special_tokens}:  # made up, for lack of files
            raise InputError(
                f"{self.name} has no tokenizer. Save one beside the model, with `tokenizer.save_pretrained`."
            )
        depth = config.num_hidden_layers
        self.layer = round(2 * depth / 3) if encoder.layer is None else encoder.layer
        if config.is_encoder_decoder or self.layer > depth:
            raise InputError(f"{self.name} is not an encoder with a layer {self.layer}; it has {depth}.")
        # RoBERTa's positions start at 2, so two are left unused whatever the model.
        positions = getattr(config, "max_position_embeddings", MAX_WINDOW + 2) - 2
        self.window = min(MAX_WINDOW, self.tokenizer.model_max_length, positions) - len(self.before + self.after)
        self.unknown: int = self.tokenizer.unk_token_id or 0

    def load(self, device: torch.device, whole: bool) -> Any:
        """The encoder, or its layers up to the one that is probed."""
        import transformers

        settings: dict[str, Any] = {"dtype": torch.float32, "trust_remote_code": False}
        settings |= {} if whole else {"num_hidden_layers": self.layer}
        settings |= {"attn_implementation": "eager"} if device.type == "cpu" else {}  # faster there on sentences
        model, report = transformers.AutoModel.from_pretrained(self.folder, output_loading_info=True, **settings)
        if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):  # which is unused
            raise InputError(f"the weights of {self.name} lack {missing[0]}, which would be left random.")
        return model.to(device)

    def cut(self, sentences: Sequence[Sentence]) -> Pieces:
        """A unit that the tokenizer gives no piece gets the unknown one, so that it is labelled too."""
        found = self.tokenizer([s.units for s in sentences], is_split_into_words=True, add_special_tokens=False)
        ids, units = [], []
        for number, sentence in enumerate(sentences):
            pieces = list(zip(found.word_ids(number), found.input_ids[number], strict=True))
            empty = set(range(len(sentence.units))) - {unit for unit, _ in pieces}
            pieces = sorted([*pieces, *((unit, self.unknown) for unit in empty)], key=lambda piece: piece[0])
            units.append([unit for unit, _ in pieces])
            ids.append([piece for _, piece in pieces])
        return Pieces(Ragged.of(ids), Ragged.of(units))

    def unit_vectors(self, model: Any, pieces: Pieces) -> Tensor:
        """(units, width): the mean state of each unit's pieces. A long sentence is read in consecutive windows."""
        text, device = pieces.sentences, model.device
        starts = np.flatnonzero(text.positions % self.window == 0)
        lengths = np.diff(starts, append=len(text.ids))[:, None]
        places = np.arange(lengths.max() + len(self.before + self.after)) - len(self.before)
        inside, seen = (places >= 0) & (places < lengths), places < lengths + len(self.after)
        ids = np.full(inside.shape, self.tokenizer.pad_token_id or 0)
        ids[:, : len(self.before)] = self.before
        ids[inside], ids[seen & (places >= lengths)] = text.ids, self.after * len(starts)
        counts, owners = pieces.unit_counts, pieces.owners
        tensors = (torch.from_numpy(array).to(device) for array in (ids, seen, np.flatnonzero(inside), owners))
        inputs, mask, cells, rows = tensors
        states: Tensor = model(input_ids=inputs, attention_mask=mask).last_hidden_state.flatten(0, 1)[cells].float()
        return states.new_zeros(counts.sum(), states.shape[1]).index_add(0, rows, states) / rows.bincount()[:, None]

    def in_batches(self, model: Any, pieces: Pieces, precision: Precision) -> Iterator[tuple[Ints, Tensor]]:
        """For sentences of like length at a time: their units' numbers, and those units' vectors."""
        counts = pieces.unit_counts
        numbers = Ragged.from_lengths(np.arange(counts.sum(), dtype=np.int32), counts)
        for chosen in by_length(pieces.sentences.lengths, 1024 if model.device.type == "cpu" else 16_384):
            with torch.inference_mode(), autocast(model.device, precision):
                vectors = self.unit_vectors(model, pieces.take(chosen))
            yield numbers.take(chosen).ids.astype(np.int64), vectors


reader = lru_cache(maxsize=1)(Reader)
