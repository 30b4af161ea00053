"""An encoder-decoder Transformer in plain PyTorch. Edit it freely: autograd gives the gradients.

Sentences are packed end to end, so a tensor has one row for each token and no batch dimension. A `Sight` says which
keys each token may attend to.
"""

import hashlib
from collections.abc import Callable, Sequence
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from covocab.model.attention import Sight, within_sentences
from covocab.model.dropout import dropout
from covocab.model.layout import Batch, Side
from covocab.model.recipe import Recipe

Memory = tuple[Tensor, Tensor]
"""Keys and values: (tokens, heads, width / heads) each."""
Remember = Callable[[Memory], Memory]
"""The cache of a search. It takes the newest tokens' keys and values, and returns them below all earlier ones."""


def rotate(x: Tensor, rotation: Tensor | None) -> Tensor:
    """Rotary positions: turn each pair of units, the first with the last and so on inwards, by its token's angle.

    x: (tokens, heads, size). rotation: (2, tokens, 1, size), the angles' cosines and sines, or None for no turn.
    """
    return x if rotation is None else (x * rotation[0]).addcmul(x.flip(-1), rotation[1]).type_as(x)


class Layer(nn.Module):
    """Self-attention, attention to the source in a decoder, and a feed-forward block."""

    def __init__(self, recipe: Recipe, decoder: bool) -> None:
        super().__init__()
        width, bias = recipe.width, recipe.bias
        self.recipe = recipe
        self.norms = nn.ModuleList(nn.LayerNorm(width, eps=1e-6, bias=bias) for _ in range(2 + decoder))
        self.own_input = nn.Linear(width, 3 * width, bias)
        self.own_output = nn.Linear(width, width, bias)
        if decoder:
            self.cross_query = nn.Linear(width, width, bias)
            self.cross_input = nn.Linear(width, 2 * width, bias)
            self.cross_output = nn.Linear(width, width, bias)
        self.expand = nn.Linear(width, recipe.feed_forward, bias)
        self.contract = nn.Linear(recipe.feed_forward, width, bias)

    def forward(
        self,
        x: Tensor,
        rotation: Tensor | None,
        sight: Sight,
        source: tuple[Memory, Sight] | None = None,
        remember: Remember | None = None,
    ) -> Tensor:
        """x: (tokens, width). source: its keys and values, and which of them each token sees."""
        x = self.residual(x, self.norms[0], lambda x: self.self_attention(x, rotation, sight, remember))
        if source:
            x = self.residual(x, self.norms[1], lambda x: self.cross_attention(x, *source))
        return self.residual(x, self.norms[-1], self.feed_forward)

    def residual(self, x: Tensor, norm: nn.Module, block: Callable[[Tensor], Tensor]) -> Tensor:
        rate = self.recipe.dropout if self.training else 0
        if self.recipe.norm == "pre":
            return x + dropout(block(norm(x)), rate)
        return cast("Tensor", norm(x + dropout(block(x), rate)))

    def self_attention(self, x: Tensor, rotation: Tensor | None, sight: Sight, remember: Remember | None) -> Tensor:
        query, key, value = self.by_head(self.own_input(x)).chunk(3, 1)
        query, key = rotate(query, rotation), rotate(key, rotation)
        if remember:
            key, value = remember((key, value))
        return cast("Tensor", self.own_output(sight.attend(query, key, value).flatten(1)))

    def cross_attention(self, x: Tensor, memory: Memory, sight: Sight) -> Tensor:
        query = self.by_head(self.cross_query(x))
        return cast("Tensor", self.cross_output(sight.attend(query, *memory).flatten(1)))

    def memory(self, source_states: Tensor) -> Memory:
        """What `cross_attention` reads. A search makes it once and reads it at every step."""
        key, value = self.by_head(self.cross_input(source_states)).chunk(2, 1)
        return key.contiguous(), value.contiguous()

    def feed_forward(self, x: Tensor) -> Tensor:
        return cast("Tensor", self.contract(self.expand(x).relu_()))

    def by_head(self, x: Tensor) -> Tensor:
        """(tokens, n * width) becomes (tokens, n * heads, width / heads)."""
        return x.view(len(x), -1, self.recipe.width // self.recipe.heads)


class Transformer(nn.Module):
    def __init__(self, recipe: Recipe, source_size: int, target_size: int) -> None:
        super().__init__()
        self.recipe = recipe
        self.source_embedding = nn.Parameter(torch.empty(source_size, recipe.width))
        self.target_embedding = nn.Parameter(torch.empty(target_size, recipe.width))
        self.untied_output = None if recipe.tied_output else nn.Parameter(torch.empty(target_size, recipe.width))
        self.output_bias = nn.Parameter(torch.zeros(target_size)) if recipe.bias else None
        self.encoder = nn.ModuleList(Layer(recipe, decoder=False) for _ in range(recipe.layers))
        self.decoder = nn.ModuleList(Layer(recipe, decoder=True) for _ in range(recipe.layers))
        self.final_norms = nn.ModuleList(
            nn.LayerNorm(recipe.width, eps=1e-6, bias=recipe.bias) if recipe.norm == "pre" else nn.Identity()
            for _ in range(2)
        )
        half = recipe.width // 2
        self.frequencies = nn.Buffer(1e4 ** (-torch.arange(half) / max(1, half - 1)), persistent=False)
        size = recipe.width // recipe.heads
        speeds = 1e4 ** (-2 * torch.arange(size // 2) / size)
        self.speeds = nn.Buffer(torch.cat([-speeds, torch.zeros(size % 2), speeds.flip(0)]), persistent=False)

    @property
    def output_weight(self) -> Tensor:
        return self.target_embedding if self.untied_output is None else self.untied_output

    @torch.no_grad()
    def initialise(self, seed: int, source_rows: Sequence[str], target_rows: Sequence[str]) -> None:
        """Seed each embedding row from its name, so that compared models start alike wherever they can."""
        generator = torch.Generator().manual_seed(seed)
        for name, module in self.named_modules():
            if isinstance(module, nn.Linear):
                stacked = name.endswith("_input")  # queries, keys and values: each a square matrix of its own
                for block in module.weight.split(self.recipe.width) if stacked else [module.weight]:
                    nn.init.xavier_uniform_(block, generator=generator)
                if self.recipe.zero_outputs and name.endswith(("_output", "contract")):
                    module.weight.zero_()  # each block starts as the identity
                if self.recipe.bias:
                    module.bias.zero_()
        tables = {"source": self.source_embedding, "target": self.target_embedding, "output": self.untied_output}
        for role, table in tables.items():
            if table is not None:
                names = source_rows if role == "source" else target_rows
                streams = (hashlib.shake_128(f"{seed} {role} {name}".encode()) for name in names)
                draws = np.frombuffer(b"".join(stream.digest(2 * self.recipe.width) for stream in streams), "<i2")
                uniform = torch.from_numpy(draws.astype(np.float32)).view_as(table) / 2**15
                table.copy_(uniform * 3**0.5 * self.recipe.embedding_std)

    def embed(self, vectors: Tensor, positions: Tensor) -> Tensor:
        """Scale an embedding's rows and add sinusoids of their positions. vectors: (tokens, width)."""
        angles, scale = positions[:, None] * self.frequencies, self.recipe.embedding_scale * self.recipe.width**0.5
        x = torch.cat([angles.sin(), angles.cos()], -1).add(vectors, alpha=scale)
        return dropout(x, self.recipe.dropout if self.training else 0)

    def rotation(self, positions: Tensor) -> Tensor | None:
        if not self.recipe.rotary:
            return None
        angles = positions[:, None, None] * self.speeds
        return torch.stack([angles.cos(), angles.sin()])

    def encode(self, source: Side, vectors: Tensor | None = None) -> list[Memory]:
        """The source's keys and values for each decoder layer. vectors: its embedding's rows, if already at hand."""
        if vectors is None:
            vectors = self.source_embedding.index_select(0, source.ids)
        x, rotation = self.embed(vectors, source.positions), self.rotation(source.positions)
        sight = within_sentences(source.placement, source.placement)
        for layer in self.encoder:
            x = layer(x, rotation, sight)
        x = self.final_norms[0](x)
        return [cast("Layer", layer).memory(x) for layer in self.decoder]

    def decode(
        self,
        previous: Tensor,
        positions: Tensor,
        sight: Sight,
        memory: Sequence[Memory],
        source_sight: Sight,
        remember: Sequence[Remember] | None = None,
    ) -> Tensor:
        """previous: the token before each position; position 0 starts from zeros. Returns (tokens, width)."""
        x = self.embed(self.target_embedding.index_select(0, previous) * (positions > 0)[:, None], positions)
        rotation = self.rotation(positions)
        for index, layer in enumerate(self.decoder):
            x = layer(x, rotation, sight, (memory[index], source_sight), remember[index] if remember else None)
        return cast("Tensor", self.final_norms[1](x))

    def forward(self, batch: Batch, source_vectors: Tensor | None = None) -> Tensor:
        """The state from which each target token is predicted: (target tokens, width)."""
        source, target = batch.source, batch.target
        return self.decode(
            target.ids.roll(1),
            target.positions,
            within_sentences(target.placement, target.placement, causal=True),
            self.encode(source, source_vectors),
            within_sentences(target.placement, source.placement),
        )

    def logits(self, states: Tensor) -> Tensor:
        """states: (tokens, width). Returns (tokens, target size), in float32 or better."""
        logits = functional.linear(states, self.output_weight, self.output_bias)
        return logits.to(torch.promote_types(logits.dtype, torch.float32))

    def log_probabilities(self, states: Tensor) -> Tensor:
        return self.logits(states).log_softmax(-1)
