"""One trained post-norm model in a format that CTranslate2 converts, so that both decode with the same weights."""

import json
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

_ANGLES = torch.arange(1024)[:, None] * 1e4 ** (-torch.arange(64) / 63)
_POSITIONS = torch.cat([_ANGLES.sin(), _ANGLES.cos()], 1)


def export(folder: Path) -> None:
    ours = safetensors.torch.load_file(folder / "model.safetensors")
    source, target = ours["source_embedding"], ours["target_embedding"]
    marian = {"encoder_Wemb": source, "decoder_Wemb": target, "decoder_ff_logit_out_b": ours["output_bias"]}
    for side, layer in product(("encoder", "decoder"), range(2)):
        for weight, names, bias in _layer(ours, f"{side}.{layer}", side == "decoder"):
            marian |= {
                f"{side}_l{layer + 1}_{key}": value for key, value in zip(names, (weight.t(), bias), strict=True)
            }
    settings: dict[str, Any] = {
        "type": "transformer",
        "dim-emb": 128,
        "dim-vocabs": [len(source), len(target)],
        "enc-depth": 2,
        "dec-depth": 2,
    }
    settings |= {
        "tied-embeddings": True,
        "tied-embeddings-all": False,
        "tied-embeddings-src": False,
        "version": "v1.12",
    }
    layers = {
        "heads": 4,
        "dim-ffn": 512,
        "ffn-depth": 2,
        "ffn-activation": "relu",
        "preprocess": "",
        "postprocess": "dan",
    }
    layers |= {
        "postprocess-emb": "d",
        "decoder-autoreg": "self-attention",
        "no-projection": False,
        "guided-alignment-layer": "last",
    }
    settings |= {f"transformer-{key}": value for key, value in layers.items()}
    arrays: dict[str, Any] = {name: np.ascontiguousarray(np.atleast_2d(value)) for name, value in marian.items()}
    arrays["special:model.yml"] = np.frombuffer(json.dumps(settings).encode() + b"\0", np.int8)
    np.savez(folder / "ctranslate2.npz", **arrays, Wpos=_POSITIONS.numpy())


def _layer(ours: dict[str, Tensor], prefix: str, decoder: bool) -> list[tuple[Tensor, tuple[str, str], Tensor]]:
    """Each part's weight, Marian's two names, and its bias."""

    def part(name: str, short: tuple[str, str], block: slice = slice(None)) -> Any:
        return ours[f"{prefix}.{name}.weight"][block], short, ours[f"{prefix}.{name}.bias"][block]

    blocks = [slice(start, start + 128) for start in (0, 128, 256)]
    attentions = [("self", [("own_input", block) for block in blocks] + [("own_output", blocks[0])])]
    crossing = [
        ("cross_query", blocks[0]),
        ("cross_input", blocks[0]),
        ("cross_input", blocks[1]),
        ("cross_output", blocks[0]),
    ]
    attentions += [("context", crossing)] * decoder
    parts = [part("expand", ("ffn_W1", "ffn_b1")), part("contract", ("ffn_W2", "ffn_b2"))]
    parts.append(part(f"norms.{len(attentions)}", ("ffn_ffn_ln_scale", "ffn_ffn_ln_bias")))
    for place, (short, matrices) in enumerate(attentions):
        parts.append(part(f"norms.{place}", (f"{short}_Wo_ln_scale", f"{short}_Wo_ln_bias")))
        for role, (name, block) in zip("qkvo", matrices, strict=True):
            parts.append(part(name, (f"{short}_W{role}", f"{short}_b{role}"), block))
    return parts
