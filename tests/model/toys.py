"""Small random models and batches, and the same Transformer in PyTorch's own plain modules."""

from functools import partial

import numpy as np
import torch
from torch import nn

from covocab.base.ragged import Ragged
from covocab.model.recipe import preset
from covocab.model.transformer import Transformer

CPU = torch.device("cpu")


def toy_model(name="small", size=12, seed=0, **changes):
    shape = {"width": 16, "feed_forward": 24, "layers": 2, "heads": 2, "dropout": 0, "embedding_std": 0.4}
    shape |= {"zero_outputs": False, "embedding_scale": 0.9}  # so that every block and token counts from the start
    model = Transformer(preset(name, **shape | changes), size, size)
    model.initialise(seed, list(map(str, range(size))), list(map(str, range(size))))
    generator = torch.Generator().manual_seed(seed)
    with torch.no_grad():
        for vector in (parameter for parameter in model.parameters() if parameter.ndim == 1):
            vector += 0.2 * torch.randn(len(vector), generator=generator)
    return model


def use_cpu_forms(monkeypatch, used):
    """Without them, a CPU takes the path of a GPU."""
    for module in ("attention", "loss", "dropout", "search"):
        monkeypatch.setattr(f"covocab.model.{module}.hand_tuned", lambda x: used)


def toy_text(count, size=12, seed=0, longest=9):
    rng = np.random.default_rng(seed)
    return Ragged.of([[*rng.integers(2, size, rng.integers(0, longest)), 0] for _ in range(count)])


def rotary_attention(module, x, *_, causal, **__):
    """Stands in for the forward pass of a MultiheadAttention. A pair of units is a complex number, which is turned."""
    projected = nn.functional.linear(x, module.in_proj_weight, module.in_proj_bias)
    query, key, value = projected.view(len(x), 3, module.num_heads, -1).permute(1, 2, 0, 3)
    size, half = module.head_dim, module.head_dim // 2
    turn = (1j * torch.arange(len(x))[:, None] * 10_000 ** (-2 * torch.arange(half) / size)).exp()

    def turned(part):
        pairs = torch.complex(part[..., :half], part.flip(-1)[..., :half]) * turn
        return torch.cat([pairs.real, pairs.imag, part[..., half : size - half]], -1)

    mixed = nn.functional.scaled_dot_product_attention(turned(query), turned(key), value, is_causal=causal)
    return module.out_proj(mixed.transpose(0, 1).flatten(1)), None


def plain_log_probabilities(model, source, target):
    return plain_logits(model, source, target).log_softmax(1)


def plain_logits(model, source, target, activation=torch.relu):
    """(target tokens, size) for one pair, with no packing, cache or hand-written gradient."""
    recipe = model.recipe

    def embed(vectors):
        rates = 10_000 ** -(torch.arange(recipe.width // 2) / (recipe.width // 2 - 1))
        angles = torch.arange(len(vectors))[:, None] * rates
        return vectors * recipe.embedding_scale * recipe.width**0.5 + torch.cat([angles.sin(), angles.cos()], 1)

    def through(layer, x, memory=None):
        kind = nn.TransformerEncoderLayer if memory is None else nn.TransformerDecoderLayer
        plain = kind(
            recipe.width,
            recipe.heads,
            recipe.feed_forward,
            0,
            activation,
            layer_norm_eps=1e-6,
            norm_first=recipe.norm == "pre",
            bias=recipe.bias,
        )
        if recipe.rotary:
            plain.self_attn.forward = partial(rotary_attention, plain.self_attn, causal=memory is not None)
        parts = {"self_attn.in_proj_": [layer.own_input], "self_attn.out_proj.": [layer.own_output]}
        parts |= {"linear1.": [layer.expand], "linear2.": [layer.contract]}
        parts |= {f"norm{place}.": [norm] for place, norm in enumerate(layer.norms, 1)}
        if memory is not None:
            parts["multihead_attn.in_proj_"] = [layer.cross_query, layer.cross_input]
            parts["multihead_attn.out_proj."] = [layer.cross_output]
        weights = {
            prefix + name: torch.cat([getattr(module, name) for module in modules])
            for prefix, modules in parts.items()
            for name in ["weight", "bias"][: 1 + recipe.bias]
        }
        causal = nn.Transformer.generate_square_subsequent_mask(len(x), dtype=x.dtype)
        arguments = (x,) if memory is None else (x, memory, causal)
        return torch.func.functional_call(plain, weights, arguments, strict=True)

    x = embed(model.source_embedding[source])
    for layer in model.encoder:
        x = through(layer, x)
    memory = model.final_norms[0](x)
    x = embed(torch.cat([torch.zeros(1, recipe.width), model.target_embedding[target[:-1]]]))
    for layer in model.decoder:
        x = through(layer, x, memory)
    return nn.functional.linear(model.final_norms[1](x), model.output_weight, model.output_bias)
