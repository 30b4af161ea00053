"""An encoder-decoder Transformer over packed tokens."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from covocab.model.attention import Sight, within_sentences
from covocab.model.device import hand_tuned
from covocab.model.kernels.embedding import Embed
from covocab.model.kernels.stream import CpuStream
from covocab.model.layout import Batch, Side
from covocab.model.recipe import Recipe
from covocab.model.stream import Stream

Remember = Callable[[Tensor], Tensor]
"""Takes the newest keys and values, (tokens, 2 * width), and returns them below all earlier ones."""


class Layer(nn.Module):
    """Self-attention, attention to the source in a decoder, and a feed-forward block."""

    def __init__(self, recipe: Recipe, decoder: bool) -> None:
        super().__init__()
        width, bias = recipe.width, recipe.bias
        self.heads = recipe.heads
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
        self, stream: Stream, sight: Sight, source: tuple[Tensor, Sight] | None = None, remember: Remember | None = None
    ) -> None:
        """source: its keys and values, and which of them each token sees."""
        stream.linear(self.own_input)
        memory = None
        if remember:
            width = self.own_input.in_features
            stream.value, memory = stream.value[:, :width].contiguous(), remember(stream.value[:, width:])
        stream.attend(sight, memory, self.heads).linear(self.own_output).add()
        if source:
            stream.linear(self.cross_query).attend(source[1], source[0], self.heads).linear(self.cross_output).add()
        stream.linear(self.expand).relu().linear(self.contract).add()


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

    def _sinusoids(self, positions: Tensor) -> Tensor:
        angles = positions[:, None] * self.frequencies
        return torch.cat([angles.sin(), angles.cos()], -1)

    def _placed(self, vectors: Tensor, positions: Tensor) -> Tensor:
        return torch.add(self._sinusoids(positions), vectors, alpha=self.recipe.width**0.5)

    def _embed(self, table: Tensor, ids: Tensor, positions: Tensor, first: int = 0) -> Tensor:
        """A position below `first` has no token."""
        if hand_tuned(table):
            sinusoids = self._sinusoids(torch.arange(int(positions.max()) + 1))
            return cast("Tensor", Embed.apply(table, ids, positions, sinusoids, self.recipe.width**0.5, first))
        vectors = table.index_select(0, ids)
        return self._placed(vectors * (positions >= first)[:, None] if first else vectors, positions)

    def _stream(self, x: Tensor, layers: Any, final_norm: nn.Module) -> Stream:
        norms, recipe = [norm for layer in layers for norm in layer.norms], self.recipe
        kind = CpuStream if hand_tuned(x) else Stream
        return kind(x, [*norms, final_norm], recipe.norm == "pre", recipe.dropout if self.training else 0)

    def encode(self, source: Side, vectors: Tensor | None = None) -> list[Tensor]:
        """The source's keys and values for each decoder layer: (tokens, 2 * width). vectors: its embedding's rows."""
        if vectors is None:
            x = self._embed(self.source_embedding, source.ids, source.positions)
        else:
            x = self._placed(vectors, source.positions)
        stream = self._stream(x, self.encoder, self.final_norms[0])
        sight = within_sentences(source.grid, source.grid)
        for layer in self.encoder:
            layer(stream, sight)
        states = stream.result()
        return [layer.cross_input(states) for layer in cast("Sequence[Layer]", self.decoder)]

    def decode(
        self,
        previous: Tensor,
        positions: Tensor,
        sight: Sight,
        memory: Sequence[Tensor],
        source_sight: Sight,
        remember: Sequence[Remember] | None = None,
    ) -> Tensor:
        """previous: the token before each position; position 0 starts from zeros. Returns (tokens, width)."""
        x = self._embed(self.target_embedding, previous, positions, first=1)
        stream = self._stream(x, self.decoder, self.final_norms[1])
        for index, layer in enumerate(self.decoder):
            layer(stream, sight, (memory[index], source_sight), remember[index] if remember else None)
        return stream.result()

    def forward(self, batch: Batch, source_vectors: Tensor | None = None) -> Tensor:
        """The state from which each target token is predicted: (target tokens, width)."""
        source, target = batch.source, batch.target
        return self.decode(
            target.ids.roll(1),
            target.positions,
            within_sentences(target.grid, target.grid, causal=True),
            self.encode(source, source_vectors),
            within_sentences(target.grid, source.grid),
        )

    def logits(self, states: Tensor) -> Tensor:
        """states: (tokens, width). Returns (tokens, target size), in float32."""
        return nn.functional.linear(states, self.output_weight, self.output_bias).float()

    def log_probabilities(self, states: Tensor) -> Tensor:
        return self.logits(states).log_softmax(-1)
