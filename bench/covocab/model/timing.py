"""How long an update takes on this machine, measured on made-up sentences."""

import time
from functools import cache

import numpy as np
import torch

from covocab.base.ragged import Ragged
from covocab.model.language_model import LanguageModel
from covocab.model.recipe import Recipe
from covocab.model.training import Training
from covocab.model.transformer import Transformer

LENGTH, CPU_TOKENS = 16, 1024
"""The tokens of a made-up sentence. A CPU is timed on batches of no more than so many, and its time scaled up."""
WARM_UP, MOST_UPDATES, SECONDS = 2, 30, 1.0


@cache
def seconds_an_update(recipe: Recipe, vocabulary: int, translates: bool, device: torch.device) -> float:
    tokens = min(recipe.batch_tokens, CPU_TOKENS) if device.type == "cpu" else recipe.batch_tokens
    count = tokens // LENGTH + 1
    ids = np.random.RandomState(0).randint(vocabulary, size=count * LENGTH, dtype=np.int32)
    text = Ragged.from_lengths(ids, np.full(count, LENGTH))
    short = recipe.model_copy(update={"batch_tokens": tokens, "updates": MOST_UPDATES, "warmup": 10 * MOST_UPDATES})
    if translates:
        model, source = Transformer(short, 2 * vocabulary, vocabulary), text
    else:
        model, source = LanguageModel(short, np.ones((1, 2 * vocabulary), bool)), Ragged(0 * ids, text.offsets)
    model.initialise(
        0, *(list(map(str, range(len(table)))) for table in (model.source_embedding, model.target_embedding))
    )
    training, times = Training(model.to(device), source, text, 0), []
    for _ in training.run():
        float(training.skipped)  # waits for the device
        times.append(time.perf_counter())
        if len(times) > WARM_UP and times[-1] - times[WARM_UP - 1] > SECONDS:
            break
    return float(np.median(np.diff(times[WARM_UP - 1 :]))) * recipe.batch_tokens / tokens
