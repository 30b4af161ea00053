"""The tokens that a source shares with its auxiliaries, as a record holds them."""

import base64
import zlib
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, StringConstraints

from covocab.base.schema import Model
from covocab.records.common import Hash, Natural, Percent

SPECIALS = ("</s>", "<unk>")
MAX_VOCABULARY = 1_000_000


class Overlap(Model):
    """The tokens that the source shares with the auxiliary. Sizes count `</s>` and `<unk>`, as in the paper.

    members: which of the source's tokens, commonest first, are shared: packed bits, deflated, in base 64.
    ranking: the hash of that list of tokens; two `members` can be intersected where it is equal.
    """

    tokens: Natural
    percent: Percent
    commonest: Annotated[list[Annotated[str, StringConstraints(max_length=20)]], Field(max_length=40)]
    members: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9+/=]*$", max_length=200_000)]
    ranking: Hash


def members(overlap: Overlap) -> NDArray[np.uint8]:
    """(source pieces, rounded up to a multiple of 8,): 1 where the piece is shared."""
    packed = zlib.decompressobj().decompress(base64.b64decode(overlap.members), MAX_VOCABULARY)
    return np.unpackbits(np.frombuffer(packed, np.uint8))


def overlap_of_overlaps(first: Overlap, second: Overlap) -> tuple[int, list[str]] | None:
    """The count and the commonest of the tokens that the source shares with both auxiliaries.

    None where the source was cut differently beside each.
    """
    if first.ranking != second.ranking:
        return None
    count = int((members(first) & members(second)).sum()) + len(SPECIALS)
    return count, [token for token in first.commonest if token in second.commonest]
