"""Beam search as in Marian: the beam narrows as hypotheses finish, and the best log-probability per token wins."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from covocab.ragged import Ints, Ragged
from covocab.translation import layout
from covocab.translation.batches import by_length
from covocab.translation.device import autocast
from covocab.translation.kernels import additive
from covocab.translation.layout import Grid, Side
from covocab.translation.model import Transformer
from covocab.vocabulary.rows import END

_GROUP = 64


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
        with autocast(device):
            found = _search(model, source.take(sentences), beam, banned, layout.send(limits[sentences], device))
        for sentence, tokens in zip(sentences, found, strict=True):
            results[sentence] = tokens
    return results


class _Cache:
    """The keys and values of each open sentence: the source's, and those of every hypothesis that it ever had.

    A hypothesis sees its ancestors through a mask, so nothing is copied when the beam is reordered.
    """

    def __init__(self, memory: list[Tensor], source: Grid, beam: int) -> None:
        self.memory = memory
        self.source_mask = additive(source.segments[:, None, :] >= 0)
        self.past = [layer.new_empty(*layer.shape[:3], 0, layer.shape[4]) for layer in memory]
        self.used, self.beam = 0, beam

    def remember(self, index: int, newest: Tensor) -> Tensor:
        past, stop = self.past[index], self.used + self.beam
        if stop > past.shape[3]:
            grown = past.new_empty(*past.shape[:3], max(8 * self.beam, 2 * self.used), past.shape[4])
            grown[:, :, :, : self.used] = past[:, :, :, : self.used]
            past = self.past[index] = grown
        past[:, :, :, self.used : stop] = newest
        return past[:, :, :, :stop]

    def keep(self, rows: Tensor) -> None:
        self.memory = [layer.index_select(2, rows) for layer in self.memory]
        self.past = [layer.index_select(2, rows) for layer in self.past]
        self.source_mask = self.source_mask[rows]


def _search(model: Transformer, source: Ragged, beam: int, banned: Sequence[int], limits: Tensor) -> list[list[int]]:
    device, n = limits.device, len(source)
    side = layout.side(source, device)
    cache = _Cache(model.encode(side), side.grid, beam)
    remember = [partial(cache.remember, index) for index in range(len(cache.memory))]
    slots, forbidden = torch.arange(beam, device=device), torch.tensor(banned, dtype=torch.long, device=device)
    itself = additive(slots[:, None] == slots)

    best = torch.full((n, int(limits.max())), END, device=device)
    best_score = torch.full((n,), -math.inf, device=device)
    # One row for each open sentence, one column for each slot of its beam. An empty slot scores -inf.
    sentences, width = torch.arange(n, device=device), torch.full((n, 1), beam, device=device)
    scores = torch.where(slots == 0, 0.0, -math.inf).repeat(n, 1)
    tokens = torch.full((n, beam, 1), END, device=device)
    mask = itself.repeat(n, 1, 1)

    for length in range(1, best.shape[1] + 1):
        cells = scores.isinf().flatten().argsort(stable=True)[: layout.padded(int(scores.isfinite().sum()))]
        previous = Side(tokens[:, :, -1].flatten()[cells], torch.full_like(cells, length - 1), Grid(scores, cells))
        states = model.decode(previous, mask, cache.memory, cache.source_mask, remember)
        cache.used += beam
        gains, words = _best_words(model, states, beam, forbidden)
        totals = scores.new_full((scores.numel(), gains.shape[1]), -math.inf)
        totals[cells] = gains + scores.flatten()[cells, None]
        choices = torch.zeros_like(totals, dtype=torch.long).index_copy_(0, cells, words)
        scores, picks = totals.view(len(scores), -1).topk(beam)
        scores.masked_fill_(slots >= width, -math.inf)
        rows, parents = torch.arange(len(scores), device=device)[:, None], picks // gains.shape[1]
        words = choices.view(len(scores), -1).gather(1, picks)
        tokens = torch.cat([tokens[rows, parents], words[:, :, None]], 2)
        mask = torch.cat([mask[rows, parents], itself.expand(len(scores), -1, -1)], 2)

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
            cache.keep(alive)
            sentences, width, scores, tokens, mask, limits = (
                part[alive] for part in (sentences, width, scores, tokens, mask, limits)
            )
    return [row[: row.index(END)] if END in row else row for row in best.tolist()]


def _best_words(model: Transformer, states: Tensor, count: int, forbidden: Tensor) -> tuple[Tensor, Tensor]:
    """The log-probabilities and ids of each state's `count` likeliest next words: (states, count) each."""
    gains, words = [], []
    for chunk in states.split(256 if states.device.type == "cpu" else 8192):
        found = _top(model.log_probabilities(chunk).index_fill_(1, forbidden, -math.inf), count)
        gains.append(found[0])
        words.append(found[1])
    return torch.cat(gains), torch.cat(words)


def _top(x: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`topk` of each row. The best values lie in the groups with the best maxima, and maxima are far cheaper."""
    size = x.shape[1]
    if count > _GROUP or size < 4 * _GROUP:
        return x.topk(min(count, size))
    whole = size - size % _GROUP
    groups = x[:, :whole].view(len(x), -1, _GROUP).amax(1).topk(count).indices
    places = (groups[:, :, None] + torch.arange(0, whole, _GROUP, device=x.device)).flatten(1)
    places = torch.cat([places, torch.arange(whole, size, device=x.device).expand(len(x), -1)], 1)
    values, picks = x.gather(1, places).topk(count)
    return values, places.gather(1, picks)
