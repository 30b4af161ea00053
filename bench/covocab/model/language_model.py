"""The Transformer as a language model: one stack of its layers, in which a token sees only those before it."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from covocab.model.attention import within_sentences
from covocab.model.layout import Batch
from covocab.model.recipe import Recipe
from covocab.model.transformer import Transformer

BARRED = -1e4
"""Added to the logit of a row that is not the language's own. It is finite, so that 0 times it is 0."""


class LanguageModel(Transformer):
    """A batch's source has, for each target token, the number of its language, whose row starts a sentence."""

    def __init__(self, recipe: Recipe, own_rows: NDArray[np.bool_]) -> None:
        """own_rows: (languages, rows), true for the rows over which a language's softmax runs."""
        super().__init__(recipe, *own_rows.shape)
        self.decoder, self.final_norms[1] = nn.ModuleList(), nn.Identity()
        self.barriers = nn.Buffer(BARRED * torch.from_numpy(~own_rows).float(), persistent=False)

    def forward(self, batch: Batch, source_vectors: Tensor | None = None) -> Tensor:
        """(target tokens, width + languages): each token's state, and then its language as a one-hot vector."""
        languages, text = batch.source.ids, batch.target
        starts = self.source_embedding.index_select(0, languages) if source_vectors is None else source_vectors
        previous = self.target_embedding.index_select(0, text.ids.roll(1))
        x = self.embed(previous.where((text.positions > 0)[:, None], starts), text.positions)
        rotation, sight = self.rotation(text.positions), within_sentences(text.placement, text.placement, causal=True)
        for layer in self.encoder:
            x = layer(x, rotation, sight)
        return torch.cat([self.final_norms[0](x), functional.one_hot(languages.long(), len(self.barriers)).to(x)], 1)

    def logits(self, states: Tensor) -> Tensor:
        width = self.recipe.width
        return super().logits(states[:, :width]) + states[:, width:] @ self.barriers
