"""Beam search as in Marian: the beam narrows as hypotheses finish, and the best log-probability per token wins."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from covocab.base.ragged import Ints, Ragged
from covocab.model import layout
from covocab.model.attention import Listed
from covocab.model.batches import by_length
from covocab.model.device import autocast, hand_tuned
from covocab.model.kernels.logits import likeliest
from covocab.model.loss import CHUNK
from covocab.model.transformer import Memory, Transformer
from covocab.vocabulary.rows import END


def length_limits(lengths: Ints) -> Ints:
    """The paper's limit on output tokens: three times the longest source among 64 of similar length."""
    order = np.argsort(lengths, kind="stable")
    longest = np.minimum(np.arange(len(order)) // 64 * 64 + 63, len(order) - 1)
    limits = np.empty_like(lengths)
    limits[order] = 3 * lengths[order[longest]]
    return limits


@torch.inference_mode()
def translate(
    model: Transformer, source: Ragged, beam: int, banned: Sequence[int] = (), limits: Ints | None = None
) -> list[list[int]]:
    """The best translation of each sentence, without its end mark. `banned` tokens are never produced."""
    device = model.source_embedding.device
    limits = length_limits(source.lengths) if limits is None else limits
    results: list[list[int]] = [[] for _ in range(len(source))]
    on_cpu = max(4000, 2**23 // (model.recipe.width * model.recipe.layers))  # bounds the cache of keys and values
    for sentences in by_length(source.lengths, (min(on_cpu, 32_000) if device.type == "cpu" else 64_000) // beam):
        with autocast(device, model.recipe.precision):
            found = _search(model, source.take(sentences), beam, banned, layout.send(limits[sentences], device))
        for sentence, tokens in zip(sentences, found, strict=True):
            results[sentence] = tokens
    return results


class _Decoder:
    """Keeps the keys and values of the source, and of every hypothesis that there ever was.

    A hypothesis has a list of its ancestors' rows, so nothing is copied when the beam is reordered or narrowed.
    """

    def __init__(self, model: Transformer, source: Ragged, beam: int) -> None:
        device = model.source_embedding.device
        self.model, self.memory = model, model.encode(layout.side(source, device))
        self.source_rows = torch.arange(len(source.ids), device=device)
        self.starts, self.lengths = (layout.send(part, device) for part in (source.offsets, source.lengths))
        self.past = [[part.new_empty(beam * len(part), *part.shape[1:]) for part in layer] for layer in self.memory]
        self.used = 0

    def advance(self, previous: Tensor, sentences: Tensor, ancestors: Tensor) -> tuple[Tensor, Tensor]:
        """previous, sentences: (hypotheses,). ancestors: (hypotheses, length). Returns their states and rows."""
        (count, length), numbers = ancestors.shape, torch.arange(len(ancestors), device=ancestors.device)
        rows, positions = self.used + numbers, torch.full_like(numbers, length)
        own = Listed(torch.cat([ancestors, rows[:, None]], 1).flatten(), numbers * (length + 1), positions + 1)
        source = Listed(self.source_rows, self.starts[sentences], self.lengths[sentences])
        self.used += count
        remember = [partial(self._remember, index) for index in range(len(self.past))]
        return self.model.decode(previous, positions, own, self.memory, source, remember), rows

    def _remember(self, index: int, newest: Memory) -> Memory:
        if self.used > len(self.past[index][0]):
            self.past[index] = [torch.cat([part, torch.empty_like(part)]) for part in self.past[index]]
        keys, values = self.past[index]
        rows = slice(self.used - len(newest[0]), self.used)
        keys[rows], values[rows] = newest
        return keys, values


def _search(model: Transformer, source: Ragged, beam: int, banned: Sequence[int], limits: Tensor) -> list[list[int]]:
    device, n, decoder = limits.device, len(source), _Decoder(model, source, beam)
    slots, forbidden = torch.arange(beam, device=device), torch.tensor(banned, dtype=torch.long, device=device)

    best = torch.full((n, int(limits.max())), END, device=device)
    best_score = torch.full((n,), -math.inf, device=device)
    # One row for each open sentence, one column for each slot of its beam. An empty slot scores -inf.
    sentences, width = torch.arange(n, device=device), torch.full((n, 1), beam, device=device)
    scores = torch.where(slots == 0, 0.0, -math.inf).repeat(n, 1)
    tokens = torch.full((n, beam, 1), END, device=device)
    ancestors = tokens.new_empty(n, beam, 0)

    for length in range(1, best.shape[1] + 1):
        cells = scores.isinf().flatten().argsort(stable=True)[: layout.padded(int(scores.isfinite().sum()))]
        states, newest = decoder.advance(
            tokens[:, :, -1].flatten()[cells], sentences[cells // beam], ancestors.flatten(0, 1)[cells]
        )
        newest = cells.new_zeros(scores.numel()).index_copy_(0, cells, newest)
        gains, words = _best_words(model, states, beam, forbidden)
        totals = scores.new_full((scores.numel(), gains.shape[1]), -math.inf)
        totals[cells] = gains + scores.flatten()[cells, None]
        choices = torch.zeros_like(totals, dtype=torch.long).index_copy_(0, cells, words)
        scores, picks = totals.view(len(scores), -1).topk(beam)
        scores.masked_fill_(slots >= width, -math.inf)
        rows, parents = torch.arange(len(scores), device=device)[:, None], picks // gains.shape[1]
        words = choices.view(len(scores), -1).gather(1, picks)
        tokens = torch.cat([tokens[rows, parents], words[:, :, None]], 2)
        ancestors = torch.cat([ancestors, newest.view(-1, beam, 1)], 2)[rows, parents]

        ended = ((words == END) | (limits <= length)[:, None]) & scores.isfinite()
        score, slot = torch.where(ended, scores / length, -math.inf).max(1)
        better = (score > best_score[sentences]).nonzero().squeeze(1)
        best_score[sentences[better]] = score[better]
        best[sentences[better], :length] = tokens[better, slot[better], 1:]
        width -= ended.sum(1, keepdim=True)
        # Log-probabilities only fall, so a sentence is over once no hypothesis could win even at the longest length.
        scores.masked_fill_(ended, -math.inf)
        scores.masked_fill_((scores.amax(1) / limits <= best_score[sentences])[:, None], -math.inf)

        alive = scores.isfinite().any(1).nonzero().squeeze(1)
        if not len(alive):
            break
        if len(alive) <= 0.75 * len(scores):
            sentences, width, scores, tokens, ancestors, limits = (
                part[alive] for part in (sentences, width, scores, tokens, ancestors, limits)
            )
    return [row[: row.index(END)] if END in row else row for row in best.tolist()]


def _best_words(model: Transformer, states: Tensor, count: int, forbidden: Tensor) -> tuple[Tensor, Tensor]:
    """The log-probabilities and ids of each state's `count` likeliest next words: (states, count) each."""
    count = min(count, len(model.output_weight))
    gains, words = (states.new_empty(len(states), count, dtype=kind) for kind in (torch.float32, torch.long))
    chunks = (part.split(CHUNK if states.device.type == "cpu" else 8192) for part in (states, gains, words))
    for chunk, its_gains, its_words in zip(*chunks, strict=True):
        logits = model.logits(chunk)
        if hand_tuned(logits) and logits.dtype == torch.float32:
            likeliest(logits.contiguous(), forbidden, its_gains, its_words)
        else:
            its_gains[:], its_words[:] = logits.log_softmax(1).index_fill_(1, forbidden, -math.inf).topk(count)
    return gains, words
