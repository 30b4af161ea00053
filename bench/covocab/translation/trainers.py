"""A recipe in the settings of other trainers, as far as they can express it."""

from typing import Any

from covocab.model.recipe import Recipe
from covocab.vocabulary.rows import END, UNKNOWN

_SIDES = ("source", "target")


def marian_settings(recipe: Recipe, seed: int) -> dict[str, Any]:
    """For `marian -c`. Marian has neither Muon nor a linear schedule, so those become Adam with its usual decay."""
    as_given = (recipe.optimizer, recipe.schedule) == ("adam", "inverse-sqrt")
    rate = recipe.learning_rate if as_given else 0.002 * min(1, 128 / recipe.width)
    warmup = recipe.warmup if as_given else max(100, recipe.warmup)
    before, after, top = ("n", "da", "n") if recipe.norm == "pre" else ("", "dan", "")
    return {
        "relative-paths": True,
        "model": "model.npz",
        "train-sets": [f"train.{side}.pieces" for side in _SIDES],
        "valid-sets": [f"valid.{side}.pieces" for side in _SIDES],
        "vocabs": [f"{side}.vocab" for side in _SIDES],
        "seed": seed or 2**31,  # to Marian, 0 means a random seed
        "type": "transformer",
        "dim-emb": recipe.width,
        "enc-depth": recipe.layers,
        "dec-depth": recipe.layers,
        "transformer-dim-ffn": recipe.feed_forward,
        "transformer-heads": recipe.heads,
        "transformer-ffn-activation": "relu",
        "transformer-preprocess": before,
        "transformer-postprocess": after,
        "transformer-postprocess-top": top,
        "transformer-dropout": recipe.dropout,
        "tied-embeddings": recipe.tied_output,
        "label-smoothing": recipe.label_smoothing,
        "cost-type": "ce-sum" if recipe.gradient == "sum" else "ce-mean-words",
        "learn-rate": rate,
        "lr-warmup": warmup,
        "lr-decay-inv-sqrt": [warmup],
        "optimizer-params": [0.9, 0.98, 1e-9],
        "clip-norm": 0,
        "sync-sgd": True,
        "exponential-smoothing": recipe.averaging,
        "mini-batch-words": recipe.batch_tokens,
        "mini-batch": 1000,
        "maxi-batch": 100,
        "max-length": 4096,  # the pairs past the recipe's limit are already out, and no other may be dropped
        "after": f"{recipe.updates}u",
        "valid-freq": f"{recipe.validate_every}u",
        "valid-metrics": ["ce-mean-words" if recipe.select_by == "bpc" else "chrf"],
        "early-stopping": recipe.patience,
        "keep-best": True,
        "overwrite": True,
        "quiet-translation": True,
        "beam-size": recipe.beam,
        "normalize": 1,
    }


def transformers_settings(recipe: Recipe, sources: int, targets: int, longest: int) -> dict[str, Any]:
    """A MarianConfig, which is always post-norm. No vocabulary has a padding row, so `<unk>` serves as one."""
    stack = {"layers": recipe.layers, "attention_heads": recipe.heads, "ffn_dim": recipe.feed_forward}
    return {
        "model_type": "marian",
        "vocab_size": sources,
        "decoder_vocab_size": targets,
        "share_encoder_decoder_embeddings": False,
        "tie_word_embeddings": recipe.tied_output,
        "d_model": recipe.width,
        **{f"{side}_{key}": value for side in ("encoder", "decoder") for key, value in stack.items()},
        "activation_function": "relu",
        "scale_embedding": True,
        "dropout": recipe.dropout,
        "max_position_embeddings": max(1024, 3 * longest),
        "eos_token_id": END,
        "forced_eos_token_id": END,
        "pad_token_id": UNKNOWN,
        "decoder_start_token_id": UNKNOWN,
    }
