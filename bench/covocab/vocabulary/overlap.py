"""How much two vocabularies have in common."""

import base64
import math
import zlib
from collections import Counter
from collections.abc import Sequence, Set
from typing import TypeVar

import numpy as np

from covocab.base.storage import digest
from covocab.records.overlap import Overlap

Token = TypeVar("Token", str, int)


def describe_overlap(ranking: Sequence[str], shared: Set[str], tokens: int, merged: int) -> Overlap:
    """ranking: the source's pieces, commonest first. shared: those whose row the auxiliary uses."""
    bits = np.packbits(np.array([piece in shared for piece in ranking], bool))
    # A tokenizer may make a whole phrase one token, and records hold no corpus text.
    short = [piece for piece in ranking if piece in shared and len(piece) <= 20 and not set(piece[1:]) & set(" ▁Ġ")]
    return Overlap(
        tokens=tokens,
        percent=100 * tokens / merged,
        commonest=[piece.encode(errors="replace").decode() for piece in short[:30]],
        members=base64.b64encode(zlib.compress(bits.tobytes(), 9)).decode(),
        ranking=digest(list(ranking)),
    )


def literal_predictors(first: Counter[Token], second: Counter[Token]) -> dict[str, float]:
    """Type overlap (Jaccard), shared frequency mass, and Jensen-Shannon divergence in bits."""
    common = sorted(first.keys() & second.keys())
    totals = first.total(), second.total()
    shares = [(first[token] / totals[0], second[token] / totals[1]) for token in common]
    agreement = sum(p * math.log2(1 + q / p) + q * math.log2(1 + p / q) for p, q in shares) / 2
    return {
        "type_overlap": len(common) / max(1, len(first.keys() | second.keys())),
        "shared_mass": float(sum(min(pair) for pair in shares)),
        "js_divergence": max(0.0, 1 - agreement),
    }
